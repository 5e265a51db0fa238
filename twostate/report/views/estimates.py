"""A fit's estimates, errors and intervals as rows of a table."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import permutations
from operator import getitem
from typing import Any

from twostate.report.blocks import Arrow, Tabular, Text, number

HEADER = ("Parameter", "Value ± error", "95% interval")


def parameters(result: Any, label: str, key: str) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """Each row's label, and the keys that lead to its value, its error and its interval.

    `label` and `key` name what tells the states apart. A scheme's own parameters come first, and
    its absent jumps are left out.
    """
    count = len(getattr(result, key))
    states = [*enumerate(result.states or range(1, count + 1))]
    yield from (
        (name, ("parameters", name)) for name in result.settings.get("scheme_parameters", ())
    )
    yield from ((f"{label} {name}", (key, i)) for i, name in states)
    if count > 1:
        yield from ((f"Population {name}", ("populations", i)) for i, name in states)
    for (i, source), (j, target) in permutations(states, 2):
        if not result.scheme or result.rates[i][j] != 0 or result.errors["rates"][i][j]:
            yield f"Rate {source} → {target} (1/s)", ("rates", i, j)
    if count == 2:
        yield "Relaxation rate (1/s)", ("relaxation_rate",)
    if result.scheme and 0 < len(result.dwell_times or ()) < count:
        from twostate.theory.schemes import as_scheme  # loads SymPy

        for level, name in enumerate(as_scheme(result.scheme).levels):
            for i in range(len(result.dwell_times[level])):
                yield f"Dwell time {i + 1} of level {name} (s)", ("dwell_times", level, i)


def correlations(result: Any) -> Tabular:
    covariance = result.covariance

    def cell(i: int, j: int) -> str:
        joint, first, second = covariance[i][j], covariance[i][i], covariance[j][j]
        if joint is None or not first or not second:
            return "–"
        return f"{joint / math.sqrt(first * second):z.2f}"

    labels = [name if result.scheme else name.replace("_", " ") for name in result.parameters]
    rows = [[label, *(cell(i, j) for j in range(len(labels)))] for i, label in enumerate(labels)]
    return Tabular(["", *labels], rows)


def comparison_table(trials: Sequence[Any], chosen: str = "shown") -> Tabular:
    lowest, is_checked = trials[0].criterion, any(trial.p_value is not None for trial in trials)
    rows = [
        [
            trial.model,
            str(trial.parameters),
            f"{trial.log_likelihood:.1f}",
            f"{trial.criterion - lowest:,.1f}",
            *["–" if trial.p_value is None else p_value(trial.p_value)] * is_checked,
            chosen * trial.chosen,
        ]
        for trial in trials
    ]
    header = ["Model", "Parameters", "Log-likelihood", "Δ criterion", *["Check"] * is_checked, ""]
    return Tabular(header, rows)


def p_value(value: float) -> str:
    return "p < 1e-10" if value < 1e-10 else f"p = {number(value, 2)}"


def estimate_row(result: Any, label: str, place: tuple[Any, ...]) -> list[str | Text]:
    tables: list[Any] = [vars(result), result.errors, result.intervals]
    value, error, interval = (reduce(getitem, place, table) for table in tables)
    if value is None:
        return [label, Text("withheld", "warning"), _interval(interval, None)]
    if error == 0:
        return [label, f"{number(value, 6)} (fixed)", ""]
    if value == 0 and place[0].endswith("rates") and interval:
        return [label, "0", f"below {number(interval[1], 2)}"]
    if error is None:
        return [label, f"{number(value)} (error withheld)", _interval(interval, None)]
    return [
        label,
        f"{rounded(value, error)} ± {rounded(error, error)}",
        _interval(interval, error),
    ]


def rate_arrows(result: Any) -> list[Arrow]:
    """Each jump that is not absent, with its rate as the table rounds it."""
    return [
        Arrow(i, j, "withheld" if rate is None else rounded(rate, result.errors["rates"][i][j]))
        for i, j in permutations(range(len(result.rates)), 2)
        if (rate := result.rates[i][j]) != 0
    ]


def _interval(ends: Sequence[float | None] | None, error: float | None) -> str:
    low, high = (None if end is None else rounded(end, error) for end in ends or (None, None))
    if low and high:
        return f"{low} to {high}"
    return f"above {low}" if low else f"below {high}" if high else "–"


def rounded(value: float, error: float | None) -> str:
    """To the error's second digit, unless that would turn the value into 0."""
    if error is None or not 1e-9 < error < 1e9 or abs(value) > 1e12:
        return number(value)
    places = 1 - math.floor(math.log10(error))
    if value and not round(value, places):
        return number(value, 2)
    return f"{round(value, places):,.{max(places, 0)}f}"
