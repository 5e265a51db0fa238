"""Traces that lie one below the other: what tells them apart, and where each starts."""

import numpy as np

from twostate.errors import InputError, quoted
from twostate.files.labels import combined, gathering, returns, run_starts, scattered
from twostate.files.reading import are_whole
from twostate.files.sheets import Sheet

_SHORTEST = 10
"""Rows. Empty lines that come more often than this are spacing, and part no traces."""


def rises(sheet: Sheet, column: int) -> bool:
    """Nearly always, so that a fault in a time column is reported as one."""
    if sheet.has_paths:
        return False
    table = sheet.table
    start = sheet.numbers(column)[:1000] if table is None else table.opening(column)
    if start.ndim != 1 or len(start := start[start == start]) < 3:
        return False
    return int(np.count_nonzero(start[1:] > start[:-1])) / (len(start) - 1) > 0.8


def named_labels(sheet: Sheet, free: list[int], spare: bool) -> list[int]:
    """Such as `movie` and `molecule`. An `id` may number the rows, and a `trace` be the signal."""

    def is_label(column: int) -> bool:
        if sheet.table is not None and not sheet.table.is_numeric(column):
            return True
        values = sheet.numbers(column)
        if values.ndim != 1 or not len(values := values[values == values]):
            return False
        distinct = len(run_starts(values)) > len(values) / 2 and len(np.unique(values))
        if sheet.header[column].casefold() == "id" and distinct == len(sheet.numbers(column)):
            return False
        return distinct < len(values) / 2 or are_whole(values)

    return [c for c in free if spare and sheet.meanings[c] == "label" and is_label(c)]


def gathered(sheet: Sheet, labels: list[int]) -> tuple[Sheet, InputError | None]:
    """With each trace's rows together. Rows that had to move need times to vouch for their
    order; the error is for the case that they have none."""
    if not labels:
        return sheet, None
    codes = _codes(sheet, labels)
    if not len(again := returns(codes, run_starts(codes))):
        return sheet, None
    return sheet.taken(gathering(codes)), scattered(len(codes), again[0], "trace", sheet.error)


def unnamed_label(sheet: Sheet, free: list[int], times: list[int], side_by_side: bool) -> list[int]:
    """A column whose equal values lie together: the first, or any if no time runs on through it."""
    if sheet.has_paths:
        return []
    time = sheet.numbers(times[0]) if times else None
    falls = time is not None and bool((time[1:] < time[:-1]).any())
    anywhere = falls or (time is None and not side_by_side)
    for column in free if anywhere else free[:1]:
        is_first = all(c in times or rises(sheet, c) for c in range(column))
        if sheet.meanings[column] or not (anywhere or column == 0):
            continue
        if sheet.table is not None and sheet.table.empty(column).any():  # notes
            continue
        try:
            codes = (labels := sheet.labels(column)).codes
        except InputError:
            continue
        starts = run_starts(codes)
        if side_by_side and len(codes) < _SHORTEST:
            break
        # Elsewhere, two values may well be a state that changes once.
        fewest = 1 if is_first and not side_by_side else 2 if falls else 3
        if not fewest <= len(starts) <= len(codes) / 2 or len(returns(codes, starts)):
            continue
        timed = time is not None and (sheet.meanings[times[0]] or not are_whole(time))
        whole, rising = are_whole(codes[starts]), (np.diff(codes[starts]) > 0).all()
        if not (whole or falls) and (timed or not rising):  # fitted levels, or a thermometer
            continue
        is_like_time = rising and (len(starts) ** 2 > len(codes) or not whole)
        if is_like_time and len(starts) > 2 and not timed and labels.words is None:
            raise InputError(
                f"{sheet.name}: {quoted(sheet.label(column))} may label stacked traces, or be the "
                "time of rows that are sorted by it. Give --trace-column C or --time-column C"
            )
        return [column]
    return []


def trace_starts(
    sheet: Sheet, labels: list[int], times: np.ndarray | None
) -> tuple[np.ndarray, list[str]]:
    """Each trace's first row, and the end of its name. A new label starts a trace. So does a
    time that starts again; without times or labels, empty rows and comments do."""
    starts = run_starts(_codes(sheet, labels)) if labels else np.zeros(1, int)
    if times is not None:
        starts = starts[starts < len(times)]
        more = _restarts(times, starts, sheet)
    else:
        more = starts[:0] if labels else _partings(sheet)
    if len(more) or not labels:
        starts = np.union1d(starts, more) if len(more) else starts
        return starts, [f", trace {i + 1}" for i in range(len(starts))] if len(more) else [""]
    names = zip(*(sheet.labels(column).at(starts) for column in labels), strict=True)
    return starts, [f", trace {' '.join(map(str, name))}" for name in names]


def _codes(sheet: Sheet, labels: list[int]) -> np.ndarray:
    columns = [sheet.labels(column).codes for column in labels]
    if len(set(map(len, columns))) > 1:
        raise InputError(f"{sheet.name}: {sheet.listing(labels)} are not of one length")
    return combined(columns)


def _restarts(times: np.ndarray, starts: np.ndarray, sheet: Sheet) -> np.ndarray:
    """A time that falls for one row only, or to a time other than the first, is a fault."""
    falls = np.flatnonzero(times[1:-1] < times[:-2]) + 1
    if not len(falls) or not len(falls := np.setdiff1d(falls, starts)):
        return falls
    fresh = (times[falls] == times[0]) | np.isin(falls, _after_gaps(sheet)[0])
    return falls[fresh & (times[falls + 1] <= times[falls - 1])]


def _after_gaps(sheet: Sheet) -> tuple[np.ndarray, int]:
    """The rows that follow empty lines or comments, and the number of such lines."""
    if sheet.table is None or (index := sheet.table.frame.index)[-1] - index[0] < len(index):
        return np.zeros(0, int), 0
    steps = np.diff(index)
    return np.flatnonzero(steps > 1) + 1, int((steps - 1).sum())


def without_afterword(sheet: Sheet, skipped: list[str]) -> Sheet:
    """A row or two below a table's only gap are sums or means, unless they have times."""
    rows = _after_gaps(sheet)[0]
    if sheet.table is None or len(rows) != 1 or not _SHORTEST < rows[0] >= len(sheet.table) - 2:
        return sheet
    skipped.append(f"{sheet.name}, from line {sheet.table.line(rows[0])} (below an empty row)")
    return sheet.taken(np.arange(rows[0]))


def _partings(sheet: Sheet) -> np.ndarray:
    """One empty line may be a slip."""
    rows, lines = _after_gaps(sheet)
    if sheet.table is None or lines < 2 or len(sheet.table) < _SHORTEST * (len(rows) + 1):
        return rows[:0]
    return rows
