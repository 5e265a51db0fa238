"""From a trace file of any format to sheets of columns, and what to read from each."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from twostate.errors import InputError, naming
from twostate.files import matlab, sheets
from twostate.files.blocks import parse_tables
from twostate.files.folders import Source, are_named_arrays
from twostate.files.hdf5 import HDF5
from twostate.files.headings import meaning
from twostate.files.layout import NoTable
from twostate.files.own_tables import check_own_comments
from twostate.files.sheets import Sheet, stating
from twostate.files.statements import as_notes, noted_step, stated_step
from twostate.files.table import Table
from twostate.files.trace_choice import TraceChoice
from twostate.files.trace_hdf5 import hdf5_sheet
from twostate.files.unpacking import ZIP, unzipped, unzipping
from twostate.files.workbooks import is_workbook, matching, sheet_tables, sheet_texts

Part = tuple[Sheet, TraceChoice]


def parts_of(source: Source, choice: TraceChoice, skipped: list[str]) -> Iterator[Part]:
    data, name = source.data, source.name
    if is_workbook(source):
        for table in sheet_tables(sheet_texts(source, choice.sheet, skipped), name, skipped):
            yield _table(table, "workbook", choice)
    elif data.startswith(ZIP):
        yield from _npz(source, choice)
    elif matlab.is_matlab(data):
        yield from _records(*matlab.records(data, name, choice.sheet), "MATLAB", choice)
    elif data.startswith(sheets.NPY):
        yield _array(sheets.npy_array(data, name), Sheet(name, "NumPy array"), choice)
    elif data.startswith(HDF5):
        yield _named_arrays(hdf5_sheet(source), choice)
    else:
        del data
        tables = _text(source.take_text(), name, choice, skipped)
        if source.found and sum(map(len, tables)) < 2:
            raise NoTable(f"{name}: it has only one row of numbers")
        yield from (_table(table, "table", choice) for table in tables)


def _array(array: np.ndarray, origin: Sheet, choice: TraceChoice) -> Part:
    chosen = bool(choice.wanted or choice.trace_column or choice.time_column)
    return sheets.array_sheet(array, origin, choice.each, chosen=chosen), choice


def _named_arrays(sheet: Sheet, choice: TraceChoice) -> Part:
    """The only array, or the chosen one, may itself be a table."""
    column = 0 if len(sheet.header) == 1 else None
    if column is None and choice.column is not None:
        column, *others = sheet.matches(choice.column)
        column = None if others else column
    if column is None or sheet.numbers(column).ndim == 1:
        return sheet, choice
    if choice.column is not None and (len(sheet.header) > 1 or not str(choice.column).isdigit()):
        sheet.resolve(choice.column)
        choice = replace(choice, column=None)
    form = f"{sheet.format} array {sheet.label(column)}"
    origin = stating(sheet.name, form, sheet.stated_dt(column), sheet.notes(column))
    return _array(sheet.numbers(column), origin, choice)


def _table(table: Table, form: str, choice: TraceChoice) -> Part:
    check_own_comments(table, "trace")
    sheet = sheets.text_sheet(table, form)
    if choice.each != "row":
        return sheet, choice
    columns = [sheet.numbers(c) for c in range(len(sheet.header)) if table.count_numbers(c)]
    return _array(
        np.column_stack(columns), stating(table.name, form, noted_step(table.notes)), choice
    )


def _text(text: str, name: str, choice: TraceChoice, skipped: list[str]) -> list[Table]:
    tables = parse_tables(text, name, skipped, decimal_comma=choice.decimal_comma)
    if (table := tables[0]).layout.commas_in_doubt:
        single = parse_tables(text, name, [], decimal_comma=True)
        wanted, first = list(choice.wanted.values()), table.numbers(0, gaps=True)
        if len(wanted) < 2 and meaning(single[0].label(0)) in ("efficiency", "signal", "state"):
            return single
        if choice.trace_column or choice.time_column or choice.each == "pair":
            return tables
        if not (len(wanted) > 1 or wanted in ([2], ["2"]) or (first[1:] > first[:-1]).all()):
            raise table.error(
                np.ones(1, bool),
                "rows such as 12,5 may be one number or two. Give --decimal-comma for one; for "
                "two, give --donor 1 --acceptor 2, --column 2 or --trace-column 1, or add a header "
                "with two names",
            )
    return tables


def _npz(source: Source, choice: TraceChoice) -> Iterator[Part]:
    with unzipping(source.data, source.name) as archive:
        with naming(source.name):
            keys = matching([x.removesuffix(".npy") for x in archive.namelist()], choice.sheet)
        names = [x for x in archive.namelist() if x.removesuffix(".npy") in keys]
        members = unzipped(archive, names, source.name, source.allowance)
        arrays = {
            x.removesuffix(".npy"): sheets.npy_array(data, source.name) for x, data in members
        }
    if not are_named_arrays(names):
        for key, array in arrays.items():
            yield _array(array, Sheet(f"{source.name}/{key}.npy", "NumPy array"), choice)
        return
    record = {key: array.squeeze() for key, array in arrays.items() if array.dtype.kind in "biuf"}
    yield from _records({source.name: record}, {}, as_notes(arrays), "NumPy", choice)


def _records(
    records: dict[str, matlab.Record],
    shared: matlab.Record,
    notes: tuple[str, ...],
    form: str,
    choice: TraceChoice,
) -> Iterator[Part]:
    for place, record in records.items():
        dt = stated_step({_field(path): x for path, x in (shared | record).items()})
        arrays = {path: array for path, array in record.items() if array.size > 1}
        if not arrays:
            continue
        times = {p: x for p, x in (shared | arrays).items() if meaning(_field(p)) == "time"}
        times = {path: array for path, array in times.items() if array.ndim == 1}
        if times.keys() <= shared.keys() and all(x.ndim == 1 for x in arrays.values()):
            longest = max(map(len, arrays.values()))
            arrays |= {path: array[:longest] for path, array in times.items()}
        lengths = {len(array) for array in times.values()}
        for label, columns, left in _molecules(arrays, lengths, place, choice):
            fields = tuple(map(_field, columns))
            header = fields if len(set(fields)) == len(fields) else tuple(columns)
            numbers, origin = list(columns.values()).__getitem__, stating(label, form, dt, notes)
            yield _named_arrays(replace(origin, header=header, numbers=numbers), left)


def _field(path: str) -> str:
    return path.rpartition("/")[2]


def _molecules(
    arrays: matlab.Record, lengths: set[int], name: str, choice: TraceChoice
) -> Iterator[tuple[str, matlab.Record, TraceChoice]]:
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
