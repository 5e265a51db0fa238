"""Trace tables as twostate writes them: one row a frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.files.headings import LASER
from twostate.files.own_tables import ROWS_PER_WRITE, own_table
from twostate.files.writing import PathLike
from twostate.numerics.traces import Traces

_HEADINGS = {"states": "state", "signal": "signal", "counts": "donor,acceptor"}


def write_traces(
    path: PathLike,
    traces: Traces,
    settings: Mapping[str, Any] | None = None,
    *,
    force: bool = False,
) -> None:
    """Write `traces` to a table at `path`, with `settings` in its comments.

    `read_traces` gives them back. Without `force`, the only file that it replaces is a trace table
    that twostate wrote.
    """
    if not isinstance(traces, Traces) or not isinstance(settings, Mapping | None):
        raise InputError("write_traces takes a path, then Traces, then any settings as a dict")
    with own_table(path, "trace", traces.frames, settings or {}, force) as file:
        values, headings = traces.values, _HEADINGS[traces.kind]
        if traces.acceptor_laser is not None:
            values = np.column_stack([values, traces.acceptor_laser])
            headings += f",{LASER}"
        file.write(f"trace,time (s),{headings}\n")
        for number, trace in enumerate(np.split(values, traces.offsets[1:-1]), 1):
            for start in range(0, len(trace), ROWS_PER_WRITE):
                part = trace[start : start + ROWS_PER_WRITE]
                if traces.kind == "states":
                    part = np.where(part < 0, np.nan, part)
                times = (start + np.arange(len(part))) * traces.dt
                rows = np.column_stack([times, part])
                row = f"{number},%.14g" + ",%r" * (rows.shape[1] - 1) + "\n"
                text = row * len(rows) % tuple(rows.ravel().tolist())
                if traces.kind != "signal":
                    text = text.replace(".0,", ",").replace(".0\n", "\n")
                file.write(text)
