"""Memory in binned traces: the method of Vollmar et al., and its significance."""

from twostate.numerics.memory.counts import lagged_counts
from twostate.numerics.memory.curves import Curves, Lags, memory_curves
from twostate.numerics.memory.indicators import dwells, transition_path_times, variation
from twostate.numerics.memory.scales import chosen_lags, correlation_time, log_lags, memory_time
from twostate.numerics.memory.uniformity import stationarity

__all__ = [
    "Curves",
    "Lags",
    "chosen_lags",
    "correlation_time",
    "dwells",
    "lagged_counts",
    "log_lags",
    "memory_curves",
    "memory_time",
    "stationarity",
    "transition_path_times",
    "variation",
]
