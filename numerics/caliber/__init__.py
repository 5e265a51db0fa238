"""The Caliber paper's counts in windows of a trace."""

from twostate.numerics.caliber.counts import COUNTS, Windows, window_counts

__all__ = ["COUNTS", "Windows", "window_counts"]
