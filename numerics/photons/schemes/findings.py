"""A scheme's maximum as a fit reports it, less whatever the data cannot support."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from twostate.numerics.estimates import WIDEST, WITHHELD, Z95, Estimate, laid_out
from twostate.numerics.photons.flags import EXCHANGE_GAIN, TWO_STATE_GAIN
from twostate.numerics.photons.schemes.intervals import Curvature
from twostate.numerics.photons.schemes.scheme import TERMS, Scheme
from twostate.numerics.photons.schemes.search import (
    FIRST_SAMPLE,
    LARGEST_SEARCH,
    SchemeMaximum,
    maximise,
    polished,
)

_RATES = "rates", "relaxation_rate"
_POSITIVE = "dark_time", "brightness"
_GAIN_PER_PARAMETER = 1.5
"""Added to `TWO_STATE_GAIN` for each parameter beyond three that a further state brings."""
_RANKING_GAIN = 50
"""What the last state must gain on a sample, for that to rank the ways to add it."""


class Findings(NamedTuple):
    numbers: dict[str, Any]
    causes: list[str]
    log_likelihood: float
    maximum: SchemeMaximum | None = None
    """Where the search ended, which can be higher than where it began."""


def findings(maximum: SchemeMaximum) -> Findings:
    """Where the states are hard to tell apart, or a profile leads higher, the search goes on."""
    at, needed = Curvature(maximum), -math.inf
    data, scheme = maximum.data, maximum.scheme
    rare = (at.errors > at.values / 5)[at.quantities.keys == "populations"]
    if scheme.states > 1 and (_blur(at) > 0.04 or rare.any()):
        fewer = maximise(data, _one_state_fewer(scheme), near=[maximum])
        gain = TWO_STATE_GAIN + _GAIN_PER_PARAMETER * max(maximum.free - fewer.free - 3, 0)
        needed = fewer.log_likelihood + gain
        shown = max(maximum.log_likelihood - fewer.log_likelihood, 1)
        size = np.clip(_RANKING_GAIN / shown * len(data), FIRST_SAMPLE, LARGEST_SEARCH // 4)
        other = maximise(data, scheme, [fewer], scheme.states, int(size))
        at = Curvature(other) if other.log_likelihood > maximum.log_likelihood + 0.1 else at

    for attempts_left in (2, 1, 0, 0):
        if at.higher is None:
            cause, doubted = _doubt(at, needed)
            hidden = np.isin(at.quantities.keys, doubted) & ~at.fixed
            limits = at.limits(_skewed(at) & ~hidden)
        if at.higher is None:
            break
        at = Curvature(polished(data, maximum.parameters, at.higher, at.inverse), attempts_left > 0)

    ends = at.quantities.at_angles(limits).T
    open_ends = np.array([limits[0] < 1e-9, limits[1] > at.quantities.ends - 1e-9]).T
    estimates, causes = [], [cause] if cause else []
    for q in range(len(ends)):
        estimate, remark = (
            (WITHHELD, None) if hidden[q] else _estimate(at, q, ends[q], open_ends[q])
        )
        estimates.append(estimate)
        causes += [remark] if remark and remark not in causes else []
    numbers = laid_out({"relaxation_rate": WITHHELD} | at.quantities.nested(estimates))
    return Findings(
        numbers | _covariance(at, estimates), causes, at.maximum.log_likelihood, at.maximum
    )


def _blur(at: Curvature) -> float:
    """The largest error of an efficiency, over its distance from the next."""
    levels = at.quantities.keys == "efficiencies"
    errors, apart = at.errors[levels], np.diff(at.values[levels])
    return float((np.maximum(errors[1:], errors[:-1]) / (apart + 1e-12)).max(initial=0))


def _skewed(at: Curvature) -> np.ndarray:
    """The quantities whose curvature is not enough for an interval."""
    room = np.minimum(at.angles, at.quantities.ends - at.angles)
    return (_blur(at) > 0.1) | (at.widths > room / 8) | (at.errors > at.values / 4)


def _doubt(at: Curvature, needed: float) -> tuple[str | None, tuple[str, ...]]:
    """The first reason not to believe the maximum, and the keys that it puts in doubt.

    `needed` is the log-likelihood that would show this many states.
    """
    maximum, keys = at.maximum, at.quantities.keys
    scheme, data, height = maximum.scheme, maximum.data, maximum.log_likelihood
    if not 0 < data.photons.acceptors < np.count_nonzero(data.photons.colours < 2):
        return "one_colour", tuple(keys)
    if height < needed:
        return "no_dynamics" if scheme.states == 2 else "too_many_states", tuple(keys)
    if not maximum.converged:
        return "not_converged", tuple(keys)
    relaxation = keys == "relaxation_rate"
    if (relaxation & ~at.fixed & (at.widths > at.angles / 10)).any():
        fixed = {key: value for key, value in scheme.fixed.items() if key != "rates"}
        static = replace(scheme, forbidden=[(0, 1), (1, 0)], fixed=fixed)
        if height - maximise(data, static, [maximum], starts=0).log_likelihood < EXCHANGE_GAIN:
            return "no_exchange", _RATES
    return None, ()


def _one_state_fewer(scheme: Scheme) -> Scheme:
    terms = [term for term in scheme.terms if term != "brightness" or scheme.states > 2]
    fixed = {key: scheme.fixed.get(key) for term in terms for key in TERMS[term]}
    fixed.pop("brightness", None)
    return Scheme(scheme.states - 1, terms, (), fixed, scheme.detailed_balance)


def _estimate(
    at: Curvature, q: int, limits: np.ndarray, open_ends: np.ndarray
) -> tuple[Estimate, str | None]:
    """Quantity q, and the flag that it raises."""
    key, value, (low, high) = at.quantities.keys[q], float(at.values[q]), limits.tolist()
    if at.fixed[q]:
        return Estimate(value, 0.0, [value, value]), None
    span = at.maximum.parameters.ranges[key]
    too_wide = high > low * math.exp(2 * Z95 * WIDEST)
    if key in _RATES:
        if open_ends[1]:
            return WITHHELD, "too_fast" if not open_ends[0] else "not_identifiable"
        vague = too_wide and high > at.maximum.data.count_rate
    elif key in _POSITIVE:
        vague = too_wide or open_ends.any()
    else:
        vague = high - low > 0.9 * (span.high - span.low)
    if vague:
        return WITHHELD, "not_identifiable"
    low, high = (
        float(round(end, 8)) if is_open else end
        for end, is_open in zip((low, high), open_ends, strict=True)
    )
    for end, is_open in zip((low, high), open_ends, strict=True):
        if is_open and abs(value - end) < 0.005 * (high - low):
            remark = "rate_at_zero" if key in _RATES else "on_boundary"
            return Estimate(end, (high - low) / Z95, [low, high]), remark
    return Estimate(value, float(at.errors[q]), [min(low, value), max(high, value)]), None


def _covariance(at: Curvature, estimates: list[Estimate]) -> dict[str, Any]:
    """Of what is not fixed. A quantity at the end of its range has its error and no correlation."""
    rows = np.flatnonzero(~at.fixed).tolist()

    def entry(i: int, j: int) -> float | None:
        first, second = estimates[i].error, estimates[j].error
        if first is None or second is None:
            return None
        if (first, second) == (at.errors[i], at.errors[j]):
            return float(at.covariance[i, j])
        return first * second * (i == j)

    return {
        "parameters": tuple(at.quantities.names[i] for i in rows),
        "covariance": [[entry(i, j) for j in rows] for i in rows],
    }
