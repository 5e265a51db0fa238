"""What the Caliber and memory analyses of measured traces share."""

import numpy as np

from twostate.analyses.traces.result import TraceFit
from twostate.errors import InputError
from twostate.numerics.checks import whole
from twostate.numerics.traces import Traces
from twostate.results import Flag

LEVEL = 0.01
"""A p-value up to this is a finding."""
_ABOUT_RATES = ("not_identifiable", "not_at_equilibrium", "molecules_differ")


def flags_about_states(fit: TraceFit) -> tuple[Flag, ...]:
    """The analyses take a fit's states, and not its rates."""
    return tuple(flag for flag in fit.flags if flag.name not in _ABOUT_RATES)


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
