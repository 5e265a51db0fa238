"""Traces from files, folders and zips, whatever their format."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from twostate.errors import InputError
from twostate.files.folders import data_files, skipping_notes
from twostate.files.headings import LASER
from twostate.files.reading import are_whole, path_list
from twostate.files.trace_choice import Column, Each, TraceChoice
from twostate.files.trace_copies import without_copies
from twostate.files.trace_file import TraceFile, check_alike, read_trace_file
from twostate.files.units import checked_time_unit
from twostate.files.writing import PathLike
from twostate.numerics.checks import positive
from twostate.numerics.traces.data import (
    MAX_FRAMES,
    MISSING,
    Kind,
    Traces,
    frozen,
    looks_like_states,
    numbered_states,
)


def read_traces(
    path: PathLike | Iterable[PathLike],
    *,
    column: Column | None = None,
    donor: Column | None = None,
    acceptor: Column | None = None,
    acceptor_laser: Column | None = None,
    half_difference: Sequence[Column] | None = None,
    time_column: Column | None = None,
    trace_column: Column | None = None,
    each: Each | None = None,
    sheet: str | None = None,
    kind: Literal["states", "signal"] | None = None,
    dt: float | None = None,
    time_unit: str | None = None,
    decimal_comma: bool = False,
) -> Traces:
    """Read text tables, workbooks, or NumPy, MATLAB or HDF5 arrays, from files, folders or zips.

    Where the choice is not plain, name the signal's `column`, the `donor` and `acceptor`, or two
    columns (A, B) whose `half_difference` (A - B)/2 is the signal: by name, or by number from 1.
    `acceptor_laser` names the acceptor's counts under its own laser, in which its blinks show.
    `time_column` names the times, and `trace_column` the labels of stacked traces.
    `each` says that every row, column or donor-acceptor pair of columns is a trace, `sheet` which
    sheets or MATLAB variables to read, and `kind` what whole numbers are. `dt`, in seconds,
    overrides the file's time step or stands in for it. The result's `inputs` say what was read
    from each file, and what was left out.

    `path` is one of those, or a list. `time_unit` is the unit of the times, such as "ms".
    `decimal_comma` reads 0,5 as a half.
    """
    paths = path_list(path, "trace")
    choice = TraceChoice(
        column,
        donor,
        acceptor,
        half_difference,
        each,
        sheet,
        decimal_comma,
        time_column,
        trace_column,
        acceptor_laser,
    )
    if kind not in (None, "states", "signal") or (kind and donor is not None):
        raise InputError("--kind is states or signal, and does not go with --donor and --acceptor")
    if dt is not None:
        dt = positive(dt, "time step --dt")
    unit = None if time_unit is None else checked_time_unit(time_unit)

    files: list[TraceFile] = []
    skipped: list[str] = []
    first_with: dict[str, TraceFile] = {}
    frames = 0
    for source in (file for given in paths for file in data_files(Path(given), skipped)):
        with skipping_notes(source, skipped):
            files.append(file := read_trace_file(source, choice, skipped, dt=dt, time_unit=unit))
            earlier = first_with.setdefault(file.description["sha256"], file)
            # Two molecules that never switch can have the same states.
            if earlier is not file and any(np.ptp(trace) for trace in file.traces):
                raise InputError(
                    f"{source.name} has the same contents as {earlier.description['name']}; "
                    "a trace counted twice would make the errors too small"
                )
            if (frames := frames + sum(map(len, file.traces))) > MAX_FRAMES:
                raise InputError(f"{source.name}: the limit is {MAX_FRAMES:,} frames in all")
    if not files:
        raise InputError(f"{paths[0]}: found no file with rows of numbers")
    check_alike(files)
    return _joined(without_copies(files, skipped), kind, skipped)


def _joined(files: list[TraceFile], asked: str | None, skipped: list[str]) -> Traces:
    laser = None
    if files[0].kind == "counts":
        files, laser = _laser_apart(files, skipped)
    first, *others = files
    name = first.description["name"]
    name += f" and {len(others):,} more" if others else ""
    traces = [trace for file in files for trace in file.traces]
    values = np.concatenate(traces)
    ranges = np.fmax.reduce(values) * 1.0 - np.fmin.reduce(values)
    if not np.max(ranges) > 0:
        raise InputError(f"{name}: the values are constant or missing throughout; check --column")
    kind, values = _settled(values, asked or first.kind, name)
    inputs = [file.description | {"kind": kind} for file in files]
    if skipped:
        inputs[0]["skipped"] = skipped
    return Traces(
        kind,
        frozen(values),
        np.cumsum([0, *map(len, traces)]),
        max(files, key=lambda file: file.description["rows"]).dt,
        tuple(name for file in files for name in file.names),
        tuple(inputs),
        laser,
    )


def _laser_apart(
    files: list[TraceFile], skipped: list[str]
) -> tuple[list[TraceFile], np.ndarray | None]:
    """The files with donor and acceptor alone, and the acceptor-laser channel if all have it."""
    columns = [trace[:, 2] for file in files for trace in file.traces if trace.shape[1] > 2]
    if not columns:
        return files, None
    files = [replace(file, traces=[trace[:, :2] for trace in file.traces]) for file in files]
    # Programs fill the column with zeros where the laser was not used.
    lit = sum(np.nan_to_num(column).any() for column in columns)
    if lit == sum(len(file.traces) for file in files):
        return files, frozen(np.concatenate(columns))
    cause = "only some traces have it" if lit else "it holds no light"
    skipped.append(f"the acceptor-laser column ({cause})")
    for file in files:
        file.description["columns"].pop(LASER, None)
    return files, None


def _settled(values: np.ndarray, kind: str | None, name: str) -> tuple[Kind, np.ndarray]:
    """States are numbered over all files together, since one file may lack some."""
    if kind == "counts":
        return "counts", values
    if kind == "signal":
        return "signal", values
    present = ~np.isnan(values)
    labels = values if present.all() else values[present]
    whole = are_whole(labels)
    if kind is None and not (whole and looks_like_states(labels)):
        return "signal", values
    if not whole:
        raise InputError(f"{name}: states must be whole numbers; for a signal, give --kind signal")
    states = np.full(len(values), MISSING, np.int8)
    states[present] = numbered_states(labels)
    return "states", states
