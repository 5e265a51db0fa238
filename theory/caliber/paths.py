"""Exact statistics of the weighted paths of N frames (Wu et al., Eqs. 1, 2 and 4), without SymPy.

Q is a product of matrices, one for each step. With Taylor series for entries, its logarithm holds
the cumulants; with polynomials, it holds the distribution of a count.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.theory.arguments import not_negative, whole
from twostate.theory.caliber.counts import Counts, increments
from twostate.theory.caliber.taylor import Array, Taylor

MOST_STATES = 26
MOST_VALUES = 2**25  # in a distribution's polynomials: frames times states squared
_CHUNK = 2**20  # numbers in one product of series, where the weights change
_NOT_WEIGHTS = "must be an array of numbers, finite and not negative"
_NO_PATH = "no path has a weight above zero"


class Paths:
    """Every path of `frames` frames, weighted by its first state and by each of its steps.

    `weights[i][j]` is for a step from i to j, so it is the paper's G transposed. Weights that
    change are a stack of `frames - 1` such matrices. They need not be probabilities; if they are,
    and constant, `start` defaults to equilibrium. Counts are named like "N_ab" and "N_B".
    """

    def __init__(self, weights: ArrayLike, frames: int, start: ArrayLike | None = None) -> None:
        self.weights: Array = not_negative(weights, f"weights {_NOT_WEIGHTS}")
        shape = self.weights.shape
        if len(shape) not in (2, 3) or not 2 <= shape[-1] == shape[-2] <= MOST_STATES:
            raise InputError(
                f"weights must be a square matrix of 2 to {MOST_STATES} states, or a stack of "
                f"them, but have the shape {shape}"
            )
        self.frames: int = whole(frames, "frames", 1)
        if len(shape) == 3 and shape[0] != frames - 1:
            raise InputError(f"{frames} frames take {frames - 1} matrices, not {shape[0]}")
        self.states: int = shape[-1]
        self.start: Array = (
            _equilibrium(self.weights)
            if start is None
            else not_negative(start, f"start {_NOT_WEIGHTS}")
        )
        if self.start.shape != (self.states,) or not self.start.any():
            raise InputError(f"start must hold {self.states} weights, not all of them zero")

    @classmethod
    def two_state(cls, omega_f: float, omega_r: float, frames: int) -> "Paths":
        """From equilibrium, with these probabilities a step for A to B and for B to A."""
        return cls([[1 - omega_f, omega_f], [omega_r, 1 - omega_r]], frames)

    def tilted(self, count: str, by: float) -> "Paths":
        """With each path's weight multiplied by exp(by * count)."""
        first, step = increments(count, self.states)
        return Paths(self.weights * np.exp(by * step), self.frames, self.start * np.exp(by * first))

    def log_partition(self) -> float:
        """ln Q."""
        return self.cumulants(["N_A"], 0)[()]

    def cumulant(self, *counts: str) -> float:
        """A joint cumulant: ("N_B") is a mean, ("N_B", "N_ab") a covariance, and so on."""
        return self.cumulants(sorted(set(counts)), len(counts))[tuple(sorted(counts))]

    def cumulants(self, counts: Sequence[str], order: int) -> dict[tuple[str, ...], float]:
        """Every joint cumulant up to `order`, keyed by its counts as listed. The key () is ln Q."""
        if not counts:
            raise InputError("a cumulant needs at least one count, such as N_ab")
        order = whole(order, "the order")
        taylor = Taylor(len(counts), order)
        firsts, steps = map(
            np.array, zip(*(increments(c, self.states) for c in counts), strict=True)
        )
        with np.errstate(all="ignore"):
            log_q = self._log_series(Taylor(len(counts), min(order, 1)), firsts, steps)
            if order > 1:
                # A count that rises at nearly every step is known better by the steps it misses.
                misses = steps - (log_q[1:] > self.frames / 2)[:, None, None]
                log_q = np.append(log_q, self._log_series(taylor, firsts, misses)[len(log_q) :])
        if not np.isfinite(log_q).all():
            raise InputError(_NO_PATH)
        names = [tuple(counts[v] for v in term) for term in taylor.terms]
        return dict(zip(names, (log_q * taylor.factorials).tolist(), strict=True))

    def distribution(self, count: str = "N_B") -> Array:
        """The probabilities of the values 0 to `frames`. Those below 1e-15 are lost in rounding."""
        if self.frames * self.states**2 > MOST_VALUES:
            raise InputError(
                f"a distribution over {self.states} states takes at most "
                f"{MOST_VALUES // self.states**2:,} frames, not {self.frames:,}"
            )
        first, step = increments(count, self.states)
        start = (np.array([1 - first, first]) * self.start)[:, None, None]
        steps = np.array([1 - step, step])[:, None] * self._stack
        with np.errstate(all="ignore"):
            total = _chained(start, steps, self.frames - 1, _convolved).sum(axis=(1, 2, 3))
        if not total.sum() > 0:
            raise InputError(_NO_PATH)
        return np.maximum(total / total.sum(), 0)

    def ratio_distribution(self) -> tuple[Array, Array]:
        """The values of N_A/N_B, rising from 0 to infinity, and their probabilities."""
        in_b = self._frames_in_b()[::-1]
        with np.errstate(divide="ignore"):
            return (self.frames - in_b) / in_b, self.distribution()[::-1]

    def bad_actors(self) -> float:
        """The share of paths that spend most of their time in the state that is rarer on average.

        Where the two are equally likely, B counts as the rarer. A small share keeps its digits,
        since it is read from paths that are tilted until N_A = N_B is typical.
        """
        values, half = self._frames_in_b(), self.frames / 2
        rare = "N_B" if self.cumulant("N_B") <= half * (1 + 1e-12) else "N_A"
        low, high = 0.0, 64.0
        for _ in range(50):
            tilt = (low + high) / 2
            tilted = self.tilted(rare, tilt)
            log_q, mean, variance = tilted.cumulants([rare], 2).values()
            if (mean - half) ** 2 <= variance:
                break
            low, high = (tilt, high) if mean < half else (low, tilt)
        bad = values > half
        untilt = np.exp(log_q - self.log_partition() - tilt * values[bad])
        return float(tilted.distribution(rare)[bad] @ untilt)

    @property
    def _stack(self) -> Array:
        return self.weights.reshape(-1, self.states, self.states)

    def _frames_in_b(self) -> Array:
        if self.states != 2:
            raise InputError(f"N_B fixes N_A only with two states, not {self.states}")
        return np.arange(self.frames + 1, dtype=float)

    def _log_series(self, taylor: Taylor, firsts: Counts, steps: Counts) -> Array:
        """The series of ln Q. Each partial product is divided by its own sum, and the logarithm of
        that goes in an extra column: moments, which would cancel, never grow."""
        first, step = taylor.exp(firsts), taylor.exp(steps)
        rows = self.start / self.start.sum() + 2.0**-100

        def with_log(matrices: Array) -> Array:
            return np.concatenate([matrices, np.zeros_like(matrices[..., :1])], axis=-1)

        def normalised(matrices: Array, logs: Array) -> Array:
            sums = matrices.sum(axis=-1, keepdims=True)
            total = sums if sums.shape[-2] == 1 else rows[None] @ sums
            log, reciprocal = taylor.log_and_reciprocal(total)
            result = with_log(taylor.times(matrices, reciprocal))
            result[..., -1:] = logs + log
            return result

        def multiply(a: Array, b: Array) -> Array:
            matrices = taylor.times(a[..., :-1], b[..., :-1], np.matmul)
            return normalised(matrices, a[..., :1, -1:] + b[..., :1, -1:])

        product = normalised((first * self.start)[:, None, None], np.zeros(()))
        size = max(_CHUNK // (taylor.products * self.states**2), 1)
        for begin in range(0, len(self._stack), size):
            stack = self._stack[begin : begin + size]
            count = len(stack) if self.weights.ndim == 3 else self.frames - 1
            product = _chained(product, with_log(step[:, None] * stack), count, multiply)
        return product[:, 0, 0, -1]


def _chained(
    product: Array, steps: Array, count: int, multiply: Callable[[Array, Array], Array]
) -> Array:
    """`product` times `count` steps, taken in pairs. Axis 1 lists them, or holds one for all."""
    while count:
        is_constant = steps.shape[1] == 1
        if count % 2:
            product = multiply(product, steps[:, :1])
            steps = steps if is_constant else steps[:, 1:]
        if count := count // 2:
            halves = (steps, steps) if is_constant else (steps[:, ::2], steps[:, 1::2])
            steps = multiply(*halves)
    return product


def _convolved(a: Array, b: Array) -> Array:
    """The product of matrices of polynomials, whose powers run along axis 0, up to a factor."""
    length = len(a) + len(b) - 1
    size = min(odd << ((length - 1) // odd).bit_length() for odd in (1, 3, 5, 9))  # a quick FFT
    spectrum = np.fft.rfft(a, size, axis=0) @ np.fft.rfft(b, size, axis=0)
    product = np.fft.irfft(spectrum, size, axis=0)[:length]
    return product / product.max(axis=(0, 2, 3), keepdims=True)


def _equilibrium(weights: Array) -> Array:
    """By the minors of the rate matrix, which stay accurate when switching is rare."""
    if weights.ndim != 2 or abs(weights.sum(axis=1) - 1).max() > 1e-9:
        raise InputError("give start: only constant probabilities have an equilibrium")
    jumps = weights - np.diag(weights.diagonal())
    outflow = np.diag(jumps.sum(axis=1)) - jumps
    others = ~np.eye(len(weights), dtype=bool)
    minors = np.maximum([np.linalg.det(outflow[keep][:, keep]) for keep in others], 0)
    if not minors.any():
        raise InputError("give start: these weights have more than one equilibrium")
    return minors / minors.sum()
