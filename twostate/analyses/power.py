"""The verdict of a Caliber or memory test, and what is said of one that found nothing."""

import numpy as np

from twostate.numerics.memory import dwells
from twostate.numerics.memory.power import ENOUGH, RATIOS, SLOW_SHARE, Power
from twostate.numerics.traces import Traces
from twostate.results import Flag

LEVEL = 0.01
"""A p-value up to this is a finding."""
NEXT_STEP = (
    "`twostate fit traces` looks for the hidden states, and `twostate memory --scheme auto` says "
    "whether they account for the memory."
)
_HALF = 0.5
"""A cause is named if it leaves less than this share of what the traces could show."""


def alternative_text(ratio: float) -> str:
    return (
        f"if one dwell in {1 / SLOW_SHARE:g} were in a hidden state that lives {ratio:g} times as "
        "long"
    )


def verdict(p_value: float, power: Power) -> bool | None:
    """Whether there is memory; None if none was found, but the test could well have missed it."""
    if p_value <= LEVEL:
        return True
    return False if power.value >= ENOUGH else None


def no_power(power: Power, observed: Traces) -> Flag | None:
    """The flag blames noise, frames or the traces' ends, if one of them takes away half of what
    the `observed` traces could show. Otherwise the dwells are just too few."""
    if power.value >= ENOUGH:
        return None
    alternative = power.alternative
    runs = dwells(alternative.states)
    pair = np.array([alternative.states.signal(), observed.signal()])
    clear = np.corrcoef(pair[:, ~np.isnan(pair).any(axis=0)])[0, 1] ** 2
    whole = np.count_nonzero(runs.whole)
    causes = {
        f"There are too few dwells: {whole:,} whole ones. Record more": _HALF,
        "The levels are buried in noise, or in jumps within single frames": clear,
        "The dwells are too near the length of a frame. Shorter frames would help": (
            alternative.sampled**2
        ),
        "The traces, between any gaps, are too short against the dwells": (
            (whole / np.count_nonzero(runs.bins >= 0)) ** 2
        ),
    }
    return Flag(
        "no_power",
        f"{min(causes, key=causes.__getitem__)}. Even {alternative_text(RATIOS[-1])}, "
        f"the test would show it in only about {power.value:.0%} of such "
        "records.",
    )
