"""The measured curves, each beside its Markov bands and a model's exact profile."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from twostate.numerics.estimates import WITHHELD, Estimate
from twostate.numerics.memory import Curves, memory_time, transition_path_times, variation
from twostate.numerics.memory.indicators import Dwells
from twostate.numerics.memory.scales import Window
from twostate.numerics.traces import Traces
from twostate.numerics.traces.hidden.robust import sample
from twostate.results import jsonable

if TYPE_CHECKING:
    from twostate.analyses.memory.scheme import Prediction
    from twostate.theory.memory.lumped import LumpedModel

Bands = Mapping[str, np.ndarray]
Models = Mapping[str, "LumpedModel"]
_RESOLVED = 5
"""Frames that a mean transition path must last for its spread to mean anything."""
_SHOWN = 2000


def overlays(model: "LumpedModel | None", misread: float) -> Models:
    """A true model with no noise misses noisy data, so it is also drawn with theirs."""
    if model is None:
        return {}
    if model.misread.trace() < model.states:
        return {"model": model}
    return {"model": model, "model_with_noise": model.with_misread(misread)}


def model_times(model: "LumpedModel | None", reset_time: float) -> dict | None:
    if model is None:
        return None
    return {
        "correlation_time": model.correlation_time,
        "memory_time": model.memory_time(reset_time),
    }


def memory_times(curves: Curves, window: Window | None) -> dict[tuple[int, int], Estimate]:
    """By the reset time's index and the start."""
    places = np.ndindex(len(curves.lags.resets), curves.counts.shape[-1])
    return {(reset, start): memory_time(curves, reset, start, window) for reset, start in places}


def divergences(
    curves: Curves,
    markov: Bands,
    noisy: Bands,
    times: Mapping[tuple[int, int], Estimate],
    models: Models,
    scheme: "Prediction | None",
) -> Iterator[dict[str, Any]]:
    for reset, lag in enumerate(curves.lags.resets):
        reset_time, at = lag * curves.dt, curves.lags.times[reset] * curves.dt
        exact = {key: model.divergence(at, reset_time) for key, model in models.items()}
        for start in range(curves.counts.shape[-1]):
            own, time = np.s_[reset, :, start], times.get((reset, start), WITHHELD)
            curve = {
                "reset_time": reset_time,
                "start": start,
                "times": at,
                "divergence": curves.divergence.value[own],
                "error": curves.divergence[own].error,
                "markov_band": markov["divergence"][:, *own],
                "noise_band": noisy["divergence"][:, *own],
                "residual": curves.residual.value[own],
                "residual_error": curves.residual[own].error,
                "residual_band": noisy["residual"][:, *own],
                "memory_time": time.value,
                "memory_time_interval": time.interval,
                **{key: divergence[:, start] for key, divergence in exact.items()},
                **_predicted(scheme, "divergence", own),
                **_predicted(scheme, "residual", own, "scheme_residual"),
            }
            yield jsonable(curve)


def correlation(
    curves: Curves, noisy: Bands, models: Models, scheme: "Prediction | None"
) -> dict[str, Any]:
    times = curves.lags.delays * curves.dt
    curve = {
        "times": times,
        "values": curves.correlation.value,
        "error": curves.correlation.error,
        "noise_band": noisy["correlation"],
        **{key: model.autocorrelation(times) for key, model in models.items()},
        **_predicted(scheme, "correlation"),
    }
    return jsonable(curve)


def _predicted(
    scheme: "Prediction | None", curve: str, place: tuple = (), key: str = "scheme"
) -> dict[str, np.ndarray]:
    if scheme is None:
        return {}
    return {key: scheme.curves[curve][place], f"{key}_band": scheme.bands[curve][:, *place]}


def indicators(traces: Traces, runs: Dwells, bins: int, levels: Sequence[float] | None) -> dict:
    """Transition paths cross the middle half of the way between two levels."""
    paths = WITHHELD
    if levels is not None and len(levels) == 2:
        times = transition_path_times(traces, *np.quantile(levels, [0.25, 0.75]))
        if times.sum() > _RESOLVED * traces.dt * len(times):
            paths = variation(times)
    return {
        "dwell_variation": [runs.variation(state)._asdict() for state in range(bins)],
        "dwell_correlation": [runs.correlation(apart)._asdict() for apart in (1, 2)],
        "transition_path_variation": paths._asdict(),
    }


def preview(traces: Traces, duration: float) -> dict[str, np.ndarray]:
    """The start of the longest trace, and a sample of all frames."""
    longest = traces[int(np.diff(traces.offsets).argmax())][: int(duration / traces.dt) + 1]
    stride = -(-len(longest) // _SHOWN)

    def signal(values: np.ndarray) -> np.ndarray:
        return Traces(traces.kind, values, np.array([0, len(values)]), traces.dt).signal()

    return {
        "times": np.arange(0, len(longest), stride) * traces.dt,
        "signal": signal(longest[::stride]),
        "sample": sample(signal(traces.values[:: traces.frames // (50 * _SHOWN) | 1])),
    }
