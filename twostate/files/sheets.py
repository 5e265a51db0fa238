"""Columns of numbers, whether from a table, an array or HDF5 data sets."""

import io
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from string import ascii_lowercase

import numpy as np

from twostate.errors import InputError, quoted
from twostate.files.headings import meaning
from twostate.files.labels import RowLabels, table_labels
from twostate.files.layout import NoTable
from twostate.files.table import Table
from twostate.files.units import name_and_unit, without_brackets

NPY = b"\x93NUMPY"
MAX_ARRAY_TRACES = 1_000_000
WIDEST_TABLE = 8


@dataclass(frozen=True)
class Sheet:
    """Columns count from 0. One without a name has "" in the header."""

    name: str
    format: str
    header: tuple[str, ...] = ()
    numbers: Callable[[int], np.ndarray] = lambda _: np.zeros(0)
    table: Table | None = None
    stated_dt: Callable[[int], float | None] = lambda _: None
    each: str | None = None
    """`column` or `pair`, where an array's shape shows that each is a trace."""
    has_paths: bool = False
    """The names are those of data sets, which are read only if they are used."""
    stated_unit: Callable[[int], str] = lambda _: ""
    notes: Callable[[int], tuple[str, ...]] = lambda _: ()
    """What the file says in words that may bear on a column."""

    @cached_property
    def meanings(self) -> list[str | None]:
        """A spreadsheet's letters A, B, C, D are not an acceptor and a donor."""
        names = [name_and_unit(heading)[0] for heading in self.header if heading]
        if len(names) > 1 and all(a == b for a, b in zip(names, ascii_lowercase, strict=False)):
            return [None] * len(self.header)
        last = [x.rpartition("/")[2] if self.has_paths else x for x in self.header]
        return [meaning(a) or meaning(b) for a, b in zip(self.header, last, strict=True)]

    def label(self, column: int) -> str:
        return self.header[column] or f"column {column + 1}"

    def listing(self, columns: list[int]) -> str:
        shown = [f"{c + 1} {quoted(self.header[c])}".removesuffix(" ''") for c in columns[:12]]
        return ", ".join(shown) + (", ..." if len(columns) > len(shown) else "")

    def resolve(self, wanted: str | int) -> int:
        if len(found := self.matches(wanted)) > 1:
            raise InputError(f"{self.name}: {quoted(wanted)} could be {self.listing(found)}")
        return found[0]

    def matches(self, wanted: str | int) -> list[int]:
        """The columns with this name, or else this number (from 1). The letter case, the unit and
        the groups above a data set may be left out, but all that is typed must match."""
        text, columns = str(wanted).strip().strip("/"), list(range(len(self.header)))
        is_number = re.fullmatch("[0-9]{1,9}", text) and 0 < int(text) <= len(columns)
        if is_number and (not isinstance(wanted, str) or text not in self.header):
            return [int(text) - 1]
        typed = _loose(text)
        tests: list[Callable[[str], bool]] = [
            lambda name: name == text,
            lambda name: _loose(name) == typed,
            lambda name: typed in map(_loose, (without_brackets(name), name_and_unit(name)[0])),
            lambda name: any(
                _loose(x).endswith(f"/{typed}") for x in (name, without_brackets(name))
            ),
        ]
        for test in tests:
            if found := [c for c in columns if self.header[c] and test(self.header[c])]:
                return found
        raise InputError(
            f"{self.name}: there is no column {quoted(text)}; it has {self.listing(columns)}"
        )

    @cached_property
    def labels(self) -> Callable[[int], RowLabels]:
        return cache(self._labels)

    def _labels(self, column: int) -> RowLabels:
        if self.table is not None:
            return table_labels(self.table, column, "trace")
        if (codes := self.numbers(column)).ndim != 1:
            raise InputError(f"{self.name}: {self.label(column)} is not one column")
        if not (finite := np.isfinite(codes)).all():
            raise self.error(~finite, "the trace is missing")
        return RowLabels(codes)

    def taken(self, rows: np.ndarray) -> "Sheet":
        if self.table is not None:
            return text_sheet(self.table.taken(rows), self.format)

        def numbers(column: int) -> np.ndarray:
            values = self.numbers(column)
            return values[rows] if len(values) == len(rows) else values

        return replace(self, numbers=cache(numbers))

    def error(self, faulty: np.ndarray, cause: str) -> InputError:
        if self.table is not None:
            return self.table.error(faulty, cause)
        return InputError(f"{self.name}, row {faulty.argmax() + 1}: {cause}")


def text_sheet(table: Table, form: str) -> Sheet:
    if not len(table):
        raise NoTable(f"{table.name}: found no rows of numbers")
    header = table.layout.header or ("",) * table.layout.width
    numbers = cache(lambda column: table.numbers(column, gaps=True))
    return Sheet(
        table.name,
        form,
        header,
        numbers,
        table,
        stated_unit=table.unit,
        notes=lambda _: table.notes,
    )


def stating(name: str, form: str, dt: float | None, notes: tuple[str, ...] = ()) -> Sheet:
    """One with no columns yet, for all of which these hold."""
    return Sheet(name, form, stated_dt=lambda _: dt, notes=lambda _: notes)


def npy_array(data: bytes, name: str) -> np.ndarray:
    file, form = io.BytesIO(data), np.lib.format
    try:
        is_first = form.read_magic(file) == (1, 0)
        read_header = form.read_array_header_1_0 if is_first else form.read_array_header_2_0
        shape, by_column, dtype = read_header(file)
        if dtype.hasobject:
            raise ValueError("it holds pickled objects, which could run code")
        if (count := math.prod(shape)) * dtype.itemsize > len(data) - file.tell():
            raise ValueError(f"it declares {count:,} values in {len(data):,} bytes; is it cut off?")
        # A view of the file's own bytes, which takes no memory.
        values = np.frombuffer(data, dtype, count, file.tell())
        return values.reshape(shape, order="F" if by_column else "C")
    except Exception as error:  # a damaged header raises many kinds
        raise InputError(f"{name}: cannot read this array ({error})") from error


def array_sheet(array: np.ndarray, origin: Sheet, each: str | None, *, chosen: bool) -> Sheet:
    """A few long columns are a table, and long rows are traces; `each` settles the rest.
    The name, the format and what the file states are those of the `origin`."""
    name, fields = origin.name, array.dtype.names or ()
    if array.ndim == 1 and fields and all(array.dtype[f].kind in "biuf" for f in fields):
        return replace(origin, header=fields, numbers=lambda c: array[fields[c]])
    if array.ndim == 3 and array.shape[2] in (1, 2) and array.shape[1] > WIDEST_TABLE:
        each = "pair" if array.shape[2] == 2 else "column"
        grid = array.transpose(1, 0, 2).reshape(array.shape[1], -1)
        return replace(array_sheet(grid, origin, "column", chosen=False), each=each)
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or not array.size:
        raise InputError(
            f"{name}: traces need real numbers in one or two dimensions, or of shape (molecules, "
            f"frames, 2), not {array.dtype} of shape {array.shape}"
        )
    grid = array[:, None] if array.ndim == 1 else array
    rows, width = grid.shape
    if array.ndim == 2 and (each == "row" or (each != "column" and width > rows)):
        grid = grid.T
    as_table = chosen or width <= WIDEST_TABLE < rows or array.ndim == 1
    if not each and not as_table and (rows > width or rows == 2):
        raise InputError(
            f"{name}: cannot tell what an array of shape {array.shape} holds. Give --each row or "
            "--each column if those are traces, or else --column, or --donor and --acceptor"
        )
    if grid.shape[1] > MAX_ARRAY_TRACES:
        raise InputError(f"{name}: the limit is {MAX_ARRAY_TRACES:,} traces in one array")
    apart = "column" if each or not as_table else None
    return replace(origin, header=("",) * grid.shape[1], numbers=grid.T.__getitem__, each=apart)


def _loose(name: str) -> str:
    return re.sub(r"[\s_]+", "", name.casefold())
