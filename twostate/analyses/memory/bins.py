"""The bins that the memory analysis works on, and what is known of their noise."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from twostate.analyses.lumping import flags_about_states, lumped, lumped_in_two
from twostate.analyses.traces.fit import fit_traces
from twostate.analyses.traces.flags import unlabelled
from twostate.analyses.traces.states import assign_states
from twostate.errors import InputError
from twostate.numerics.checks import floats, whole
from twostate.numerics.memory.signal import binned, levels_and_noise
from twostate.numerics.memory.uniformity import Pieces
from twostate.numerics.traces import Traces, boxcar_states
from twostate.results import Flag

MOST_BINS = 16
FEWEST_DWELLS = 50


@dataclass(frozen=True)
class Binning:
    states: Traces | None
    """None if the signal has no levels to tell apart."""
    cut: Callable[[Traces], Traces] = lambda traces: traces
    """Takes another record like the data through the same steps."""
    thresholds: Sequence[float] | None = None
    levels: Sequence[float] | None = None
    noise_frames: int = 1
    """Frames this far apart have independent noise."""
    qualities: Mapping[str, Pieces] = field(default_factory=dict)
    flags: tuple[Flag, ...] = ()
    signal: Traces | None = None
    """What was cut, if it is a fit's: without the baseline, blinks and bleached tails."""


def to_bins(
    traces: Traces, bins: int | None, thresholds: Sequence[float] | None, split: int | None
) -> Binning:
    if traces.kind == "states":
        if bins is not None or thresholds is not None:
            raise InputError("These traces are states already. To lump them, give --split.")
        states = _few(traces if split is None else lumped_in_two(traces, split))
        return Binning(states, partial(lumped, split=split), flags=unlabelled(states))
    if split is not None:
        raise InputError("--split is for traces of states. For a signal, give --thresholds.")
    if thresholds is not None:
        if bins is not None:
            raise InputError("Give the number of bins or the thresholds, not both.")
        at_thresholds = partial(boxcar_states, threshold=thresholds)
        return Binning(
            _few(at_thresholds(traces)), at_thresholds, floats(thresholds, "", ndmin=1).tolist()
        )
    if bins is not None and whole(bins, "number of bins") < 2:
        raise InputError("The analysis needs at least 2 bins.")
    if (frames := np.count_nonzero(~traces.missing)) < FEWEST_DWELLS:
        return Binning(None, flags=(too_short(f"{FEWEST_DWELLS} transitions", f"{frames} frames"),))
    fit = fit_traces(traces, states=int(bins or 2))
    flags = flags_about_states(fit)
    levels = [level for level in fit.levels if level is not None]
    if not levels:
        return Binning(None, flags=flags)
    own = fit.fitted.levels
    cuts = (own[1:] + own[:-1]).T / 2
    signal = fit.fitted.steadied(traces)
    level, noise, correlated = levels_and_noise(signal, assign_states(traces, fit))
    at_cuts = partial(binned, thresholds=cuts, ends=fit.fitted.ends, block=fit.block)
    # Where the fit finds the noise independent, what persists within dwells is the molecule's.
    noise_frames = 1 + correlated if fit.wander else 1
    return Binning(
        at_cuts(signal),
        lambda record: at_cuts(fit.fitted.steadied(record)),
        cuts.mean(axis=0).tolist(),
        levels,
        noise_frames if fit.block == 1 else 3,  # blocks keep a little of the correlation
        {"level": level, "noise": noise},
        flags,
        signal,
    )


def too_short(needed: str, found: str) -> Flag:
    message = f"The data are too short to tell. The test needs {needed}, and there are {found}."
    return Flag("too_short", message)


def _few(states: Traces) -> Traces:
    if states.states > MOST_BINS:
        raise InputError(
            f"The memory analysis takes up to {MOST_BINS} bins, and there are {states.states}. "
            "Lump states with --split N, or give fewer thresholds."
        )
    return states
