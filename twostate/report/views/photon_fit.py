"""A photon fit: its flags, its estimates, and what was read."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import getitem
from typing import TYPE_CHECKING, Any

from twostate.report.blocks import Block, Heading, Table, Text, counted
from twostate.report.views.estimates import HEADER, estimate_row, parameters, rounded
from twostate.report.views.provenance import provenance

if TYPE_CHECKING:
    from twostate.numerics.photons import PhotonFit


def summary(result: "PhotonFit") -> Iterator[Block]:
    for flag in result.flags:
        yield Text(f"{flag.name}: {flag.message}", "warning")
    header = list(HEADER)
    shown = parameters(len(result.efficiencies), "Efficiency", "efficiencies")
    rows = {place: estimate_row(result, label, place) for label, place in shown}
    if result.predicted_errors is not None:
        header.insert(2, "Predicted error")
        for place, row in rows.items():
            error: Any = reduce(getitem, place, result.predicted_errors)
            row.insert(2, rounded(error, error) if error else "–")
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
