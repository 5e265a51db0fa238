"""The Caliber test: its verdict, the weights, and predicted against measured cumulants."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from twostate.analyses.power import alternative_text
from twostate.report.blocks import (
    Block,
    Heading,
    Tabular,
    Text,
    counted,
    flagged,
    number,
    ranked,
    span,
)
from twostate.report.charts import plot
from twostate.report.views.provenance import provenance
from twostate.report.views.trace_inputs import what_was_read
from twostate.verification.charts import Chart, Panel, Series

if TYPE_CHECKING:
    from twostate.analyses.caliber.result import Caliber

_WEIGHTS = {"alpha": "α", "beta": "β", "omega_f": "ω_f", "omega_r": "ω_r"}


def summary(result: "Caliber") -> Iterator[Block]:
    yield _verdict(result)
    yield from flagged(result.flags)
    if result.cumulants:
        header = ["Cumulant", "Predicted", "Measured", "95% interval", "Surrogates", "Deviation"]
        rows = [[str(i), *_row(x)] for i, x in enumerate(result.cumulants, 1)]
        yield Tabular(["", *header], rows)
        weights = (f"{sign} = {number(result.weights[key], 6)}" for key, sign in _WEIGHTS.items())
        yield Text(f"Weights a frame: {', '.join(weights)}.")
    yield Text(
        f"{counted(result.windows, 'window')} of {counted(result.window, 'frame')} "
        f"({number(result.window * result.dt)} s) from {counted(result.traces, 'trace')}, with "
        f"{counted(result.transitions, 'transition')}."
    )
    yield from what_was_read(result.inputs)


def page(result: "Caliber") -> Iterator[Block]:
    yield Heading("Maximum Caliber test", level=1)
    yield from summary(result)
    if result.cumulants:
        yield Text(_method(result), "quiet")
        yield Heading("Cumulants")
        caption = (
            "Differences from the predictions, with 95% intervals. The surrogates show what noise, "
            "and molecules' own weights, do alone. Wu et al., Figs. 2 and 3."
        )
        yield plot(Chart(id="cumulants", panels=[_differences(result.cumulants)], caption=caption))
    if result.distributions:
        yield Heading("The distribution of N_A/N_B")
        caption = (
            "Shown as N_A/(N_A + N_B), since the ratio is infinite in a window that never leaves "
            "A. The end points are such windows. Wu et al., Fig. 4."
        )
        panels = [*map(_shares, result.distributions)]
        yield plot(Chart(id="distribution", panels=panels, columns=3, caption=caption))
        yield Text("Bad actors are windows spent mostly in the rarer state.", "quiet")
        rows = [
            [f"{each['window']:,}", *(f"{share:.1%}" for share in each["bad_actors"].values())]
            for each in result.distributions
        ]
        yield Tabular(["Window (frames)", "Bad actors, predicted", "Measured"], rows)
    yield from provenance(result)


def _verdict(result: "Caliber") -> Text:
    if result.p_value is None:
        return Text("These data cannot tell, so the test is withheld.", "warning")
    p_value = ranked(result.p_value, result.shuffles)
    if result.rejected:
        return Text(f"Caliber's predictions fail: {p_value}.", "bad")
    if result.detectable is None:
        return Text(
            f"These data cannot tell whether Caliber's predictions hold: {p_value}.", "warning"
        )
    reach = f"The test would reject them {alternative_text(result.detectable)}."
    return Text(f"Caliber's predictions are not rejected: {p_value}. {reach}", "good")


def _method(result: "Caliber") -> str:
    noise = (
        f"and are shifted by what noise and the assignment of states did to "
        f"{result.noisy_surrogates} records simulated from the fitted model"
        if result.noisy_surrogates
        else "and take the given states as exact"
    )
    return (
        "A is the lower state. Predictions are exact for this window, from one set of weights. "
        f"The {result.shuffles} surrogates are the traces with their dwells drawn again, {noise}. "
        "Deviations are from the surrogates, in standard deviations, with covariances compared as "
        "correlations and third cumulants as skewnesses. The p-value is the rank of the largest. "
        "The intervals are by the jackknife, and take windows as independent."
    )


def _row(cumulant: Mapping[str, Any]) -> list[str]:
    predicted, measured, expected = (
        number(cumulant[key]) for key in ("predicted", "measured", "expected")
    )
    interval, deviation = span(cumulant["interval"]), f"{cumulant['deviation']:+z.1f} σ"
    return [cumulant["name"], predicted, measured, interval, expected, deviation]


def _differences(cumulants: Sequence[Mapping[str, Any]]) -> Panel:
    def scaled(key: str) -> np.ndarray:
        return np.array(
            [(np.array(c[key]) - c["predicted"]) / (c["error"] or 1) for c in cumulants]
        )

    rows, (low, high) = [*range(1, len(cumulants) + 1)], scaled("interval").T.tolist()
    series = [
        Series([0.5, len(rows) + 0.5], [0, 0], "predicted", colour=0),
        Series(rows, scaled("expected").tolist(), "surrogates", "open", 2),
        Series(rows, scaled("measured").tolist(), "measured", "points", 1, low, high),
    ]
    return Panel(x_label="Table row", y_label="Difference, in standard errors", series=series)


def _shares(distribution: Mapping[str, Any]) -> Panel:
    shares = distribution["share_in_a"]
    series = [
        Series(shares, distribution["predicted"], "predicted", "steps", 0),
        Series(shares, distribution["measured"], "measured", "points", 1),
    ]
    title = f"{distribution['window']:,} frames"
    return Panel(title=title, x_label="Share of time in A", y_label="Probability", series=series)
