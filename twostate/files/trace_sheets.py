"""From a trace file of any format to sheets of columns, and what to read from each."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from twostate.errors import InputError
from twostate.files import matlab, sheets
from twostate.files.folders import ZIP
from twostate.files.own_tables import check_own_comments
from twostate.files.reading import decode
from twostate.files.sheets import Sheet
from twostate.files.table import Table, parse_table
from twostate.files.trace_columns import SIGNAL, STATE, TIME, Choice, is_named
from twostate.files.workbooks import sheet_texts

Part = tuple[Sheet, Choice]


def parts_of(data: bytes, name: str, choice: Choice, skipped: list[str]) -> Iterator[Part]:
    if data.startswith(ZIP):
        for place, text in sheet_texts(data, name, choice.sheet, skipped):
            yield from _blocks(_table(text, place, choice), "workbook", choice)
    elif matlab.is_matlab(data):
        yield from _matlab(data, name, choice)
    elif data.startswith(sheets.NPY):
        yield _array(sheets.npy_array(data, name), name, "NumPy array", choice, None)
    elif data.startswith(sheets.HDF5):
        yield _named_arrays(sheets.hdf5_sheet(data, name), choice)
    else:
        yield from _blocks(_table(decode(data, name), name, choice), "table", choice)


def _array(array: np.ndarray, name: str, form: str, choice: Choice, dt: float | None) -> Part:
    chosen = bool(choice.wanted)
    return sheets.array_sheet(array, name, form, each=choice.each, chosen=chosen, dt=dt), choice


def _named_arrays(sheet: Sheet, choice: Choice) -> Part:
    """The only array, or the chosen one, may itself be a table."""
    column = 0 if len(sheet.header) == 1 else None
    if column is None and choice.column is not None:
        column = sheet.resolve(choice.column)
    if column is None or sheet.numbers(column).ndim == 1:
        return sheet, choice
    if choice.column is not None and (len(sheet.header) > 1 or not str(choice.column).isdigit()):
        sheet.resolve(choice.column)
        choice = Choice(each=choice.each)
    form = f"{sheet.format} array {sheet.label(column)}"
    return _array(sheet.numbers(column), sheet.name, form, choice, sheet.stated_dt(column))


def _table(text: str, name: str, choice: Choice) -> Table:
    if choice.each == "row":
        raise InputError(
            f"{name}: --each row is for arrays; in a table, a trace runs down a column"
        )
    table = parse_table(text, name, decimal_comma=choice.decimal_comma)
    check_own_comments(table, "trace")
    if table.layout.commas_in_doubt:
        single = parse_table(text, name, decimal_comma=True)
        wanted, first = list(choice.wanted.values()), table.numbers(0)
        if len(wanted) < 2 and single.find(f"{SIGNAL}|{STATE}") is not None:
            return single
        if not (len(wanted) > 1 or wanted in ([2], ["2"]) or (first[1:] > first[:-1]).all()):
            raise table.error(
                np.ones(1, bool),
                "rows such as 12,5 may be one number or two. Give --decimal-comma for one; for "
                "two, give --donor 1 --acceptor 2 or --column 2, or add a header with two names",
            )
    return table


def _blocks(table: Table, form: str, choice: Choice) -> Iterator[Part]:
    """Traces side by side may each start with a time column of their own."""
    header = table.layout.header
    edges = [c for c, heading in enumerate(header) if is_named(heading, TIME)] + [len(header)]
    if len(edges) < 3 or edges[0] or min(np.diff(edges)) < 2:
        yield sheets.text_sheet(table, form), choice
        return
    for start, end in pairwise(edges):
        layout = replace(table.layout, header=header[start:end], width=end - start)
        frame = table.frame.iloc[:, start:end].set_axis(range(end - start), axis=1)
        name = f"{table.name}, columns {start + 1} to {end}"
        yield sheets.text_sheet(Table(name, layout, frame.dropna(how="all")), form), choice


def _matlab(data: bytes, name: str, choice: Choice) -> Iterator[Part]:
    records, shared = matlab.records(data, name, choice.sheet)
    for place, record in records.items():
        dt = sheets.stated_step({_field(path): x for path, x in (shared | record).items()})
        arrays = {path: array for path, array in record.items() if array.size > 1}
        if not arrays:
            continue
        times = {p: x for p, x in (shared | arrays).items() if is_named(_field(p), TIME)}
        times = {path: array for path, array in times.items() if array.ndim == 1}
        if times.keys() <= shared.keys() and all(x.ndim == 1 for x in arrays.values()):
            longest = max(map(len, arrays.values()))
            arrays |= {path: array[:longest] for path, array in times.items()}
        lengths = {len(array) for array in times.values()}
        for label, columns, left in _molecules(arrays, lengths, place, choice):
            fields = tuple(map(_field, columns))
            header = fields if len(set(fields)) == len(fields) else tuple(columns)
            numbers = list(columns.values()).__getitem__
            yield _named_arrays(sheets.plain_sheet(label, "MATLAB", header, numbers, dt), left)


def _field(path: str) -> str:
    return path.rpartition("/")[2]


def _molecules(
    arrays: matlab.Record, lengths: set[int], name: str, choice: Choice
) -> Iterator[tuple[str, matlab.Record, Choice]]:
    """Matrices such as `donor` and `acceptor` hold a molecule a row, or one a column."""
    matrices = {path: array for path, array in arrays.items() if array.ndim == 2}
    shapes = {array.shape for array in matrices.values()}
    if len(arrays) == 1 or len(shapes) != 1:
        yield name, arrays, choice
        return
    shape = shapes.pop()
    axes = [axis for axis in (0, 1) if shape[axis] in lengths]
    if choice.each in ("row", "column"):
        axes = [int(choice.each == "row")]
    elif len(matrices) == 1 and min(shape) <= sheets.WIDEST_TABLE:
        axes = []  # its few columns may be a donor and an acceptor
    if len(axes) != 1:
        raise InputError(
            f"{name}: cannot tell how {', '.join(matrices)} of shape {shape} hold traces. Give "
            "--each row or --each column if those are molecules, or --sheet to read one variable"
        )
    vectors = {path: x for path, x in arrays.items() if x.shape == (shape[axes[0]],)}
    for index in range(shape[1 - axes[0]]):
        columns = {path: x[index] if axes[0] else x[:, index] for path, x in matrices.items()}
        yield f"{name}, trace {index + 1}", vectors | columns, replace(choice, each=None)
