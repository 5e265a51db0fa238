"""What the memory analysis of measured traces returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from twostate.analyses.traces.result import TraceFit
from twostate.results import UNSTORED, Flag, Result


class Answer(dict):
    """`p_value`, and whether there is `memory`: as keys, or as attributes."""

    @property
    def p_value(self) -> float | None:
        return self["p_value"]

    @property
    def memory(self) -> bool | None:
        return self["memory"]


def no_answer() -> Answer:
    return Answer(p_value=None, memory=None)


@dataclass(frozen=True, kw_only=True, repr=False)
class Memory(Result):
    """Whether traces have memory, and on what time scale.

    Times are in seconds, and the `bins` are numbered from 0 by rising signal. A withheld number is
    None, and `flags` give the cause. A band is [lows, highs], and holds 95% of the surrogates at
    each time.

    `correlation_time` is t_corr of Eq. 2. `errors` and 95% `intervals` are given for it and for the
    memory time. The analysis took `frames` frames in `traces` traces, and drew `surrogates`
    surrogates. It took the noise of frames `noise_frames` apart to be independent. `preview` is the
    stretch of data that the report draws.
    """

    observed: Answer = field(default_factory=no_answer)
    """Is the binned signal not Markov? It has a `p_value`, and `memory`: true, false, or None if
    the data cannot tell. So has the next."""
    beyond_noise: Answer = field(default_factory=no_answer)
    """Is there more memory than noise and frame averaging make?"""
    power: float | None = None
    """Where none was found beyond noise: the chance of finding it, if one dwell in five were in a
    hidden state that lives ten times as long."""
    detectable: float | None = None
    """The least such ratio of lifetimes that the test would have found, 8 times in 10."""
    correlation_time: float | None = None
    memory_time: float | None = None
    """The most precise of the curves'. None unless there is memory beyond noise."""
    errors: Mapping[str, Any] = field(default_factory=dict)
    intervals: Mapping[str, Any] = field(default_factory=dict)
    curves: Sequence[Mapping[str, Any]] = ()
    """For each `reset_time` and `start`: `times`; `divergence` with its `error`, `markov_band`
    and `noise_band`; the signed `residual` with `residual_error` and `residual_band`;
    `memory_time` with `memory_time_interval`; and an overlaid `model`'s divergence, also as
    `model_with_noise`. A scheme adds `scheme` and `scheme_residual`, each with a `_band`."""
    correlation: Mapping[str, Any] | None = None
    """`times`, `values`, `error`, `noise_band`, and the overlays."""
    model: Mapping[str, Any] | None = None
    """An overlaid model's `correlation_time` and `memory_time`."""
    scheme: Mapping[str, Any] | None = None
    """Whether a fitted scheme `accounts` for the memory, with the `p_value`; and the fit's `model`,
    `scheme`, `states`, `levels`, `rates` and `flags`."""
    molecules: Mapping[str, float] = field(default_factory=dict)
    """The p-values of molecules that are alike in `rate`, `level` and `noise`."""
    stationarity: float | None = None
    """The p-value of waiting times that do not drift along the traces."""
    indicators: Mapping[str, Any] = field(default_factory=dict)
    """`dwell_variation` for each bin, `dwell_correlation` for dwells one and two apart, and
    `transition_path_variation`; each as `value`, `error` and `interval`."""
    bins: int = 0
    thresholds: Sequence[float] | None = None
    """Means over molecules."""
    misread: float | None = None
    """The share of frames that the noisy surrogates misread."""
    noise_frames: int | None = None
    transitions: int = 0
    """Between bins, as observed."""
    surrogates: int = 0
    dt: float
    """Of the frames as analysed: blocks, where the noise is correlated."""
    frames: int
    traces: int
    flags: tuple[Flag, ...] = ()
    fit: TraceFit | None = field(default=None, metadata=UNSTORED, compare=False)
    """That of the `scheme`."""
    preview: Mapping[str, Any] = field(default_factory=dict, metadata=UNSTORED, compare=False)
