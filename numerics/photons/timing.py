"""What the gaps between photons say about the clock, the lasers and the detectors.

Afterpulses add close pairs of photons of one colour, and dead time removes them. Fast exchange
also makes close photons alike, but leaves the number of close pairs alone; a flickering donor adds
pairs of any colours. So a detector is blamed only when number and colours both depart.
"""

import math
from typing import NamedTuple

import numpy as np

from twostate.numerics.photons.data import DIRECT_ACCEPTOR, Photons

SLOWEST, FASTEST = 100.0, 1e9
"""Count rates, in 1/s: below a detector's dark counts, and beyond what any can count."""
LONGEST_ECHO = 4e-6
"""The widest window of lags, in seconds, in which a detector is suspected."""
_WINDOWS = 2.0 ** -np.arange(0, 12, 0.5)
_BINS = np.array([0, 1, 3, 9])  # in windows: the suspect lags, then two bins to compare with
_SCORES = 4.5, 2.0, 3.0  # the standard deviations that blame a detector; see `_Lags.scores`
_OCTAVES = 6  # of lags below a reach, each with its own share of echoes
_SHARED, _JUMPS_A_TICK = 0.3, 0.1  # from here on, rounded times shift a rate by several percent
_UNEVEN = 1.35  # of the mean gap over the median's, where one state is five times as bright
_STRETCH = 256  # photons: more than a passage through the focus gives
_MOST_PHOTONS = 2_000_000
_WITHIN_A_TURN = 3e-6  # seconds; alternating lasers stay on for ten times as long


class DetectorFault(NamedTuple):
    name: str
    """Either "afterpulses" or "dead_time"."""
    reach: float
    """The longest gap that it is taken to touch, in seconds."""
    lags: np.ndarray = np.empty(0)
    """Of afterpulses: the upper ends of bins of lags."""
    echoes: np.ndarray = np.empty(0)
    """In each bin, the share of the pairs of one colour that are afterpulses."""


def unlikely_gap(photons: Photons) -> float | None:
    """The mean gap in a burst, if it cannot be in seconds."""
    is_likely = len(photons) == photons.bursts or 1 / FASTEST <= photons.mean_gap <= 1 / SLOWEST
    return None if is_likely else photons.mean_gap


def coarse_tick(photons: Photons, rates: list[list[float | None]]) -> tuple[float, float] | None:
    """The clock's tick and the share of gaps that are 0, if that is too coarse for these rates."""
    ties = np.count_nonzero(photons.ties)
    if not photons.duration or ties < _SHARED * (len(photons) - photons.bursts):
        return None
    gaps = photons.gaps[np.isfinite(photons.gaps)]
    tick, leaving = np.median(gaps[gaps > 0]), np.nansum(np.array(rates, float), axis=1)
    return (tick, np.mean(gaps == 0)) if tick * leaving.max() >= _JUMPS_A_TICK else None


def has_unknown_turns(photons: Photons) -> bool:
    """Whether the lasers alternate over microseconds, at times that the photons do not carry.

    Close neighbours are then nearly always under the same laser.
    """
    is_direct = photons.colours == DIRECT_ACCEPTOR
    if photons.turns or any(x.get("routing", {}).get("alex_period") for x in photons.inputs):
        return not photons.turns
    close = np.flatnonzero(photons.gaps[:_MOST_PHOTONS] < _WITHIN_A_TURN)
    share = is_direct[close].sum() / max(len(close), 1)
    expected = 2 * share * (1 - share) * len(close)
    return expected > 20 and (is_direct[close] != is_direct[close - 1]).sum() < expected / 4


def is_steady(gaps: np.ndarray) -> bool:
    """Whether most stretches of gaps are nearly exponential, as under light that does not change.
    Those of diffusing molecules have a far longer tail."""
    gaps = gaps[np.isfinite(gaps)][:_MOST_PHOTONS]
    if not (size := min(_STRETCH, len(gaps))):
        return False
    rows = gaps[: len(gaps) // size * size].reshape(-1, size)
    return bool(np.mean(rows.mean(1) * math.log(2) < _UNEVEN * np.median(rows, 1)) > 0.5)


def detector_faults(photons: Photons) -> list[DetectorFault]:
    """Afterpulses and dead time, from the shortest reach to the longest."""
    if not photons.duration:
        return []
    widest = min(LONGEST_ECHO, photons.mean_gap / 4)
    lags = _close_pairs(photons, (_BINS[-1] + 2) * widest)
    faults, start = {}, 0.0
    while start < widest and (fault := lags.strongest(start, widest * _WINDOWS)):
        faults[fault.name], start = fault, fault.reach
    return sorted(faults.values(), key=lambda fault: fault.reach)


def without_faults(photons: Photons, fault: DetectorFault) -> Photons:
    """Within a dead time no photon's colour is a fair draw, so all of those go. Of the photons that
    closely follow one of their own colour, as many go as are echoes, at random."""
    if fault.name == "dead_time":
        return photons.where(photons.gaps > fault.reach)
    owners, kept, rng = photons.owners, np.ones(len(photons), bool), np.random.default_rng(0)
    for colour in np.flatnonzero(np.bincount(photons.colours)):
        own = np.flatnonzero(photons.colours == colour)
        lags = np.where(np.diff(owners[own]), np.inf, np.diff(photons.times[own]))
        chances = np.append(fault.echoes, 0)[np.searchsorted(fault.lags, lags)]
        kept[own[1:]] = rng.random(len(lags)) >= chances
    return photons.where(kept)


class _Lags(NamedTuple):
    """The sorted lags of close pairs: of all, and of those of one colour."""

    every: np.ndarray
    same: np.ndarray
    tick: float

    def strongest(self, start: float, windows: np.ndarray) -> DetectorFault | None:
        """The clearest fault among the lags just longer than `start`."""
        # Edges halfway between ticks hold the pairs that a perfect clock would put there.
        edges = start + np.outer(windows[windows >= self.tick / 2], _BINS)
        edges = (np.floor(edges / self.tick) + 0.5) * self.tick
        edges[:, 0] = start
        scores = np.array([self.scores(row) for row in edges]).reshape(-1, 3)
        clear = (scores * np.sign(scores[:, :1]) > _SCORES).all(axis=1)
        if not clear.any():
            return None
        sign = np.sign(max(scores[clear, 0], key=abs))
        # An echo's delay has a tail beyond the window in which it stands out most.
        reach = 2 * edges[(sign * scores[:, 0]).argmax(), 1] - start
        return self._afterpulses(reach) if sign > 0 else DetectorFault("dead_time", float(reach))

    def _afterpulses(self, reach: float) -> DetectorFault:
        """The echoes are the excess over longer lags, in number and in like colours both."""
        ends = reach * np.append(2.0 ** np.arange(1 - _OCTAVES, 1), 3)
        edges = np.append(-self.tick / 2, np.unique(np.floor(ends / self.tick) + 0.5) * self.tick)
        counts, same = (np.diff(np.searchsorted(lags, edges)) for lags in (self.every, self.same))
        widths, unlike = np.diff(edges), counts - same
        by_number = counts - widths * counts[-1] / widths[-1]
        by_colour = same - unlike * same[-1] / max(unlike[-1], 1)
        echoes = np.maximum(np.minimum(by_number, by_colour), 0) / np.maximum(same, 1)
        return DetectorFault("afterpulses", float(reach), edges[1:-1], echoes[:-1])

    def scores(self, edges: np.ndarray) -> np.ndarray:
        """The first bin's excess, in standard deviations: of pairs over the other bins' level, of
        pairs over their trend (which diffusion and alternation give), and of like colours."""
        counts, same = (np.diff(np.searchsorted(lags, edges)) for lags in (self.every, self.same))
        if counts[1:].min() < 10 or not counts[0] or same[:2].sum() in (0, counts[:2].sum()):
            return np.zeros(3)
        widths, middles = np.diff(edges), (edges[1:] + edges[:-1]) / 2
        lever = (middles[1] - middles[0]) / (middles[2] - middles[1])
        contrasts = np.array([[1, *(-widths[1:] / widths[1:].sum())], [1, -1 - lever, lever]])
        expected = widths * counts.sum() / widths.sum()
        number = contrasts @ (counts / expected) / np.sqrt(contrasts**2 @ (1 / expected))

        alike = same[:2].sum() / counts[:2].sum()
        variance = alike * (1 - alike) * (1 / counts[0] + 1 / counts[1])
        return np.append(number, (same[0] / counts[0] - same[1] / counts[1]) / math.sqrt(variance))


def _close_pairs(photons: Photons, longest: float) -> _Lags:
    if len(photons) > _MOST_PHOTONS:
        offsets = np.append(photons.offsets[photons.offsets < _MOST_PHOTONS], _MOST_PHOTONS)
        times, colours = photons.times[:_MOST_PHOTONS], photons.colours[:_MOST_PHOTONS]
        photons = Photons(times, colours, offsets, (), photons.streams)
    gaps, colours = photons.gaps, photons.colours
    later, lags = np.arange(len(gaps)), gaps
    every, same = [], []
    for apart in range(1, 33):  # a Poisson stream never has more photons within `longest`
        close = lags < longest
        later, lags = later[close], lags[close]
        every.append(lags)
        same.append(lags[colours[later] == colours[later - apart]])
        lags = lags + gaps[later - apart]
    ordered = np.sort(np.concatenate(every))
    steps, rounding = np.diff(ordered), 64 * np.spacing(abs(photons.times).max())
    tick = float(steps[steps > rounding].min(initial=longest))
    return _Lags(ordered, np.sort(np.concatenate(same)), tick)
