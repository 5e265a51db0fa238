"""Every claim of the photon paper."""

from collections.abc import Iterator

from twostate.verification.harness import Effort, Item
from twostate.verification.photons import solvable_algebra, solvable_simulation


def claims(effort: Effort) -> Iterator[Item]:
    yield from solvable_algebra.claims()
    yield from solvable_simulation.claims(effort)
