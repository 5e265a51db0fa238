"""The memory paper: its claims, and the analysis of measured traces."""
