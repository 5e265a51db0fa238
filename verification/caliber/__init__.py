"""Claims of the Maximum Caliber paper."""
