"""The fit of a user's scheme to photons: one data set, or a series."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from twostate.analyses.photons.flags import clock_doubt, coarse_clock
from twostate.analyses.photons.result import PhotonFit, photon_fit
from twostate.analyses.result import Fit
from twostate.analyses.series import Conditions, Series, scheme_numbers, series_fit, series_of
from twostate.errors import InputError
from twostate.numerics.inference.series import fit_laws
from twostate.numerics.kinetics import check_connected
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.focus.objective import Detection
from twostate.numerics.photons.hidden.model import MAX_STATES, Model
from twostate.numerics.photons.hidden.objective import PhotonMaximum
from twostate.numerics.photons.hidden.prepared import Prepared, check_photons
from twostate.numerics.photons.series import data_set, of_colours
from twostate.results import Flag


def fit_scheme(
    photons: Any,
    scheme: Any,
    conditions: Conditions,
    *,
    fixed: Mapping[str, Any] | None,
    terms: Collection[str],
    all_colours: bool,
    shared_levels: bool,
    detection: Detection | None = None,
    screen: Callable[[Photons], tuple[Photons, list[Flag]]] = lambda photons: (photons, []),
    finish: Callable[[PhotonFit], PhotonFit] = lambda fit: fit,
) -> Fit:
    """`screen` takes out photons that are not to be fitted, and `finish` adds to each result."""
    series = series_of(photons, Photons, scheme, conditions, fixed)
    kinetics = series.kinetics
    check_connected(kinetics)
    if len(kinetics.states) > MAX_STATES:
        raise InputError(
            f"The scheme has {len(kinetics.states)} states; a photon fit takes {MAX_STATES}."
        )
    levels = _levels(series, terms)
    for photons in map(check_photons, series.data):
        if doubt := clock_doubt(photons.two_colours()):
            raise InputError(doubt.message)
    left, removals = zip(*map(screen, series.data), strict=True)
    prepared = [Prepared(each, all_colours) for each in left]
    if len({data.colours for data in prepared}) > 1:
        raise InputError("The data sets have different colours: fit them without all_colours.")
    sets = [
        data_set(d, levels, known, detection)
        for d, known in zip(prepared, series.conditions, strict=True)
    ]
    shared = ["efficiencies", "further_colours"] * shared_levels
    found = fit_laws(kinetics, sets, series.held, shared, series.undetermined)
    settings = {
        "terms": levels.terms,
        "fixed": dict(fixed or {}),
        "all_colours": all_colours,
        "shared_levels": shared_levels,
    }

    def own(index: int) -> PhotonFit:
        data = prepared[index]
        maximum = of_colours(data, PhotonMaximum.of(found.maximum(index)))
        numbers = scheme_numbers(kinetics, found.part(index))
        numbers["flags"] += (
            *filter(None, [coarse_clock(data.photons, numbers["rates"], withholding=False)]),
            *removals[index],
            *series.flags * (not series.is_list),
        )
        return photon_fit(
            data,
            **numbers,
            model=levels.name.replace(Model(levels.states).name, "scheme"),
            log_likelihood=maximum.log_likelihood,
            free=maximum.free,
            maximum=maximum,
            ungated=series.data[index],
            settings=settings | {"conditions": series.conditions[index]},
        )

    return series_fit(series, found, [finish(own(i)) for i in range(len(sets))], settings=settings)


def _levels(series: Series, terms: Collection[str]) -> Model:
    """The model with a state for each level, and with the fixed values that are not kinetic."""
    model = Model(len(series.kinetics.levels), terms)
    named = series.held_levels("efficiency", model.level_keys)
    model = replace(model, fixed={k: x for k, x in series.others.items() if k in model.level_keys})
    if np.isnan(named).all():
        return model
    held = np.where(np.isnan(named), model.held("efficiencies"), named).tolist()
    efficiencies = [None if np.isnan(x) else x for x in held]
    return replace(model, fixed={**model.fixed, "efficiencies": efficiencies})
