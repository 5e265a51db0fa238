from itertools import product

import numpy as np
import pytest
from plain_schemes import plain_log_likelihood
from scipy.linalg import expm

from twostate.numerics.photons import Photons, TwoState, log_likelihood, simulate_photons
from twostate.numerics.photons.hidden.kernel import TRAIL
from twostate.numerics.photons.hidden.likelihood import WORKING
from twostate.numerics.photons.hidden.model import Model
from twostate.numerics.photons.hidden.objective import PhotonMaximum, PhotonObjective
from twostate.numerics.photons.hidden.paths import recolour, state_path
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.search import best_of
from twostate.numerics.photons.hidden.terms import TERMS
from twostate.numerics.photons.hidden.terms.term import DARK, DONOR_ONLY

RATE = 2.0**16


def on_the_grid(colours, lengths=(1, 2, 17, 32, 33, 70)):
    """Gaps that rounding leaves as they are; some are 0 and one is very long."""
    rng = np.random.default_rng(1)
    gaps = [np.rint(rng.exponential(8, n)) / (8 * RATE) for n in lengths]
    gaps[-1][-2] = 512 / RATE
    times = [each.cumsum() for each in gaps]
    photons = Photons.from_bursts(times, [rng.integers(colours, size=n) for n in lengths], 5)
    data = Prepared(photons, all_colours=True)
    data.count_rate = RATE
    return data


def model_at(data, scheme):
    objective = PhotonObjective(data, scheme)
    parameters = objective.parameters
    point = np.random.default_rng(2).uniform(0.1, 0.3, parameters.count)
    levels = point[parameters.groups["efficiencies"].coordinates]
    levels[:] = np.linspace(0.3, 1.3, len(levels))
    if "brightness" in scheme.terms:
        point[parameters.groups["count_rates"].coordinates] = 0.75, 0.76
    return PhotonMaximum(objective, point, 0.0, True)


@pytest.mark.parametrize(
    ("scheme", "colours"),
    [
        (Model(3), 2),
        (Model(3, forbidden=[(1, 0), (2, 1), (0, 2)]), 5),
        (Model(4, detailed_balance=True, forbidden=[(0, 3)]), 2),
        (Model(3, forbidden=[(0, 1), (1, 0), (0, 2), (2, 0)]), 2),
        (Model(2, terms=list(TERMS)), 3),
    ],
    ids=["three", "driven cycle", "balance", "static state", "every term"],
)
def test_the_likelihood_and_its_gradient_match_a_plain_calculation(scheme, colours):
    data = on_the_grid(colours)
    model = model_at(data, scheme)
    (height,), (gradient,) = model.objective.on(data)(model.point[None])

    def plain(point):
        values = model.objective.values(point)
        return plain_log_likelihood(data.photons, model.objective.expanded(values))

    steps = 1e-6 * np.eye(model.free)
    slopes = [(plain(model.point + step) - plain(model.point - step)) / 2e-6 for step in steps]
    assert height == pytest.approx(plain(model.point), abs=1e-6)
    assert gradient == pytest.approx(slopes, rel=1e-4, abs=1e-4)
    hidden = model.hidden
    assert hidden.start.sum() == pytest.approx(1)
    assert hidden.start.sum(1) @ hidden.generator == pytest.approx(0, abs=1e-6)
    assert hidden.emissions.sum(0) == pytest.approx(1)


@pytest.mark.parametrize(
    "scheme", [Model(3), Model(2, ["donor_only", "brightness"])], ids=["three", "terms"]
)
@pytest.mark.parametrize("count", [3, 9, 13])
def test_models_that_share_a_pass_get_what_each_gets_alone(scheme, count):
    data = on_the_grid(2, lengths=(1, 33, 3000))
    model = model_at(data, scheme)
    likelihood = model.objective.on(data, WORKING)
    points = model.point * np.random.default_rng(3).uniform(0.5, 1.2, (count, model.free))
    heights, gradients = likelihood(points)
    for point, height, gradient in zip(points, heights, gradients, strict=True):
        (own_height,), (own_gradient,) = likelihood(point[None])
        assert height == pytest.approx(own_height, abs=1e-5)
        assert gradient == pytest.approx(own_gradient, rel=1e-5, abs=1e-4)


def test_the_gradient_holds_in_bursts_longer_than_the_kept_trail():
    data = on_the_grid(2, lengths=(2 * TRAIL + 1, 2 * TRAIL + 2, 5 * TRAIL + 7))
    model = model_at(data, Model(3))
    likelihood, steps = model.objective.on(data, WORKING), 1e-4 * np.eye(model.free)
    slopes = (likelihood(model.point + steps)[0] - likelihood(model.point - steps)[0]) / 2e-4
    assert likelihood(model.point[None])[1][0] == pytest.approx(slopes, rel=1e-4, abs=1e-2)


def test_a_large_model_rounds_the_gaps_alike_for_the_colours_and_for_the_times():
    times = np.random.default_rng(4).exponential(1 / RATE, 2000).cumsum()
    data = Prepared(Photons.from_bursts([times], [np.arange(2000) % 2]))
    data.shifts = 7
    model = model_at(data, Model(2, list(TERMS)))
    likelihood, steps = model.objective.on(data), 1e-6 * np.eye(model.free)
    slopes = (likelihood(model.point + steps)[0] - likelihood(model.point - steps)[0]) / 2e-6
    assert likelihood(model.point[None])[1][0] == pytest.approx(slopes, rel=1e-5, abs=1e-2)


@pytest.mark.parametrize("cycle", [(1, 1, 1), (1, 1, 4)], ids=["complex", "defective"])
def test_rates_whose_eigenvalues_are_awkward_are_ordinary(cycle):
    data = on_the_grid(2)
    rates = np.roll(np.diag(cycle), 1, axis=1) * 1e4
    model = model_at(data, Model(3, fixed={"rates": rates}))
    (height,), _ = model.objective.on(data)(model.point[None])
    assert height == pytest.approx(plain_log_likelihood(data.photons, model.hidden), abs=1e-6)


def test_rounding_the_gaps_hardly_moves_a_long_trajectory_from_the_exact_two_state_kernel():
    photons = simulate_photons(
        efficiencies=[0.2, 0.7],
        rates=[[0, 3e3], [6e3, 0]],
        count_rate=1e5,
        bursts=1,
        burst_photons=100_001,
    )
    exact = best_of(Prepared(photons), Model(2))
    general = best_of(Prepared(photons), Model(2, ["spread"], fixed={"spread": 0}))
    values = general.values
    model = TwoState(values["efficiencies"], values["populations"][0], values["rates"].sum())
    assert general.log_likelihood == pytest.approx(exact.log_likelihood, abs=0.1)
    assert log_likelihood(photons, model) == pytest.approx(exact.log_likelihood, abs=0.02)


@pytest.mark.parametrize(
    ("scheme", "colours"), [(Model(3), 3), (Model(2, terms=list(TERMS)), 2)], ids=["three", "all"]
)
def test_recolouring_draws_each_sequence_of_colours_with_its_likelihood(scheme, colours):
    times, count = np.array([0, 0.25, 6, 6.5]) / RATE, 40_000
    photons = Photons.from_bursts([times] * count, [np.arange(4) % colours] * count)
    model = model_at(Prepared(photons, all_colours=True), scheme)
    if "brightness" in scheme.terms:
        model.point[model.objective.parameters.groups["count_rates"].coordinates] = 0.4, 0.8
    drawn = recolour(photons, model, np.random.default_rng(0))
    seen = np.bincount(drawn.colours.reshape(-1, 4) @ colours ** np.arange(4)[::-1])
    sequences = (Photons.from_bursts([times], [c]) for c in product(range(colours), repeat=4))
    expected = count * np.exp([plain_log_likelihood(each, model.hidden) for each in sequences])
    seen = np.pad(seen, (0, len(expected) - len(seen)))
    assert drawn.times is photons.times
    assert abs(np.sqrt(seen + 0.375) - np.sqrt(expected + 0.375)).max() < 2.3


def test_the_state_path_is_the_likeliest_of_all_paths():
    data = on_the_grid(2, lengths=(6,) * 30)
    model = model_at(data, Model(3))
    generator, start, emissions, *_ = model.hidden
    paths = np.array(list(product(range(3), repeat=6)))
    found = state_path(data.photons, model).reshape(-1, 6)
    bursts = data.photons.times.reshape(-1, 6), data.photons.colours.reshape(-1, 6), found
    for times, colours, path in zip(*bursts, strict=True):
        moves = expm(generator * np.diff(times)[:, None, None])
        chances = start[paths[:, 0], 0] * emissions[colours, paths, 0].prod(1)
        chances *= moves[np.arange(5), paths[:, :-1], paths[:, 1:]].prod(1)
        assert path.tolist() == paths[chances.argmax()].tolist()


def test_the_state_path_marks_dark_spells_and_donor_only_molecules():
    colours = [[0] * 90, [1] * 30 + [0] * 30 + [1] * 30]
    photons = Photons.from_bursts([np.arange(90) / RATE] * 2, colours)
    fixed = {"efficiencies": [0.8], "dark_time": 10 / RATE, "dark_fraction": 0.1}
    model = model_at(Prepared(photons), Model(1, ["donor_only", "blinking"], fixed=fixed))
    assert (
        state_path(photons, model).tolist() == [DONOR_ONLY] * 90 + [0] * 30 + [DARK] * 30 + [0] * 30
    )
