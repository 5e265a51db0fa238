"""Every claim of the Maximum Caliber paper."""

from collections.abc import Iterator

from twostate.verification.caliber import algebra, beads, chains, limits, weights
from twostate.verification.harness import Effort, Item


def claims(effort: Effort) -> Iterator[Item]:
    yield from algebra.claims()
    yield from weights.claims()
    yield from chains.claims(effort)
    yield from beads.claims(effort)
    yield from limits.claims(effort)
