"""The Caliber paper's counts in windows of a trace, and their cumulants."""

from twostate.numerics.caliber.counts import COUNTS, Windows, window_counts
from twostate.numerics.caliber.cumulants import Estimate, joint_cumulant

__all__ = ["COUNTS", "Estimate", "Windows", "joint_cumulant", "window_counts"]
