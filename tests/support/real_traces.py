"""Traces as instruments give them, from a simulator that shares no code with the package.

Time is in frames, and each frame averages the signal over its whole length.
"""

import numpy as np
from scipy.signal import lfilter

from twostate import Traces

RATES = 0.03, 0.05


def path(rng, rates, levels, frames):
    rates = np.array(rates, float)
    leaving = rates.sum(axis=1)
    values, vectors = np.linalg.eig((rates - np.diag(leaving)).T)
    shares = abs(vectors[:, values.real.argmax()].real)
    state, targets = rng.choice(len(rates), p=shares / shares.sum()), rates.cumsum(axis=1)
    times, states = [0.0], []
    while times[-1] < frames:
        states.append(state)
        times.append(times[-1] + rng.exponential() / leaving[state])
        state = targets[state].searchsorted(rng.random() * targets[state, -1])
    area = np.append(0, (np.diff(times) * np.take(levels, states)).cumsum())
    return np.diff(np.interp(np.arange(frames + 1), times, area))


def telegraph(rng, rates=RATES, frames=20_000):
    return path(rng, [[0, rates[0]], [rates[1], 0]], [0, 1], frames).clip(0, 1)


def signal(*each):
    return Traces.from_arrays(each, 1.0)


def noisy(rng, values, noise):
    return values + rng.normal(0, noise, len(values))


def wander(rng, step, frames=20_000):
    return lfilter([step], [1, -0.9], rng.normal(size=frames))


def gain(rng, photons):
    return rng.gamma(rng.poisson(photons) + 1e-9)


def colours(efficiency, detected):
    return Traces.from_counts([1.0 * detected(1 - efficiency)], [1.0 * detected(efficiency)], 1.0)


def blinking(rng):
    """The acceptor is dark for 5 frames, 5% of the time."""
    lit = 1 - telegraph(rng, (0.01, 0.2))
    return colours((0.12 + 0.58 * telegraph(rng)) * lit, lambda x: noisy(rng, 1000 * x, 60))


def modes(rng, frames=20_000):
    """Two levels, and a slow change between quick and slow jumping."""
    mode, quick, slow = (telegraph(rng, (k, k), frames) for k in (0.005, 0.15, 0.007))
    return noisy(rng, np.where(mode > 0.5, quick, slow), 0.1)


def ring(rng, affinity, frames=80_000):
    """Three levels, about 0.02 jumps a frame, and noise of 0.2 of a step."""
    forth, back = 0.01 * np.exp(np.array([1, -1]) * affinity / 6)
    rates = forth * np.roll(np.eye(3), 1, axis=1) + back * np.roll(np.eye(3), -1, axis=1)
    return signal(noisy(rng, path(rng, rates, [0, 1, 2], frames), 0.2))


TWO_STATES = {
    "clean": (RATES, lambda r: signal(noisy(r, telegraph(r), 0.25))),
    "wander": (RATES, lambda r: signal(noisy(r, telegraph(r) + wander(r, 0.035), 0.1))),
    "drift": (
        RATES,
        lambda r: signal(noisy(r, telegraph(r) + np.linspace(0, 1.05, 20_000), 0.25)),
    ),
    "gain": (RATES, lambda r: signal(gain(r, 6 + 10 * telegraph(r)))),
    "gain in two colours": (
        RATES,
        lambda r: colours(0.3 + 0.4 * telegraph(r), lambda x: gain(r, 15 * x)),
    ),
    "dwells of 2 frames": (
        (0.5, 0.5),
        lambda r: colours(0.3 + 0.4 * telegraph(r, (0.5, 0.5)), lambda x: r.poisson(50 * x)),
    ),
    "blinks": (RATES, blinking),
    "additive noise": (
        (0.1, 0.0666),
        lambda r: colours(
            0.3 + 0.4 * telegraph(r, (0.1, 0.0666), 60_000), lambda x: noisy(r, 1e4 * x, 800)
        ),
    ),
}
"""By name: the true rates, and a function of a generator that draws a data set."""
