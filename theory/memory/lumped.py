"""A Markov model seen through a lumping of its states: Vollmar et al., Eqs. 1 to 6, exactly."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import expm
from scipy.special import kl_div

from twostate.theory.arguments import whole
from twostate.theory.memory import checks

_ROUNDING = 1e-11
"""A mode whose amplitude is below this is one that the signal does not see."""
_SAME_RATE = 1e-6


class LumpedModel:
    """Stationary jumps among hidden states, each of which shows as one observed state.

    `rates[i][j]` is the rate from hidden state i to j, in 1/s, and `lumping[i]` the observed state
    of i, from 0. Each frame is misread independently: `misread` is the chance of that, shared
    evenly among the other observed states, or the matrix of chances `[true][read]`.

    Times are in seconds, and may be arrays. A propagator is indexed `[..., start, end]`.
    """

    def __init__(self, rates: ArrayLike, lumping: ArrayLike, misread: ArrayLike = 0.0) -> None:
        self.rates = checks.rate_matrix(rates)
        self.lumping = checks.lumping(lumping, len(self.rates))
        self.states = int(self.lumping.max()) + 1
        self.misread = checks.misreading(misread, self.states)

    def with_misread(self, misread: ArrayLike) -> "LumpedModel":
        """The same model, with these chances of a `misread` frame."""
        return LumpedModel(self.rates, self.lumping, misread)

    @cached_property
    def hidden_populations(self) -> np.ndarray:
        """Of the hidden states, by Grassmann, Taksar and Heyman's subtraction-free elimination."""
        rates, weights = self.rates.copy(), np.ones(len(self.rates))
        for last in range(len(rates) - 1, 0, -1):
            rates[:last, last] /= rates[last, :last].sum()
            rates[:last, :last] += np.outer(rates[:last, last], rates[last, :last])
        for state in range(1, len(rates)):
            weights[state] = weights[:state] @ rates[:state, state]
        return weights / weights.sum()

    @cached_property
    def populations(self) -> np.ndarray:
        """Of the observed states, as read."""
        return self.hidden_populations @ self._readings

    def autocorrelation(self, times: ArrayLike) -> np.ndarray:
        """C(t)/C(0) of the observed state's number (Eq. 1), at these `times`."""
        weighted = self.populations * self._centred
        return weighted @ self._excess(checks.times(times)) @ self._centred

    def propagator(self, times: ArrayLike) -> np.ndarray:
        """G(q, t | q0) of Eq. 4, at these `times`."""
        return (self.populations + self._excess(checks.times(times))).clip(0, 1)

    def construction(self, times: ArrayLike, reset_time: float) -> np.ndarray:
        """The Chapman-Kolmogorov construction of Eq. 3, at `times` from the `reset_time` on."""
        reset, since = checks.since_reset(times, reset_time)
        return self.propagator(reset) @ self.propagator(since)

    def defect(self, times: ArrayLike, reset_time: float) -> np.ndarray:
        """The propagator less its construction, at `times` from the `reset_time` on.

        It is found as a product in which nothing cancels.
        """
        reset, since = checks.since_reset(times, reset_time)
        defect = self._forgotten(reset) @ self._change(since) @ self._readings
        return defect * ((since > 0) & (reset > 0))[..., None, None]

    def divergence(self, times: ArrayLike, reset_time: float) -> np.ndarray:
        """D of Eq. 5, at `times` from the `reset_time` on, indexed `[..., start]`.

        It keeps its digits however small it is.
        """
        built, defect = self.construction(times, reset_time), self.defect(times, reset_time)
        ratio = np.divide(defect, built, out=np.zeros_like(built), where=built > 0)
        series = sum((-ratio) ** n / (n * (n - 1)) for n in range(2, 8))
        terms = np.where(abs(ratio) < 0.01, series, kl_div((1 + ratio).clip(0), 1))
        return (built * terms).sum(axis=-1)

    @cached_property
    def decay_rates(self) -> np.ndarray:
        """Of all hidden modes, seen or not, slowest first. A driven model's can be complex."""
        return np.sort_complex(-np.linalg.eigvals(self._decaying))[:-1]

    @cached_property
    def correlation_time(self) -> float | None:
        """t_corr of Eq. 2: of the slowest mode in C, or of its envelope. None if C has no mode."""
        weighted = self.populations * self._centred
        return self._slowest_time(weighted @ self._posterior, self._readings @ self._centred)

    def memory_time(self, reset_time: float, start: int = 0) -> float | None:
        """t_mem of Eq. 6, for this `reset_time` and the observed state `start`.

        None if D vanishes at all times. D decays as the defect's square.
        """
        reset, _ = checks.since_reset(reset_time, reset_time)
        start = whole(start, "the start", most=self.states - 1)
        scale = abs(self._posterior[start] @ self._change(reset)).max()
        if not (reset and scale):
            return None
        time = self._slowest_time(self._forgotten(reset)[start] / scale, self._readings)
        return time and time / 2

    def affinity(self, cycle: Sequence[int] | None = None) -> float:
        """In kT, round a `cycle` of hidden states: by default all of them, in order."""
        forward, backward = checks.cycle_rates(self.rates, cycle)
        with np.errstate(divide="ignore"):
            return float(np.log(forward / backward).sum())

    @cached_property
    def _readings(self) -> np.ndarray:
        """The chance of each reading, given the hidden state."""
        return self.misread[self.lumping]

    @cached_property
    def _posterior(self) -> np.ndarray:
        """The chance of each hidden state, given the reading: what a reset restores."""
        return (self._readings * self.hidden_populations[:, None] / self.populations).T

    @cached_property
    def _centred(self) -> np.ndarray:
        """The signal, with zero mean and unit variance."""
        centred = np.arange(self.states) - self.populations @ np.arange(self.states)
        return centred / np.sqrt(self.populations @ centred**2)

    @cached_property
    def _decaying(self) -> np.ndarray:
        """The generator, with the stationary mode made the fastest.

        Its exponential then holds the decaying modes to their own precision, not to that of 1.
        """
        exits = self.rates.sum(axis=1)
        return self.rates - np.diag(exits) - 3 * exits.max() * self.hidden_populations

    def _excess(self, times: np.ndarray) -> np.ndarray:
        """The propagator less the populations. At time 0 a frame agrees with itself."""
        times = times[..., None, None]
        later = self._posterior @ expm(self._decaying * times) @ (self._readings - self.populations)
        return np.where(times > 0, later, np.eye(self.states) - self.populations)

    def _forgotten(self, reset: np.ndarray) -> np.ndarray:
        """For each start, the hidden distribution at the reset time, less what replaces it."""
        before = self._posterior @ self._change(reset)
        return before - before @ self._readings @ self._posterior

    def _change(self, times: np.ndarray) -> np.ndarray:
        """The evolution, for use in the defect only.

        Without misreading the identity adds nothing to the defect, so short times leave it out.
        """
        exponent = self._decaying * times[..., None, None]
        if not np.array_equal(self.misread, np.eye(self.states)):
            return expm(exponent)
        short = abs(exponent).sum(axis=(-2, -1), keepdims=True) < 1e-3
        small, identity = exponent * short, np.eye(len(self.rates))
        series = small @ (identity + small @ (identity + small @ (identity + small / 4) / 3) / 2)
        return np.where(short, series, expm(exponent))

    def _slowest_time(self, left: np.ndarray, right: np.ndarray) -> float | None:
        """Of the modes in `left @ exp(K t) @ right`."""
        values, vectors = np.linalg.eig(self._decaying)
        amplitudes = np.linalg.solve(vectors, right).T * (left @ vectors)
        for rate in self.decay_rates:
            # Modes of one rate can cancel, or make a term in t exp(-rate t): two times show both.
            same = abs(values + rate) <= _SAME_RATE * abs(rate)
            decays = np.exp(np.outer(values[same], [0, 1 / abs(rate)]))
            if abs(amplitudes[..., same] @ decays).max() > _ROUNDING:
                return float(1 / rate.real)
        return None

    def __repr__(self) -> str:
        return (
            f"LumpedModel({self.rates.tolist()}, {self.lumping.tolist()}, {self.misread.tolist()})"
        )
