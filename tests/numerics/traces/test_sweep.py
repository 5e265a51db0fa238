import numpy as np
import pytest

from twostate.numerics.traces.data import frozen
from twostate.numerics.traces.hidden.sweep import UNMIXED, Mixture, in_rows, sweep


def log_likelihood(start, matrices):
    total = 0.0
    for matrix in matrices:
        start = start @ matrix
        total, start = total + np.log(start.sum()), start / start.sum()
    return total


@pytest.mark.parametrize("states", [2, 3, 9])
@pytest.mark.parametrize("is_mixed", [False, True])
@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_a_sweep_gives_the_likelihood_and_its_gradient(states, is_mixed, scale):
    rng, offsets = np.random.default_rng(states), frozen(np.array([0, 1, 3, 20, 60]))
    steps, start = scale * rng.random((4, states, states)), rng.dirichlet(np.ones(states))
    symbols = rng.integers(0, 1 if is_mixed else 4, 60).astype(np.int32)
    factors = rng.random((60, 4)) if is_mixed else np.eye(4)[symbols]
    mixture = Mixture(factors, np.array([[0] * states, [4] * states])) if is_mixed else UNMIXED

    def each(steps):
        matrices = np.split(np.tensordot(factors, steps, 1), offsets[1:-1])
        return np.array([log_likelihood(start, own) for own in matrices])

    by_steps, move = in_rows(0 * steps), 1e-6 * steps * rng.normal(size=steps.shape)
    found, initial = sweep(symbols, offsets, 0, in_rows(steps), start, by_steps, mixture=mixture)
    assert found == pytest.approx(each(steps), rel=1e-12)
    assert initial.sum(axis=1) == pytest.approx(1)
    change = (each(steps + move) - each(steps - move)).sum() / 2
    assert (by_steps[..., :states] * move).sum() == pytest.approx(change, rel=1e-4, abs=1e-11)
