"""The trace fit: the maximum, less whatever the data cannot support."""

import math
from collections.abc import Iterator
from numbers import Real
from typing import NamedTuple

import numpy as np

from twostate.errors import InputError
from twostate.numerics.traces.data import Traces
from twostate.numerics.traces.hidden.bleaching import live_ends
from twostate.numerics.traces.hidden.correlation import lingers, whitened
from twostate.numerics.traces.hidden.frames import Frames, emission_of
from twostate.numerics.traces.hidden.model import Pass
from twostate.numerics.traces.hidden.result import Fitted, TraceFit
from twostate.numerics.traces.hidden.search import (
    CLEAR,
    Freedom,
    Peak,
    summit,
    with_own_start,
)
from twostate.numerics.traces.hidden.uncertainty import Uncertainty
from twostate.results import Flag

_NAMES = ("one", "two", "three", "four", "five", "six")
_MOST_CHOSEN = 4
_MOST_LABELS = 12
_FEWEST_FRAMES = 10
_TOO_FAST = 2.0
"""A relaxation rate times frame at which only 14% of the correlation outlasts a frame."""
_SPLIT_NOISE = 3.3
"""One Gaussian cut in two gives levels 2.7 noise widths apart."""
_FEW_JUMPS = 20
_PLAIN = 100
"""Frames of a clear state, or the log-likelihood that they are worth, that leave no doubt of it."""
_LASTING = 0.2
"""A state that is left more often a frame could be a blend of two others."""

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

    found = _found(frames, states or 2, freedom, correlated_noise)
    if states is None:
        count = _chosen(found)
        if count == 1:
            found = _found(frames, 1, freedom, False)._replace(cause=found.cause)
        elif count > 2:
            found = _found(frames, count, freedom, correlated_noise)
    peak, freedom, block, residue, frame_noise, cause = found
    rising = peak.at.model.rising()
    at = peak.at if rising is peak.at.model else Pass(peak.at.frames, rising)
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
        suspect = correlated_noise and states == 2 and (block > 1 or lingers(at))
        if suspect and _chosen(found, most=3) == 3:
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
        noise=(at.noise @ uncertainty.shares).tolist() if gaussian else None,
        outliers=model.outliers,
        log_likelihood=peak.at.log_likelihood,
        dt=traces.dt,
        block=block,
        frames=used,
        missing_frames=traces.frames - used - bleached,
        bleached_frames=bleached,
        traces=len(traces),
        flags=tuple(flags),
        fitted=Fitted(traces, ends, model, at.table.extremes, frame_noise),
        settings=settings,
        inputs=traces.inputs,
    )


def _check(traces: Traces, states: int | None, exposure: float | None) -> None:
    if not isinstance(traces, Traces):
        raise InputError("The fit takes Traces: use read_traces or Traces.from_arrays.")
    if exposure is not None and not (isinstance(exposure, Real) and 0 <= exposure <= 1):
        raise InputError(f"The exposure is a share of the frame, from 0 to 1, not {exposure!r}.")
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


class _Found(NamedTuple):
    peak: Peak
    freedom: Freedom
    block: int
    residue: str | None
    frame_noise: float
    cause: str | None


def _found(frames: Frames, states: int, freedom: Freedom, correlated_noise: bool) -> _Found:
    first = peak = summit(frames, states, freedom)
    block, residue = 1, None
    if correlated_noise and frames.emission != "exact" and states > 1:
        peak, freedom, block, residue = whitened(peak, freedom)
    peak = with_own_start(peak, freedom)
    frame_noise = float(first.at.noise.sum() / peak.at.noise.sum())
    return _Found(peak, freedom, block, residue, frame_noise, _doubt(peak, freedom, residue))


def _gains(more: Peak, fewer: Peak) -> bool:
    """Whether one more state is worth its parameters, by the Bayesian information criterion."""
    added = 2 * more.at.model.states
    return more.height - fewer.height > added / 2 * np.log(more.at.table.used)


def _plain(at: Pass) -> bool:
    """Whether every state is so plain to see that fewer need not be tried."""
    if at.model.states == 2 and at.separation > CLEAR:
        return at.populations[0].min() * at.table.used > _PLAIN
    # Merging two states would lose what their distance says, and save what their jumps cost.
    leaving = at.model.leaving.max()
    worth = min(at.separation, 4) ** 2 / 8 - 2 * leaving * (1 - math.log(leaving))
    # Counted trace by trace, as each molecule could make do with fewer states.
    frames = (at.emission_scores[1, 0] * at.variance).min(axis=0).sum() / at.table.photons
    return leaving < _LASTING and worth * frames > _PLAIN


def _doubt(peak: Peak, freedom: Freedom, residue: str | None) -> str | None:
    """The first reason not to believe the maximum."""
    at, states = peak.at, peak.at.model.states
    if states == 1:
        return None
    if not at.table.span:
        return "no_dynamics"
    if at.frames.emission != "exact":
        if not _plain(at) and not _gains(peak, summit(at.frames, states - 1, freedom)):
            return "no_dynamics" if states == 2 else "too_many_states"
        drifts = residue == "misfit" and (
            at.populations[0] @ at.model.leaving * at.table.used < _FEW_JUMPS
        )
        if (drifts or residue == "correlated_noise") and at.separation < _SPLIT_NOISE:
            return "only_noise"
    if at.model.fastest > _TOO_FAST:
        return "too_fast"
    return None if peak.converged else "not_converged"


def _chosen(two: _Found, most: int = _MOST_CHOSEN) -> int:
    """Adds states while the data support them."""
    best = two.peak
    if two.cause in ("no_dynamics", "only_noise"):
        return 1
    if best.at.frames.emission == "exact":
        return 2
    correlated = two.block > 1 or two.residue == "correlated_noise"
    for states in range(3, most + 1):
        more = with_own_start(summit(best.at.frames, states, two.freedom), two.freedom)
        if not _gains(more, best) or not more.converged or more.at.model.fastest > _TOO_FAST:
            break
        if more.at.separation < (_SPLIT_NOISE if correlated else 1):
            break  # such a state describes the noise's shape
        best = more
    return best.at.model.states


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
