"""The Caliber paper's test on measured traces (Wu et al., Figs. 2 to 4), with a p-value."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from twostate.analyses.caliber.result import Caliber
from twostate.analyses.caliber.states import two_states
from twostate.analyses.cumulants import joint_cumulant
from twostate.analyses.power import LEVEL, NEXT_STEP, no_power, verdict
from twostate.errors import InputError
from twostate.numerics.caliber import Windows, window_counts
from twostate.numerics.caliber.significance import CUMULANTS, Significance, significance
from twostate.numerics.checks import generator, whole
from twostate.numerics.estimates import Z95
from twostate.numerics.traces import Traces
from twostate.numerics.traces.data import check_traces
from twostate.results import Flag
from twostate.theory.caliber.paths import MOST_VALUES, Paths

FEWEST_WINDOWS = 20
FEWEST_TRANSITIONS = 20
_SHORTEST_WINDOW = 4
_NOISY_SURROGATES = 30
_BINS = 21


def caliber(
    traces: Traces, window: int | None = None, *, split: int | None = None, seed: int = 0
) -> Caliber:
    """Do the first moments of the counts in windows predict their higher cumulants?

    They do for two Markov states. `window` is in frames; by default it holds about three round
    trips between the states. A signal or counts get their states from a fitted hidden Markov
    model, and the p-value allows for its errors. States that are given are taken as exact; of more
    than two, the `split` lowest are lumped into A and the rest into B.

    `traces` hold any of the three. `seed` sets the surrogates.
    """
    check_traces(traces)
    if window is not None and (window := whole(window, "window")) < _SHORTEST_WINDOW:
        raise InputError(f"A window needs at least {_SHORTEST_WINDOW} frames, not {window}.")
    rng = generator(seed)
    assigned = two_states(traces, split)
    length = window or _default_window(assigned.states)
    windows = window_counts(assigned.states, length)
    result = Caliber(
        weights=dict.fromkeys(("alpha", "beta", "omega_f", "omega_r")),
        window=length,
        windows=len(windows),
        transitions=int(windows["N_ab"].sum() + windows["N_ba"].sum()),
        dt=traces.dt,
        frames=len(windows) * length,
        traces=len(traces),
        flags=assigned.flags,
        settings={"window": window, "split": split, "seed": seed},
        inputs=traces.inputs,
    )
    if not assigned.trusted:
        return result
    if shortage := _shortage(windows, length):
        return replace(result, flags=(*result.flags, shortage))

    forward = float(windows["N_ab"].sum() / (windows["N_ab"] + windows["N_aa"]).sum())
    reverse = float(windows["N_ba"].sum() / (windows["N_ba"] + windows["N_bb"]).sum())
    weights = {"alpha": 1 - forward, "beta": 1 - reverse, "omega_f": forward, "omega_r": reverse}
    counted = (window_counts(x, length) for x in assigned.surrogates(rng, _NOISY_SURROGATES))
    noisy = [each for each in counted if len(each) > 2]
    pooled = test = significance(windows, noisy, rng, pooled=True)
    molecules = len(np.unique(windows.trace))
    apart = molecules > 1 and len(windows) - molecules >= max(FEWEST_WINDOWS, molecules / 2)
    if apart:
        test = significance(windows, noisy, rng, pooled=False)
    power = test.power(assigned.alternative, length, LEVEL, rng)
    if not (rejected := verdict(test.p_value, power)):
        doubt = no_power(power, assigned.signal)
        flags = (*result.flags, *filter(None, [doubt]))
        result = replace(result, power=power.value, detectable=power.detectable, flags=flags)
    return replace(
        result,
        rejected=rejected,
        weights=weights,
        cumulants=list(_cumulants(windows, Paths.two_state(forward, reverse, length), test)),
        distributions=[
            _distribution(window_counts(assigned.states, frames), forward, reverse)
            for frames in (length // 16, length // 4, length)
            if _SHORTEST_WINDOW <= frames <= MOST_VALUES // 4
        ],
        p_value=test.p_value,
        pooled_p_value=pooled.p_value,
        shuffles=test.shuffles,
        noisy_surrogates=len(noisy),
        flags=(*result.flags, *_findings(test, pooled, confounded=molecules > 1 and not apart)),
    )


def _default_window(states: Traces) -> int:
    """Three round trips, unless that leaves under fifty windows, or under four to a stretch."""
    values, breaks = states.values, np.zeros(states.frames + 1, bool)
    breaks[states.offsets] = True
    present = ~states.missing
    breaks[1:-1] |= present[1:] != present[:-1]
    jumps = np.count_nonzero((values[1:] != values[:-1]) & ~breaks[1:-1])
    edges = np.flatnonzero(breaks)
    stretches = np.sort(np.diff(edges)[present[edges[:-1]]])
    if not (frames := stretches.sum()):
        return _SHORTEST_WINDOW
    typical = stretches[np.searchsorted(stretches.cumsum(), frames / 2)]
    length = int(min(6 * frames / max(jumps, 1), frames / 50, typical / 4))
    last_digit = 10 ** max(len(str(length)) - 2, 0)
    return max(length - length % last_digit, _SHORTEST_WINDOW)


def _shortage(windows: Windows, length: int) -> Flag | None:
    if len(windows) < FEWEST_WINDOWS:
        return Flag(
            "too_few_windows",
            f"The test needs {FEWEST_WINDOWS} windows, and {len(windows)} of {length:,} frames fit "
            "within the traces, between gaps. Give a shorter window, or more data.",
        )
    forward, back = windows["N_ab"].sum(), windows["N_ba"].sum()
    if min(forward, back) < FEWEST_TRANSITIONS / 2:
        return Flag(
            "too_few_transitions",
            f"The test needs {FEWEST_TRANSITIONS // 2} transitions each way, and the windows hold "
            f"{forward:,} and {back:,}.",
        )
    return None


def _cumulants(windows: Windows, paths: Paths, test: Significance) -> Iterator[dict[str, Any]]:
    for counts, expected, deviation in zip(CUMULANTS, test.expected, test.deviations, strict=True):
        value, error = joint_cumulant(*(windows[count] for count in counts))
        distinct = list(dict.fromkeys(counts))
        kind = "k3" if len(counts) == 3 else "var" if len(distinct) == 1 else "cov"
        yield {
            "name": f"{kind}({', '.join(distinct)})",
            "predicted": paths.cumulant(*counts),
            "measured": value,
            "error": error,
            "interval": _interval(value, Z95 * error, positive=kind == "var"),
            "expected": float(expected),
            "deviation": float(deviation),
        }


def _interval(value: float, reach: float, *, positive: bool) -> list[float]:
    if positive and value > 0:  # a variance's error grows with it
        return (value * np.exp(np.array([-reach, reach]) / value)).tolist()
    return [value - reach, value + reach]


def _distribution(windows: Windows, forward: float, reverse: float) -> dict[str, Any]:
    """Windows that never leave A, or B, have bins of their own."""
    frames = windows.frames
    in_a = np.arange(frames + 1)
    firsts = np.array([0, *range(1, frames, -(-(frames - 1) // _BINS)), frames])
    predicted = Paths.two_state(forward, reverse, frames).distribution("N_A")
    measured = np.bincount(windows["N_A"], minlength=frames + 1) / len(windows)
    middles = np.add.reduceat(in_a, firsts) / np.diff(firsts, append=frames + 1)
    bad = in_a > frames / 2 if forward > reverse else in_a < frames / 2
    return {
        "window": frames,
        "windows": len(windows),
        "ratio": [a / (frames - a) if a < frames else None for a in middles.tolist()],
        "share_in_a": (middles / frames).tolist(),
        "predicted": np.add.reduceat(predicted, firsts).tolist(),
        "measured": np.add.reduceat(measured, firsts).tolist(),
        "bad_actors": {"predicted": float(predicted @ bad), "measured": float(measured @ bad)},
    }


def _findings(test: Significance, pooled: Significance, *, confounded: bool) -> Iterator[Flag]:
    if test.p_value <= LEVEL and confounded:
        yield Flag(
            "rejected",
            "One set of weights does not predict the higher cumulants. Either two Markov states "
            "do not describe the traces, or the molecules merely differ: a window that fits "
            "several times into a trace would tell which.",
        )
    elif test.p_value <= LEVEL:
        yield Flag(
            "rejected",
            "The first moments do not predict the higher cumulants, so two Markov states do not "
            "describe these traces. Hidden states, or rates that drift, would do that. "
            + NEXT_STEP,
        )
    elif pooled.p_value <= LEVEL:
        yield Flag(
            "molecules_differ",
            f"One set of weights does not fit all traces (p = {pooled.p_value:.2g}), but one for "
            "each trace does. The molecules differ, or change more slowly than a trace lasts.",
        )
