"""The traces in one file."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.files.folders import Source
from twostate.files.headings import LASER, unnumbered
from twostate.files.layout import NoTable
from twostate.files.own_tables import is_own
from twostate.files.sheets import Sheet
from twostate.files.trace_choice import TraceChoice
from twostate.files.trace_columns import Group, Roles, roles_of
from twostate.files.trace_sheets import parts_of
from twostate.files.trace_stacks import trace_starts, without_afterword
from twostate.files.trace_times import frame_length, frame_steps
from twostate.files.workbooks import offering_sheets
from twostate.numerics.checks import LARGEST

_SAME_STEP = 2e-3
"""The relative difference that rounded times can make between two steps."""
_SUMMARY_ROWS = 5
"""Up to this many last rows with no time are sums or means."""
_KINDS = {"state": "states", "efficiency": "signal", "signal": "signal"}


@dataclass(frozen=True)
class TraceFile:
    traces: list[np.ndarray]
    """Integers, or floats with NaN where a frame is missing. Counts have two columns, and a
    third for the acceptor's laser if the file has it."""
    names: list[str]
    dt: float
    kind: str | None
    """None if only the values can tell states from a signal."""
    description: dict[str, Any]
    own: bool
    """twostate wrote it, so its traces are as they were meant, even if some repeat."""


def read_trace_file(
    source: Source,
    choice: TraceChoice,
    skipped: list[str],
    *,
    dt: float | None,
    time_unit: str | None,
) -> TraceFile:
    with offering_sheets(source, choice.sheet):
        sheets = [
            _read_sheet(roles_of(sheet, left), dt, time_unit, skipped)
            for sheet, left in parts_of(source, choice, skipped)
        ]
    if not sheets:
        raise NoTable(f"{source.name}: it holds no array of real numbers")
    for sheet in sheets[1:]:
        if _headings(sheet) != _headings(sheets[0]):  # such as a sheet of results
            raise InputError(
                f"{sheets[0].description['name']} and {sheet.description['name']} have different "
                "columns; choose with --sheet NAME, in which * stands for any text"
            )
    unused = dict.fromkeys(x for sheet in sheets for x in sheet.description["unused_columns"])
    rows = sum(sheet.description["rows"] for sheet in sheets)
    return _joined(sheets, source.identity | {"rows": rows, "unused_columns": list(unused)})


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


def _joined(parts: list[TraceFile], description: dict[str, Any]) -> TraceFile:
    check_alike(parts)
    traces = [_unpadded(x) if len(parts) > 1 else x for part in parts for x in part.traces]
    names = [name for part in parts for name in part.names]
    longest = max(parts, key=lambda part: part.description["rows"])
    description = longest.description | description | {"traces": len(traces)}
    return TraceFile(traces, names, longest.dt, parts[0].kind, description, longest.own)


def _headings(part: TraceFile) -> dict[str, str]:
    """Without the numbers that tell molecules apart."""
    columns = part.description["columns"].items()
    return {role: unnumbered(x.partition(" and ")[0]) for role, x in columns if role != LASER}


def _read_sheet(
    roles: Roles, dt: float | None, time_unit: str | None, skipped: list[str]
) -> TraceFile:
    if "time" not in (first := roles.groups[0]) and not roles.labels:
        roles = replace(roles, sheet=without_afterword(roles.sheet, skipped))
    sheet = roles.sheet
    on_one_clock = defaultdict(list)
    for group in roles.groups:
        on_one_clock[group.get("time")].append(group)
    parts = [_read_groups(roles, x, dt, time_unit, skipped) for x in on_one_clock.values()]
    more = f" and {len(roles.groups) - 1} more side by side" if len(roles.groups) > 1 else ""
    columns = {"trace": ", ".join(map(sheet.label, roles.labels))} if roles.labels else {}
    columns |= {role: sheet.label(c) + more * (role != "time") for role, c in first.items()}
    unused = list(map(sheet.label, roles.unused))
    return _joined(parts, {"name": sheet.name, "columns": columns, "unused_columns": unused})


def _read_groups(
    roles: Roles, groups: list[Group], dt: float | None, time_unit: str | None, skipped: list[str]
) -> TraceFile:
    """Those that share one time column, or have none."""
    sheet, time = roles.sheet, groups[0].get("time")
    used = [column for group in groups for role, column in group.items() if role != "time"]
    for group in groups:
        together = [*roles.labels, *group.values()] if sheet.table is None else used[:1]
        shapes = {sheet.numbers(column).shape for column in together}
        if len(shapes) > 1 or len(shapes.pop()) != 1:
            raise InputError(
                f"{sheet.name}: {sheet.listing(together)} are not columns of one length"
            )
    times = None if time is None else _times(sheet, time, used, skipped)
    starts, ids = trace_starts(sheet, roles.labels, times)
    own = sheet.table is not None and is_own(sheet.table, "trace")
    if not own and 1 < len(starts) == len(sheet.numbers(used[0])):
        raise InputError(
            f"{sheet.name}: {sheet.listing(roles.labels)} changes in every row, so this looks "
            "like a table of results, with no traces"
        )
    step, frames = None, None
    if times is not None:
        step, frames = frame_steps(roles, times, starts, len(groups), dt_given=dt is not None)
    timing = frame_length(sheet, time, used, step, dt, time_unit)

    traces, names = [], []
    beside = len(roles.groups) > 1
    spans = list(zip(starts.tolist(), [*starts[1:].tolist(), None], ids, strict=True))
    for group in groups:
        values = _values(sheet, group)[: None if times is None else len(times)]
        column = sheet.label(min(c for role, c in group.items() if role != "time"))
        for start, end, label in spans:
            trace = _unpadded(values[start:end]) if beside else values[start:end]
            steps = None if frames is None else frames[start : start + len(trace) - 1]
            traces.append(_with_gaps(trace, steps))
            names.append(sheet.name + label + f", {column}" * beside)
    name = f"{sheet.name}, {sheet.label(used[0])}" if beside else sheet.name
    read = {"name": name, "format": sheet.format, "rows": len(values)}
    return TraceFile(traces, names, timing["dt"], _kind(sheet, groups[0]), read | timing, own)


def _times(sheet: Sheet, column: int, used: list[int], skipped: list[str]) -> np.ndarray:
    """Without the empty cells at the end, beside which there may be a few sums or means."""
    times = sheet.numbers(column)
    if (rows := len(_unpadded(times))) == len(times):
        return times
    beyond = max(np.count_nonzero(~np.isnan(sheet.numbers(c)[rows:])) for c in used)
    if beyond > (_SUMMARY_ROWS if sheet.table and sheet.table.empty(column)[-1] else 0):
        return times
    if beyond:
        skipped.append(str(sheet.error(np.arange(len(times)) == rows, "last rows with no time")))
    return times[:rows]


def _values(sheet: Sheet, group: Group) -> np.ndarray:
    first, *second = (_finite(sheet.numbers(c)) for role, c in group.items() if role != "time")
    if "donor" in group:
        return np.stack([first, *second], axis=1, dtype=float)
    return (first.astype(float) - second[0]) / 2 if second else first


def _finite(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f" and (infinite := abs(values) > LARGEST).any():
        return np.where(infinite, np.nan, values)  # an efficiency of a frame with no light
    return values


def _unpadded(values: np.ndarray) -> np.ndarray:
    """A trace beside longer ones ends in empty cells."""
    if not len(values) or not math.isnan(values.item(-1)):
        return values
    present = ~np.isnan(values).reshape(len(values), -1).all(axis=1)
    return values[: len(values) - int(present[::-1].argmax())]


def _with_gaps(values: np.ndarray, steps: np.ndarray | None) -> np.ndarray:
    if steps is None or steps.sum() == len(steps):
        return values
    filled = np.full((steps.sum() + 1, *values.shape[1:]), np.nan)
    filled[np.append(0, steps.cumsum())] = values
    return filled


def _kind(sheet: Sheet, group: Group) -> str | None:
    if "values" not in group:
        return "counts" if "donor" in group else "signal"
    return _KINDS.get(sheet.meanings[group["values"]] or "")
