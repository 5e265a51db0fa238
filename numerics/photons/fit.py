"""The photon fit: the maximum, less whatever the data cannot support."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from twostate.numerics.estimates import WIDEST
from twostate.numerics.inference.findings import Findings
from twostate.numerics.photons.focus.fit import in_the_focus, passages_of
from twostate.numerics.photons.focus.objective import Detection
from twostate.numerics.photons.gains import EXCHANGE_GAIN, TWO_STATE_GAIN
from twostate.numerics.photons.hidden.judgement import findings, findings_at
from twostate.numerics.photons.hidden.model import Model
from twostate.numerics.photons.hidden.objective import PhotonMaximum, PhotonObjective
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.search import best_of
from twostate.numerics.photons.maximum import TwoStateMaximum, maximum_of, rising
from twostate.numerics.photons.model import PARAMETERS, fixed_values
from twostate.numerics.photons.profile import profile_limits
from twostate.numerics.photons.search import TwoStateLikelihood, binomial_likelihood
from twostate.numerics.photons.uncertainty import one_state_numbers, two_state_numbers


class Found(NamedTuple):
    numbers: dict[str, Any]
    """Fields of a fit's result."""
    causes: list[str]
    """The names of its flags."""


def fit_model(
    data: Prepared,
    model: Model,
    maximum: PhotonMaximum | None = None,
    *,
    near: PhotonMaximum | None = None,
    detection: Detection | None = None,
) -> Found:
    """`maximum` saves the search if it is known, as does one of another model `near` it.

    What the colours support is then fitted with the focus, if the molecules diffuse.
    """
    if model.plain and data.plain:
        return _plain_fit(data, model.states, model.fixed)
    found = found_from(findings(maximum or best_of(data, model, *(([near], 0) if near else ()))))
    if model.states == 1 or None in found.numbers["efficiencies"] or not passages_of(data):
        return found
    colours = {key: found.numbers[key] for key in ("log_likelihood", "free", "maximum")}
    found = found_from(findings_at(in_the_focus(data, colours["maximum"], detection)))
    return Found(found.numbers | colours, found.causes)


def found_from(found: Findings[PhotonObjective]) -> Found:
    top, numbers = PhotonMaximum.of(found.maximum), found.numbers()
    numbers |= {"log_likelihood": top.log_likelihood, "free": top.free, "maximum": top}
    return Found(numbers, found.causes)


def _plain_fit(data: Prepared, states: int, fixed: Mapping[str, Any]) -> Found:
    """One state, or the paper's two, which have a faster kernel of their own."""
    used = data.photons
    acceptors = used.acceptors
    causes = [] if 0 < acceptors < len(used) else ["one_colour"]
    if states == 1:
        free, log_likelihood = 1, binomial_likelihood(acceptors, len(used), acceptors / len(used))
        numbers = one_state_numbers(acceptors, len(used))
    else:
        likelihood = TwoStateLikelihood(used, fixed_values(fixed or None))
        maximum = maximum_of(likelihood)
        cause, withheld = _doubt(likelihood, maximum)
        free, log_likelihood = int(likelihood.free.sum()), maximum.log_likelihood
        limits = None if cause else profile_limits(likelihood, maximum)
        numbers = two_state_numbers(rising(maximum), withheld, limits)
        causes = ([cause] if cause else []) + _remarks(numbers, cause)
    return Found(numbers | {"log_likelihood": log_likelihood, "free": free}, causes)


def _doubt(
    likelihood: TwoStateLikelihood, maximum: TwoStateMaximum
) -> tuple[str | None, tuple[str, ...]]:
    """The first reason not to believe the maximum, and the parameters that it puts in doubt."""
    model, rate_only = maximum.estimate, PARAMETERS[3:]
    if not 0 < likelihood.acceptors < likelihood.photons:
        return "one_colour", PARAMETERS
    if maximum.log_likelihood - likelihood.of_one_state() < TWO_STATE_GAIN:
        levels, p1 = model.efficiencies, model.population
        # Fixed efficiencies on both sides of the mean say that there are two states.
        mixed = not likelihood.free[:2].any() and min(levels) < likelihood.mean < max(levels)
        resolved = maximum.covariance[2, 2] < (p1 * (1 - p1) / 4) ** 2
        if not (mixed and resolved):
            return "no_dynamics", PARAMETERS
        return ("too_fast", rate_only) if likelihood.free[3] else (None, ())
    if not maximum.converged:
        return "not_converged", PARAMETERS
    spread = math.sqrt(maximum.covariance[3, 3])
    if spread < 0.2:  # k = 0 is five errors away, or k is fixed
        return None, ()

    def gain_over(jumps: float) -> float:
        point = *model.efficiencies, model.population, model.relaxation_rate
        return (
            maximum.log_likelihood
            - likelihood.profile(point, 3, jumps / likelihood.duration).log_likelihood
        )

    # Photons at equal times stay correlated at any k, so k = infinity is not always one state.
    fast = model.relaxation_rate > likelihood.count_rate
    if fast and not (spread <= WIDEST and gain_over(1e30) >= EXCHANGE_GAIN):
        return "too_fast", PARAMETERS
    if gain_over(1e-30) < EXCHANGE_GAIN:
        return "no_exchange", rate_only
    return (None, ()) if spread <= WIDEST else ("not_identifiable", rate_only)


def _remarks(numbers: Mapping[str, Any], cause: str | None) -> list[str]:
    remarks = []
    if cause is None and None in (*numbers["rates"][0], *numbers["rates"][1]):
        remarks.append("not_identifiable")
    efficiencies = zip(numbers["efficiencies"], numbers["errors"]["efficiencies"], strict=True)
    if any(value in (0, 1) and error for value, error in efficiencies):
        remarks.append("on_boundary")
    return remarks
