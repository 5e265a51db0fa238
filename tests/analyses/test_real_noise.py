"""The memory and Caliber tests allow for the noise that the fit allows for."""

import numpy as np
import pytest
from real_noise import TWO_STATES, two_modes

from twostate import caliber, memory, simulate_traces


def outcome(analyse, traces, seed=0):
    result = analyse(traces, seed=seed)
    if analyse is caliber:
        return result.rejected, result.p_value
    return result.beyond_noise.memory, result.beyond_noise.p_value


@pytest.mark.parametrize(("analyse", "kind"), [(memory, "drift"), (caliber, "blinks")])
def test_an_instrument_makes_no_memory(analyse, kind):
    draws = (TWO_STATES[kind](np.random.default_rng(seed)) for seed in range(2))
    assert any(outcome(analyse, traces)[0] is False for traces in draws)


def test_a_level_within_a_bin_is_memory_and_not_noise():
    rates = [[0, 0.02, 0], [0.03, 0, 0.03], [0, 0.04, 0]]
    result = memory(
        simulate_traces(levels=[0, 0.3, 1], rates=rates, dt=1, frames=100_000, noise=0.1)
    )
    assert (result.beyond_noise.memory, result.noise_frames) == (True, 1)
    assert "--bins N" in result.flags[0].message


def test_wander_hides_no_memory():
    assert memory(two_modes(np.random.default_rng(0))).beyond_noise.memory


@pytest.mark.slow
@pytest.mark.parametrize("analyse", [memory, caliber])
@pytest.mark.parametrize("kind", TWO_STATES)
def test_false_alarms(analyse, kind):
    draws = (TWO_STATES[kind](np.random.default_rng([5, run])) for run in range(100))
    answers, p_values = zip(*(outcome(analyse, x, run) for run, x in enumerate(draws)), strict=True)
    low = {level: int(np.sum(np.array(p_values, float) <= level)) for level in (0.01, 0.05, 0.5)}
    print(f"{analyse.__name__}, {kind}: {low}, cannot tell {answers.count(None)}")
    assert answers.count(True) <= 4  # a true 1% passes 997 times in 1,000
    assert answers.count(False) >= 50


@pytest.mark.slow
def test_the_chosen_scheme_accounts_for_hidden_states_under_wander():
    results = [memory(two_modes(np.random.default_rng(run)), scheme="auto") for run in range(10)]
    print([(x.beyond_noise.p_value, x.scheme["p_value"], x.scheme["model"]) for x in results])
    assert all(result.beyond_noise.memory for result in results)
    assert sum(result.scheme["accounts"] for result in results) >= 9
