"""A photon fit: its flags, its estimates, and what was read."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import permutations
from operator import getitem
from typing import TYPE_CHECKING, Any

from twostate.report.blocks import Block, Heading, Table, Text, counted, number
from twostate.report.views.provenance import provenance

if TYPE_CHECKING:
    from twostate.numerics.photons import PhotonFit


def summary(result: "PhotonFit") -> Iterator[Block]:
    for flag in result.flags:
        yield Text(f"{flag.name}: {flag.message}", "warning")
    header = ["Parameter", "Value ± error", "95% interval"]
    rows = {place: _row(result, label, place) for label, place in _parameters(result)}
    if result.predicted_errors is not None:
        header.insert(2, "Predicted error")
        for place, row in rows.items():
            error: Any = reduce(getitem, place, result.predicted_errors)
            row.insert(2, _rounded(error, error) if error else "–")
    yield Table(header, list(rows.values()))
    yield Text(
        f"{result.model.capitalize()} model; {counted(result.photons, 'photon')} in "
        f"{counted(result.bursts, 'burst')}; log-likelihood {result.log_likelihood:.2f}."
    )
    for source in result.inputs:
        yield Text(f"Read {source['name']}: {_contents(source)}.", "quiet")


def page(result: "PhotonFit") -> Iterator[Block]:
    yield Heading(f"Photon fit: {result.model} model", level=1)
    yield from summary(result)
    yield Text("States are numbered by rising efficiency. Errors are standard deviations.", "quiet")
    if result.predicted_errors is not None:
        yield Text(
            "The predicted error is the exact bound at the fitted values, for these burst lengths "
            "and their mean count rate. The measured one is from the likelihood's curvature.",
            "quiet",
        )
    yield Heading("Correlations between the estimates")
    yield _correlations(result.parameters, result.covariance)
    yield from provenance(result)


def _parameters(result: "PhotonFit") -> Iterator[tuple[str, tuple[Any, ...]]]:
    """Each row's label, and the keys that lead to its value, its error and its interval."""
    states = range(len(result.efficiencies))
    yield from ((f"Efficiency {i + 1}", ("efficiencies", i)) for i in states)
    if len(states) > 1:
        yield from ((f"Population {i + 1}", ("populations", i)) for i in states)
    for i, j in permutations(states, 2):
        yield f"Rate {i + 1} → {j + 1} (1/s)", ("rates", i, j)
    if len(states) == 2:
        yield "Relaxation rate (1/s)", ("relaxation_rate",)


def _row(result: "PhotonFit", label: str, place: tuple[Any, ...]) -> list[str | Text]:
    tables: list[Any] = [vars(result), result.errors, result.intervals]
    value, error, interval = (reduce(getitem, place, table) for table in tables)
    if value is None:
        return [label, Text("withheld", "warning"), _interval(interval, None)]
    if error == 0:
        return [label, f"{number(value, 6)} (fixed)", ""]
    if error is None:
        return [label, f"{number(value)} (error withheld)", _interval(interval, None)]
    return [
        label,
        f"{_rounded(value, error)} ± {_rounded(error, error)}",
        _interval(interval, error),
    ]


def _interval(ends: Sequence[float | None] | None, error: float | None) -> str:
    low, high = (None if end is None else _rounded(end, error) for end in ends or (None, None))
    if low and high:
        return f"{low} to {high}"
    return f"above {low}" if low else f"below {high}" if high else "–"


def _rounded(value: float, error: float | None) -> str:
    """To the error's second digit, unless that would turn the value into 0."""
    if error is None or not 1e-9 < error < 1e9 or abs(value) > 1e12:
        return number(value)
    places = 1 - math.floor(math.log10(error))
    if value and not round(value, places):
        return number(value, 2)
    return f"{round(value, places):,.{max(places, 0)}f}"


def _correlations(names: Sequence[str], covariance: Sequence[Sequence[float | None]]) -> Table:
    def cell(i: int, j: int) -> str:
        joint, first, second = covariance[i][j], covariance[i][i], covariance[j][j]
        if joint is None or not first or not second:
            return "–"
        return f"{joint / math.sqrt(first * second):z.2f}"

    labels = [name.replace("_", " ") for name in names]
    rows = [[label, *(cell(i, j) for j in range(len(names)))] for i, label in enumerate(labels)]
    return Table(["", *labels], rows)


def _contents(source: Mapping[str, Any]) -> str:
    parts = [source["format"], counted(source["rows"], "row")]
    if columns := source.get("columns"):
        parts.append(", ".join(f"{role} = “{label}”" for role, label in columns.items()))
        if "burst" not in columns:
            parts.append("one trajectory, as there is no burst column")
    tick = f" of {source['clock']:.9g} s" if source["clock"] else ""
    return "; ".join([*parts, f"times in {source['time_unit']}{tick}"])
