"""A trace fit: its estimates, some traces with their states, and the dwell times."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from twostate.report.blocks import (
    Block,
    Code,
    Folded,
    Heading,
    Text,
    counted,
    flagged,
    number,
)
from twostate.report.charts import plot
from twostate.report.views import trace_scheme
from twostate.report.views.estimates import comparison_table, correlations
from twostate.report.views.provenance import provenance
from twostate.report.views.trace_inputs import what_was_read
from twostate.verification.charts import Chart, Panel, Series

if TYPE_CHECKING:
    from twostate.analyses.traces.result import TraceFit
    from twostate.numerics.inference.comparison import Trial
    from twostate.numerics.traces import Traces

_TRACES, _POINTS, _DWELLS = 4, 1500, 40
"""How many traces are drawn, with at most how many points, over about how many dwells."""
_SMOOTH, _MOST_TWINS = 400_000, 20
"""The simulated frames behind a model's line, and the most data sets that make them up."""
_MODELS, _MOST_DRAWN = 5, 6
"""The best models that the summary lists, and the most states in a diagram."""


def summary(result: "TraceFit") -> Iterator[Block]:
    if is_chosen := bool(result.wirings):
        yield Text(f"The data choose the {result.model} model.")
    yield from flagged(result.flags)
    yield from trace_scheme.estimates(result)
    missing = f" ({result.missing_frames:,} more are missing)" if result.missing_frames else ""
    noise = "states as given" if result.emission == "exact" else f"{result.emission.title()} noise"
    yield Text(
        f"{result.model.capitalize()} model, {noise}; {counted(result.frames, 'frame')} of "
        f"{number(result.dt)} s{missing} in {counted(result.traces, 'trace')}; "
        f"log-likelihood {result.log_likelihood:.2f}."
    )
    yield from trace_scheme.terms(result)
    if is_chosen and result.comparison:
        yield from _compared(
            [x for i, x in enumerate(result.comparison) if i < _MODELS or x.chosen]
        )
    yield from what_was_read(result.inputs)


def _compared(trials: Sequence["Trial"]) -> Iterator[Block]:
    yield comparison_table(trials)
    text = "The others are fitted only until the choice is clear, so they can score too low."
    if not trials[0].chosen:
        text += (
            " One that scores better is not shown if a further level is not resolved, or if it "
            "gains only because molecules differ."
        )
    yield Text(text, "quiet")


def page(result: "TraceFit") -> Iterator[Block]:
    from twostate.analyses.traces.states import surrogate_traces
    from twostate.numerics.traces.hidden.blocks import averaged

    yield Heading(f"Trace fit: {result.model} model", level=1)
    if result.scheme:
        yield Code(result.scheme)
    yield from summary(result)
    if 2 < len(result.levels) <= _MOST_DRAWN and None not in result.levels:
        yield trace_scheme.diagram(result)
    yield Text(
        "States are numbered by rising level. " * (not result.states)
        + "Errors are standard deviations, and allow for molecules that differ.",
        "quiet",
    )
    yield Folded("Correlations between the parameters", [correlations(result)])
    if len(result.comparison) > _MODELS * bool(result.wirings):
        yield Folded("Models that were compared", [comparison_table(result.comparison)])
    data, twin = result.fitted.traces, surrogate_traces(result)
    states = _levels(data, result)
    believed = len(result.levels) > 1 and None not in result.levels
    yield Heading("Traces")
    yield plot(_traces(result, states, believed))
    if data.kind != "states":
        yield Heading("The signal")
        measured, drawn = (averaged(result.fitted.steadied(x), result.block) for x in (data, twin))
        label = _axis(data) + ", less the baseline" * bool(result.wander)
        yield plot(_histogram(measured, drawn, label))
    if believed:
        yield Heading("Dwell times")
        seeds = range(1, min(_SMOOTH // data.frames, _MOST_TWINS))
        twins = [twin, *(surrogate_traces(result, seed) for seed in seeds)]
        yield plot(_dwell_times(states, [_levels(x, result) for x in twins], _titles(result)))
    yield from provenance(result)


def _levels(traces: "Traces", result: "TraceFit") -> "Traces":
    """Each frame's level, for the data cannot show a jump between states that share one."""
    if traces.kind == "states":
        return traces
    states = result.fitted.likeliest_states(traces).values
    return traces.with_values("states", np.append(result.fitted.level_of, -1).astype("i1")[states])


def _titles(result: "TraceFit") -> list[str]:
    level_of = result.fitted.level_of
    names = np.array(result.states or [f"State {i + 1}" for i in level_of])
    return [" or ".join(names[level_of == level]) for level in range(level_of.max() + 1)]


def _axis(data: "Traces") -> str:
    return {"states": "State", "signal": "Signal", "counts": "A/(D + A)"}[data.kind]


def _traces(result: "TraceFit", states: "Traces", believed: bool) -> Chart:
    """Evenly chosen traces; first some that were cut, which are drawn whole."""
    data, fitted = result.fitted.traces, result.fitted
    signal, cut = data.signal(), np.flatnonzero(fitted.ends < data.offsets[1:])[:2].tolist()
    spread = np.linspace(0, len(data) - 1, _TRACES).astype(int).tolist()
    jumps = int(np.count_nonzero(np.diff(states.values))) + 1
    first = int(data.kind == "states")  # labels are shown from 1, as in the table
    panels, baseline = [], np.nan_to_num(fitted.baseline(data))
    for trace in list(dict.fromkeys(cut + spread))[:_TRACES]:
        length = len(data[trace])
        if trace not in cut:
            length = min(length, max(_DWELLS * data.frames // jumps, 300))
        shown = np.arange(0, length, -(-length // _POINTS))
        time, values = shown * data.dt, signal[data.offsets[trace] + shown] + first
        path = states[trace][shown]
        live = shown < fitted.ends[trace] - data.offsets[trace]
        levels, wander = fitted.levels[:, trace] + first, baseline[data.offsets[trace] + shown]
        series = [Series(time[live].tolist(), values[live].tolist())]
        if not live.all():
            series.append(Series(time[~live].tolist(), values[~live].tolist(), "cut", colour=0))
        if believed:
            steps = np.where(path >= 0, levels[path] + wander, np.nan)
            series.append(Series(time.tolist(), steps.tolist(), style="steps", colour=1))
        noise = np.nanstd(np.append((values - wander - levels[path])[path >= 0], 0))
        margin = float(max(4.5 * noise, (0.7 if trace in cut else 0.15) * np.ptp(levels)))
        low, high = levels.min() + wander.min(), levels.max() + wander.max()
        panels.append(
            Panel(
                title=data.names[trace][-70:],
                x_label="Time (s)",
                y_label=_axis(data),
                series=series,
                y_range=(low - margin, high + margin) if margin else None,
            )
        )
    caption = "The data in grey, and each frame's state in colour, at that molecule's level."
    return Chart(panels=panels, columns=1, caption=caption if believed else "")


def _histogram(data: "Traces", twin: "Traces", label: str) -> Chart:
    measured, drawn = (x.values[~x.missing] for x in (data, twin))
    edges = np.histogram_bin_edges(measured, 70, tuple(np.quantile(measured, [0.001, 0.999])))
    centres = ((edges[1:] + edges[:-1]) / 2).tolist()
    series = [
        Series(centres, np.histogram(measured, edges)[0].tolist(), "data", "steps"),
        Series(centres, np.histogram(drawn, edges)[0].tolist(), "fitted model", colour=1),
    ]
    panel = Panel(x_label=label, y_label="Frames", series=series)
    return Chart(panels=[panel], caption="The model's line is from one simulated data set.")


def _dwell_times(states: "Traces", twins: list["Traces"], titles: list[str]) -> Chart:
    from twostate.numerics.memory import dwells, log_lags

    curves: list[list[Series]] = [[] for _ in titles]
    for sources in ([states], twins):
        each = [dwells(source) for source in sources]
        for state, series in enumerate(curves):
            if len(times := np.sort(np.hstack([x.of(state) for x in each]))[::-1] * states.dt):
                ranks = log_lags(len(times), 60)
                x, y = times[ranks - 1].tolist(), (ranks / len(times)).tolist()
                series.append(
                    Series(x, y, counted(len(times), "dwell"), "points")
                    if sources is not twins
                    else Series(x, y, "fitted model", colour=1)
                )
    panels = [
        Panel(title=title, x_label="Dwell (s)", y_label="Survival", series=series, log="y")
        for title, series in zip(titles, curves, strict=True)
    ]
    caption = (
        "Dwells with both ends seen. The model's line is from simulated data sets, whose states "
        "were assigned in the same way, so it misses the same brief visits."
    )
    return Chart(panels=panels, caption=caption)
