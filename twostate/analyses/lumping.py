"""The states that the Caliber and memory analyses test: from a fit, or lumped in two."""

import numpy as np

from twostate.analyses.traces.result import TraceFit
from twostate.errors import InputError
from twostate.numerics.checks import whole
from twostate.numerics.traces import Traces
from twostate.results import Flag

_ABOUT_RATES = ("not_identifiable", "not_at_equilibrium", "molecules_differ", "rate_at_zero")
_FURTHER_LEVEL = Flag(
    "misfit",
    "The data show a further level, which counts as memory here. `twostate fit traces` finds the "
    "levels, and `twostate memory --bins N` tests all N of them.",
)


def flags_about_states(fit: TraceFit) -> tuple[Flag, ...]:
    """The analyses take a fit's states, and not its rates."""
    kept = (flag for flag in fit.flags if flag.name not in _ABOUT_RATES)
    return tuple(_FURTHER_LEVEL if flag.name == _FURTHER_LEVEL.name else flag for flag in kept)


def lumped_in_two(traces: Traces, split: int | None) -> Traces:
    """The `split` lowest states become 0, and the others 1."""
    if split is None and traces.states <= 2:
        return traces
    if split is None or whole(split, "split") >= traces.states:
        raise InputError(
            f"The test is for two states, and these traces have {traces.states}. Give --split N to "
            "lump the N lowest into A and the others into B; or, for a signal, --kind signal."
        )
    return lumped(traces, split)


def lumped(traces: Traces, split: int | None) -> Traces:
    """The same, unchecked: a surrogate may lack some states."""
    if split is None:
        return traces
    values = np.where(traces.missing, traces.values, traces.values >= split)
    return traces.with_values("states", values)
