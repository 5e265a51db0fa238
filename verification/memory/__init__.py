"""Claims of the memory paper."""
