"""Time scales: the lags worth looking at, and exponential fits to the curves' tails."""

import numpy as np

from twostate.numerics.estimates import WIDEST, WITHHELD, Z95, Estimate
from twostate.numerics.memory.counts import lagged_counts
from twostate.numerics.memory.curves import Curves, Lags, autocovariance
from twostate.numerics.memory.resampling import Measured
from twostate.numerics.traces.data import Traces

Window = tuple[float, float]
_DELAYS = 32
_FEWEST_POINTS = 3


def log_lags(longest: float, number: int = _DELAYS) -> np.ndarray:
    """Up to `number` whole lags, evenly spread over the decades from 1 to `longest`."""
    return np.unique(np.geomspace(1, max(longest, 1), number).round().astype(int))


def chosen_lags(states: Traces) -> Lags:
    """Three reset times within the correlation's decay, and delays until well after it is gone.

    The decay is measured from lag 1, after the drop that noise makes. No time exceeds half of the
    trace that a typical frame is in.
    """
    lengths = np.sort(np.diff(states.offsets))
    reach = lengths[np.searchsorted(lengths.cumsum(), states.frames / 2)] / 3
    trial = log_lags(reach, 64)
    covariance = autocovariance(lagged_counts(states, trial)[0])
    decay, gone = (
        trial[np.argmin([*(covariance[:-1] > share * covariance[0]), False])]
        for share in (0.37, 0.05)
    )
    resets = np.ceil(decay * np.array([1 / 16, 1 / 6, 1 / 2]))
    rounded = np.unique([int(float(f"{reset:.1g}")) for reset in resets])
    return Lags(rounded, log_lags(min(max(3 * gone, 16), reach)))


def correlation_time(curves: Curves, window: Window | None = None) -> Estimate:
    """t_corr in seconds (Eq. 2). A `window`, in seconds, replaces the automatic one."""
    return decay_time(curves.lags.delays * curves.dt, curves.correlation, 4, window)


def initial_decay_time(curves: Curves) -> Estimate:
    """Of C's first halving, in seconds. For Markov molecules that differ, this is a typical one's
    time, while the pooled tail belongs to the slowest, or never decays."""
    times, values = curves.lags.delays * curves.dt, curves.correlation.value
    last = max(int(np.argmin([*(values[:-1] > values[0] / 2), False])), _FEWEST_POINTS - 1)
    return correlation_time(curves, (0, times[: last + 1][-1]))


def memory_time(
    curves: Curves, reset: int = 0, start: int = 0, window: Window | None = None
) -> Estimate:
    """t_mem in seconds (Eq. 6), for the reset time with this index and this starting bin.

    D is a square, so at two of its standard errors the residual is at four of its own.
    """
    times = curves.lags.times[reset] * curves.dt
    return decay_time(times, curves.divergence[reset, :, start], 2, window)


def decay_time(times: np.ndarray, curve: Measured, floor: float, window: Window | None) -> Estimate:
    """A straight line through the logarithm of the curve's tail, weighted by its precision.

    The tail ends where the curve first sinks under `floor` standard errors, and is the last three
    quarters of the time from the peak to there. In a given `window`, every positive point counts
    alike, as in the paper.
    """
    if window is None:
        clear = curve.value > floor * curve.error
        peak = int(np.where(clear, curve.value, 0).argmax())
        last = max(peak + int(np.argmin([*clear[peak:], False])) - 1, peak)
        first = int(np.searchsorted(times, (3 * times[peak] + times[last]) / 4))
        used = np.arange(max(min(first, last + 1 - _FEWEST_POINTS), peak), last + 1)
    else:
        used = np.flatnonzero((times >= window[0]) & (times <= window[1]) & (curve.value > 0))
    if len(used) < _FEWEST_POINTS:
        return WITHHELD
    tail, at = curve[used], times[used]
    weights = np.ones(len(at)) if window else 1 / ((tail.error / tail.value) ** 2 + 1e-12)
    centred = at - np.average(at, weights=weights)
    slope = -weights * centred / (weights @ centred**2)
    rate = float(slope @ np.log(tail.value))
    if not rate > 0:
        return WITHHELD
    relative = float(np.linalg.norm(tail.deviations / tail.value @ slope)) / rate
    if window is None and not relative < WIDEST / 2:
        return WITHHELD
    reach = np.exp(min(Z95 * relative, 700))
    return Estimate(1 / rate, relative / rate, [float(1 / rate / reach), float(reach / rate)])
