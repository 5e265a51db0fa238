"""The traces in one file."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.files import sheets
from twostate.files.reading import decode, identity
from twostate.files.sheets import Sheet
from twostate.files.table import parse_table
from twostate.files.table_checks import check_own_comments, group_offsets
from twostate.files.trace_columns import SIGNAL, STATE, Choice, Roles, roles_of
from twostate.files.trace_table import FORMAT_VERSION
from twostate.files.trace_times import frame_steps, settled_unit
from twostate.files.units import PER_SECOND, name_and_unit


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
    *,
    dt: float | None,
    time_unit: str | None,
    decimal_comma: bool,
) -> TraceFile:
    sheet, roles = _open(data, name, choice, decimal_comma)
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
        dt, origin = stated.pop(), "from the sample rate"
    elif roles.time is not None and step is not None:
        unit = settled_unit(sheet, roles.time, time_unit)
        dt, origin = float(f"{step / PER_SECOND[unit]:.10g}"), f"from times in {unit}"
    if dt is None:
        raise InputError(f"{name}: it gives no time step; give a frame's length, as --dt SECONDS")

    traces, names = [], []
    for group in roles.groups:
        values = _values(sheet, group)
        beside = f", {sheet.label(group['values'])}" if len(roles.groups) > 1 else ""
        for start, trace, label in zip(starts, np.split(values, starts[1:]), ids, strict=True):
            steps = None if frames is None else frames[start : start + len(trace) - 1]
            traces.append(_with_gaps(trace, steps))
            names.append(name + label + beside)
    columns = {"trace": roles.trace, "time": roles.time, **roles.groups[0]}
    labels = {role: sheet.label(column) for role, column in columns.items() if column is not None}
    if len(roles.groups) > 1:
        labels["values"] = f"{len(roles.groups)} traces side by side"
    read = {"format": sheet.format, "rows": rows, "columns": labels, "traces": len(traces)}
    timing = {"dt": dt, "dt_source": origin, "time_unit": unit}
    return TraceFile(traces, names, dt, _kind(sheet, roles), identity(data, name) | read | timing)


def _open(data: bytes, name: str, choice: Choice, decimal_comma: bool) -> tuple[Sheet, Roles]:
    if data.startswith(sheets.NPY):
        array, form, dt = sheets.npy_array(data, name), "NumPy array", None
    elif data.startswith(sheets.HDF5):
        sheet = sheets.hdf5_sheet(data, name)
        # The only data set may itself be a table, whose columns the options then choose.
        column = 0 if len(sheet.header) == 1 else None
        if column is None and choice.column is not None:
            column = sheet.resolve(choice.column)
        if column is None or sheet.numbers(column).ndim == 1:
            return sheet, roles_of(sheet, choice)
        if choice.column is not None and (
            len(sheet.header) > 1 or not str(choice.column).isdigit()
        ):
            sheet.resolve(choice.column)
            choice = Choice(each=choice.each)
        array, dt = sheet.numbers(column), sheet.stated_dt(column)
        form = f"HDF5 data set {sheet.label(column)}"
    else:
        sheet = _text(decode(data, name), name, choice, decimal_comma)
        return sheet, roles_of(sheet, choice)
    sheet = sheets.array_sheet(
        array, name, form, each=choice.each, chosen=bool(choice.wanted), dt=dt
    )
    return sheet, roles_of(sheet, choice)


def _text(text: str, name: str, choice: Choice, decimal_comma: bool) -> Sheet:
    if choice.each == "row":
        raise InputError(
            f"{name}: --each row is for arrays; in a table, a trace runs down a column"
        )
    table = parse_table(text, name, decimal_comma=decimal_comma)
    check_own_comments(table, "trace", FORMAT_VERSION, "frames")
    if table.layout.commas_in_doubt:
        single = sheets.text_sheet(parse_table(text, name, decimal_comma=True))
        wanted, first = list(choice.wanted.values()), table.numbers(0)
        if len(wanted) < 2 and single.find(f"{SIGNAL}|{STATE}") is not None:
            return single
        if not (len(wanted) > 1 or wanted in ([2], ["2"]) or (first[1:] > first[:-1]).all()):
            raise table.error(
                np.ones(1, bool),
                "rows such as 12,5 may be one number or two. Give --decimal-comma for one; for "
                "two, give --donor 1 --acceptor 2 or --column 2, or add a header with two names",
            )
    return sheets.text_sheet(table)


def _stacked(sheet: Sheet, column: int | None) -> tuple[np.ndarray, list[str]]:
    """Each trace's first row, and the end of its name."""
    if column is None:
        return np.zeros(1, int), [""]
    if sheet.table is None:
        ids = sheet.numbers(column)
        starts = np.append(0, np.flatnonzero(ids[1:] != ids[:-1]) + 1)
    else:
        starts = group_offsets(sheet.table, column, "trace")[:-1]
        ids = sheet.table.frame[column].to_numpy()
    return starts, [f", trace {str(label).removesuffix('.0')}" for label in ids[starts]]


def _values(sheet: Sheet, group: dict[str, int]) -> np.ndarray:
    first, *second = map(sheet.numbers, group.values())
    if "donor" in group:
        first = np.stack([first, *second], axis=1, dtype=float)
    elif second:
        first = (first.astype(float) - second[0]) / 2
    if first.dtype.kind == "f" and (infinite := np.isinf(first)).any():
        return np.where(infinite, np.nan, first)  # an efficiency of a frame with no light
    return first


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
    return (
        "states" if re.fullmatch(STATE, name) else "signal" if re.fullmatch(SIGNAL, name) else None
    )
