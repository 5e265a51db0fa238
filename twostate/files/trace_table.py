"""Trace tables as twostate writes them: one row a frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.files.writing import PathLike, check_text_name, own_comments, replacing
from twostate.numerics.traces import Traces

FORMAT_VERSION = 1

_HEADINGS = {"states": "state", "signal": "signal", "counts": "donor,acceptor"}
_ROWS_PER_WRITE = 100_000


def write_traces(path: PathLike, traces: Traces, settings: Mapping[str, Any] | None = None) -> None:
    """Write a table that `read_traces` gives back, with `settings` in its comments."""
    if not isinstance(traces, Traces):
        raise InputError("write_traces takes a path and then Traces; see Traces.from_arrays")
    check_text_name(path, "traces")
    notes = {"frames": traces.frames, **(settings or {})}
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.write(own_comments("trace", FORMAT_VERSION, notes))
        file.write(f"trace,time (s),{_HEADINGS[traces.kind]}\n")
        for number, trace in enumerate(traces, 1):
            for start in range(0, len(trace), _ROWS_PER_WRITE):
                part = trace[start : start + _ROWS_PER_WRITE]
                if traces.kind == "states":
                    part = np.where(part < 0, np.nan, part)
                times = (start + np.arange(len(part))) * traces.dt
                rows = np.column_stack([times, part])
                row = f"{number},%.14g" + ",%r" * (rows.shape[1] - 1) + "\n"
                text = row * len(rows) % tuple(rows.ravel().tolist())
                if traces.kind != "signal":
                    text = text.replace(".0,", ",").replace(".0\n", "\n")
                file.write(text)
