"""The photon fit: the maximum, less whatever the data cannot support."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from twostate.numerics.estimates import WIDEST
from twostate.numerics.photons.flags import EXCHANGE_GAIN, MESSAGES, TWO_STATE_GAIN
from twostate.numerics.photons.maximum import Maximum, maximum_of, rising
from twostate.numerics.photons.model import PARAMETERS, fixed_values
from twostate.numerics.photons.profile import profile_limits
from twostate.numerics.photons.result import PhotonFit
from twostate.numerics.photons.schemes import Prepared, Scheme, SchemeMaximum, maximise
from twostate.numerics.photons.schemes.findings import Findings, findings
from twostate.numerics.photons.search import Landscape, binomial_height
from twostate.numerics.photons.uncertainty import one_state_numbers, two_state_numbers
from twostate.results import Flag


def fit_scheme(data: Prepared, scheme: Scheme) -> PhotonFit:
    if scheme.plain and data.plain:
        return _plain_fit(data, scheme.states, scheme.fixed)
    return fit_of(maximise(data, scheme))


def fit_of(maximum: SchemeMaximum) -> PhotonFit:
    """A scheme's maximum with its errors, intervals and flags."""
    data, scheme = maximum.data, maximum.scheme
    if scheme.plain and data.plain:
        return _plain_fit(data, scheme.states, scheme.fixed)
    settings = asdict(scheme) | {"all_colours": data.colours > 2}
    return _result(data, scheme.name, findings(maximum), settings)


def _result(data: Prepared, model: str, found: Findings, settings: Mapping[str, Any]) -> PhotonFit:
    flags = [Flag(cause, MESSAGES[cause]) for cause in found.causes]
    if left_out := len(data.given) - len(data):
        source = "the acceptor's own laser (colour 2)" + " or further streams" * (
            data.given.streams > 3
        )
        flags.append(
            Flag("colour_2_left_out", f"{left_out:,} photons from {source} were left out.")
        )
    around = data.photons.surroundings
    return PhotonFit(
        model=model,
        **found.numbers,
        background=around.share(data.colours) if around else None,
        log_likelihood=found.log_likelihood,
        photons=len(data),
        bursts=data.photons.bursts,
        flags=tuple(flags),
        maximum=found.maximum,
        settings=settings,
        inputs=data.given.inputs,
    )


def _plain_fit(data: Prepared, states: int, fixed: Mapping[str, Any]) -> PhotonFit:
    """One state, or the paper's two, which have a faster kernel of their own."""
    used = data.photons
    acceptors = used.acceptors
    causes = [] if 0 < acceptors < len(used) else ["one_colour"]
    if states == 1:
        model, height = "one-state", binomial_height(acceptors, len(used), acceptors / len(used))
        numbers = one_state_numbers(acceptors, len(used))
    else:
        landscape = Landscape(used, fixed_values(fixed or None))
        maximum = maximum_of(landscape)
        cause, withheld = _doubt(landscape, maximum)
        model, height = "two-state", maximum.log_likelihood
        limits = None if cause else profile_limits(landscape, maximum)
        numbers = two_state_numbers(rising(maximum), withheld, limits)
        causes = ([cause] if cause else []) + _remarks(numbers, cause)

    settings = {"states": states, "fixed": dict(fixed)}
    return _result(data, model, Findings(numbers, causes, height), settings)


def _doubt(landscape: Landscape, maximum: Maximum) -> tuple[str | None, tuple[str, ...]]:
    """The first reason not to believe the maximum, and the parameters that it puts in doubt."""
    model, rate_only = maximum.estimate, PARAMETERS[3:]
    if not 0 < landscape.acceptors < landscape.photons:
        return "one_colour", PARAMETERS
    if maximum.log_likelihood - landscape.one_state_height() < TWO_STATE_GAIN:
        levels, p1 = model.efficiencies, model.population
        # Fixed efficiencies on both sides of the mean say that there are two states.
        mixed = not landscape.free[:2].any() and min(levels) < landscape.mean < max(levels)
        resolved = maximum.covariance[2, 2] < (p1 * (1 - p1) / 4) ** 2
        if not (mixed and resolved):
            return "no_dynamics", PARAMETERS
        return ("too_fast", rate_only) if landscape.free[3] else (None, ())
    if not maximum.converged:
        return "not_converged", PARAMETERS
    spread = math.sqrt(maximum.covariance[3, 3])
    if spread < 0.2:  # k = 0 is five errors away, or k is fixed
        return None, ()

    def gain_over(jumps: float) -> float:
        point = *model.efficiencies, model.population, model.relaxation_rate
        return maximum.log_likelihood - landscape.ridge(point, 3, jumps / landscape.duration).height

    # Photons at equal times stay correlated at any k, so k = infinity is not always one state.
    fast = model.relaxation_rate > landscape.count_rate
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
