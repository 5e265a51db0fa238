"""The passes for large models, against one matrix exponential for each photon."""

import numpy as np
import pytest
from scipy.linalg import expm

from twostate.numerics.inference.parameters import STEP
from twostate.numerics.inference.rates import generator_of
from twostate.numerics.photons.hidden import passes
from twostate.numerics.photons.hidden.likelihood import Chain
from twostate.numerics.photons.hidden.passes import steps_of, weigh
from twostate.numerics.photons.hidden.terms.own_spread import normal_points


@pytest.mark.parametrize(("states", "classes", "groups"), [(5, 8, 1), (9, 8, 7), (21, 1, 4)])
def test_the_weights_and_their_slopes(states, classes, groups, monkeypatch):
    monkeypatch.setattr(passes, "_MOST_SUMS", 1000)  # so that the groups are weighed in batches
    rng, offsets = np.random.default_rng(1), np.array([0, 1, 8, 70, 110])
    times, kinds = rng.choice([0.1, 1.0, 8.0], 110).cumsum(), rng.integers(3, size=110)
    shapes = [
        (states, states),
        (3, states, classes),
        *[(states, classes)] * 2,
        (states,),
        (states, states),
    ]
    arrays, directions = (
        [rng.uniform(0.1, 1, shape) / shape[-1] for shape in shapes] for _ in "ad"
    )

    def plain(rates, emissions, start, end, count_rates, step, burst):
        weights = start * emissions[kinds[offsets[burst]]]
        for n in range(offsets[burst] + 1, offsets[burst + 1]):
            moves = expm((generator_of(rates) - np.diag(count_rates)) * (times[n] - times[n - 1]))
            weights = (moves @ step).T @ weights * emissions[kinds[n]]
        return np.log((weights * end).sum())

    def moved(by):
        """Nudge k moves array k alone."""
        each = enumerate(zip(arrays, directions, strict=True))
        return [x + by * np.multiply.outer(np.arange(6) == k, way) for k, (x, way) in each]

    rates, *rest, count_rates, step = moved(1j * STEP)
    steps, chain = steps_of(times, kinds, offsets), Chain(generator_of(rates), *rest)
    found = weigh(steps, [chain], groups, count_rates=count_rates, each_photon=step)
    assert found[:, 0].sum() == pytest.approx(sum(plain(*arrays, b) for b in range(4)), abs=1e-4)
    for k in range(6):
        up, down = (
            np.array([plain(*(x[k] for x in moved(h)), b) for b in range(4)]) for h in (1e-6, -1e-6)
        )
        slopes = np.bincount(steps.owners(groups), (up - down) / 2e-6, groups)
        assert found[:, 1 + k] == pytest.approx(slopes, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize(
    ("count", "dimensions"), [(4, 1), (4, 3), (8, 2), (8, 6), (16, 6), (32, 4)]
)
def test_the_points_of_a_spread_have_a_normals_moments(count, dimensions):
    points, weights = normal_points(count, dimensions)
    assert points @ weights == pytest.approx(0, abs=1e-9)
    assert points * weights @ points.T == pytest.approx(np.eye(dimensions), abs=1e-9)
