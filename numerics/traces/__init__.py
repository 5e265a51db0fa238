"""Time traces, their simulation, and their states."""

import twostate.numerics.compiling  # noqa: F401
from twostate.numerics.traces.bead import simulate_bead
from twostate.numerics.traces.chain import simulate_chain
from twostate.numerics.traces.data import Traces
from twostate.numerics.traces.simulate import simulate_traces, simulate_with_states
from twostate.numerics.traces.thresholds import boxcar_states, core_states

__all__ = [
    "Traces",
    "boxcar_states",
    "core_states",
    "simulate_bead",
    "simulate_chain",
    "simulate_traces",
    "simulate_with_states",
]
