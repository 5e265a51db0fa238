"""A confocal measurement: molecules that diffuse through a focus, over a background."""

from numbers import Real
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.numerics.bursts.routing import Routing
from twostate.numerics.bursts.stream import Stream
from twostate.numerics.checks import Seed, generator, positive, share, whole, within_limit
from twostate.numerics.photons import Photons, simulate_photons

TICK = 1e-8
MAX_DRAWN = 100_000_000

_FOLLOWED = 8
"""Diffusion times for which a molecule is followed. Halfway, it is near the focus's centre."""
_AXES = (1.0, 1.0, 5.0)
"""The focus's 1/e² radii."""
_DUTY = 0.45
"""The share of the period for which each laser is on."""
_DARK_EFFICIENCY = 0.05


def simulate_stream(
    *,
    count_rate: float,
    bursts: int,
    duration: float,
    background: float = 1000.0,
    burst_rate: float = 2.0,
    alternation: float | None = None,
    donor_only: float = 0.0,
    miss: float = 0.25,
    seed: Seed = 0,
    **molecule: Any,
) -> Stream:
    """`bursts` molecules, `burst_rate` a second, make Brownian walks through a Gaussian focus.

    `duration` is the diffusion time, and `count_rate` is that at the centre. `background` is in
    photons a second, shared equally by detectors 0 (donor) and 1 (acceptor). With `alternation`,
    a period in seconds, the lasers take turns. `miss` is the scatter of the walks' halfway points
    about the centre, in radii: at 1, most molecules only graze the focus, as real ones do.
    `molecule` goes to `simulate_photons`.
    """
    rng, followed = generator(seed), _FOLLOWED * positive(duration, "duration")
    length = whole(bursts, "number of bursts") / positive(burst_rate, "burst rate") + followed
    if not (isinstance(background, Real) and background >= 0):
        raise InputError(f"The background must be a rate from 0 up, not {background!r}.")
    drawn = positive(count_rate, "count rate") * followed * bursts + background * length
    within_limit(drawn, MAX_DRAWN, "photons drawn, seen or not")
    within_limit(length, 10**9, "seconds")
    if alternation is not None and molecule.get("blinking") is not None:
        raise InputError("Blinking is simulated only without alternation.")
    routing = _routing(alternation)

    emitted = simulate_photons(
        **molecule, count_rate=count_rate, bursts=bursts, duration=followed, seed=rng
    )
    seen = rng.random(len(emitted)) < _illumination(emitted, duration, miss, rng)
    owner = emitted.owners[seen]
    arrivals = rng.uniform(0, length - followed, emitted.bursts)
    ticks = ((arrivals[owner] + emitted.times[seen]) / TICK).astype(np.int64)
    detectors = emitted.colours[seen]
    bare = (rng.random(emitted.bursts) < share(donor_only, "share of donor-only bursts"))[owner]
    detectors[bare] = rng.random(bare.sum()) < _DARK_EFFICIENCY
    if period := routing.alex_period:
        phases, (start, stop) = ticks % period, routing.acceptor_window
        direct = (start <= phases) & (phases < stop) & ~bare
        detectors[direct] = 1
        lit = direct | (phases < routing.donor_window[1])
        ticks, detectors = ticks[lit], detectors[lit]

    stray = rng.poisson(background * length)
    ticks = np.append(ticks, rng.integers(int(length / TICK) + 1, size=stray))
    detectors = np.append(detectors, rng.integers(2, size=stray, dtype=np.uint8))
    order = ticks.argsort()
    return Stream(ticks[order], detectors[order], TICK, routing=routing)


def _routing(alternation: float | None) -> Routing:
    if alternation is None:
        return Routing(donor=[0], acceptor=[1])
    if not 1e-6 <= positive(alternation, "period of alternation") <= 1:
        raise InputError(f"The alternation is a period from 1e-6 to 1 s, not {alternation!r}.")
    period = round(alternation / TICK)
    on, half = round(_DUTY * period), period // 2
    return Routing(
        donor=[0],
        acceptor=[1],
        alex_period=period,
        alex_offset=0,
        donor_window=(0, on),
        acceptor_window=(half, half + on),
        alternated=True,
    )


def _illumination(
    emitted: Photons, diffusion_time: float, miss: float, rng: np.random.Generator
) -> np.ndarray:
    """The focus's relative intensity where the molecule is at each of its photons."""
    sizes = emitted.sizes
    halfway = emitted.offsets[:-1] + sizes // 2
    gaps = np.maximum(np.diff(emitted.times, prepend=0), 0)
    steps = np.sqrt(gaps / (2 * diffusion_time))  # the diffusion time is radius²/4D
    exponent = np.zeros(len(emitted))
    for radius in _AXES:
        walk = (steps * rng.standard_normal(len(steps))).cumsum() / radius
        walk += np.repeat(rng.normal(0, miss, len(sizes)) - walk[halfway], sizes)
        exponent -= 2 * walk**2
    return np.exp(exponent)
