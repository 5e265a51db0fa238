"""Two-state traces with the noise of real instruments. They share no code with twostate's
simulators. Each takes a random generator; rates are a frame, and frames last 1 s."""

import numpy as np
from scipy.signal import lfilter

from twostate import Traces

FRAMES = 20_000


def telegraph(rng, up, down, frames=FRAMES):
    """The share of each frame that is spent in state 1."""
    first = int(rng.random() < up / (up + down))
    states = (first + np.arange(int(3 * frames * min(up, down)) + 100)) % 2
    lengths = rng.exponential(1 / np.array([up, down])[states])
    spent = np.interp(
        np.arange(frames + 1), *(np.append(0, x.cumsum()) for x in (lengths, lengths * states))
    )
    return np.diff(spent).clip(0, 1)


def wander(rng, kick, memory=0.9):
    return lfilter([kick], [1, -memory], rng.normal(size=FRAMES))


def signal(rng, path, noise):
    return Traces.from_arrays([path + rng.normal(0, noise, len(path))], 1)


def counts(detect, efficiency, photons):
    return Traces.from_counts(
        [detect(photons * (1 - efficiency))], [detect(photons * efficiency)], 1
    )


def camera(rng):
    return lambda photons: rng.gamma(rng.poisson(photons) + 1e-9)


def blinking(rng):
    lit = telegraph(rng, 0.2, 0.01)
    return counts(rng.poisson, (0.12 + 0.58 * telegraph(rng, 0.03, 0.05)) * lit, 50)


def bleaching(rng):
    """Twenty molecules, whose acceptors go dark for good."""
    each = [(0.3 + 0.4 * telegraph(rng, 0.03, 0.05, 1500)) for _ in range(20)]
    each = [np.where(np.arange(1500) < rng.exponential(1500), x, 0.02) for x in each]
    return Traces.from_counts(*([rng.poisson(50 * abs(k - x)) for x in each] for k in (1, 0)), 1)


def two_modes(rng, kick=0.045):
    """Hidden states: the molecule switches slowly between fast exchange and slow."""
    fast = telegraph(rng, 0.005, 0.005) > 0.5
    path = np.where(fast, telegraph(rng, 0.15, 0.15), telegraph(rng, 0.007, 0.007))
    return signal(rng, path + wander(rng, kick), 0.1)


TWO_STATES = {
    "wander": lambda rng: signal(rng, telegraph(rng, 0.03, 0.05) + wander(rng, 0.035), 0.1),
    "slow wander": lambda rng: signal(
        rng, telegraph(rng, 0.03, 0.05) + wander(rng, 0.03, 0.99), 0.2
    ),
    "drift": lambda rng: signal(
        rng, telegraph(rng, 0.03, 0.05) + np.linspace(0, 1.05, FRAMES), 0.25
    ),
    "camera gain": lambda rng: signal(rng, camera(rng)(6 + 10 * telegraph(rng, 0.03, 0.05)), 0),
    "two camera channels": lambda rng: counts(
        camera(rng), 0.3 + 0.4 * telegraph(rng, 0.03, 0.05), 15
    ),
    "2-frame dwells": lambda rng: counts(rng.poisson, 0.3 + 0.4 * telegraph(rng, 0.5, 0.5), 50),
    "blinks": blinking,
    "bleaching": bleaching,
    "bright channels": lambda rng: counts(
        lambda x: rng.normal(x, 800), 0.3 + 0.4 * telegraph(rng, 0.1, 0.0666, 60_000), 1e4
    ),
}
