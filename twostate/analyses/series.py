"""What the fits of a user's scheme share: their arguments, their flags and a series' result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from twostate.analyses.result import Fit, by_level
from twostate.errors import InputError
from twostate.numerics.checks import finite
from twostate.numerics.inference.findings import Findings
from twostate.numerics.inference.laws import law_key
from twostate.numerics.inference.series import LAW_FAILS, Global
from twostate.numerics.kinetics import Kinetics, checked_values
from twostate.numerics.kinetics.values import spelt
from twostate.results import Flag
from twostate.suggestions import did_you_mean

Conditions = Sequence[Mapping[str, float]] | Mapping[str, float] | None

MOST_SETS = 100
_CURVE_POINTS = 60
_MESSAGES = {
    "levels_not_seen": "Fewer levels than the scheme has explain the data as well, so its "
    "parameters are withheld.",
    "not_converged": "The search did not reach a maximum, so its estimates are withheld.",
    "not_identifiable": "The data do not determine {}. Fix a value, or add a condition that "
    "tells them apart.",
    "too_fast": "Too fast for these data to bound: {}.",
    "rate_at_zero": "The data allow 0 for {}. The interval gives the highest that they allow.",
    "on_boundary": "At the end of the range, with a one-sided interval: {}.",
}


@dataclass(frozen=True, kw_only=True, repr=False)
class SeriesFit(Fit):
    """One scheme, fitted to several data sets at once. They share its `parameters`.

    `conditions` holds each data set's known values, in the order of `fits`.
    """

    conditions: tuple[Mapping[str, float], ...]
    fits: tuple[Fit, ...]
    """Each data set under the global fit: its rates, populations and levels."""
    separate: tuple[Mapping[str, Any], ...]
    """Each data set alone, with a free rate for each jump: `rates`, `errors` and `intervals`."""
    p_value: float | None
    """Of the rate laws and the shared values, against those separate fits."""
    curves: Mapping[str, Any] | None
    """Where one `condition` varies: the laws' `rates` at these `values` of it."""
    units: Mapping[str, str] = field(default_factory=dict)
    """Of the conditions, where their table gave one. Nothing is converted."""

    @property
    def size(self) -> int:
        return sum(fit.size for fit in self.fits)


class Series(NamedTuple):
    """A user's arguments, checked."""

    scheme: Any
    kinetics: Kinetics
    data: list[Any]
    conditions: list[dict[str, float]]
    held: dict[str, float]
    """The scheme's own parameters among the fixed values."""
    others: dict[str, Any]
    """The rest of the fixed values."""
    flags: list[Flag]
    is_list: bool

    def held_levels(self, stem: str, keys: Sequence[str] = ()) -> np.ndarray:
        """Those fixed as in `level_open`, with NaN for a free one. The fit can also fix `keys`."""
        names = [f"{stem}_{level}" for level in self.kinetics.levels]
        held = np.full(len(names), np.nan)
        for name, value in self.others.items():
            if spelt(name) in names:
                held[names.index(spelt(name))] = finite(value, f"value of {name}")
            elif name not in keys:
                known = [*self.kinetics.parameters, *names, *keys]
                raise InputError(
                    f"There is no {name!r} to fix{did_you_mean(str(name), known)}. "
                    f"This fit has {', '.join(known)}."
                )
        if (np.diff(held[~np.isnan(held)]) <= 0).any():
            raise InputError(
                f"The fixed levels must rise in the scheme's order: {', '.join(names)}."
            )
        return held

    def undetermined(self, values: Mapping[str, float]) -> dict[str, Any]:
        """What hidden states let the parameters move while the path among the levels keeps its
        law. Such a ridge is curved, and may end at a rate of 0, so a Hessian need not show it."""
        from twostate.theory.flatness import Flatness

        kinetics, free = self.kinetics, [name for name in values if name not in self.held]
        if len(kinetics.states) == len(kinetics.levels) or not (free and kinetics.is_connected):
            return {}
        flat = Flatness(self.scheme, [{**c, **values} for c in self.conditions], free, generic=True)
        marks: dict[str, Any] = {
            law_key(name): not flat.determines(self.scheme.symbols[name]) for name in free
        }
        for index in range(len(self.conditions)):
            rates = np.zeros((len(kinetics.states),) * 2, bool)
            for jump, law in zip(kinetics.jumps, self.scheme.rates.values(), strict=True):
                rates[jump] = not flat.determines(law, index)
            marks[f"rates of set {index}"] = rates
            marks[f"populations of set {index}"] = ~np.array(flat.determines_populations(index))
        return marks


def series_of(
    data: Any, kind: type, scheme: Any, conditions: Conditions, fixed: Mapping[str, Any] | None
) -> Series:
    """`data` is one `kind` of data set, or a list of them."""
    from twostate.analyses.compiled import compiled  # loads SymPy
    from twostate.theory.schemes import as_scheme

    scheme = as_scheme(scheme)
    kinetics, is_list = compiled(scheme), isinstance(data, list | tuple)
    sets = list(data) if is_list else [data]
    if not 0 < len(sets) <= MOST_SETS or not all(isinstance(each, kind) for each in sets):
        raise InputError(f"Give {kind.__name__}, or a list of 1 to {MOST_SETS} of them.")
    check_jumps_are_seen(kinetics)
    given = [conditions or {}] * len(sets) if isinstance(conditions, Mapping | None) else conditions
    check_conditions(given)
    if len(given) != len(sets):
        raise InputError(f"There are {len(sets)} data sets, but conditions for {len(given)}.")
    names = [*dict.fromkeys(spelt(name) for condition in given for name in condition)]
    unused = [name for name in names if name not in kinetics.parameters]
    if unused and (unused == names or any(_twin(name, kinetics) for name in unused)):
        name = next(filter(lambda name: _twin(name, kinetics), unused), unused[0])
        raise InputError(
            f"The scheme has no name {name!r} for a condition"
            f"{did_you_mean(name, kinetics.parameters)}. "
            f"It has {', '.join(kinetics.parameters) or 'none'}."
        )
    used = [{n: x for n, x in c.items() if spelt(n) not in unused} for c in given]
    checked = [checked_values(kinetics, condition, complete=False) for condition in used]
    for number, condition in enumerate(checked, 1):
        if missing := [name for name in names if name not in [*condition, *unused]]:
            raise InputError(f"Data set {number} has no value for the condition {missing[0]}.")
    if not isinstance(fixed, Mapping | None):
        raise InputError(f"`fixed` maps names to values, as in {{'kon': 5}}, not {fixed!r}.")
    others = {
        name: x for name, x in (fixed or {}).items() if spelt(name) not in kinetics.parameters
    }
    own = {name: x for name, x in (fixed or {}).items() if name not in others}
    held = checked_values(kinetics, own, complete=False)
    if both := [name for name in held if name in names]:
        raise InputError(f"{both[0]} is both a condition and a fixed value.")
    message = f"The scheme does not use {', '.join(unused)}, which the conditions give."
    flags = [Flag("unused_conditions", message)] * bool(unused)
    return Series(scheme, kinetics, sets, checked, held, others, flags, is_list)


def check_jumps_are_seen(kinetics: Kinetics) -> None:
    if len(kinetics.levels) < 2:
        raise InputError("All the scheme's states share one level, so no jump can be seen.")


def check_conditions(conditions: Any) -> None:
    if not isinstance(conditions, Sequence) or not all(isinstance(c, Mapping) for c in conditions):
        raise InputError(
            'The conditions are a list with a mapping for each data set, as in [{"c": 1}].'
        )


def check_states(kinetics: Kinetics, states: int, levels: int, data: str) -> None:
    if len(kinetics.states) > states or len(kinetics.levels) > levels:
        raise InputError(
            f"The scheme has {len(kinetics.states)} states on {len(kinetics.levels)} levels; a fit "
            f"of {data} takes {states} on {levels}."
        )


def _twin(name: str, kinetics: Kinetics) -> bool:
    return name.casefold() in map(str.casefold, kinetics.parameters)


def one_set(data: Any, conditions: Conditions, shared_levels: bool) -> Any:
    """The data of a fit without a scheme."""
    if (
        conditions is not None
        or shared_levels
        or (isinstance(data, list | tuple) and data and hasattr(data[0], "inputs"))
    ):
        raise InputError(
            "A series of data sets needs a scheme, whose rate laws say what they have in common."
        )
    return data


def scheme_numbers(kinetics: Kinetics, found: Findings) -> dict[str, Any]:
    """The fields that a scheme gives a `Fit`, with its `flags`."""
    numbers = by_level(found.numbers(), kinetics.level_of)
    labels = _labels(kinetics, found)
    flags = []
    for cause in found.causes:
        named = [x for x, remark in zip(labels, found.remarks, strict=True) if remark == cause]
        flags.append(Flag(cause, _MESSAGES[cause].format(", ".join(dict.fromkeys(named)))))
    return numbers | {"scheme": kinetics.text, "states": kinetics.states, "flags": tuple(flags)}


def _labels(kinetics: Kinetics, found: Findings) -> list[str]:
    quantities, pairs = found.quantities, [(a, b) for a in kinetics.states for b in kinetics.states]
    labels = np.array([f"the {key.replace('_', ' ')}" for key in quantities.keys], object)
    if "rates" in quantities.reported:
        labels[quantities.keys == "rates"] = [f"the rate {a} → {b}" for a, b in pairs]
    return [name or label for name, label in zip(quantities.names, labels, strict=True)]


def series_fit(series: Series, found: Global, fits: Sequence[Fit], **fields: Any) -> Fit:
    """The series' result or, for a data set that came without a list, its own."""
    own = [name for name in series.kinetics.parameters if name not in series.conditions[0]]
    fits = [replace(fit, settings={**fit.settings, "scheme_parameters": own}) for fit in fits]
    if not series.is_list:
        return fits[0]
    numbers, maximum = scheme_numbers(series.kinetics, found.shared()), found.findings.maximum
    flags = [*numbers["flags"], *series.flags]
    if found.p_value is not None and found.p_value < LAW_FAILS:
        message = (
            f"The data sets scatter about the rate laws by more than their errors (p = "
            f"{found.p_value:.1g}). The intervals were widened by that scatter. A wrong law, or "
            "levels that are not really shared, would do this: see the plot of the rates."
        )
        flags.insert(0, Flag("misfit", message))
    for name in dict.fromkeys(flag.name for fit in fits for flag in fit.flags):
        if name not in _MESSAGES:  # those of a data set's own estimates stay with it
            having = [(i, f) for i, fit in enumerate(fits, 1) for f in fit.flags if f.name == name]
            sets = ", ".join(dict.fromkeys(str(i) for i, _ in having))
            flags.append(
                Flag(name, f"Data set{'s' * (',' in sets)} {sets}: {having[0][1].message}")
            )
    kept = ("scheme", "states", "parameters", "covariance")
    alone = [each.numbers() for each in found.alone]
    return SeriesFit(
        model=fits[0].model,
        **{key: numbers[key] for key in kept},
        errors={"parameters": numbers["errors"]["parameters"]},
        intervals={"parameters": numbers["intervals"]["parameters"]},
        log_likelihood=maximum.log_likelihood,
        free=maximum.free,
        flags=tuple(flags),
        conditions=tuple(series.conditions),
        fits=tuple(fits),
        separate=tuple(
            {"rates": each["rates"]}
            | {key: {"rates": each[key]["rates"]} for key in ("errors", "intervals")}
            for each in alone
        ),
        p_value=found.p_value,
        curves=_curves(series, numbers["parameters"]),
        inputs=tuple(source for fit in fits for source in fit.inputs),
        **fields,
    )


def _curves(series: Series, parameters: Mapping[str, float | None]) -> dict[str, Any] | None:
    columns = {name: [c[name] for c in series.conditions] for name in series.conditions[0]}
    varying = [name for name, column in columns.items() if len(set(column)) > 1]
    if len(varying) != 1:
        return None
    low, high = min(columns[varying[0]]), max(columns[varying[0]])
    values = (np.geomspace if low > 0 else np.linspace)(low, high, _CURVE_POINTS)
    known = {name: np.nan if value is None else value for name, value in parameters.items()}
    with np.errstate(all="ignore"):
        rates = series.kinetics.rates(known | series.conditions[0] | {varying[0]: values})
    return {"condition": varying[0], "values": values.tolist(), "rates": rates.tolist()}
