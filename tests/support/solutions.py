"""Solutions of Brownian molecules, each measured for about 150,000 photons in bursts."""

import numpy as np

from twostate import analyse_photons
from twostate.numerics.bursts.brownian import simulate_solution
from twostate.numerics.bursts.routing import Routing
from twostate.numerics.bursts.search import Search, find_bursts

BLINKING = {"blinking": (1500.0, 3e-4)}  # dark for about 15% of the photons
TOGETHER = {"brightness": [1, 0.7], "spread": 0.04, "background": 4000, "occupancy": 0.05}


def two(rate, back=None, **changes):
    return {"efficiencies": [0.25, 0.75], "rates": [[0, rate], [back or rate, 0]], **changes}


def three(out, back):
    rates = [[0, out, 0], [back, 0, back], [0, out, 0]]
    return {"efficiencies": [0.2, 0.5, 0.8], "rates": rates}


SETTINGS = {
    "clean, 1,000 /s": two(1000),
    "ratio 0.5, 100 /s": two(100, brightness=[1, 0.5], seconds=175),
    "ratio 0.5, 6,000 /s": two(6000, brightness=[1, 0.5], seconds=190),
    "ratio 0.8, 500 /s": two(500, brightness=[1, 0.8], seconds=148),
    "spread, 3,000 /s": two(3000, spread=0.05),
    "blinking, 1,000 /s": two(1000, **BLINKING),
    "blinking, pulsed lasers, 500 /s": two(500, **BLINKING, lasers="pulsed"),
    "background, 3,000 /s": two(3000, background=6000, seconds=170),
    "crowding, 100 /s": two(100, occupancy=0.1, seconds=25),
    "together, pulsed lasers, 1,000 /s": two(
        1000, **TOGETHER, **BLINKING, lasers="pulsed", seconds=68
    ),
    "together, alternating, 3,000 /s": two(
        3000, **TOGETHER, **BLINKING, lasers="alternating", seconds=180
    ),
    "one state, together": {
        "efficiencies": [0.5],
        "rates": [[0]],
        **TOGETHER,
        **BLINKING,
        "brightness": None,
        "seconds": 57,
    },
    "three levels": three(500, 500),
    "15% intermediate of 1 ms": three(176, 500),
}


def measured(rng, seconds=125, **setting):
    stream = simulate_solution(rng, seconds=seconds, **setting)
    return find_bursts(stream, Routing().overridden(stream.routing), Search())[0]


def run(setting, seed):
    """One default fit's states and photons, and each jump's rate and interval over the truth."""
    photons = measured(np.random.default_rng([2027, seed]), **setting)
    fit, truth = analyse_photons(photons), np.array(setting["rates"], float)
    ratios = np.full((np.count_nonzero(truth), 3), np.nan)
    for row, (i, j) in enumerate(np.argwhere(truth) if len(fit.rates) == len(truth) else ()):
        if fit.rates[i][j] is not None:
            ratios[row] = np.array([fit.rates[i][j], *fit.intervals["rates"][i][j]]) / truth[i, j]
    return len(fit.rates), len(photons.two_colours()), ratios


def figures(setting, runs):
    """A rate that is withheld, or has the wrong states, counts as not covered."""
    states, photons, ratios = map(np.array, zip(*runs, strict=True))
    found = {"photons": photons.mean(), "right": np.mean(states == len(setting["rates"]))}
    if ratios.size:
        rates, lows, highs = ratios.T
        given = (row[~np.isnan(row)] for row in rates)
        worst = max(given, key=lambda row: abs(row.mean() - 1))
        found["bias"], found["its error"] = worst.mean() - 1, worst.std(ddof=1) / len(worst) ** 0.5
        found["coverage"] = np.mean((lows <= 1) & (highs >= 1))
        found["half-width"] = np.nanmedian((highs - lows) / 2 / rates, 1).max()
    return found
