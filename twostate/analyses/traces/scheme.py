"""The fit of a user's scheme to traces: one data set, or a series."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from twostate.analyses.result import Fit
from twostate.analyses.series import (
    Conditions,
    Series,
    check_states,
    scheme_numbers,
    series_fit,
    series_of,
)
from twostate.analyses.traces.flags import flags_named, preparation, unresolved
from twostate.analyses.traces.result import TraceFit, trace_fit
from twostate.errors import InputError
from twostate.numerics.estimates import WITHHELD
from twostate.numerics.inference.comparison import Comparison, Fitted, bayesian_price
from twostate.numerics.inference.cycles import cycles
from twostate.numerics.inference.series import Global, fit_laws
from twostate.numerics.traces.data import Traces
from twostate.numerics.traces.hidden.fit import LevelFit, scheme_limits
from twostate.numerics.traces.hidden.objective import TraceObjective
from twostate.numerics.traces.hidden.scheme import averaged_alike, data_sets, shows_every_level

_DECISIVE = 5.0
"""A loss in log-likelihood, and in the criterion, that tells against a scheme."""
_ENDLESS = 1e10
"""In frames: a dwell that has no end."""


def fit_scheme(
    traces: Any,
    scheme: Any,
    conditions: Conditions,
    fixed: Mapping[str, Any] | None,
    with_levels: Callable[[Traces, int, bool], LevelFit],
    settings: dict[str, Any],
) -> Fit:
    """`with_levels` fits a data set with so many levels and free rates, told whether the lowest
    is never left."""
    series = series_of(traces, Traces, scheme, conditions, fixed)
    kinetics, level_of = series.kinetics, series.kinetics.level_of
    held = series.held_levels("level")
    ends_low = not any(level_of[i] == 0 < level_of[j] for i, j in kinetics.jumps)
    fits = []
    for number, data in enumerate(series.data, 1):
        try:
            _check(data, series, held, settings["shared_levels"])
            fits.append(with_levels(data, len(kinetics.levels), ends_low))
            low, high = fits[-1].found.top.at.frames.emission.limits
            if (np.round(low) > held).any() or (np.round(high) < held).any():
                raise InputError(f"A level of these counts is from {low:.0f} to {high:.0f}.")
        except InputError as cause:
            raise InputError(f"Data set {number}: " * series.is_list + str(cause)) from None
    shared = settings["shared_levels"] and series.data[0].kind != "states"
    fits = averaged_alike(fits)
    sets = data_sets(kinetics, fits, series.conditions, held, shared)
    found = fit_laws(kinetics, sets, series.held, ["levels"] * shared, series.undetermined)
    settings |= {"fixed": dict(fixed or {})}
    each = [_part(series, found, index, fit, settings) for index, fit in enumerate(fits)]
    return series_fit(series, found, each, settings=settings)


def _part(
    series: Series, found: Global[TraceObjective], index: int, fit: LevelFit, settings: Mapping
) -> TraceFit:
    """One data set under the global fit."""
    maximum, findings, free_rates = found.maximum(index), found.part(index), fit.found.top
    objective, is_clear = maximum.objective, shows_every_level(fit)
    unseen = ("levels", "exposure") if objective.is_frozen else ()
    estimates = [
        WITHHELD
        if key in unseen or (key == "dwell_times" and (x.value or 0) > _ENDLESS * objective.dt)
        else x
        for key, x in zip(findings.quantities.keys, findings.estimates, strict=True)
    ]
    numbers = scheme_numbers(series.kinetics, replace(findings, estimates=estimates))
    for table in (numbers, numbers["errors"], numbers["intervals"]):  # without an equilibrium
        table.setdefault("populations", [None] * len(series.kinetics.states))

    # A series' laws have a test of their own, so there it is the wiring that is judged.
    wired = found.alone[index].maximum if found.alone else maximum
    comparison: Comparison[Fitted] = Comparison(bayesian_price(objective.size))
    comparison.tried = {"scheme": wired, "free rates": free_rates}
    is_worse = comparison.criterion(wired) > comparison.criterion(free_rates) + _DECISIVE
    is_worse &= wired.log_likelihood < free_rates.log_likelihood - _DECISIVE
    is_triggered = free_rates.at.model.start is not None and series.kinetics.is_connected
    remarks = flags_named(
        is_worse and "wrong_scheme",
        fit.found.is_misfit and "misfit",
        is_triggered and "not_at_equilibrium",
        findings.rates_differ and len(fit.traces) > 1 and "molecules_differ",
    )
    numbers["flags"] += (
        *preparation(fit),
        *(remarks if is_clear else [unresolved(fit.found.cause, not objective.is_frozen)]),
        *series.flags * (not series.is_list),
    )
    return trace_fit(
        fit,
        free_rates._replace(at=objective.at(maximum.point)),
        **numbers,
        model="scheme",
        cycles=cycles(findings),
        free=maximum.free,
        comparison=() if found.alone else comparison.table(wired, {}),
        settings={**settings, "conditions": series.conditions[index]},
    )


def _check(traces: Traces, series: Series, held: np.ndarray, shared: bool) -> None:
    levels = len(series.kinetics.levels)
    is_labelled = traces.kind == "states"
    check_states(series.kinetics, *scheme_limits(is_labelled), "these traces")
    if shared and is_labelled != (series.data[0].kind == "states"):
        raise InputError("Sequences of states cannot share their levels with a signal.")
    if is_labelled and not np.isnan(held).all():
        raise InputError("A sequence of states has no level to fix: its labels are the levels.")
    if is_labelled and traces.states not in (1, levels):
        raise InputError(
            f"These sequences have {traces.states} labels, and the scheme has {levels} levels. "
            "Give it one level for each label, with `level` lines for states that look alike."
        )
