"""The likelihood of the colours given the times, for any hidden model, with its gradient."""

from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from twostate.errors import InputError
from twostate.numerics.checks import within_limit
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.schemes import kernel, propagators
from twostate.numerics.photons.schemes.hidden import Hidden, expanded
from twostate.numerics.photons.schemes.parameters import Parameters
from twostate.numerics.photons.threads import SHARED, for_each_block, thread_count

COARSE, WORKING, FINE = 2, 4, 8
"""The bits to which gaps are rounded: to choose among starts, to climb, and for the result."""
MAX_TRAIL = 250_000_000
"""The most photons in one burst, times the hidden states."""
_SPARE_TRAIL = 2**22
"""The largest working space that each further thread may have a copy of."""
_PIECE = 1024
_STEP = 1e-30
"""f(x + i h) has the imaginary part h f'(x), with nothing lost to cancellation."""


class Prepared:
    """Photons ready for any number of models. Only colours 0 and 1, unless `all_colours`."""

    def __init__(self, photons: Photons, all_colours: bool = False) -> None:
        if not isinstance(photons, Photons):
            raise InputError("The fit takes Photons: use read_photons or Photons.from_bursts.")
        if all_colours and any(x.get("routing", {}).get("alex_period") for x in photons.inputs):
            raise InputError(
                "Fitting all colours needs interleaved pulses: where the lasers alternate over "
                "microseconds, their turns would pass for fast exchange."
            )
        self.given, self.photons = photons, photons if all_colours else photons.two_colours()
        self.colours = max(int(self.photons.colours.max()) + 1, 2) if all_colours else 2
        self._symbols: dict[int, np.ndarray] = {}
        self._samples: dict[tuple[int, int], Self] = {}

    def __len__(self) -> int:
        return len(self.photons)

    @property
    def gaps(self) -> np.ndarray:
        """The time since the photon before; 0 for the first of a burst. Too large to keep."""
        times, gaps = self.photons.times, np.empty(len(self))
        np.subtract(times[1:], times[:-1], out=gaps[1:])
        gaps[self.photons.offsets[:-1]] = 0
        return gaps

    @cached_property
    def count_rate(self) -> float:
        """From the usual gap, which a few long pauses do not move."""
        gaps = self.gaps[:: len(self) // 2000 + 1]
        gaps = gaps[gaps > 0]
        return float(1 / np.minimum(gaps, 10 * np.median(gaps)).mean()) if len(gaps) else 1.0

    @cached_property
    def shifts(self) -> int:
        """The classes that a spread takes: longer bursts tell finer shifts apart."""
        length = len(self) / self.photons.bursts
        return 7 if length < 130 else 15 if length < 500 else 31

    def sample(self, size: int, piece: int = _PIECE) -> Self:
        """About `size` of the photons: bursts from all over the data, cut up past `piece`."""
        if size >= len(self):
            return self
        if (size, piece) not in self._samples:
            photons = self.photons
            cuts = np.arange(0, len(self), piece)
            burst = np.searchsorted(photons.offsets, cuts, "right") - 1
            edges = np.union1d(photons.offsets, cuts[cuts - photons.offsets[burst] >= piece])
            # Golden-ratio ranks are evenly spread at any size, and keep smaller samples inside.
            ranks = np.arange(len(edges) - 1) * 0.6180339887498949 % 1
            kept = np.flatnonzero(ranks < size / len(self))
            lengths = np.diff(edges)[kept]
            offsets = np.append(0, lengths.cumsum())
            at = np.arange(offsets[-1]) + np.repeat(edges[kept] - offsets[:-1], lengths)
            taken = Photons(photons.times[at], photons.colours[at], offsets, (), photons.streams)
            part = type(self)(taken, all_colours=True)
            part.colours, part.count_rate, part.shifts = self.colours, self.count_rate, self.shifts
            self._samples[size, piece] = part
        return self._samples[size, piece]

    def spacing(self, bits: int) -> float:
        return propagators.spacing(1 / self.count_rate, bits)

    def symbols(self, bits: int) -> np.ndarray:
        """Each photon's rounded gap and its colour, as one number."""
        if bits not in self._symbols:
            self._symbols[bits] = propagators.symbols_of(
                self.gaps, self.photons.colours, self.colours, self.spacing(bits), bits
            )
        return self._symbols[bits]


class Chain(NamedTuple):
    """A burst's weight is start . product of exp(generator gap) emissions[colour] . end."""

    generator: np.ndarray
    emissions: np.ndarray
    start: np.ndarray
    end: np.ndarray


def chains(hidden: Hidden) -> list[Chain]:
    """The colours and times together, and then the times alone if they depend on the state.

    Their ratio is conditioned on every arrival time, so on each burst's size and span too, by which
    bursts are selected. A burst's first and last photons only mark its ends, so their
    brightness counts for nothing; a burst of one photon leans to the dimmer states.
    """
    generator, start, emissions, count_rates = hidden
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


def nudged(u: np.ndarray) -> np.ndarray:
    """Each point, once for each coordinate, for `slopes` of any analytic function of it."""
    return u[..., None, :] + 1j * _STEP * np.eye(max(u.shape[-1], 1), u.shape[-1])


def slopes(values: np.ndarray) -> np.ndarray:
    return values.imag / _STEP


class Likelihood:
    """Call it with one row of coordinates for each model, for their heights and gradients.

    All rows climb the same function, so it ignores the `rows` that `ascend` passes.
    """

    def __init__(self, data: Prepared, parameters: Parameters, bits: int) -> None:
        self.data, self.parameters = data, parameters
        hidden = expanded(parameters.values(np.ones(parameters.count)), data.shifts)
        states, classes = hidden.start.shape
        while bits > WORKING and (states * states * classes) << bits > 1 << 14:
            bits -= 1  # so that the tables stay within some megabytes
        self.runs = [_Runs(data, chain, bits) for chain in chains(hidden)]

    def __call__(self, u: np.ndarray, rows: object = None) -> tuple[np.ndarray, np.ndarray]:
        hidden = expanded(self.parameters.values(nudged(u)), self.data.shifts)
        heights, gradients = np.zeros(len(u)), np.zeros(u.shape)
        for sign, run, chain in zip((1, -1), self.runs, chains(hidden), strict=False):
            flat = np.concatenate([part.reshape(*part.shape[:2], -1) for part in chain], -1)
            real = [np.ascontiguousarray(part[:, 0].real) for part in chain]
            found = run(list(zip(*real, strict=True)))
            heights += sign * found[:, 0]
            gradients += sign * (slopes(flat) @ found[:, 1:, None])[:, : u.shape[1], 0]
        sound = np.isfinite(heights + gradients.sum(1))
        return np.where(sound, heights, -np.inf), np.where(sound[:, None], gradients, 0.0)


class _Runs:
    """Runs several chains of one shape, each whole on one thread, so no number depends on those."""

    def __init__(self, data: Prepared, like: Chain, bits: int) -> None:
        self.another = partial(_Pass, data, like, bits)
        self.passes, self.cost = [self.another()], len(data) * like.start.size // 2
        small = self.passes[0].space[0].size < _SPARE_TRAIL
        self.threads = thread_count() if small else 1

    def __call__(self, models: list[tuple[np.ndarray, ...]]) -> np.ndarray:
        threads = min(self.threads, len(models), 1 + len(models) * self.cost // SHARED)
        self.passes += [self.another() for _ in range(len(self.passes), threads)]
        found = {}

        def share(thread: int) -> None:
            for row in range(thread, len(models), threads):
                found[row] = self.passes[thread](*models[row])

        for_each_block(share, threads)
        return np.array([found[row] for row in range(len(models))])


class _Pass:
    """Runs chains of one shape over the photons, in working space of its own."""

    def __init__(self, data: Prepared, like: Chain, bits: int) -> None:
        states, classes = like.start.shape
        self.symbols, self.offsets = data.symbols(bits), data.photons.offsets
        self.bits, self.spacing = bits, data.spacing(bits)
        self.nodes = int(self.symbols.max()) // data.colours + 1
        self.shape, width = ((0,) * states, (0,) * classes), kernel.padded(states * classes)
        longest = int(np.diff(self.offsets).max())
        within_limit(longest * width, MAX_TRAIL, "hidden states times photons in the longest burst")
        self.tables = [_aligned(self.nodes * data.colours, states, width) for _ in range(3)]
        self.vectors = kernel.blank_vectors(width)
        self.space = _aligned(longest, width), np.empty(longest // kernel.STRIDE + 2)

    def __call__(
        self, generator: np.ndarray, emissions: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> np.ndarray:
        """The logarithm of the chain's weight, then its flattened gradient in each argument."""
        step, vectors, size = generator * self.spacing, self.vectors, start.size
        matrices, transposed, by_matrices = self.tables
        table, squarings = propagators.tabulate(step, self.nodes, self.bits)
        propagators.colour_in(table[-self.nodes :], emissions, matrices, transposed)
        by_matrices.fill(0)
        vectors[kernel.START, :size], vectors[kernel.END, :size] = start.ravel(), end.ravel()
        height = kernel.sweep(
            *self.shape, self.symbols, self.offsets, *self.tables, vectors, *self.space
        )
        by_step, by_emissions = propagators.pull_back(
            step, table, squarings, self.bits, emissions, by_matrices
        )
        by_ends = vectors[kernel.BY_START, :size], vectors[kernel.BY_END, :size]
        return np.concatenate([[height], by_step * self.spacing, by_emissions, *by_ends], None)


def _aligned(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no SIMD load straddles two."""
    size = int(np.prod(shape))
    array = np.zeros(size + 8)
    skip = -array.ctypes.data % 64 // 8
    return array[skip : skip + size].reshape(shape)
