"""Whether a photon model's maximum can be believed."""

import math
from dataclasses import replace

import numpy as np

from twostate.numerics.inference.findings import Findings, Judgement, infer
from twostate.numerics.inference.search import LARGEST_SEARCH, polished
from twostate.numerics.inference.uncertainty import Uncertainty
from twostate.numerics.photons.gains import EXCHANGE_GAIN, TWO_STATE_GAIN
from twostate.numerics.photons.hidden.objective import PhotonMaximum, PhotonObjective
from twostate.numerics.photons.hidden.search import best_of
from twostate.numerics.photons.profile import BLURRED

_GAIN_PER_PARAMETER = 1.5
"""Added to `TWO_STATE_GAIN` for each parameter beyond three that a further state brings."""
_FEW = 50_000
"""With more photons, a large model's likelihood is near enough to normal, and a profile is dear."""
_DISTINCT = 0.04
"""Efficiencies whose errors are within this part of their separation are beyond doubt."""
_RANKING_GAIN = 50
"""What the last state must gain on a sample, for that to rank the ways to add it."""


def findings(maximum: PhotonMaximum) -> Findings[PhotonObjective]:
    """Where the states are hard to tell apart, the search goes on."""
    at, needed = Uncertainty(maximum), -math.inf
    data, model = maximum.data, maximum.model
    rare = (at.errors > at.values / 5)[at.quantities.keys == "populations"]
    if model.states > 1 and (_blur(at) > _DISTINCT or rare.any()):
        fewer = best_of(data, model.with_one_state_fewer(), near=[maximum])
        gain = TWO_STATE_GAIN + _GAIN_PER_PARAMETER * max(maximum.free - fewer.free - 3, 0)
        needed = fewer.log_likelihood + gain
        shown = max(maximum.log_likelihood - fewer.log_likelihood, 1)
        size = max(_RANKING_GAIN / shown * len(data), PhotonObjective.first_sample)
        other = best_of(data, model, [fewer], model.states, int(min(size, LARGEST_SEARCH // 4)))
        at = Uncertainty(other) if other.log_likelihood > maximum.log_likelihood + 0.1 else at

    return _inferred(at, needed)


def findings_at(maximum: PhotonMaximum) -> Findings[PhotonObjective]:
    """Of a model whose states have been admitted already."""
    is_small = maximum.objective.size < _FEW
    return _inferred(Uncertainty(maximum, is_small), -math.inf, profiles=is_small)


def _inferred(
    first: Uncertainty[PhotonObjective], needed: float, profiles: bool = True
) -> Findings[PhotonObjective]:
    def judge(at: Uncertainty[PhotonObjective]) -> Judgement:
        cause, doubted = _doubt(at, needed)
        profiled = (at.skewed | (_blur(at) > BLURRED)) & ~at.quantities.are_nuisance & profiles
        return Judgement(cause, np.isin(at.quantities.keys, doubted), profiled)

    return infer(first, judge)


def _blur(at: Uncertainty[PhotonObjective]) -> float:
    """The largest error of an efficiency, over its distance from the next."""
    levels = at.quantities.keys == "efficiencies"
    errors, apart = at.errors[levels], np.diff(at.values[levels])
    return float((np.maximum(errors[1:], errors[:-1]) / (apart + 1e-12)).max(initial=0))


def _doubt(at: Uncertainty[PhotonObjective], needed: float) -> tuple[str | None, tuple[str, ...]]:
    """The first reason not to believe the maximum, and the keys that it puts in doubt.

    `needed` is the log-likelihood that would show this many states.
    """
    maximum, keys = PhotonMaximum.of(at.maximum), at.quantities.keys
    model, data, log_likelihood = maximum.model, maximum.data, maximum.log_likelihood
    if not 0 < data.photons.acceptors < np.count_nonzero(data.photons.colours < 2):
        return "one_colour", tuple(keys)
    if log_likelihood < needed:
        return "no_dynamics" if model.states == 2 else "too_many_states", tuple(keys)
    if not maximum.converged:
        return "not_converged", tuple(keys)
    is_near_zero = ((keys == "relaxation_rate") & ~at.fixed & (at.widths > at.angles / 10)).any()
    if is_near_zero and log_likelihood - _without_exchange(maximum) < EXCHANGE_GAIN:
        return "no_exchange", ("rates", "relaxation_rate")
    return None, ()


def _without_exchange(maximum: PhotonMaximum) -> float:
    """The log-likelihood of the same two states, if they never exchange."""
    fixed = {key: value for key, value in maximum.model.fixed.items() if key != "rates"}
    static = maximum.objective.of(replace(maximum.model, forbidden=[(0, 1), (1, 0)], fixed=fixed))
    start = static.parameters.inside(static.coordinates(maximum.values), 0.005)
    return polished(static, start).log_likelihood
