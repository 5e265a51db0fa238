"""Results as terminal text and as self-contained HTML pages."""
