"""A scheme's planned errors, against the scatter of real fits to simulated data.

`pytest -m slow -n0 -s` on this file prints the ratios that docs/plan-methods.md quotes.
"""

import numpy as np
import pytest

from twostate import fit_photons, fit_traces, plan, simulate_photons, simulate_traces

BINDING = "E <-> ES : kon * c, koff"
HIDDEN = "C2 <-> C1 : a, b; C1 <-> O : up, down; level shut = C2 C1; level open = O"
BELL = "N <-> U : ku * exp(F * x / 4.11), kf * exp(-F * y / 4.11); real x y"
BURSTS = {"efficiencies": [0.2, 0.8], "count_rate": 1e5, "duration": 2e-3}
CAMERA = {"levels": [0.3, 0.7], "dt": 0.01, "frames": 2000}

# The scheme, its values, the conditions, the measurement, and the fit's options.
STUDIES = {
    "photons, three levels": (
        "U <-> I <-> F : a, b, c, d",
        {"a": 800, "b": 1200, "c": 600, "d": 900},
        None,
        BURSTS | {"efficiencies": [0.2, 0.5, 0.85], "bursts": 1000},
        {},
    ),
    "photons, a hidden state": (
        HIDDEN,
        {"a": 500, "b": 1500, "up": 5000, "down": 2000},
        None,
        BURSTS | {"bursts": 1500},
        {},
    ),
    "photons, a series": (
        BINDING,
        {"kon": 300, "koff": 2000},
        [{"c": 1}, {"c": 10}, {"c": 100}],
        BURSTS | {"bursts": 200},
        {},
    ),
    "traces, a hidden state": (
        HIDDEN,
        {"a": 1, "b": 3, "up": 10, "down": 5},
        None,
        CAMERA | {"noise": 0.1, "exposure": 0.9, "traces": 40},
        {},
    ),
    "traces, a series with shared levels": (
        BELL,
        {"ku": 0.5, "x": 2, "kf": 30, "y": 1.5},
        [{"F": 3}, {"F": 5}, {"F": 7}],
        CAMERA | {"noise": 0.15, "traces": 5},
        {"shared_levels": True},
    ),
    "traces of 15 photons a frame": (
        "A <-> B : a, b",
        {"a": 10, "b": 20},
        None,
        CAMERA | {"count_rate": 1500, "exposure": 1, "traces": 10},
        {},
    ),
    "traces of 100 photons a frame": (
        "A <-> B : a, b",
        {"a": 10, "b": 20},
        None,
        CAMERA | {"count_rate": 1e4, "exposure": 0.7, "traces": 10},
        {},
    ),
}


def ratios(study, repeats):
    """For each parameter: the fits' scatter, and their mean error, over the planned error."""
    scheme, values, conditions, measurement, options = STUDIES[study]
    simulate, fit = (
        (simulate_traces, fit_traces) if "dt" in measurement else (simulate_photons, fit_photons)
    )
    planned = plan(scheme=scheme, values=values, conditions=conditions, **measurement, **options)
    assert not planned.flags
    rng, fits = np.random.default_rng(1), []
    for _ in range(repeats):
        data = [
            simulate(scheme=scheme, values=values | condition, **measurement, seed=rng)
            for condition in conditions or [{}]
        ]
        fits.append(
            fit(data if conditions else data[0], scheme=scheme, conditions=conditions, **options)
        )
    return {
        name: (
            np.std([each.parameters[name] for each in fits], ddof=1) / error,
            np.mean([each.errors["parameters"][name] for each in fits]) / error,
        )
        for name, error in planned.errors["parameters"].items()
    }


@pytest.mark.parametrize("study", ["photons, a series", "traces, a hidden state"])
def test_fits_report_the_planned_errors(study):
    for name, (_, reported) in ratios(study, 3).items():
        assert reported == pytest.approx(1, abs=0.25), name


@pytest.mark.slow
@pytest.mark.parametrize("study", STUDIES)
def test_fits_scatter_as_planned(study):
    """200 fits give a scatter to 5%, and the tolerance is four times that."""
    found = ratios(study, 200)
    print(study, {name: np.round(pair, 2).tolist() for name, pair in found.items()})
    for name, (scatter, _) in found.items():
        assert scatter == pytest.approx(1, abs=0.2), name
