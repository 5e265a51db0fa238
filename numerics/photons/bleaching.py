"""Immobilised molecules: the stretches of their trajectories in which both dyes work."""

import math

import numpy as np

from twostate.numerics.photons.data import DIRECT_ACCEPTOR, DONOR, Photons
from twostate.numerics.photons.hidden.terms.term import LEAKAGE
from twostate.numerics.photons.timing import is_steady

_LONG, _MANY = 0.01, 400
"""Seconds and photons. A molecule that diffuses seldom stays for both."""
_BLOCK, _STEADY = 32, 8
"""The photons over which a count rate is taken, and the blocks for which a level must last."""
_DIMMER, _DARK = 3.0, 6.0
"""A trajectory that ends this many times dimmer has bleached. So many times is dark anywhere."""
_TAIL = 200
"""The last photons, which give the colour after bleaching."""
_LIT = 0.15
"""How much more of the photons a working dye gives, at the least."""
_CLEAR = 12.0
"""The log-likelihood ratio that shows a dark stretch."""


def is_immobilised(photons: Photons) -> bool:
    """Whether most photons are in long trajectories of steady light."""
    sizes, ends = photons.sizes, photons.offsets[1:] - 1
    is_long = (sizes >= _MANY) & (photons.times[ends] - photons.times[ends - sizes + 1] > _LONG)
    are_most = 2 * sizes[is_long].sum() > len(photons)
    return not photons.surroundings and are_most and is_steady(photons.gaps)


def before_bleaching(photons: Photons) -> Photons:
    """Trajectories are parted where they go dark, and each part ends where a dye bleaches.

    One that never has an acceptor stays whole, as a donor-only molecule.
    """
    is_lit = np.concatenate([*map(_lit, np.split(photons.times, photons.offsets[1:-1]))])
    edges = photons.runs(is_lit)
    photons = photons.pieces(edges, is_lit[edges[:-1]])
    photons = _while_it_shines(photons, photons.colours != DONOR)
    if photons.counts[DIRECT_ACCEPTOR].any():
        photons = _while_it_shines(photons, photons.colours != DIRECT_ACCEPTOR)
    return photons


def brightest(times: np.ndarray) -> float:
    """The highest count rate that lasts."""
    spans = np.diff(times[:: _BLOCK * _STEADY])
    return _BLOCK * _STEADY / spans[spans > 0].min(initial=math.inf)


def _lit(times: np.ndarray) -> np.ndarray:
    """For each photon, whether a molecule shines then."""
    every, spans = np.ones(len(times), bool), np.diff(np.append(times[::_BLOCK], times[-1]))
    spans[-1] *= _BLOCK / max((len(times) - 1) % _BLOCK, 1)
    if len(spans) <= _STEADY:
        return every
    quickest = np.convolve(spans[:-1], np.ones(_STEADY) / _STEADY, "valid").min()
    # A dark stretch has few photons, so it counts from two blocks on.
    slowest = np.minimum(spans[1:], spans[:-1]).max()
    if slowest <= _DIMMER * quickest:
        return every
    is_dim = spans > max(math.sqrt(slowest * quickest), 2 * quickest)
    if slowest < _DARK * quickest:  # a dim state would come and go, and bleaching is for good
        tail = np.logical_and.accumulate(np.convolve(is_dim, [1, 1, 1], "same")[::-1] > 0)[::-1]
        is_dim &= tail & (is_dim[~tail].sum() < is_dim[tail].sum() / 4)
    is_lit = np.convolve(is_dim, [1, 1, 1], "same") == 0  # the blocks beside it hold the step
    return is_lit.repeat(_BLOCK)[: len(times)] if is_lit.any() else every


def _while_it_shines(photons: Photons, shows: np.ndarray) -> Photons:
    """Cuts off each last stretch in which few photons `show` a dye.

    A state of low efficiency looks the same, so the stretch must far outweigh the earlier ones of
    its own trajectory, and outweigh those of most others.
    """
    cuts, tails, earlier = np.transpose([*map(_last_dark, np.split(shows, photons.offsets[1:-1]))])
    usual = np.quantile(earlier, 0.9)
    is_cut = (tails > np.maximum(2 * earlier, max(usual, _CLEAR))) & (cuts >= _BLOCK)
    sizes = photons.sizes
    stops = photons.offsets[:-1] + np.where(is_cut, cuts.astype(int), sizes)
    return photons.where(np.arange(len(photons)) < stops.repeat(sizes))


def _last_dark(shows: np.ndarray) -> tuple[int, float, float]:
    """Where the last dark stretch begins, its log-likelihood ratio, and the highest before it."""
    dark = float(np.clip(shows[-_TAIL:].mean(), 0.02, LEAKAGE))
    odds = np.where(shows, math.log(dark / (dark + _LIT)), math.log((1 - dark) / (1 - dark - _LIT)))
    sums = np.append(0, odds.cumsum())
    cut = int(sums.argmin())
    before = sums[: cut + 1]
    return cut, sums[-1] - sums[cut], (before - np.minimum.accumulate(before)).max()
