"""HDF5 and netCDF-4 files of traces. Each data set of numbers is a column."""

import io
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from twostate.errors import InputError, naming
from twostate.files.folders import Source
from twostate.files.hdf5 import check_stored, is_data_set, reading_hdf5, values_held
from twostate.files.packing import MAX_CELLS, check_values
from twostate.files.sheets import Sheet
from twostate.files.statements import LONGEST_NOTE, as_notes, as_text, stated_step

_BLUELAKE = ("Timestamp", "Value")
"""The fields of its slow channels. The times are in nanoseconds."""
_NO_VARIABLE = "This is a netCDF dimension but not a netCDF variable"

_Column = tuple[Any, str | None]
"""A data set, and the field of its records."""


def hdf5_sheet(source: Source) -> Sheet:
    """A column is read when it is asked for."""
    with naming(source.name), reading_hdf5():
        found, texts = _columns(source.data)
    columns, held = list(found.values()), 0

    def of_column(read: Callable[..., Any]) -> Callable[[int], Any]:
        def guarded(column: int) -> Any:
            with naming(source.name), reading_hdf5():
                return read(*columns[column])

        return cache(guarded)

    def numbers(item: Any, field: str | None) -> np.ndarray:
        nonlocal held
        check_values(held := held + values_held(item), source.allowance.size, MAX_CELLS)
        check_stored(item)
        return _decoded((item[field] if field else item[()]).squeeze(), item.attrs)

    return Sheet(
        source.name,
        "HDF5",
        tuple(found),
        of_column(numbers),
        has_paths=True,
        stated_dt=of_column(
            lambda item, _: next(filter(None, map(stated_step, _marks(item))), None)
        ),
        stated_unit=of_column(_unit),
        notes=of_column(lambda item, _: sum(map(as_notes, _marks(item.parent)), texts)),
    )


def _columns(data: bytes) -> tuple[dict[str, _Column], tuple[str, ...]]:
    """And what the data sets that hold one text say."""
    import h5py

    plain: dict[str, _Column] = {}
    fields: dict[str, _Column] = {}
    texts: dict[str, Any] = {}

    def visit(path: str, item: Any) -> None:
        if not is_data_set(item):
            return
        if item.size == 1 and item.nbytes < LONGEST_NOTE and h5py.check_string_dtype(item.dtype):
            texts[str(path).rpartition("/")[2]] = item
        if (item.size or 0) < 2 or as_text(item.attrs.get("NAME")).startswith(_NO_VARIABLE):
            return
        if item.dtype.kind in "biuf":
            plain[str(path)] = item, None
        for field in item.dtype.names or ():
            if item.dtype[field].kind in "biuf":
                is_value = item.dtype.names == _BLUELAKE and field == "Value"
                fields[str(path) if is_value else f"{path}/{field}"] = item, field

    h5py.File(io.BytesIO(data), "r").visititems(visit)
    if "photon_data/timestamps" in plain:
        raise InputError("it holds photons, not traces; use twostate fit photons")
    if not plain and not fields:
        raise InputError("it holds no data set of numbers")
    return plain | fields, as_notes({key: x[()] for key, x in texts.items() if not x.chunks})


def _decoded(values: np.ndarray, attributes: Any) -> np.ndarray:
    """netCDF marks missing values, and may store others scaled."""
    for mark in ("_FillValue", "missing_value"):
        if mark in attributes and (missing := np.isin(values, attributes[mark])).any():
            values = np.where(missing, np.nan, values)
    if "scale_factor" in attributes or "add_offset" in attributes:
        scale, offset = attributes.get("scale_factor", 1), attributes.get("add_offset", 0)
        return values * float(np.ravel(scale)[0]) + float(np.ravel(offset)[0])
    return values


def _unit(item: Any, field: str | None) -> str:
    if item.dtype.names == _BLUELAKE:
        return "ns" if field == "Timestamp" else ""
    keys = [key for key in item.attrs if key.casefold() in ("unit", "units")]
    return as_text(item.attrs[keys[0]]).partition(" since ")[0] if keys else ""


def _marks(item: Any) -> list[Any]:
    """Its attributes, and then those of the groups above it."""
    return [item.attrs, *([] if item.name == "/" else _marks(item.parent))]
