"""The study of the default analysis: 20 data sets for each way in which a bare fit goes wrong."""

import numpy as np
import pytest
from photon_artefacts import CASES, measured

from twostate import analyse_photons

pytestmark = pytest.mark.slow


def holds(fit, truth):
    if len(fit.rates) != 2:
        return False
    intervals = fit.intervals["rates"][0][1], fit.intervals["rates"][1][0]
    return all(ends is not None and ends[0] <= truth <= ends[1] for ends in intervals)


def withholds(fit, cause):
    return not any(np.ravel(fit.rates)) and cause in [flag.name for flag in fit.flags]


@pytest.mark.parametrize("case", CASES)
def test_the_default_is_right_or_withheld(case):
    measure, truth = CASES[case]
    fits = [analyse_photons(measure(np.random.default_rng([2027, seed]))) for seed in range(20)]
    right = sum((withholds if isinstance(truth, str) else holds)(fit, truth) for fit in fits)
    outcomes = [" ".join([fit.model, *(flag.name for flag in fit.flags)]) for fit in fits]
    print(f"{case}: {right} of 20 right;", {name: outcomes.count(name) for name in set(outcomes)})
    assert right >= 14
    assert case != "clean" or outcomes.count("two-state") >= 19


def test_clean_photons_seldom_raise_an_alarm():
    settings = [{"rate": rate, "bursts": 100} for rate in (1000, 3000, 10_000)]
    settings.append({"bursts": 1, "duration": 0.2})
    alarms, p_values = [], []
    for seed in range(800):
        fit = analyse_photons(measured(np.random.default_rng([1, seed]), **settings[seed % 4]))
        p_values += [trial.p_value for trial in fit.comparison if trial.chosen]
        if fit.model != "two-state" or fit.flags:
            alarms.append((fit.model, *(flag.name for flag in fit.flags)))
    shares = [np.mean(np.array(p_values) < level) for level in (0.005, 0.1, 0.5)]
    print(f"alarms in 800: {alarms}; p-values below 0.005, 0.1 and 0.5: {shares}")
    assert len(alarms) <= 15  # a rate of 1% exceeds this once in a hundred studies
    assert shares[1:] == pytest.approx([0.1, 0.5], abs=0.08)
