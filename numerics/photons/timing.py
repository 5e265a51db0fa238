"""What the gaps between photons say about the clock and the detectors.

Afterpulses add short gaps between photons of one colour, and dead time removes them. Fast exchange
also makes close photons alike, but leaves the number of short gaps alone; a flickering donor adds
short gaps of any colours. So a detector is blamed only when number and colours both depart.
"""

import math
from typing import NamedTuple

import numpy as np

from twostate.numerics.photons.data import Photons
from twostate.results import Flag

SLOWEST, FASTEST = 100.0, 1e9
"""Count rates, in 1/s: below a detector's dark counts, and beyond what any can count."""
_NUMBER_SCORE, _COLOUR_SCORE = 4.0, 3.0  # standard deviations
_WINDOWS = 2.0 ** -np.arange(2, 14, 0.5)  # in mean gaps


class DetectorFault(NamedTuple):
    name: str
    """Either "afterpulses" or "dead_time"."""
    reach: float
    """The longest gap that it is taken to touch, in seconds."""


def clock_doubt(photons: Photons) -> Flag | None:
    """A flag if the times cannot be in seconds."""
    gaps = photons.gaps[np.isfinite(photons.gaps)]
    if not len(gaps) or 1 / FASTEST <= gaps.mean() <= 1 / SLOWEST:
        return None
    cause = (
        "Times in ticks, microseconds or milliseconds were probably read as seconds"
        if gaps.mean() > 1 / SLOWEST
        else "Times in seconds were probably read as ticks"
    )
    return Flag(
        "time_unit",
        f"The photons of a burst are {gaps.mean():.3g} s apart on average, which no photon "
        f"counter gives. {cause}, so the rates are withheld: check the unit or the clock.",
    )


def detector_faults(photons: Photons) -> list[DetectorFault]:
    """Afterpulses and dead time, from the shortest reach to the longest."""
    inside = np.isfinite(photons.gaps)
    alike = (photons.colours == np.roll(photons.colours, 1))[inside]
    gaps = photons.gaps[inside]
    if not gaps.any():
        return []
    short = gaps < 2 * gaps.mean()
    every, same = np.sort(gaps[short]), np.sort(gaps[short & alike])
    steps = np.diff(every)
    rounding = 8 * np.spacing(abs(photons.times).max())
    tick = steps[steps > rounding].min(initial=gaps.mean())
    spectrum = _Spectrum(every, same, len(gaps), tick)

    faults: list[DetectorFault] = []
    start = 0.0
    while fault := spectrum.strongest(start, gaps.mean() * _WINDOWS):
        faults.append(fault)
        start = fault.reach
        if start > gaps.mean() / 2:
            break
    return list({fault.name: fault for fault in faults}.values())


def without_short_gaps(photons: Photons, reach: float) -> Photons:
    """Leaves out every photon that follows another this closely, whatever their colours.

    Each photon that stays met live detectors and is no echo, so its colour is a fair draw.
    """
    return photons.where(photons.gaps > reach)


class _Spectrum(NamedTuple):
    """The short gaps, sorted: all of them, and those between photons of one colour."""

    every: np.ndarray
    same: np.ndarray
    total: int
    tick: float

    def strongest(self, start: float, widths: np.ndarray) -> DetectorFault | None:
        """The clearest fault among the gaps just longer than `start`."""
        best, found = 0.0, None
        for width in widths[widths >= self.tick / 2].tolist():
            # Edges halfway between ticks hold the gaps that a perfect clock would put there.
            edges = start + width * np.array([0, 1, 2, 3, 5])
            edges = (np.floor(edges / self.tick) + 0.5) * self.tick
            edges[0] = start
            number, colour = self._scores(edges[[0, 1, 3, 4]])
            clear = abs(number) > _NUMBER_SCORE and abs(colour) > _COLOUR_SCORE
            if clear and number * colour > best:
                name = "afterpulses" if number > 0 else "dead_time"
                best, found = number * colour, DetectorFault(name, float(edges[2]))
        return found

    def _scores(self, edges: np.ndarray) -> tuple[float, float]:
        """How far the first of three bins departs, in its number of gaps and in their colours."""
        below = np.searchsorted(self.every, edges)
        counts, same = np.diff(below), np.diff(np.searchsorted(self.same, edges))
        if counts[1:].min() < 10 or not counts[0] or below[-1] == self.total:
            return 0.0, 0.0
        # Bright and dim stretches tilt the hazard, so the next two bins give its trend.
        hazards = -np.diff(np.log(self.total - below)) / np.diff(edges)
        middles = (edges[1:] + edges[:-1]) / 2
        lever = (middles[1] - middles[0]) / (middles[2] - middles[1])
        weights = np.array([1, -1 - lever, lever])
        pooled = -math.log((self.total - below[-1]) / (self.total - below[0])) / np.ptp(edges)
        expected = pooled * np.diff(edges) * (self.total - (below[1:] + below[:-1]) / 2)
        number = weights @ hazards / pooled / math.sqrt(weights**2 @ (1 / expected))

        alike = same[:2].sum() / counts[:2].sum()
        variance = alike * (1 - alike) * (1 / counts[0] + 1 / counts[1])
        excess = same[0] / counts[0] - same[1] / counts[1]
        return float(number), float(excess / math.sqrt(variance)) if variance else 0.0
