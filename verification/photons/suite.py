"""Every claim of the photon paper."""

from collections.abc import Iterator

from twostate.verification.harness import Effort, Item, Unchecked
from twostate.verification.photons import (
    bound_limits,
    bound_simulation,
    coverage,
    fast_algebra,
    fast_quadrature,
    figure2,
    integral_table,
    limits_simulation,
    quoted_figures,
    slow_algebra,
    solvable_algebra,
    solvable_simulation,
)


def claims(effort: Effort) -> Iterator[Item]:
    yield from solvable_algebra.claims()
    yield from solvable_simulation.claims(effort)
    yield from slow_algebra.claims()
    yield from fast_algebra.claims()
    yield from fast_quadrature.claims()
    yield from limits_simulation.claims(effort)
    yield from integral_table.claims()
    yield from quoted_figures.claims()
    yield from figure2.claims(effort)
    yield from bound_limits.claims()
    yield from bound_simulation.claims(effort)
    yield from coverage.claims(effort)
    yield Unchecked(
        id="photons.own-simulations",
        title="The paper's own simulated points lie on its curves, also for unequal states",
        source="Gopich, Fig. 2 and Sec. III",
        reason="The figure and the cited simulations were not at hand. Ours follow its protocol.",
    )
