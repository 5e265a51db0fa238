"""The traces in one file."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.files.reading import identity
from twostate.files.sheets import Sheet
from twostate.files.table_checks import group_offsets, label_offsets
from twostate.files.trace_columns import SIGNAL, STATE, Choice, Roles, roles_of
from twostate.files.trace_sheets import parts_of
from twostate.files.trace_times import frame_steps, settled_unit
from twostate.files.units import PER_SECOND, name_and_unit
from twostate.files.workbooks import offering_sheets
from twostate.numerics.checks import LARGEST

_SAME_STEP = 2e-3
"""The relative difference that rounded times can make between two steps."""


@dataclass(frozen=True)
class TraceFile:
    traces: list[np.ndarray]
    """Integers, or floats with NaN where a frame is missing. Counts have two columns."""
    names: list[str]
    dt: float
    kind: str | None
    """None if only the values can tell states from a signal."""
    description: dict[str, Any]


def read_trace_file(
    data: bytes,
    name: str,
    choice: Choice,
    skipped: list[str],
    *,
    dt: float | None,
    time_unit: str | None,
) -> TraceFile:
    with offering_sheets(data, choice.sheet):
        parts = [
            _read_sheet(sheet, roles_of(sheet, left), dt, time_unit)
            for sheet, left in parts_of(data, name, choice, skipped)
        ]
    check_alike(parts)
    first = parts[0]
    for part in parts:
        if _headings(part) != _headings(first):  # such as a sheet of results
            raise InputError(
                f"{first.description['name']} and {part.description['name']} have different "
                "columns; choose with --sheet NAME, in which * stands for any text"
            )
    traces = [_unpadded(x) if len(parts) > 1 else x for part in parts for x in part.traces]
    names = [label for part in parts for label in part.names]
    longest = max(parts, key=lambda part: part.description["rows"])
    sizes = {"rows": sum(part.description["rows"] for part in parts), "traces": len(traces)}
    description = longest.description | identity(data, name) | sizes
    return TraceFile(traces, names, longest.dt, first.kind, description)


def check_alike(files: list[TraceFile]) -> None:
    first, *others = files
    for other in others:
        if (other.kind == "counts") != (first.kind == "counts"):
            cause = "only one of them has donor and acceptor counts; give --column or --sheet"
        elif abs(other.dt / first.dt - 1) > _SAME_STEP:
            cause = f"their time steps are {first.dt:g} and {other.dt:g} s; analyse them apart"
        else:
            continue
        raise InputError(f"{first.description['name']} and {other.description['name']}: {cause}")


def _headings(part: TraceFile) -> dict[str, str]:
    """Without the numbers that tell molecules apart."""
    columns = part.description["columns"].items()
    return {role: re.sub(r"[\W\d_]", "", label.casefold()) for role, label in columns}


def _read_sheet(sheet: Sheet, roles: Roles, dt: float | None, time_unit: str | None) -> TraceFile:
    name = sheet.name
    used = [column for group in roles.groups for column in group.values()]
    together = [c for c in (roles.time, roles.trace, *roles.groups[0].values()) if c is not None]
    shapes = {sheet.numbers(c).shape for c in (used if sheet.table else used + together)}
    if any(len(shape) != 1 for shape in shapes) or (len(together) > 1 and len(shapes) > 1):
        raise InputError(f"{name}: {sheet.listing(together)} are not columns of one length")
    rows = len(sheet.numbers(used[0]))
    starts, ids = _stacked(sheet, roles.trace)

    step, frames, unit = None, None, None
    if roles.time is not None:
        step, frames = frame_steps(sheet, roles.time, starts, dt_given=dt is not None)
    if dt is not None:
        origin = "given"
    elif stated := {sheet.stated_dt(column) for column in used} - {None}:
        if len(stated) > 1:
            raise InputError(f"{name}: {sheet.listing(used)} have different sample rates")
        dt, origin = stated.pop(), "as the file states"
    elif roles.time is not None and step is not None:
        unit = settled_unit(sheet, roles.time, time_unit)
        dt, origin = float(f"{step / PER_SECOND[unit]:.10g}"), f"from times in {unit}"
    if dt is None:
        raise InputError(f"{name}: it gives no time step; give a frame's length, as --dt SECONDS")
    if not 1e-18 <= dt <= 1e9:
        raise InputError(f"{name}: a frame cannot last {dt:g} s; give its length, as --dt SECONDS")

    traces, names = [], []
    for group in roles.groups:
        values = _values(sheet, group)
        beside = f", {sheet.label(min(group.values()))}" if len(roles.groups) > 1 else ""
        for start, trace, label in zip(starts, np.split(values, starts[1:]), ids, strict=True):
            if len(roles.groups) > 1:
                trace = _unpadded(trace)
            steps = None if frames is None else frames[start : start + len(trace) - 1]
            traces.append(_with_gaps(trace, steps))
            names.append(name + label + beside)
    columns = {"trace": roles.trace, "time": roles.time, **roles.groups[0]}
    labels = {role: sheet.label(column) for role, column in columns.items() if column is not None}
    if len(roles.groups) > 1:
        more = f" and {len(roles.groups) - 1} more side by side"
        labels |= {role: labels[role] + more for role in roles.groups[0]}
    read = {"name": name, "format": sheet.format, "rows": rows, "columns": labels}
    timing = {"dt": dt, "dt_source": origin, "time_unit": unit}
    return TraceFile(traces, names, dt, _kind(sheet, roles), read | timing)


def _stacked(sheet: Sheet, column: int | None) -> tuple[np.ndarray, list[str]]:
    """Each trace's first row, and the end of its name."""
    if column is None:
        return np.zeros(1, int), [""]
    if sheet.table is None:
        ids = sheet.numbers(column)
        starts = label_offsets(ids, ~np.isfinite(ids), "trace", sheet.error)[:-1]
    else:
        starts = group_offsets(sheet.table, column, "trace")[:-1]
        ids = sheet.table.frame[column].to_numpy()
    return starts, [f", trace {str(label).removesuffix('.0')}" for label in ids[starts]]


def _values(sheet: Sheet, group: dict[str, int]) -> np.ndarray:
    first, *second = (_finite(sheet.numbers(column)) for column in group.values())
    if "donor" in group:
        return np.stack([first, *second], axis=1, dtype=float)
    return (first.astype(float) - second[0]) / 2 if second else first


def _finite(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f" and (infinite := abs(values) > LARGEST).any():
        return np.where(infinite, np.nan, values)  # an efficiency of a frame with no light
    return values


def _unpadded(values: np.ndarray) -> np.ndarray:
    """A trace beside longer ones ends in empty cells."""
    present = ~np.isnan(values).reshape(len(values), -1).all(axis=1)
    return values[: len(values) - int(present[::-1].argmax())]


def _with_gaps(values: np.ndarray, steps: np.ndarray | None) -> np.ndarray:
    if steps is None or steps.sum() == len(steps):
        return values
    filled = np.full((steps.sum() + 1, *values.shape[1:]), np.nan)
    filled[np.append(0, steps.cumsum())] = values
    return filled


def _kind(sheet: Sheet, roles: Roles) -> str | None:
    group = roles.groups[0]
    if "values" not in group:
        return "counts" if "donor" in group else "signal"
    name = name_and_unit(sheet.header[group["values"]])[0]
    if re.fullmatch(STATE, name):
        return "states"
    return "signal" if re.fullmatch(SIGNAL, name) else None
