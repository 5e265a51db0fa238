"""Planning photons or camera traces for a user's scheme, in one condition or a series."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from twostate.analyses.compiled import compiled
from twostate.analyses.planning import flags
from twostate.analyses.planning.combinations import tangles
from twostate.analyses.planning.experiment import (
    PHOTON_OPTIONS,
    TRACE_OPTIONS,
    Experiment,
    photon_experiment,
    trace_experiment,
)
from twostate.analyses.planning.result import SchemePlan
from twostate.analyses.planning.values import STEMS, Planned, held_looks, level_names, planned
from twostate.analyses.simulation import by_state
from twostate.errors import InputError
from twostate.numerics.checks import generator
from twostate.numerics.kinetics import Kinetics, checked_rates
from twostate.numerics.planning.bound import Bound, Design, bound_of
from twostate.numerics.planning.instruments import Colours
from twostate.results import jsonable
from twostate.theory.flatness import Flatness
from twostate.theory.schemes import Scheme, SchemeLike, as_scheme

METHOD = "mean outer product of the scores, in a simulation at the given values"


def plan_scheme(scheme: SchemeLike, **options: Any) -> SchemePlan:
    """`twostate.plan`, for a scheme. It explains the arguments."""
    scheme, rng = as_scheme(scheme), generator(options["seed"])
    kinetics = compiled(scheme)
    series = planned(kinetics, options["values"], options["conditions"], options["fixed"])
    experiment = _experiment(scheme, kinetics, series, options)
    held = _held(kinetics, experiment, series, options["known_levels"])
    shared = [*STEMS] * (options["shared_levels"] or options["known_levels"])

    here = nearby = Flatness(scheme, series.values, series.free)
    if here.pinned:
        nearby = Flatness(scheme, series.values, series.free, generic=True)
    groups = tangles(nearby)
    # At a coincidence one direction's slope vanishes, but the others' errors still feel it.
    flat = nearby if len(nearby.pinned) < len(here.pinned) else here
    values = [{s.name: float(x) for s, x in point.items()} for point in flat.points]
    design = Design(kinetics, values, series.free, experiment.instrument, held, shared)
    if not design.count:
        raise InputError("Everything is fixed, so there is no error to plan.")

    asked = {s.name: s for s in here.free} | {n: x for g in groups for n, x in g.named.items()}
    numbers = {name: float(here.gradient(x)[0]) for name, x in asked.items()}
    possible = {name: x for name, x in asked.items() if nearby.determines(x)}
    known = {name: _gradient(flat, x, design) for name, x in possible.items() if here.determines(x)}
    gradients = np.reshape([*known.values()], (len(known), design.count))
    wanted = np.vstack([gradients, np.eye(design.count)[len(series.free) :]])
    bound = bound_of(design, experiment.lengths, flat.pinned, wanted, rng)
    errors = dict.fromkeys(asked, math.nan) | dict(zip(known, bound.errors(gradients), strict=True))
    relative = {name: errors[name] / abs(numbers[name] or math.nan) for name in asked}
    limiting = max((n for n in asked if relative[n] > 0), key=relative.__getitem__, default=None)
    size = experiment.size
    if size is None:
        if limiting is None:
            raise InputError(
                "No free parameter of the scheme has a relative error here: give a size instead."
            )
        size = experiment.enough((relative[limiting] / options["precision"]) ** 2)

    root = math.sqrt(size)
    sets = [_set(design, bound, here, series, i, root) for i in range(len(values))]
    own = {n: x for n, x in series.values[0].items() if n not in series.conditions[0]}
    parameters = {name: (x, errors.get(name, 0.0) / root) for name, x in own.items()}
    looks = _looks(design, bound, root, shared if len(sets) > 1 else [*STEMS, "exposure"])
    if taken := [name for name in looks if name in kinetics.parameters]:
        raise InputError(f"The fit has a parameter {taken[0]} of its own: rename the scheme's.")
    parameters |= looks
    result = SchemePlan(
        scheme=scheme.text,
        states=scheme.states,
        **_sizes(experiment, size, options["burst_rate"]),
        parameters={name: value for name, (value, _) in parameters.items()},
        errors={"parameters": jsonable({name: error for name, (_, error) in parameters.items()})}
        | (sets[0]["errors"] if len(sets) == 1 else {}),
        relative_errors=jsonable({name: x / root for name, x in relative.items()}),
        limiting_parameter=limiting,
        unidentifiable=tuple(
            {
                "parameters": [*map(str, group.symbols)],
                "determined": group.determined,
                "combinations": [*group.named],
                "fix": [*map(str, group.to_fix)],
            }
            for group in groups
        ),
        combinations={
            name: jsonable({"value": numbers[name], "error": errors[name] / root})
            for name in asked
            if name not in own
        },
        sets=tuple(sets),
        method={"name": METHOD, "simulated": bound.symbols, "precision": bound.doubt},
        flags=(),
        settings=jsonable(options),
    )
    special = [name for name in possible if name not in known]
    weak = [name for name in known if math.isnan(errors[name])]
    doubts = flags.doubts(result, special, weak, experiment.fastest, bool(options["count_rate"]))
    crowded = flags.crowding(options["burst_rate"], experiment.length * experiment.instrument.step)
    return replace(
        result, flags=(*map(flags.unidentifiable, result.unidentifiable), *doubts, *crowded)
    )


def _experiment(
    scheme: Scheme, kinetics: Kinetics, series: Planned, options: Mapping[str, Any]
) -> Experiment:
    of_photons, of_traces = (
        [name.replace("_", " ") for name in names if options[name] is not None]
        for names in (PHOTON_OPTIONS, TRACE_OPTIONS)
    )
    if of_photons and of_traces:
        raise InputError(
            f"plan photons ({', '.join(of_photons)}) or camera traces ({', '.join(of_traces)}), "
            "but not both"
        )
    keys = ("levels", "noise") if of_traces else ("efficiencies",)
    looks = by_state(scheme, series.values[0], None, **{key: options[key] for key in keys})
    firsts = np.unique(kinetics.level_of, return_index=True)[1]
    given = dict(options) | {
        key: np.resize(looks[key], len(kinetics.states))[firsts]
        for key in keys
        if looks[key] is not None
    }
    if not of_traces:
        return photon_experiment(kinetics, **given)
    fastest = max(checked_rates(kinetics, values).sum(1).max() for values in series.values)
    return trace_experiment(kinetics, fastest=fastest, **given)


def _held(
    kinetics: Kinetics, experiment: Experiment, series: Planned, known_levels: bool
) -> set[tuple[str, int]]:
    instrument = experiment.instrument
    held = held_looks(kinetics, instrument.looks, series.held)
    for key, scales in instrument.scales.items():
        for i, scale in enumerate(scales):
            if (known_levels and key in STEMS) or (key == "exposure" and not scale):
                held.add((key, i))
            elif not scale and (key, i) not in held:
                name = level_names(kinetics, key)[i]
                raise InputError(
                    f"An estimate of {name} has no normal error at 0 or 1. Fix it, or give the "
                    "value that leakage and background leave, such as 0.02."
                )
    return held


def _gradient(flat: Flatness, expression: sp.Expr, design: Design) -> np.ndarray:
    """In the design's coordinates."""
    own = [
        float(x / size) for x, size in zip(flat.gradient(expression)[1], flat.sizes, strict=True)
    ]
    return np.pad(own, (0, design.count - len(own)))


def _set(
    design: Design, bound: Bound, flat: Flatness, series: Planned, index: int, root: float
) -> dict[str, Any]:
    """`root` is that of the size."""
    kinetics, quantities = design.kinetics, design.quantities(index)
    values = {key: x for key, (x, _) in quantities.items()}
    errors = {key: bound.errors(gradients) / root for key, (_, gradients) in quantities.items()}
    for jump, law in zip(kinetics.jumps, flat.scheme.rates.values(), strict=True):
        errors["rates"][jump] *= 1 if flat.determines(law, index) else math.nan
    errors["populations"][np.logical_not(flat.determines_populations(index))] = math.nan

    def by_state(table: Mapping[str, np.ndarray]) -> dict[str, Any]:
        own = {key: x[[*kinetics.level_of]] for key, x in table.items() if key in STEMS}
        return jsonable({key: table[key] for key in ("rates", "populations")} | own)

    return {"conditions": series.conditions[index], **by_state(values), "errors": by_state(errors)}


def _looks(
    design: Design, bound: Bound, root: float, keys: list[str]
) -> dict[str, tuple[float, float]]:
    """The value and the error of each level, and of a fitted exposure, under the fit's names."""
    found: dict[str, tuple[float, float]] = {}
    for key, (values, gradients) in design.quantities(0).items():
        if key in keys and (key in STEMS or gradients.any()):
            names = level_names(design.kinetics, key) if key in STEMS else [key]
            pairs = zip(values.tolist(), bound.errors(gradients) / root, strict=True)
            found |= dict(zip(names, pairs, strict=True))
    return found


def _sizes(experiment: Experiment, size: float, burst_rate: float | None) -> dict[str, Any]:
    length, is_endless = experiment.length, experiment.length == math.inf
    records = 1 if is_endless else math.ceil(round(size / length, 6))
    if isinstance(experiment.instrument, Colours):
        sizes = {"photons": round(size), "bursts": None if is_endless else records}
    else:
        sizes = {"frames": round(size if is_endless else length), "traces": records}
    return sizes | {
        "observation_time": size * experiment.instrument.step,
        "minutes": burst_rate and records / burst_rate / 60,
    }
