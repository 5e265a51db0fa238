"""Why a trace fit withholds or doubts a number, in words."""

from collections.abc import Iterator

import numpy as np

from twostate.numerics.traces import Traces
from twostate.numerics.traces.hidden.fit import LevelFit
from twostate.results import Flag

_SAME_LEVEL = 0.05
"""Of the levels' range: a further one that near is a hidden state."""
MESSAGES = {
    "no_dynamics": "One state explains the data as well, so there is no rate. Any exchange is too "
    "fast, too rare or between too similar levels for these traces to show.",
    "too_many_states": "Fewer states explain the data as well. Ask for fewer.",
    "only_noise": "One state on a baseline that wanders or drifts explains the data as well, so "
    "there is no rate.",
    "too_fast": "Any exchange is faster than these frames can show, so there is no rate. Shorter "
    "frames would help.",
    "not_converged": "The search did not reach a maximum, so its estimates are withheld.",
    "not_identifiable": "Too few jumps were seen to bound every rate; those left open are "
    "withheld.",
    "rate_at_zero": "A jump was never seen. Its rate is 0, and its interval gives the highest that "
    "the data allow.",
    "misfit": "The data show a further level, which the intervals do not allow for. Leave out the "
    "number of states to have it fitted.",
    "equivalent_wirings": "The data cannot tell several wirings of these states apart. They share "
    "the dwell times and the exchange between levels, so quote those. The intervals of the rates "
    "between states span the wirings.",
    "hidden_states_not_sought": "With so many levels, no hidden states were looked for. "
    "`twostate memory` tests for them.",
    "not_at_equilibrium": "The traces do not begin at equilibrium, so their first states were "
    "fitted apart from the rates. The populations are those that the rates lead to.",
    "no_equilibrium": "No molecule was seen to pass between some of the states, so there are no "
    "populations. The molecules differ, or they jump too rarely for these traces to show.",
    "molecules_differ": "The molecules differ in rate, or some never switch. The rates are "
    "averages over them, and the intervals are wider for it.",
    "wrong_scheme": "Free rates between the levels explain these data better than the scheme does, "
    "so a jump is missing, or a tie or a fixed value is wrong. The intervals do not allow for "
    "that.",
}


def flags_named(*names: str | bool | None) -> list[Flag]:
    return [Flag(name, MESSAGES[name]) for name in names if isinstance(name, str)]


def preparation(fit: LevelFit) -> Iterator[Flag]:
    traces, block = fit.traces, fit.found.block
    if (cut := traces.offsets[1:] - fit.lit.ends).any():
        yield Flag(
            "bleached",
            f"{cut.sum():,} bleached frames were cut from the ends of {np.count_nonzero(cut):,} "
            f"of the {len(traces):,} traces.",
        )
    if blinks := len(fit.lit.blinks):
        yield Flag("blinks", f"{blinks:,} frames in which a dye was dark were left out.")
    if block > 1:
        yield Flag(
            "averaged",
            f"The noise is correlated between frames, so blocks of {block} frames "
            f"({block * traces.dt:.3g} s) were averaged, and the fit allows for that.",
        )
    yield from unlabelled(traces)


def unresolved_level(more: np.ndarray, levels: np.ndarray) -> list[Flag]:
    """From the levels of a refused fit, and of the chosen one."""
    further = more[abs(more[:, None] - levels).min(axis=1).argmax()]
    nearest = levels[abs(levels - further).argmin()]
    if abs(further - nearest) < _SAME_LEVEL * np.ptp(more) or len(more) <= len(levels):
        return []
    message = (
        f"A further level at {further:.3g} fits better, but noise or wander of that at "
        f"{nearest:.3g} could make it, so they count as one. `--states {len(more)}` fits it."
    )
    return [Flag("unresolved_level", message)]


def unresolved(cause: str | None, is_used: bool) -> Flag:
    """For a data set that does not show each of a scheme's levels."""
    why = (
        "The exchange is too fast for these frames to show every level."
        if cause == "too_fast"
        else "These traces do not show every level."
    )
    outcome = (
        "They were fitted at the shared or fixed levels."
        if is_used
        else "Levels that they do not tell apart count as one, which says nothing of the jumps "
        "between those."
    )
    return Flag("unresolved", f"{why} {outcome}")


def unlabelled(traces: Traces) -> tuple[Flag, ...]:
    """-1 marks a missing frame, but the user may have meant a state by it."""
    if traces.kind != "states" or not (count := np.count_nonzero(traces.missing)):
        return ()
    message = (
        f"{count:,} of the {traces.frames:,} frames have no state, or the label -1, and were left "
        "out. If -1 is a state, number the states from 0."
    )
    return (Flag("missing_states", message),)
