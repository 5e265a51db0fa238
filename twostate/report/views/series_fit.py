"""A global fit: its parameters, and the rates against the condition."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from twostate.report.blocks import (
    Block,
    Code,
    Folded,
    Heading,
    Tabular,
    Text,
    counted,
    flagged,
    number,
)
from twostate.report.charts import plot, spans_decades
from twostate.report.views import photon_inputs, trace_inputs
from twostate.report.views.estimates import HEADER, correlations, estimate_row
from twostate.report.views.provenance import provenance
from twostate.verification.charts import Chart, Panel, Series

if TYPE_CHECKING:
    from twostate.analyses.series import SeriesFit


def summary(result: "SeriesFit") -> Iterator[Block]:
    yield from flagged(result.flags)
    rows = [estimate_row(result, name, ("parameters", name)) for name in result.parameters]
    yield Tabular(HEADER, rows)
    tested = (
        ""
        if result.p_value is None
        else f"; against separate fits, p = {number(result.p_value, 2)}"
    )
    yield Text(
        f"One scheme for {counted(len(result.fits), 'data set')}; log-likelihood "
        f"{result.log_likelihood:.2f}{tested}."
    )
    yield _rates(result)
    reader = trace_inputs if hasattr(result.fits[0], "frames") else photon_inputs
    yield from reader.what_was_read(result.inputs)


def page(result: "SeriesFit") -> Iterator[Block]:
    from twostate.report.render import summary as summary_of

    yield Heading(f"Global fit of {counted(len(result.fits), 'data set')}", level=1)
    yield Code(result.scheme or "")
    yield from summary(result)
    if result.separate:
        yield Heading("Rates against the condition")
        yield plot(_chart(result))
    yield Folded("Correlations between the parameters", [correlations(result)])
    yield Heading("Each data set under the global fit")
    for index, fit in enumerate(result.fits):
        yield Folded(f"{index + 1}. {_condition(result, index)}", summary_of(fit))
    yield from provenance(result)


def _condition(result: "SeriesFit", index: int) -> str:
    return ", ".join(
        f"{name} = {number(x)} {result.units.get(name, '')}".strip()
        for name, x in result.conditions[index].items()
    )


def _jumps(result: "SeriesFit") -> dict[str, tuple[int, int]]:
    states = result.states or ()
    fits: Any = result.fits
    return {
        f"{source} → {target}": (i, j)
        for i, source in enumerate(states)
        for j, target in enumerate(states)
        if any(fit.rates[i][j] != 0 or fit.errors["rates"][i][j] for fit in fits)
    }


def _rates(result: "SeriesFit") -> Tabular:
    jumps = _jumps(result)
    rows = [
        [
            str(n + 1),
            _condition(result, n),
            *(estimate_row(fit, "", ("rates", *at))[1] for at in jumps.values()),
        ]
        for n, fit in enumerate(result.fits)
    ]
    return Tabular(["Set", "Condition", *(f"{name} (1/s)" for name in jumps)], rows)


def _chart(result: "SeriesFit") -> Chart:
    curves, sets = result.curves, range(1, len(result.fits) + 1)
    name = curves["condition"] if curves else "data set"
    x = [condition[name] for condition in result.conditions] if curves else [*sets]
    laws = np.array(
        curves["rates"] if curves else [vars(fit)["rates"] for fit in result.fits], float
    )
    series = []
    for colour, (label, (i, j)) in enumerate(_jumps(result).items()):
        rates = np.array([own["rates"][i][j] or None for own in result.separate], float)
        ends = [own["intervals"]["rates"][i][j] or [None, None] for own in result.separate]
        low, high = np.array(ends, float).T.tolist()
        series += [
            Series(curves["values"] if curves else x, laws[:, i, j].tolist(), colour=colour),
            Series(x, rates.tolist(), label, "points", colour, low, high),
        ]
    axis = f"{name} ({result.units[name]})" if name in result.units else name
    log = "xy" if spans_decades(x) else "y"
    return Chart(
        panels=[Panel(x_label=axis, y_label="rate (1/s)", series=series, log=log)],
        caption="Lines: the rate laws. Points: each data set fitted alone, with 95% intervals.",
    )
