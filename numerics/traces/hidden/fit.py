"""The trace fit: the maximum, less whatever the data cannot support."""

from collections.abc import Iterator

import numpy as np

from twostate.errors import InputError
from twostate.numerics.checks import share
from twostate.numerics.traces.data import Traces, check_traces
from twostate.numerics.traces.hidden.bleaching import live_ends
from twostate.numerics.traces.hidden.brightness import with_brightness
from twostate.numerics.traces.hidden.choice import maximum, supported_states, unreached
from twostate.numerics.traces.hidden.correlation import lingers
from twostate.numerics.traces.hidden.frames import Frames, emission_of
from twostate.numerics.traces.hidden.model import Pass
from twostate.numerics.traces.hidden.result import Fitted, TraceFit
from twostate.numerics.traces.hidden.search import Freedom, Peak, climb
from twostate.numerics.traces.hidden.shape import with_limits, with_tails
from twostate.numerics.traces.hidden.uncertainty import Uncertainty
from twostate.results import Flag

_NAMES = ("one", "two", "three", "four", "five", "six")
_MOST_LABELS = 12
_FEWEST_FRAMES = 10
_SHOT_NOISE = 3.0
"""Totals with a larger variance over their mean are not counted photons."""

_KINETIC = ("rates", "relaxation_rate", "exposure")
_ALL = ("levels", "populations", *_KINETIC)
_DOUBTS = {
    "no_dynamics": (
        _ALL,
        "One state explains the data as well, so there is no rate. Any exchange is too fast, too "
        "rare or between too similar levels for these traces to show.",
    ),
    "too_many_states": (_ALL, "Fewer states explain the data as well. Ask for fewer."),
    "only_noise": (
        _ALL,
        "The levels are no further apart than one state with correlated noise or drift would put "
        "them, so there is no rate.",
    ),
    "too_fast": (
        _ALL,
        "Any exchange is faster than these frames can show, so there is no rate. Shorter frames "
        "would help.",
    ),
    "not_converged": (_ALL, "The search did not reach a maximum, so its estimates are withheld."),
}
_REMARKS = {
    "correlated_noise": (
        "The noise stays correlated over times that are not far below the dwell times. Some of "
        "it may count as jumps, which the intervals do not allow for."
    ),
    "misfit": (
        "What the model leaves unexplained persists from frame to frame, as a further level, a "
        "drifting baseline or filtered noise would. The intervals do not allow for that. "
        "`twostate fit traces --states auto` looks for more levels."
    ),
    "not_at_equilibrium": (
        "The traces do not begin at equilibrium, so their first states were fitted apart from the "
        "rates. The populations are those that the rates lead to."
    ),
    "molecules_differ": (
        "The molecules differ in rate, or some never switch. The rates are averages over them, "
        "and the intervals are wider for it."
    ),
}


def fit_traces(
    traces: Traces,
    states: int | None = 2,
    exposure: float | None = None,
    *,
    molecules_differ: bool = True,
    cut_bleached: bool = True,
    outliers: bool = True,
    correlated_noise: bool = True,
) -> TraceFit:
    """Fits a hidden Markov model in continuous time. `states=None` lets the data choose.

    `exposure` is the share of a frame over which the signal is averaged: 0 for point samples, 1
    for full frames, None to fit it. The switches allow for molecules with levels and noise of
    their own, bleached tails, stray values, and noise that is correlated between frames.
    A number that the data cannot support is None, and a flag gives the cause.
    """
    _check(traces, states, exposure)
    settings = {
        "states": states,
        "exposure": exposure,
        "molecules_differ": molecules_differ,
        "cut_bleached": cut_bleached,
        "outliers": outliers,
        "correlated_noise": correlated_noise,
    }
    emission = emission_of(traces)
    ends = live_ends(traces) if cut_bleached else traces.offsets[1:]
    frames = Frames.of(traces, emission, ends)
    used, bleached = frames.table.used, int((traces.offsets[1:] - ends).sum())
    if used < _FEWEST_FRAMES:
        raise InputError(f"A fit needs {_FEWEST_FRAMES} frames with a value, and there are {used}.")
    if emission == "exact":
        states, exposure = traces.states if traces.states > 1 else states or 1, 0.0
    freedom = Freedom(exposure, molecules_differ, outliers and emission in ("gaussian", "binomial"))

    found = maximum(frames, states or 2, freedom, correlated_noise)
    if states is None:
        count = supported_states(found)
        if count == 1:
            found = maximum(frames, 1, freedom, False)._replace(cause=found.cause)
        elif count > 2:
            found = maximum(frames, count, freedom, correlated_noise)
    peak, freedom, block, residue, frame_noise, cause = found
    if (rising := peak.at.model.rising()) is not peak.at.model:
        peak = peak._replace(at=Pass(peak.at.frames, rising))
    by_colour = peak.at
    if emission != "exact" and block == 1 and rising.states > 1 and not cause:
        peak = _refined(peak, freedom, traces, ends)
        cause = unreached(peak)
    at, lighting, shape = peak.at, peak.at.frames.lighting, peak.at.frames.shape
    used = at.table.used if lighting else used
    model, uncertainty = at.model, Uncertainty(at, freedom)
    withheld = _KINETIC if model.states == 1 else _DOUBTS[cause][0] if cause else ()
    numbers = uncertainty.numbers(traces.dt * block, withheld)
    flags = [Flag(cause, _DOUBTS[cause][1])] if cause else []
    if not cause and any(None in row for row in numbers["rates"]):
        message = "Too few jumps were seen to bound every rate; those left open are withheld."
        flags.append(Flag("not_identifiable", message))
    flags += _preparation(traces, ends, block)
    if not cause:
        # Frames with jumps in them can mimic a level between two others, and leave no residue.
        suspect = correlated_noise and states == 2 and (block > 1 or lingers(by_colour))
        if suspect and supported_states(found, most=3) == 3:
            residue = "misfit"
        remarks = [
            residue,
            model.start is not None and "not_at_equilibrium",
            uncertainty.rates_differ and "molecules_differ",
        ]
        flags += [Flag(name, _REMARKS[name]) for name in remarks if name]
    gaussian = at.frames.emission == "gaussian"
    return TraceFit(
        model=f"{_NAMES[model.states - 1] if model.states <= len(_NAMES) else model.states}-state",
        emission=at.frames.emission,
        **numbers,
        noise=(at.noise @ uncertainty.shares * shape.deviation).tolist() if gaussian else None,
        brightness=lighting.brightness.tolist() if lighting else None,
        tails=shape.tails,
        clipped=[limit if np.isfinite(limit) else None for limit in (shape.low, shape.high)],
        outliers=model.outliers,
        log_likelihood=peak.at.log_likelihood,
        dt=traces.dt,
        block=block,
        frames=used,
        missing_frames=traces.frames - used - bleached,
        bleached_frames=bleached,
        traces=len(traces),
        flags=tuple(flags),
        fitted=Fitted(traces, ends, model, at.table.extremes, frame_noise, lighting, shape),
        settings=settings,
        inputs=traces.inputs,
    )


def _refined(peak: Peak, freedom: Freedom, traces: Traces, ends: np.ndarray) -> Peak:
    """Adds what the data show of unequal brightness, clipping and heavy tails."""
    if traces.kind == "counts":
        peak = with_brightness(peak, freedom, traces, ends)
        at, lighting = peak.at, peak.at.frames.lighting
        if lighting and lighting.dispersion < _SHOT_NOISE:  # a dim state's ratio is not Gaussian
            dimmest = lighting.brightness.min() / lighting.brightness.dot(at.populations[0])
            if (emission := emission_of(traces, dimmest)) != at.frames.emission:
                peak = climb(Frames.of(traces, emission, ends), at.model, freedom)
                peak = with_brightness(peak, freedom, traces, ends)
    if peak.at.frames.emission != "gaussian" or not freedom.outliers:
        return peak
    return with_tails(with_limits(peak, freedom) if traces.kind == "signal" else peak, freedom)


def _check(traces: Traces, states: int | None, exposure: float | None) -> None:
    check_traces(traces)
    if exposure is not None:
        share(exposure, "exposure")
    labelled = traces.kind == "states"
    most = _MOST_LABELS if labelled else len(_NAMES)
    if states is not None and not (isinstance(states, int | np.integer) and 1 <= states <= most):
        raise InputError(f"The number of states must be from 1 to {most}, not {states!r}.")
    if labelled and traces.states > most:
        raise InputError(f"These sequences have {traces.states} states; the fit takes {most}.")
    if labelled and traces.states > 1 and states not in (None, traces.states):
        raise InputError(
            f"These sequences have {traces.states} states, not {states}. "
            f"Ask for {traces.states}, or lump them first."
        )
    if labelled and exposure:
        raise InputError("A sequence of states has no exposure: each frame is in one state.")


def _preparation(traces: Traces, ends: np.ndarray, block: int) -> Iterator[Flag]:
    if (cut := traces.offsets[1:] - ends).any():
        yield Flag(
            "bleached",
            f"{cut.sum():,} bleached frames were cut from the ends of {np.count_nonzero(cut):,} "
            f"of the {len(traces):,} traces.",
        )
    if block > 1:
        yield Flag(
            "averaged",
            f"The noise is correlated between frames, so blocks of {block} frames "
            f"({block * traces.dt:.3g} s) were averaged, and the fit allows for that.",
        )
    yield from unlabelled(traces)


def unlabelled(traces: Traces) -> tuple[Flag, ...]:
    """-1 marks a missing frame, but the user may have meant a state by it."""
    if traces.kind != "states" or not (count := np.count_nonzero(traces.missing)):
        return ()
    message = (
        f"{count:,} of the {traces.frames:,} frames have no state, or the label -1, and were left "
        "out. If -1 is a state, number the states from 0."
    )
    return (Flag("missing_states", message),)
