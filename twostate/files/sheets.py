"""Columns of numbers, whether from a table, an array or HDF5 data sets."""

import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.files.reading import quoted
from twostate.files.table import MAX_CELLS, Table, find_column
from twostate.files.units import PER_SECOND, name_and_unit, time_unit

NPY, HDF5 = b"\x93NUMPY", b"\x89HDF\r\n\x1a\n"
MAX_ARRAY_TRACES = 1_000_000
WIDEST_TABLE = 8

_ABSENT = ("na", "n/a", "#n/a", "#div/0!", "null", "none")
_SAMPLE_RATE = re.compile(r"(?:(?:sampl(?:e|ing)|frame) ?(?:rate|frequency)|fs|fps)(?: (k?hz))?")
_HERTZ = {"": 1.0, "hz": 1.0, "1/s": 1.0, "khz": 1e3}


@dataclass(frozen=True)
class Sheet:
    """Columns count from 0. One without a name has "" in the header."""

    name: str
    format: str
    header: tuple[str, ...]
    numbers: Callable[[int], np.ndarray]
    table: Table | None = None
    stated_dt: Callable[[int], float | None] = lambda _: None
    side_by_side: bool = False
    """Every column is a trace."""

    def label(self, column: int) -> str:
        return self.header[column] or f"column {column + 1}"

    def listing(self, columns: list[int]) -> str:
        shown = [f"{c + 1} {quoted(self.header[c])}".removesuffix(" ''") for c in columns[:12]]
        return ", ".join(shown) + (", ..." if len(columns) > len(shown) else "")

    def find(self, pattern: str) -> int | None:
        return find_column(self.header, pattern, self.name)

    def resolve(self, wanted: str | int) -> int:
        """The column with this number (from 1) or name, with or without its unit or group."""
        text, columns = str(wanted).strip().strip("/"), list(range(len(self.header)))
        if re.fullmatch("[0-9]{1,9}", text) and 0 < int(text) <= len(columns):
            return int(text) - 1
        spellings: list[Callable[[str], object]] = [
            str,
            str.casefold,
            lambda name: name_and_unit(name)[0],
            lambda name: name.rpartition("/")[2].casefold(),
        ]
        for spell in spellings:
            found = [c for c in columns if self.header[c] and spell(self.header[c]) == spell(text)]
            if len(found) == 1:
                return found[0]
            if found:
                raise InputError(f"{self.name}: {quoted(text)} could be {self.listing(found)}")
        raise InputError(
            f"{self.name}: there is no column {quoted(text)}; it has {self.listing(columns)}"
        )

    def error(self, faulty: np.ndarray, cause: str) -> InputError:
        if self.table is not None:
            return self.table.error(faulty, cause)
        return InputError(f"{self.name}, row {faulty.argmax() + 1}: {cause}")


def text_sheet(table: Table, form: str) -> Sheet:
    if not len(table):
        raise InputError(f"{table.name}: found no rows of numbers")
    header = table.layout.header or ("",) * table.layout.width
    return Sheet(table.name, form, header, cache(lambda c: table.numbers(c, _ABSENT)), table)


def plain_sheet(
    name: str,
    form: str,
    header: tuple[str, ...],
    numbers: Callable[[int], np.ndarray],
    dt: float | None,
) -> Sheet:
    return Sheet(name, form, header, numbers, stated_dt=lambda _: dt)


def npy_array(data: bytes, name: str) -> np.ndarray:
    try:
        return np.load(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # a damaged header raises many kinds
        cause = (
            "it holds pickled objects, which could run code" if "pickle" in str(error) else error
        )
        raise InputError(f"{name}: cannot read this array ({cause})") from error


def array_sheet(
    array: np.ndarray, name: str, form: str, *, each: str | None, chosen: bool, dt: float | None
) -> Sheet:
    """A few long columns are a table, and long rows are traces; `each` settles the rest."""
    fields = array.dtype.names or ()
    if array.ndim == 1 and fields and all(array.dtype[f].kind in "biuf" for f in fields):
        return plain_sheet(name, form, fields, lambda c: array[fields[c]], dt)
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or not array.size:
        raise InputError(
            f"{name}: traces need real numbers in one or two dimensions, not {array.dtype} of "
            f"shape {array.shape}"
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
    header, apart = ("",) * grid.shape[1], bool(each) or not as_table
    return Sheet(
        name, form, header, lambda c: grid[:, c], stated_dt=lambda _: dt, side_by_side=apart
    )


def hdf5_sheet(data: bytes, name: str) -> Sheet:
    """Each data set of numbers is a column, read when it is asked for."""
    import h5py

    found: dict[str, Any] = {}

    def visit(path: str, item: Any) -> None:
        numeric = isinstance(item, h5py.Dataset) and item.dtype.kind in "biuf"
        # An external or virtual data set would read other files of this machine.
        if numeric and (item.size or 0) > 1 and not item.external and not item.is_virtual:
            found[str(path)] = item

    def numbers(column: int) -> np.ndarray:
        if sum(sets[c].size for c in read | {column}) > MAX_CELLS:
            raise InputError(f"{name}: the limit is {MAX_CELLS:,} values")
        read.add(column)
        try:
            return sets[column][()].squeeze()
        except OSError as error:
            raise InputError(
                f"{name}: cannot read {quoted(sets[column].name)} ({error})"
            ) from error

    try:
        h5py.File(io.BytesIO(data), "r").visititems(visit)
    except (OSError, RuntimeError, KeyError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{name}: cannot read this HDF5 file ({error})") from error
    if not found:
        raise InputError(f"{name}: it holds no data set of numbers")
    sets, read = list(found.values()), set[int]()
    return Sheet(name, "HDF5", tuple(found), cache(numbers), stated_dt=lambda c: _dt(sets[c]))


def stated_step(settings: Mapping[str, Any]) -> float | None:
    """From a sample rate, or a `dt`. From 1 up, a `dt` with no unit may not be seconds."""
    for key in settings:
        words, unit = name_and_unit(str(key))
        rate = _SAMPLE_RATE.fullmatch(words)
        if not rate and words != "dt":
            continue
        value = np.ravel(settings[key])
        if len(value) != 1 or value.dtype.kind not in "iuf" or not 1e-30 < value[0] < 1e30:
            continue
        if rate and (scale := _HERTZ.get(rate[1] or unit)):
            return 1 / (float(value[0]) * scale)
        if not rate and (known := time_unit(unit or ("s" if value[0] < 1 else ""))):
            return float(value[0]) / PER_SECOND[known]
    return None


def _dt(item: Any) -> float | None:
    """From the attributes of the data set, or of the groups above it."""
    return stated_step(item.attrs) or (None if item.name == "/" else _dt(item.parent))
