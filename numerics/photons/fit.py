"""The photon fit: the maximum, less whatever the data cannot support."""

import math
from collections.abc import Mapping
from typing import Any

from twostate.errors import InputError
from twostate.numerics.estimates import WIDEST
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.maximum import Maximum, maximum_of, rising
from twostate.numerics.photons.model import PARAMETERS, fixed_values
from twostate.numerics.photons.profile import profile_limits
from twostate.numerics.photons.result import PhotonFit
from twostate.numerics.photons.search import Landscape, binomial_height
from twostate.numerics.photons.uncertainty import one_state_numbers, two_state_numbers
from twostate.results import Flag

TWO_STATE_GAIN = 7.5
"""The gain in log-likelihood over one state that shows two. With one state, the population and
the rate mean nothing and the ratio is not chi-squared, so this level comes from simulation."""
EXCHANGE_GAIN = 3.3
"""The gain over k = 0 or infinity that bounds the rate: the 0.5% level on a boundary."""

_MESSAGES = {
    "one_colour": "Every photon has the same colour, so there is no sign of states or rates. "
    "Check the detectors, and that the acceptor is present.",
    "no_dynamics": "One state explains the colours as well as two do, so there is no rate. Any "
    "exchange is too fast, too rare or between too similar efficiencies for these photons to show.",
    "no_exchange": "Two populations that never exchange explain the colours as well, so there is "
    "no rate. Any exchange is too slow to show within these bursts.",
    "too_fast": "Any exchange is too fast for the gaps between these photons, so there is no rate.",
    "not_identifiable": "The data do not bound every parameter; those that they leave open are "
    "withheld. More photons, or fixed efficiencies, would help.",
    "not_converged": "The search did not reach a maximum, so its estimates are withheld.",
    "on_boundary": "An efficiency is at 0 or 1, the end of its range: its interval is one-sided.",
}


def fit_photons(
    photons: Photons, states: int | None = None, fixed: Mapping[str, Any] | None = None
) -> PhotonFit:
    """Fits the photons' colours, given their times, by maximum likelihood (Gopich, Eq. 1).

    `states` is 1, 2, or None to choose. `fixed` holds any of the two-state model's `efficiencies`
    (a pair; None leaves one free), `population` (the first state's) and `relaxation_rate`.
    A number that the data cannot support is None, and a flag gives the cause.
    """
    if not isinstance(photons, Photons):
        raise InputError("The fit takes Photons: use read_photons or Photons.from_bursts.")
    if states not in (None, 1, 2):
        raise InputError(f"The number of states must be 1 or 2, not {states!r}.")
    held = fixed_values(fixed)
    holds = any(value is not None for value in held)
    if holds and states == 1:
        raise InputError("Only the two-state model has parameters to fix.")

    used = photons.two_colours()
    acceptors = used.acceptors
    causes = [] if 0 < acceptors < len(used) else ["one_colour"]
    model, height = "one-state", binomial_height(acceptors, len(used), acceptors / len(used))
    numbers = one_state_numbers(acceptors, len(used))
    insists = states == 2 or holds
    if insists or (states is None and not causes):
        landscape = Landscape(used, held)
        maximum = maximum_of(landscape)
        cause, withheld = _doubt(landscape, maximum)
        causes = [cause] if cause else []
        if insists or cause != "no_dynamics":
            model, height = "two-state", maximum.log_likelihood
            limits = None if cause else profile_limits(landscape, maximum)
            numbers = two_state_numbers(rising(maximum), withheld, limits)
            causes += _remarks(numbers, cause)

    flags = [Flag(cause, _MESSAGES[cause]) for cause in causes]
    if left_out := len(photons) - len(used):
        message = f"{left_out:,} photons from the acceptor's own laser (colour 2) were left out."
        flags.append(Flag("colour_2_left_out", message))
    return PhotonFit(
        model=model,
        **numbers,
        log_likelihood=height,
        photons=len(used),
        bursts=used.bursts,
        flags=tuple(flags),
        settings={"states": states, "fixed": dict(fixed or {})},
        inputs=photons.inputs,
    )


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
