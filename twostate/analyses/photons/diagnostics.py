"""Burst variance analysis and dwell times, each beside what the fitted model predicts.

A prediction is the same analysis of recolourings: the real arrival times, with colours drawn from
the model. So it has the same bursts, shot noise and missed visits as the data.
"""

from functools import cached_property

import numpy as np

from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.hidden.objective import PhotonMaximum
from twostate.numerics.photons.hidden.paths import recolourer, state_path

WINDOW = 5
"""The photons over which burst variance analysis takes an efficiency, as is usual."""
RECOLOURINGS = 8
_MOST_PHOTONS, _LONGEST = 1_000_000, 500
_EFFICIENCIES = np.linspace(0, 1, 21)
_FEWEST_BURSTS, _DWELL_BINS = 10, 16

Columns = dict[str, np.ndarray]


class Diagnostics:
    """Of a sample of the bursts, if they are very many."""

    def __init__(self, maximum: PhotonMaximum) -> None:
        self.maximum, self.data = maximum, maximum.data.sample(_MOST_PHOTONS, _MOST_PHOTONS // 4)

    @cached_property
    def colourings(self) -> list[Photons]:
        """The real one, and then the model's."""
        draw, rng = recolourer(self.data, self.maximum), np.random.default_rng(0)
        photons = self.data.photons
        return [photons, *(photons.with_colours(draw(rng)) for _ in range(RECOLOURINGS))]

    @cached_property
    def burst_variance(self) -> Columns:
        """By bins of burst efficiency, the standard deviation of the efficiency within bursts.

        Above the `shot_noise`, molecules change within a burst. Long trajectories are cut up.
        """
        (bursts, *own), *drawn = map(_variances, self.colourings)
        shown, pooled = bursts >= _FEWEST_BURSTS, np.sum(drawn, 0)[1:]
        centres = ((_EFFICIENCIES[1:] + _EFFICIENCIES[:-1]) / 2)[shown]
        with np.errstate(invalid="ignore"):
            data, model = (np.sqrt(squares / freedom)[shown] for squares, freedom in (own, pooled))
        return {
            "efficiency": centres,
            "bursts": bursts[shown].astype(int),
            "data": data,
            "error": data / np.sqrt(2 * own[1][shown]),
            "model": model,
            "shot_noise": np.sqrt(centres * (1 - centres) / WINDOW),
        }

    @cached_property
    def dwell_times(self) -> Columns:
        """For each state, from 1, a histogram of the dwells of the most likely path, in seconds.

        Dwells that a burst's end cuts short count too, in the data as in the model.
        """
        each = [_dwells(photons, state_path(photons, self.maximum)) for photons in self.colourings]
        lengths = each[0][1][each[0][1] > 0]
        low, high = np.quantile(lengths, [0.002, 1]) if len(lengths) else (1e-6, 1.0)
        edges = np.geomspace(0.9 * low, 1.1 * high, _DWELL_BINS + 1)
        states = np.arange(self.maximum.hidden.conformations)
        counts = np.array(
            [[np.histogram(x[own == i], edges)[0] for i in states] for own, x in each]
        )
        return {
            "state": states.repeat(_DWELL_BINS) + 1,
            "from_s": np.tile(edges[:-1], len(states)),
            "to_s": np.tile(edges[1:], len(states)),
            "data": counts[0].ravel(),
            "model": counts[1:].mean(0).ravel(),
        }


def _variances(photons: Photons) -> np.ndarray:
    """For each bin of efficiency: its bursts, their windows' summed squares, and the freedom."""
    photons = photons.two_colours()
    sizes = photons.sizes
    places = np.arange(len(photons)) - photons.offsets[:-1].repeat(sizes)
    starts = np.flatnonzero((places % WINDOW == 0) & (places + WINDOW <= sizes.repeat(sizes)))
    shares = photons.colours[starts[:, None] + np.arange(WINDOW)].mean(1)
    owners = np.cumsum(places[starts] % _LONGEST == 0) - 1
    windows, sums, squares = (np.bincount(owners, shares**power) for power in range(3))
    bins = np.searchsorted(_EFFICIENCIES[1:-1] - 1e-9, sums / windows)
    parts = windows > 1, squares - sums**2 / windows, windows - 1
    return np.array([np.bincount(bins, part, len(_EFFICIENCIES) - 1) for part in parts])


def _dwells(photons: Photons, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    edges = photons.runs(path)
    return path[edges[:-1]], photons.times[edges[1:] - 1] - photons.times[edges[:-1]]
