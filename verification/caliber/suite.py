"""Every claim of the Maximum Caliber paper."""

from collections.abc import Iterator

from twostate.verification.caliber import algebra, beads, chains, limits, weights
from twostate.verification.harness import Effort, Item, Unchecked

_MEASUREMENTS = [
    ("landscapes", "Fig. 1", "The traps give the measured landscapes and trajectories"),
    ("variances", "Fig. 2", "The real bead's variances match the prediction"),
    ("higher-cumulants", "Fig. 3", "So do its covariance and its third cumulant"),
    ("ratio", "Fig. 4", "The real bead's N_A/N_B has the predicted distribution"),
]


def claims(effort: Effort) -> Iterator[Item]:
    yield from algebra.claims()
    yield from weights.claims()
    yield from chains.claims(effort)
    yield from beads.claims(effort)
    yield from limits.claims(effort)
    for name, source, title in _MEASUREMENTS:
        yield Unchecked(
            id=f"caliber.measured.{name}",
            title=title,
            source=f"Wu et al., {source}",
            reason="The recordings and the figure were not at hand. Simulated beads stand in.",
        )
