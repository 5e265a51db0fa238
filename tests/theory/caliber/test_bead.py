import numpy as np
import pytest

from twostate import InputError
from twostate.theory.caliber.bead import bead_kinetics


@pytest.mark.parametrize(("depths", "separation"), [((20, 21), 0.3), ((30, 30), 0.32)])
def test_eigenvalue_matches_the_first_passage_time_over_a_high_barrier(depths, separation):
    exact = bead_kinetics(depths=depths, separation=separation)
    x, step = np.linspace(-0.5, exact.wells[1], 20_000, retstep=True)
    wells = [np.exp(-50 * (x + side * separation / 2) ** 2) for side in (1, -1)]
    boltzmann = np.exp(np.dot(depths, wells))
    passage = (boltzmann.cumsum() / boltzmann)[x > exact.wells[0]].sum() * step**2 / 0.43
    assert exact.rates[0][1] == pytest.approx(1 / passage, rel=0.01)


@pytest.mark.parametrize(
    ("trap", "cause"),
    [
        ({"separation": 0.15}, "one well"),
        ({"separation": 0.9}, "never"),
        ({"width": 0}, "positive"),
        ({"separation": 1e300}, "1e30"),
        ({"depths": (1e6, 10), "separation": 2}, "too steep"),
    ],
)
def test_traps_without_hopping_are_refused(trap, cause):
    with pytest.raises(InputError, match=cause):
        bead_kinetics(**trap)
