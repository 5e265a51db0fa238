"""Data sets for the memory test's false alarms and power. Each takes a random generator."""

import numpy as np

from twostate import Traces, simulate_traces
from twostate.theory.memory.reconstructions import RECONSTRUCTIONS

RATES = np.array([[0, 0.2], [0.3, 0]])
SIX_HOURS = 216_000


def markov(rng, *, speed=1.0, levels=(0.1, 0.9), frames=20_000, **camera):
    rates = speed * RATES
    return simulate_traces(levels=levels, rates=rates, dt=0.1, frames=frames, seed=rng, **camera)


def molecules(rng, *, rates=0.7, levels=0.0, noises=0.0, noise=0.0, frames=200, traces=100):
    """Each rate, and the noise, is log-normal with these spreads; the levels shift normally."""
    each = [
        simulate_traces(
            levels=np.array([0.1, 0.9]) + levels * rng.standard_normal(),
            rates=2 * RATES * np.exp(rates * rng.standard_normal((2, 2))),
            noise=noise * np.exp(noises * rng.standard_normal()),
            dt=0.1,
            frames=frames,
            seed=rng,
        )
        for _ in range(traces)
    ]
    offsets = np.arange(traces + 1) * frames
    return Traces(each[0].kind, np.concatenate([x.values for x in each]), offsets, 0.1)


def hidden(rng, ratio, *, speed=1.0, frames=20_000, **camera):
    """The mean dwells of `markov`, but one in five is in a state `ratio` times as long-lived."""
    shares, lives = np.array([0.8, 0.2]), np.array([1, ratio]) / (0.8 + 0.2 * ratio)
    rates = np.kron(speed * RATES, np.outer(1 / lives, shares))
    levels = [0.1, 0.1, 0.9, 0.9]
    return simulate_traces(levels=levels, rates=rates, dt=0.1, frames=frames, seed=rng, **camera)


def reconstruction(rng, name, frames=SIX_HOURS, **camera):
    rates = RECONSTRUCTIONS[name].rates
    levels = [0.1, 0.1, 0.9, 0.9]
    return simulate_traces(levels=levels, rates=rates, dt=0.1, frames=frames, seed=rng, **camera)


MARKOV = {
    "clean": markov,
    "gaussian": lambda rng: markov(rng, noise=0.24),
    "five photons": lambda rng: markov(rng, count_rate=50),
    "frame averaging": lambda rng: markov(rng, speed=10, exposure=1, noise=0.05),
    "rates differ": molecules,
    "all differ, noisy": lambda rng: molecules(rng, levels=0.08, noises=0.3, noise=0.2),
}
