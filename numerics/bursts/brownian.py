"""A solution at equilibrium under a confocal microscope, molecule by molecule.

It tests the photon fits, so it shares nothing with them: no shells, no matrices, and any number of
molecules in the focus. Lengths are in the focus's 1/e² radius.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from twostate.numerics.bursts.routing import Routing
from twostate.numerics.bursts.stream import Stream

TICK = 1e-8
_ELONGATION = 4.0
_WALL = 4.0
"""Half the box's side, in each axis's own radius. A molecule that crosses it is a new one."""
_STEPS = 50
"""In a diffusion time, within the focus. Further out they grow with the distance."""
_LEAKAGE = 0.04
_PERIOD, _ON = 5000, 2250
"""Of the lasers' alternation, in ticks."""


class _Sample(NamedTuple):
    efficiencies: np.ndarray
    rates: np.ndarray
    populations: np.ndarray
    brightness: np.ndarray
    spread: float
    donor_only: float
    going_dark: float
    dark_time: float
    count_rate: float
    direct_rate: float
    diffusion_time: float


def simulate_solution(
    rng: np.random.Generator,
    *,
    efficiencies: Sequence[float],
    rates: ArrayLike,
    seconds: float,
    brightness: Sequence[float] | None = None,
    occupancy: float = 0.02,
    count_rate: float = 2e5,
    diffusion_time: float = 5e-4,
    background: float = 1500.0,
    spread: float = 0.0,
    donor_only: float = 0.0,
    blinking: tuple[float, float] = (0.0, 1.0),
    lasers: Literal["one", "pulsed", "alternating"] = "one",
) -> Stream:
    """Every photon of so many `seconds`.

    `occupancy` is the mean number of molecules in the effective volume, as correlation spectroscopy
    gives it. `count_rate` is that at the centre under the donor's laser, times each state's
    `brightness`; the acceptor's laser gives 0.8 of it. Each molecule shifts each of its states by
    its own normal `spread`. `blinking` is the acceptor's rate of going dark at the centre, which
    follows the light, and the mean length of its dark spells, which does not.
    """
    rates = np.array(rates, float)
    lasting = np.linalg.matrix_power(np.eye(len(rates)) + _step(rates), 2**30)
    sample = _Sample(
        np.array(efficiencies, float),
        rates,
        lasting.mean(0) / lasting.mean(0).sum(),
        np.ones(len(rates)) if brightness is None else np.array(brightness, float),
        float(spread),
        float(donor_only),
        float(blinking[0]),
        float(blinking[1]),
        float(count_rate),
        0.8 * count_rate * (lasers != "one"),
        float(diffusion_time),
    )
    in_box = occupancy * (2 * _WALL) ** 3 / math.pi**1.5
    # The number in the box is Poisson's, or pairs would be too rare; it changes every second.
    spans = np.linspace(0, seconds, math.ceil(seconds) + 1)
    drawn = [
        _follow(rng, sample, start, stop)
        for start, stop in pairwise(spans)
        for _ in range(rng.poisson(in_box))
    ]
    stray = rng.poisson(background * seconds)
    streams = rng.integers(2 if lasers == "one" else 3, size=stray)
    times, colours = np.vstack(
        [np.column_stack([rng.uniform(0, seconds, stray), streams]), *drawn]
    ).T
    order = times.argsort()
    return _recorded((times[order] / TICK).astype(np.int64), colours[order], lasers)


def _step(rates: np.ndarray) -> np.ndarray:
    return (rates - np.diag(rates.sum(1))) / (2 * rates.sum() + 1)


def _recorded(ticks: np.ndarray, colours: np.ndarray, lasers: str) -> Stream:
    detectors, is_direct = (colours > 0).astype(np.uint8), colours == 2
    if lasers == "one":
        return Stream(ticks, detectors, TICK, routing=Routing(donor=[0], acceptor=[1]))
    half = _PERIOD // 2
    routing = Routing(
        donor=[0],
        acceptor=[1],
        donor_window=(0, _ON),
        acceptor_window=(half, half + _ON),
        alex_period=_PERIOD if lasers == "alternating" else None,
    )
    if lasers == "pulsed":
        return Stream(ticks, detectors, TICK, (100 + half * is_direct).astype(np.uint16), routing)
    lit = (ticks - half * is_direct) % _PERIOD < _ON
    return Stream(ticks[lit], detectors[lit], TICK, routing=routing)


@njit(cache=True, nogil=True, error_model="numpy")
def _follow(rng: np.random.Generator, sample: _Sample, now: float, stop: float) -> np.ndarray:
    """One molecule's photons, as rows of a time and a colour. Within a step, Gillespie's method."""
    photons = [(0.0, 0.0)][:0]
    x, y, z = rng.uniform(-_WALL, _WALL), rng.uniform(-_WALL, _WALL), rng.uniform(-_WALL, _WALL)
    levels, exits = sample.efficiencies.copy(), sample.rates.sum(1)
    is_new, is_bare, is_dark, state = True, False, False, 0
    while now < stop:
        if is_new:
            state = _pick(sample.populations, rng.random())
            is_bare, is_dark = rng.random() < sample.donor_only, False
            for i in range(len(levels)):
                levels[i] = sample.efficiencies[i] + sample.spread * rng.standard_normal()
        radius = math.sqrt(x * x + y * y + z * z)
        light = math.exp(-2 * radius * radius)
        step = sample.diffusion_time * max(1 / _STEPS, max(radius - 1.5, 0.0) ** 2 / 8)
        until = min(now + step, stop)
        while True:
            is_unlit = is_dark or is_bare
            donor_laser = light * sample.count_rate * sample.brightness[state]
            direct = 0.0 if is_unlit else light * sample.direct_rate
            blink = 1 / sample.dark_time if is_dark else light * sample.going_dark
            total = donor_laser + direct + blink + exits[state]
            now += rng.standard_exponential() / total
            if now >= until:
                break
            draw = rng.random() * total
            if draw < donor_laser:
                is_red = rng.random() < (_LEAKAGE if is_unlit else levels[state])
                photons.append((now, 1.0 * is_red))
            elif draw < donor_laser + direct:
                photons.append((now, 2.0))
            elif draw < donor_laser + direct + blink:
                is_dark = not is_dark
            else:
                state = _pick(sample.rates[state], rng.random() * exits[state])
        now, size = until, math.sqrt(step / (2 * sample.diffusion_time))
        x, y = x + size * rng.standard_normal(), y + size * rng.standard_normal()
        z += size * rng.standard_normal() / _ELONGATION
        is_new = max(abs(x), abs(y), abs(z)) > _WALL
        if is_new:
            x, y, z = _wrapped(x), _wrapped(y), _wrapped(z)
    rows = np.empty((len(photons), 2))
    for i, (time, colour) in enumerate(photons):
        rows[i, 0], rows[i, 1] = time, colour
    return rows


@njit(cache=True, nogil=True)
def _pick(weights: np.ndarray, draw: float) -> int:
    for i in range(len(weights) - 1):
        if (draw := draw - weights[i]) < 0:
            return i
    return len(weights) - 1


@njit(cache=True, nogil=True)
def _wrapped(position: float) -> float:
    return (position + _WALL) % (2 * _WALL) - _WALL
