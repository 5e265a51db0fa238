from dataclasses import replace

import numpy as np
import pytest

from twostate import analyse_photons
from twostate.numerics.bursts.routing import Routing
from twostate.numerics.bursts.search import Search, find_bursts
from twostate.numerics.bursts.stream import Stream
from twostate.numerics.photons.diffusion import background_doubt, coincidence_doubt


def static_molecules(levels, molecules, seconds):
    """Each crosses the focus at a random time, over 1,500 background photons a second."""
    rng = np.random.default_rng(1)
    owner = np.repeat(np.arange(molecules), rng.poisson(120, molecules))
    times = rng.normal(rng.uniform(1, seconds - 1, molecules)[owner], 8e-4)
    stray = rng.uniform(0, seconds, 1500 * seconds)
    chances = np.append(rng.choice(levels, molecules)[owner], np.full(len(stray), 0.4))
    ticks = (np.append(times, stray) / 1e-8).astype(np.int64)
    order = ticks.argsort()
    stream = Stream(ticks[order], (rng.random(len(ticks)) < chances[order]).astype(np.uint8), 1e-8)
    photons, record = find_bursts(stream, Routing(donor=[0], acceptor=[1]), Search())
    return replace(photons, inputs=[{**record, "duration": seconds, "bursts": photons.bursts}])


@pytest.fixture(scope="module")
def crowded():
    return static_molecules([0.25, 0.75], 700, 40)


@pytest.fixture(scope="module")
def asked(crowded):
    return analyse_photons(crowded, 2)


def test_two_molecules_in_a_burst_do_not_pass_for_exchange(crowded, asked):
    chosen = analyse_photons(crowded)
    assert (chosen.flags[0].name, chosen.rates[0][1]) == ("coincidences", None)
    assert asked.flags[-1].name == "coincidences"
    assert 0.7 < asked.relaxation_rate / (700 / 40) < 4


@pytest.mark.parametrize(("rate", "flagged"), [(300, True), (3000, False)])
def test_faster_exchange_keeps_its_rates(asked, rate, flagged):
    rates = np.array([[0, rate], [rate, 0]])
    flag, made = coincidence_doubt(
        replace(asked, rates=rates, errors={"rates": rates / 40}), withholding=True
    )
    assert (flag is not None, made.any()) == (flagged, False)


def test_a_middle_state_made_of_two_molecules_loses_its_rates_too(asked):
    rates = np.array([[0, 42, 0], [1100, 0, 1500], [0, 60, 0]])
    fit = replace(
        asked,
        efficiencies=[0.25, 0.5, 0.75],
        populations=[0.51, 0.02, 0.47],
        rates=rates,
        errors={"rates": rates / 3},
        intervals={"rates": np.dstack([rates / 2, rates * 2]).tolist()},
    )
    assert (coincidence_doubt(fit, withholding=True)[1] == (rates > 0)).all()


def test_the_rim_of_the_focus_is_no_second_state():
    fit = analyse_photons(static_molecules([0.95], 2000, 400))
    assert fit.model == "one-state"


@pytest.mark.parametrize(
    ("levels", "brightness", "doubted"),
    [([0.83, 0.89], [1, 1.2], True), ([0.83, 0.89], [1, 0.8], False), ([0.5, 0.89], [1, 2], False)],
)
def test_a_dim_state_towards_the_background_is_doubted(asked, levels, brightness, doubted):
    fit = replace(asked, efficiencies=levels, brightness=brightness)
    assert (background_doubt(fit) is not None) == doubted
