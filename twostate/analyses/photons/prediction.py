"""The exact error bound beside a fit's measured errors."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from twostate.analyses.photons.result import PhotonFit
from twostate.analyses.planning.two_states import standard_deviations
from twostate.errors import InputError
from twostate.numerics.photons import Photons
from twostate.theory.arguments import of_type
from twostate.theory.photons.information import covariance


def with_predicted_errors(fit: PhotonFit, photons: Photons) -> PhotonFit:
    """The `fit`, with `predicted_errors`: the exact bound at its estimates.

    It is for the burst lengths and mean count rate of the `photons` that were fitted. An entry is
    None where the measured error is withheld, or the bound cannot be had.
    """
    of_type(fit, PhotonFit, "Give the result of fit_photons first")
    of_type(photons, Photons, "Give the Photons that were fitted")
    constrained = fit.settings.get("forbidden") or "rates" in fit.settings.get("fixed", ())
    if (
        constrained or fit.scheme or fit.further_colours
    ):  # the bound is for the paper's own parameters
        return fit
    used = (fit.maximum.data.given if fit.maximum else photons).two_colours()
    if (len(used), used.bursts) != (fit.photons, fit.bursts):
        raise InputError("These are not the photons that were fitted.")
    bound = None
    plain = fit.model in ("one-state", "two-state")
    if plain and None not in (*fit.efficiencies, *fit.populations):
        with suppress(InputError):  # a bound out of reach is no reason to lose the fit
            bound = _two_states(fit, used) if fit.model == "two-state" else _one_state(fit)
    measured = {key: errors for key, errors in fit.errors.items() if key != "parameters"}
    return replace(fit, predicted_errors=_where_measured(measured, bound))


def _one_state(fit: PhotonFit) -> dict[str, Any]:
    (efficiency,) = np.array(fit.efficiencies)
    return {**fit.errors, "efficiencies": [math.sqrt(efficiency * (1 - efficiency) / fit.photons)]}


def _two_states(fit: PhotonFit, photons: Photons) -> dict[str, Any] | None:
    if not fit.relaxation_rate or not photons.duration:
        return None
    e1, e2, p1, _ = np.array(fit.efficiencies + fit.populations)
    errors = fit.errors
    spreads = *errors["efficiencies"], errors["populations"][0], errors["relaxation_rate"]
    bound = covariance(
        efficiencies=(e1, e2),
        population=p1,
        k_over_n=fit.relaxation_rate * photons.mean_gap,
        burst_photons=photons.sizes,
        free=[spread != 0 for spread in spreads],
    )
    return standard_deviations(bound / len(photons), p1, fit.relaxation_rate)


def _where_measured(measured: Any, predicted: Any) -> Any:
    """The predictions in the shape of the measured errors. What is fixed or withheld stays so."""
    if isinstance(measured, list):
        return [_where_measured(x, predicted and predicted[i]) for i, x in enumerate(measured)]
    if isinstance(measured, dict):
        return {
            key: _where_measured(x, predicted and predicted.get(key)) for key, x in measured.items()
        }
    return measured and predicted
