"""What each component of a frame emits, and how the likelihood changes with that.

Densities are indexed [component, symbol], for the symbols of traces `first` up to `last`. `bins`
and `firsts` are the histogram's, `shares` the components', and `levels` and `noise` [level, trace].
`shape` has each level's skew, the square of the tails' weight, and the lower and the upper limit.
"""

import math

import numpy as np
from numba import uint64

from twostate.numerics.traces.hidden.compiled import inlined, inner, summing_kernel
from twostate.numerics.traces.hidden.emissions.shape import NO_TAILS, normal, unskewed
from twostate.numerics.traces.hidden.histogram import FRAMES, MEAN, SCATTER, STRAY, WEIGHT
from twostate.numerics.traces.hidden.kinetics import BLENDS
from twostate.numerics.traces.hidden.lanes import log as quick_log

GAUSSIAN, BINOMIAL, POISSON, EXACT, SHAPED = range(5)
_LUMPING = 1 / (12 * BLENDS**2)
_ROOT_2PI = math.sqrt(2 * math.pi)
_NO_SKEW = 1e-6
"""Formulas divide by the skew."""
_FLOOR = -80.0
"""The least log density, below a symbol's highest."""
_SKEW_INFORMATION, _TAILS_INFORMATION = 1.5, 7 / 6
"""Of one Gaussian frame."""


@inlined
def _moments(
    law: int,
    shares: np.ndarray,
    levels: np.ndarray,
    noise: np.ndarray,
    shape: np.ndarray,
    c: int,
    trace: int,
) -> tuple[float, float, float, float]:
    """A component's mean, variance (for a binomial, one photon's) and skew, and a blend's step."""
    mean, variance, skew, gap = 0.0, 0.0, 0.0, 0.0
    for i in range(len(levels)):
        if shares[c, i]:
            mean += shares[c, i] * levels[i, trace]
            variance += shares[c, i] * noise[i, trace] ** 2
            skew += shares[c, i] * shape[i]
            gap = (levels[i, trace] - gap) * (c >= len(levels))
    if law == BINOMIAL:
        return mean, mean * (1 - mean), 0.0, 0.0
    if law == POISSON:
        return mean, mean, 0.0, 0.0
    return mean, variance + gap**2 * _LUMPING, math.copysign(max(abs(skew), _NO_SKEW), skew), gap


@inlined
def _shaped(x: float, skew: float, tails: float) -> tuple[float, float, float, float]:
    """The log density at x widths; minus its slope; and its slopes in the skew and in tails²."""
    u, slope, bend = unskewed(x, skew)
    z, root = normal(u, tails)
    flat, thin = 1 / slope, 1 / root
    by_u = (z + tails * tails * u * thin) * thin
    pull = by_u * flat + skew * bend
    by_skew = by_u * (u - (x + skew / 2) * flat) / skew - (x + skew / 2) * bend - pull / 2
    by_tails = z * (z - u * thin) * (0.5 / tails**2) - (u * thin) ** 2 / 2
    return -z * z / 2 - quick_log(_ROOT_2PI * slope * root), pull, by_skew, by_tails


@inner
def _beyond(x: float, side: float, skew: float, tails: float) -> tuple[float, float, float, float]:
    """As `_shaped`, for the chance of lying on that side of x."""
    u, slope, _ = unskewed(x, skew)
    z, root = normal(u, tails)
    chance = math.erfc(side * z / math.sqrt(2)) / 2 + 1e-300
    by_z = side * math.exp(-z * z / 2) / (_ROOT_2PI * chance)
    pull = by_z / (root * slope)
    by_skew = by_z / root * (u - (x + skew / 2) / slope) / skew - pull / 2
    return math.log(chance), pull, by_skew, by_z * (z - u / root) / (2 * tails**2)


@summing_kernel
def log_densities(
    first: int,
    last: int,
    law: int,
    bins: np.ndarray,
    firsts: np.ndarray,
    shares: np.ndarray,
    levels: np.ndarray,
    noise: np.ndarray,
    shape: np.ndarray,
    outliers: float,
    blurry: bool,
    logs: np.ndarray,
    tops: np.ndarray,
) -> float:
    """Fills `logs`, with a last row for any outliers, less each symbol's highest (`tops`).

    Returns what that takes out of the log-likelihood. A clipped value was moved beyond its limit,
    and its chance is spread over that distance.
    """
    origin, symbols, count = uint64(firsts[first]), uint64(len(tops)), len(shares)
    tails, lowest, highest = math.sqrt(shape[-3] + NO_TAILS), shape[-2], shape[-1]
    is_clipped = lowest > -math.inf or highest < math.inf
    for n in range(symbols):
        tops[n] = -1e300
    for trace in range(first, last if len(logs) > count else first):
        odds, low, high = math.log(outliers / (1 - outliers)), math.inf, -math.inf
        for i in range(len(levels) if blurry else 0):
            low, high = min(low, levels[i, trace]), max(high, levels[i, trace])
        for n in range(uint64(firsts[trace]), uint64(firsts[trace + 1])):
            log = -1e300 if low < bins[MEAN, n] < high else bins[STRAY, n] + odds
            tops[n - origin] = logs[count, n - origin] = log
    for c in range(count):
        for trace in range(first, last):
            mean, variance, skew, _ = _moments(law, shares, levels, noise, shape, c, trace)
            begin, end = uint64(firsts[trace]), uint64(firsts[trace + 1])
            if law == SHAPED:
                narrow, base = variance**-0.5, -0.5 * math.log(variance)
                for n in range(begin, end):
                    log = _shaped((bins[MEAN, n] - mean) * narrow, skew, tails)[0]
                    logs[c, n - origin] = base + log - bins[SCATTER, n] * (0.5 / variance)
                for n in range(begin, end if is_clipped else begin):
                    limit = min(max(bins[MEAN, n], lowest), highest)
                    moved = bins[MEAN, n] - limit
                    if moved:
                        side = math.copysign(1.0, moved)
                        log = _beyond((limit - mean) * narrow, side, skew, tails)[0]
                        logs[c, n - origin] = log - math.log(abs(moved))
                continue
            # Each log density is weight (base + slope y - bend ((y - mean)² + scatter)).
            base, slope, bend = 0.0, 0.0, 1e3
            if law == GAUSSIAN:
                base, bend = -0.5 * math.log(2 * math.pi * variance), 0.5 / variance
            elif law != EXACT:
                base = -mean if law == POISSON else math.log1p(-mean)
                slope, bend = math.log(mean) - base * (law == BINOMIAL), 0.0
            for n in range(begin, end):
                y = bins[MEAN, n]
                square = (y - mean) ** 2 + bins[SCATTER, n]
                logs[c, n - origin] = bins[WEIGHT, n] * (base + slope * y - bend * square)
        for n in range(symbols):
            tops[n] = logs[c, n] if logs[c, n] > tops[n] else tops[n]
    for c in range(len(logs)):
        for n in range(symbols):
            log = logs[c, n] - tops[n]
            logs[c, n] = log if log > _FLOOR else _FLOOR
        for trace in range(first, last):  # a trace's first symbol is a missing frame
            logs[c, firsts[trace] - firsts[first]] = 0.0 if c < count else _FLOOR
    log_likelihood, kept = 0.0, math.log1p(-outliers)
    for n in range(symbols):
        log_likelihood += bins[FRAMES, origin + n] * (tops[n] + kept)
    return log_likelihood


@summing_kernel
def add_scores(
    first: int,
    last: int,
    law: int,
    bins: np.ndarray,
    firsts: np.ndarray,
    shares: np.ndarray,
    levels: np.ndarray,
    noise: np.ndarray,
    shape: np.ndarray,
    densities: np.ndarray,
    by_densities: np.ndarray,
    scores: np.ndarray,
    strays: np.ndarray,
) -> None:
    """`scores[gradient or information were the path known, kind, level, trace]`, where the kinds
    are level, log noise, skew and tails². `strays[trace]` gets the expected number of outliers."""
    origin, count = uint64(firsts[first]), len(shares)
    tails, lowest, highest = math.sqrt(shape[-3] + NO_TAILS), shape[-2], shape[-1]
    is_clipped = lowest > -math.inf or highest < math.inf
    for c in range(len(densities)):
        for n in range(uint64(densities.shape[1])):
            # Even the floor would let a value such as 1e38 pull the noise up.
            density = densities[c, n] if densities[c, n] > math.exp(_FLOOR + 1) else 0.0
            by_densities[c, n] *= density * (bins[WEIGHT, origin + n] if c < count else 1.0)
        for trace in range(first, last):
            begin, end = uint64(firsts[trace] + 1), uint64(firsts[trace + 1])
            size, pulls, swell, by_skew, by_tails = 0.0, 0.0, 0.0, 0.0, 0.0
            for n in range(begin, end):
                size += by_densities[c, n - origin]
            if c == count:
                strays[trace] = size
                continue
            mean, variance, skew, gap = _moments(law, shares, levels, noise, shape, c, trace)
            narrow = variance**-0.5
            if law != SHAPED:
                for n in range(begin, end):
                    x, weight = (bins[MEAN, n] - mean) * narrow, by_densities[c, n - origin]
                    pulls += weight * x
                    swell += weight * (x * x + bins[SCATTER, n] * narrow**2)
                    by_skew += weight * x * (x * x - 3) / 2
                    by_tails += weight * x * x * (x * x - 3) * (1 / 6)
            else:
                for n in range(begin, end if is_clipped else begin):
                    limit = min(max(bins[MEAN, n], lowest), highest)
                    moved = bins[MEAN, n] - limit
                    if moved:
                        x, weight = (limit - mean) * narrow, by_densities[c, n - origin]
                        _, pull, a, b = _beyond(x, math.copysign(1.0, moved), skew, tails)
                        pulls, swell = pulls + weight * pull, swell + weight * (pull * x + 1)
                        by_skew, by_tails = by_skew + weight * a, by_tails + weight * b
                        by_densities[c, n - origin] = 0.0
                for n in range(begin, end):
                    x, weight = (bins[MEAN, n] - mean) * narrow, by_densities[c, n - origin]
                    _, pull, a, b = _shaped(x, skew, tails)
                    pulls += weight * pull
                    swell += weight * (pull * x + bins[SCATTER, n] * narrow**2)
                    by_skew, by_tails = by_skew + weight * a, by_tails + weight * b
            widening = -gap * _LUMPING * (swell - size) / variance
            for i in range(len(levels)):
                share = shares[c, i]
                if share:
                    power = share * noise[i, trace] ** 2 / variance
                    scores[0, 0, i, trace] += share * pulls * narrow + widening
                    scores[0, 1, i, trace] += power * (swell - size)
                    scores[0, 2, i, trace] += share * by_skew
                    scores[0, 3, i, trace] += share * by_tails
                    scores[1, 0, i, trace] += share * size / variance
                    scores[1, 1, i, trace] += power * size * 2
                    scores[1, 2, i, trace] += share * size * _SKEW_INFORMATION
                    scores[1, 3, i, trace] += share * size * _TAILS_INFORMATION
                    widening = -widening
