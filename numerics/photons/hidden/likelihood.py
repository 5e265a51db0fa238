"""The likelihood of the colours given the times, for any hidden model, with its gradient."""

import math
from typing import NamedTuple

import numpy as np

from twostate.numerics.alignment import aligned
from twostate.numerics.checks import within_limit
from twostate.numerics.inference.parameters import slopes
from twostate.numerics.photons.hidden import kernel
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.propagators import Gaps, Tables
from twostate.numerics.photons.hidden.terms.term import Hidden
from twostate.numerics.photons.threads import SHARED
from twostate.numerics.threads import for_each_block, thread_count

COARSE, WORKING, FINE = 2, 4, 8
"""The bits to which gaps are rounded: to choose among starts, to climb, and for the result."""
MAX_TRAIL = 250_000_000
"""The most photons in one burst, times the hidden states."""
_WIDEST = 24
"""The most probabilities that a pass over several models takes: more would outgrow the cache."""


class Chain(NamedTuple):
    """A burst's weight is start . product of exp(generator gap) emissions[colour] . end."""

    generator: np.ndarray
    emissions: np.ndarray
    start: np.ndarray
    end: np.ndarray


def chains(hidden: Hidden, stray: np.ndarray) -> list[Chain]:
    """The colours and times together, and then the times alone if they depend on the state.

    Their ratio is conditioned on every arrival time, so on each burst's size and span too, by which
    bursts are selected. A burst's first and last photons only mark its ends, so their
    brightness counts for nothing; a burst of one photon leans to the dimmer states.
    Each level of `stray` background makes a further set of colours.
    """
    generator, start, emissions, _, count_rates, *_ = hidden
    stray = stray if hidden.stray is None else hidden.stray
    if stray.shape[-2] > 1:
        own = 1 - stray.sum(-1)[..., None, None, None]
        mixed = emissions[..., None, :, :, :] * own + stray[..., None, None]
        emissions = mixed.reshape(*mixed.shape[:-4], -1, *mixed.shape[-2:])
    if count_rates is None:
        return [Chain(generator, emissions, start, np.ones(start.shape))]
    same = np.eye(generator.shape[-1])
    waiting = generator - count_rates[..., None] * same
    # A decay that all states share cancels in the ratio; without it, long gaps cannot underflow.
    waiting = waiting - np.linalg.eigvals(waiting.real).real.max(-1)[..., None, None] * same
    bright = (count_rates / count_rates.real.mean(-1, keepdims=True))[..., None]
    lit, end = emissions * bright[..., None, :, :], np.ones(start.shape) / bright
    any_colour = bright[..., None, :, :] * np.ones((emissions.shape[-3], 1, 1))
    return [
        Chain(waiting, lit, start * end, end),
        Chain(waiting, any_colour, start.sum(-1, keepdims=True) / bright, 1 / bright),
    ]


class Sweeps:
    """Passes over the photons, with their gaps rounded to so many `bits`."""

    def __init__(self, data: Prepared, bits: int) -> None:
        self.data, self.bits = data, bits
        self._passes: dict[tuple[int, ...], _Pass] = {}

    def __call__(self, hidden: Hidden) -> tuple[np.ndarray, np.ndarray]:
        """The log-likelihoods of models, and their gradients. `hidden` is [model, nudge, ...]."""
        if (classes := hidden.start.shape[-1]) % 2 and classes > 1:
            hidden = hidden._replace(  # an empty class makes their number a power of two, for SIMD
                start=np.concatenate([hidden.start, 0 * hidden.start[..., :1]], -1),
                emissions=np.concatenate([hidden.emissions, hidden.emissions[..., :1]], -1),
            )
        models, nudges = hidden.start.shape[:2]
        (states, classes), bits = hidden.start.shape[-2:], self.bits
        while bits > WORKING and (states**2 * classes * len(self.data.stray)) << bits > 1 << 14:
            bits -= 1  # so that the tables stay within some megabytes
        grid, total = self.data.grid(bits), np.zeros((models, 1 + nudges))
        for sign, chain in zip((1, -1), chains(hidden, self.data.stray), strict=False):
            flat = np.concatenate([part.reshape(*part.shape[:2], -1) for part in chain], -1)
            found = self._run(grid, Chain(*(part[:, 0].real for part in chain)))
            total[:, 0] += sign * found[:, 0]
            total[:, 1:] += sign * (slopes(flat) @ found[:, 1:, None])[..., 0]
        if not (sound := np.isfinite(total.sum(1))).all():
            total[~sound], total[~sound, 0] = 0.0, -np.inf
        return total[:, 0], total[:, 1:]

    def _run(self, grid: Gaps, models: Chain) -> np.ndarray:
        """Several models share a pass, and each pass one thread, so no number depends on those."""
        count, states, classes = models.start.shape
        most = max((n for n in (2, 4, 8) if n * states * classes <= _WIDEST), default=1)
        narrower = {1: 1} | dict.fromkeys((2, 3, 4), min(most, 4))  # each width compiles anew
        batches = [(first, narrower.get(count - first, most)) for first in range(0, count, most)]
        cost = len(batches) * len(self.data) * max(states * classes // 2, 2)
        threads, found = min(thread_count(), len(batches), 1 + cost // SHARED), {}

        def share(thread: int) -> None:
            for first, width in batches[thread::threads]:
                if (key := (thread, states, classes, width)) not in self._passes:
                    self._passes[key] = _Pass(grid, self.data.photons.offsets, *key[1:])
                found[first] = self._passes[key](*(part[first : first + width] for part in models))

        for_each_block(share, threads)
        return np.concatenate([found[first] for first, _ in batches])


class _Pass:
    """Runs up to `lanes` chains of one shape over the photons, in working space of its own."""

    def __init__(
        self, grid: Gaps, offsets: np.ndarray, states: int, classes: int, lanes: int
    ) -> None:
        self.tables = Tables(grid, states, classes, lanes)
        self.offsets, width = offsets, self.tables.array.shape[-1]
        longest = int(np.diff(self.offsets).max())
        within_limit(
            longest * states * classes,
            MAX_TRAIL,
            "hidden states times photons in the longest burst",
        )
        self.vectors, strides = kernel.blank_vectors(width), longest // kernel.STRIDE + 2
        ends = self.vectors[:, : states * classes * lanes].reshape(-1, states, classes, lanes)
        self.ends = ends.transpose(0, 3, 1, 2)
        trail = aligned(min(longest, 2 * kernel.TRAIL), width)
        self.space = trail, aligned(strides, width), np.empty((strides, lanes))

    def __call__(
        self, generators: np.ndarray, emissions: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> np.ndarray:
        """For each chain, the logarithm of its weight, then its gradient in each argument."""
        tables, ends, count = self.tables, self.ends, len(start)
        tables.fill(generators, emissions)
        ends[kernel.START, :count], ends[kernel.END, :count] = start, end
        kernel.sweep(
            tables.shape, tables.grid.symbols, self.offsets, tables.array, self.vectors, *self.space
        )
        scales = self.space[-1]
        log_likelihoods = np.log(scales[0, :count]) + math.log(2) * scales[1, :count]
        parts = log_likelihoods, *tables.pull_back(), ends[kernel.BY_START], ends[kernel.BY_END]
        return np.concatenate([part[:count].reshape(count, -1) for part in parts], 1)
