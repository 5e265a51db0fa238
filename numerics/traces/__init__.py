"""Time traces, their simulation, and their states."""

from twostate.numerics.traces.data import Traces

__all__ = ["Traces"]
