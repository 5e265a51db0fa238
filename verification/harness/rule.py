"""The verdict rule: an equivalence test, corrected for repeated looks."""

import math
from dataclasses import dataclass, replace

import numpy as np

from twostate.verification.harness.outcome import CellResult, Interval
from twostate.verification.harness.statistics import Statistic

CONFIRMATION_RISK = 0.01
"""For each cell, over all its looks."""
REFUTATION_RISK = 0.001
"""For a whole run of true claims, over all cells and looks."""
FEWEST_CELLS = 2000
"""The refutation risk is shared among at least this many cells, so that a claim gets the same
numbers whether it runs alone or in its suite."""
REFUTING_REPLICATES = 1024
"""Short of its budget, no cell is refuted on fewer: a small sample can miss a long tail."""
FAILED_SHARE = 0.01
"""With more failures than this, the survivors no longer speak for the experiment."""
FEWEST_REPLICATES = 8


def looks(first: int, most: int) -> tuple[int, ...]:
    """The replicate counts at which a cell is judged: doubling, up to the budget."""
    doublings = max(math.ceil(math.log2(most / first)), 0)
    return (*(first * 2**step for step in range(doublings)), most)


@dataclass(frozen=True)
class Rule:
    statistic: Statistic
    looks: tuple[int, ...]
    cells_in_run: int

    def judge(self, cell: CellResult, values: np.ndarray) -> tuple[CellResult, bool]:
        """The cell after one look at its replicates (NaN: failed), and whether it is settled."""
        usable = values[np.isfinite(values).all(axis=1)]
        count, failed = len(values), len(values) - len(usable)
        cell = replace(cell, replicates=count, failed=failed)
        is_last = count >= self.looks[-1]
        if len(usable) < FEWEST_REPLICATES and not failed:
            return replace(cell, reason=f"{count} replicates are too few to judge"), is_last
        if len(usable) >= FEWEST_REPLICATES:
            estimate = self.statistic.estimate(usable, failed)
            narrow = estimate.interval(CONFIRMATION_RISK / len(self.looks))
            cell = replace(cell, measured=estimate.value, interval=narrow)
        if failed > FAILED_SHARE * count:
            allowed = FAILED_SHARE * count
            is_hopeless = failed > allowed + 5 * math.sqrt(allowed) + 2
            reason = f"{failed:,} of {count:,} replicates failed"
            return replace(cell, reason=reason), is_last or is_hopeless

        assert cell.band is not None
        low, high = cell.band
        if low <= narrow[0] and narrow[1] <= high:
            return replace(cell, verdict="confirmed"), True
        shares = max(self.cells_in_run, FEWEST_CELLS) * len(self.looks)
        wide = estimate.interval(REFUTATION_RISK / shares)
        if (wide[1] < low or high < wide[0]) and (is_last or count >= REFUTING_REPLICATES):
            return replace(cell, verdict="refuted"), True
        return (_undecided(cell, estimate.value, narrow, wide) if is_last else cell), is_last


def _undecided(cell: CellResult, value: float, narrow: Interval, wide: Interval) -> CellResult:
    if math.isinf(wide[1] - wide[0]):
        reason = "too few replicates lie beyond it to bound it"
        if narrow == (-math.inf, math.inf) or value == narrow[0] == 0:
            reason = "every replicate is the same, so no error can be estimated"
            reason += " (for a rare event, use Probability)"
        return replace(cell, reason=reason)
    assert cell.band is not None
    low, high = cell.band
    # What it would take for the interval that matters to clear the nearer edge of the band.
    interval = narrow if low <= value <= high else wide
    margin = min(abs(value - low), abs(value - high))
    shrinkage = (interval[1] - interval[0]) / 2 / margin if margin else math.inf
    needed = cell.replicates * max(shrinkage * shrinkage, 2)
    return replace(
        cell,
        reason="the budget of replicates ran out",
        resolution=(high - low + wide[1] - wide[0]) / 2,
        replicates_needed=int(float(f"{needed:.2g}")) if math.isfinite(needed) else None,
    )
