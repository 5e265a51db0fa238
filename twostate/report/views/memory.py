"""The memory analysis: its two answers, and the paper's figures for the user's data."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from twostate.analyses.power import NEXT_STEP, alternative_text
from twostate.numerics.memory.significance import FEWEST_SURROGATES
from twostate.report.blocks import (
    Block,
    Folded,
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
    from twostate.analyses.memory.result import Answer, Memory

Curve = Mapping[str, Any]
_SCALES = {"correlation_time": "Correlation time (s)", "memory_time": "Memory time (s)"}
_STARTS_DRAWN = 4  # each takes a row of panels


def summary(result: "Memory") -> Iterator[Block]:
    yield _verdict(result)
    if result.scheme and result.fit:
        yield from _scheme(result.scheme, result.fit.fitted.level_of, result.beyond_noise.memory)
    elif result.beyond_noise.memory:
        yield Text(NEXT_STEP)
    yield from flagged(result.flags)
    if result.curves:
        rows = [
            _answer("Memory beyond noise and frame averaging", result.beyond_noise),
            _answer("Memory in the observed signal", result.observed),
        ]
        yield Tabular(["Question", "Answer", "p-value"], rows)
        scales = [
            [label, number(getattr(result, key), 3), span(result.intervals[key], 3)]
            + ([number(result.model[key], 3)] if result.model else [])
            for key, label in _SCALES.items()
        ]
        yield Tabular(["", "Estimate", "95% interval", *["Model"] * bool(result.model)], scales)
    jumps = (
        f", with {counted(result.transitions, 'transition')} between {counted(result.bins, 'bin')}"
    )
    yield Text(
        f"{counted(result.frames, 'frame')} of {number(result.dt)} s from "
        f"{counted(result.traces, 'trace')}{jumps if result.bins else ''}."
    )
    yield from what_was_read(result.inputs)


def page(result: "Memory") -> Iterator[Block]:
    yield Heading("Memory", level=1)
    yield from summary(result)
    if result.curves and result.correlation:
        yield Text(_method(result), "quiet")
        yield Heading("The signal")
        caption = (
            "The start of the longest trace, the distribution of all frames, and the bins' "
            "autocorrelation, with a star at the correlation time. A fitted signal is shown "
            "without its baseline, blinks and bleached tails. Vollmar et al., Figs. 2 and 4."
        )
        panels = [*_signal(result), _correlation(result.correlation, result.correlation_time)]
        yield plot(Chart(panels=panels, columns=3, caption=caption))
        yield Heading("The memory profile")
        columns = len(result.curves) // result.bins
        drawn = sorted(result.curves, key=lambda curve: curve["start"])[: _STARTS_DRAWN * columns]
        caption = (
            "The divergence D between the propagator and its Chapman-Kolmogorov construction. "
            "Grey holds 95% of the Markov surrogates at each time, and green those with noise; a "
            "few points outside mean little. Stars mark the memory time. Points that are zero or "
            "negative are not drawn. Vollmar et al., Figs. 3 and 5."
        )
        if result.scheme:
            caption += " The fitted scheme's prediction is pink, with 95% of its records."
        if result.bins > _STARTS_DRAWN:
            caption += f" The first {_STARTS_DRAWN} starts are drawn; the JSON has all."
        panels = [*map(_divergence, drawn)]
        yield plot(Chart(panels=panels, columns=min(columns, 4), caption=caption))
        caption = "The propagator less its construction, for a return to the start."
        chart = Chart(panels=[*map(_residual, drawn)], columns=min(columns, 4), caption=caption)
        yield Folded("The signed residuals", [plot(chart)])
        if result.memory_time:
            header = ["Reset time (s)", "Start", "Memory time (s)", "95% interval"]
            yield Tabular(header, [_memory_row(curve) for curve in result.curves])
            yield Text(
                "For a finite number of hidden states, the memory time of the far tail is half "
                "the correlation time. It is not a separate time scale.",
                "quiet",
            )
        yield from _checks(result)
    yield from provenance(result)


def _verdict(result: "Memory") -> Text:
    answer = result.beyond_noise
    if answer.p_value is None or answer.memory is None:
        return Text("These data cannot tell whether there is memory beyond noise.", "warning")
    p_value = ranked(answer.p_value, result.surrogates)
    if answer.memory:
        return Text(f"There is memory beyond noise: {p_value}.", "bad")
    but = " The observed signal is not Markov, but noise can explain that."
    reach = f"The test would find it {alternative_text(result.detectable or 0)}."
    found = f"No memory beyond noise was found: {p_value}. {reach}"
    return Text(found + (but if result.observed.memory else ""), "good")


def _scheme(scheme: Mapping[str, Any], level_of: np.ndarray, memory: bool | None) -> Iterator[Text]:
    states, levels = counted(len(level_of), "state"), counted(len(set(level_of)), "level")
    name = f"fitted scheme ({states} on {levels})"
    p_value = ranked(scheme["p_value"], FEWEST_SURROGATES)
    if scheme["accounts"] is None:
        yield Text(f"These data cannot test the {name}: {p_value}.", "warning")
    elif scheme["accounts"]:
        does = "accounts for the memory" if memory else "agrees with the data"
        yield Text(f"The {name} {does}: {p_value}.", "good")
    else:
        yield Text(f"The {name} does not account for the data: {p_value}.", "bad")
    if names := [flag.name for flag in scheme["flags"]]:
        yield Text(f"Its fit has flags, which `fit traces` explains: {', '.join(names)}.", "quiet")


def _answer(question: str, answer: "Answer") -> list[str]:
    words = {True: "yes", False: "not found", None: "cannot tell"}
    return [question, words[answer.memory], number(answer.p_value, 2)]


def _method(result: "Memory") -> str:
    return (
        f"Each p-value is a rank among {result.surrogates} Markov surrogates that keep every "
        "molecule's own counts of transitions. For the test beyond noise, they also misread "
        f"{result.misread:.2%} of the frames, and the statistic is blind to any noise that is "
        f"independent in frames {result.noise_frames} or more apart. The curves use the "
        f"{result.settings['estimator']} estimator, with {result.settings['errors']} errors."
    )


def _signal(result: "Memory") -> list[Panel]:
    times, signal, sample = (result.preview[key] for key in ("times", "signal", "sample"))
    cuts = result.thresholds or ()
    if cuts:
        low, high = np.quantile(sample, [0.002, 0.998])
        edges = np.linspace(low - (high - low) / 20, high + (high - low) / 20, 51)
    else:
        edges = np.arange(result.bins + 1) - 0.5
    shares = np.histogram(sample, edges)[0] / len(sample)
    trace = [Series(times, signal, "measured", colour=0)]
    trace += [Series(times[[0, -1]], [cut, cut], "threshold", "dashed") for cut in cuts]
    middles = (edges[1:] + edges[:-1]) / 2
    bars = Series(middles, shares, "measured", "steps" if cuts else "points", 0, 0 * shares, shares)
    lines = [Series([cut, cut], [0, shares.max()], "threshold", "dashed") for cut in cuts]
    name = "Signal" if cuts else "Bin"
    limits = edges[0], edges[-1]
    return [
        Panel(x_label="Time (s)", y_label=name, series=trace, y_range=limits, legend=False),
        Panel(x_label=name, y_label="Share of frames", series=[bars, *lines], legend=False),
    ]


def _correlation(curve: Curve, time: float | None) -> Panel:
    series = [
        _band(curve, "noise_band", "Markov with noise", 2),
        _points(curve, "values", "error", "measured"),
        *_extras(curve, "values", time),
    ]
    return Panel(
        x_label="Time (s)", y_label="C(t)/C(0)", series=series, log="x", y_range=(-0.2, 1.5)
    )


def _divergence(curve: Curve) -> Panel:
    series = [
        _band(curve, "markov_band", "Markov", None),
        _band(curve, "noise_band", "Markov with noise", 2),
        _points(curve, "divergence", "error", "measured"),
        *_extras(curve, "divergence", curve["memory_time"]),
    ]
    floor = _floats(curve["markov_band"][1])
    overlays = (curve.get(key, floor) for key in ("model", "scheme"))
    shown = _floats([curve["divergence"], curve["noise_band"][1], *overlays, floor])
    top, bottom = np.fmax.reduce(shown, None, initial=1e-9), np.fmin.reduce(floor, initial=1)
    limits = (max(min(bottom, top / 100) / 10, top * 1e-6), 3 * top)
    return _panel(curve, "D (nats)", series, log="xy", y_range=limits)


def _residual(curve: Curve) -> Panel:
    series = [
        _band(curve, "residual_band", "Markov with noise", 2),
        _points(curve, "residual", "residual_error", "measured"),
        *_predicted(curve, "scheme_residual"),
    ]
    return _panel(curve, "G − G_CK", series, log="x")


def _panel(curve: Curve, y_label: str, series: Sequence[Series], **axes: Any) -> Panel:
    title = f"τ = {number(curve['reset_time'], 3)} s, from bin {curve['start']}"
    return Panel(
        title=title, x_label="Time (s)", y_label=y_label, series=series, legend=False, **axes
    )


def _floats(values: Any) -> Any:
    return np.array(values, dtype=float)


def _band(curve: Curve, key: str, label: str, colour: int | None) -> Series:
    return Series(curve["times"], curve[key][1], label, "band", colour, *curve[key])


def _points(curve: Curve, key: str, error_key: str, label: str) -> Series:
    values, error = _floats(curve[key]), _floats(curve[error_key])
    return Series(curve["times"], values, label, "points", 0, values - error, values + error)


def _predicted(curve: Curve, key: str) -> Iterator[Series]:
    if key in curve:
        yield _band(curve, f"{key}_band", "95% of the scheme's records", 3)
        yield Series(curve["times"], curve[key], "fitted scheme", "line", 3)


def _extras(curve: Curve, key: str, time: float | None) -> Iterator[Series]:
    """The model's curve, and a star at the time scale."""
    yield from _predicted(curve, "scheme")
    if "model" in curve:
        yield Series(curve["times"], curve["model"], "model", "line", 1)
    if "model_with_noise" in curve:
        yield Series(curve["times"], curve["model_with_noise"], "with noise", "dashed", 1)
    if time and curve["times"][0] <= time <= curve["times"][-1]:
        height = float(np.interp(time, curve["times"], _floats(curve[key])))
        yield Series([time], [height], "time scale", "star", 4)


def _memory_row(curve: Curve) -> list[str]:
    time, interval = number(curve["memory_time"], 3), span(curve["memory_time_interval"], 3)
    return [number(curve["reset_time"], 3), str(curve["start"]), time, interval]


def _checks(result: "Memory") -> Iterator[Block]:
    yield Heading("Checks")
    rows = [["Waiting times do not drift", number(result.stationarity, 2)]]
    rows += [[f"Molecules are alike in {key}", number(p, 2)] for key, p in result.molecules.items()]
    yield Tabular(["Hypothesis", "p-value"], rows)
    yield Heading("Other indicators")
    found = result.indicators
    indicators = [
        *(
            (f"Coefficient of variation of dwells in bin {index}", "1", estimate)
            for index, estimate in enumerate(found["dwell_variation"])
        ),
        *(
            (f"Correlation of dwells {apart} apart", "0", estimate)
            for apart, estimate in enumerate(found["dwell_correlation"], 1)
        ),
        (
            "Coefficient of variation of transition paths",
            "at most 1",
            found["transition_path_variation"],
        ),
    ]
    yield Tabular(
        ["Indicator", "Estimate", "95% interval", "If Markov"],
        [
            [name, number(x["value"], 3), span(x["interval"], 3), null]
            for name, null, x in indicators
        ],
    )
    yield Text(
        "These describe the observed signal, so noise and differing molecules move them. "
        "Transition paths are given only where a fitted signal resolves them.",
        "quiet",
    )
