"""Claims of the Maximum Caliber paper, and its test on measured traces."""
