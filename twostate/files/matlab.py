"""MATLAB files, as records of named arrays: one record for each cell or element of a struct."""

import io
import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.files.matlab_bytes import unpacked
from twostate.files.table import MAX_CELLS
from twostate.files.workbooks import matching

MAX_ARRAYS = 1_000_000

Record = dict[str, np.ndarray]
"""Arrays by their path, such as `molecules/donor`, without axes of length one."""
_Leaf = tuple[tuple[int, ...], str, np.ndarray]
_DEPTH = 8
_VERSION_73 = (b"\0\2IM", b"\2\0MI")


def is_matlab(data: bytes) -> bool:
    return data.startswith(b"MATLAB") and data[126:128] in (b"IM", b"MI")


def records(data: bytes, name: str, wanted: str | None) -> tuple[dict[str, Record], Record]:
    """The records by their place in the file, and the arrays that lie outside all of them."""
    read = _hdf5_leaves if data[124:128] in _VERSION_73 else _v5_leaves
    found: dict[tuple[int, ...], Record] = {}
    try:
        for index, path, array in read(data, name, wanted):
            if array.dtype.kind in "biuf" and array.size:
                found.setdefault(index, {})[path] = array.squeeze()
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a damaged file raises many kinds
        raise InputError(f"{name}: cannot read this MATLAB file ({error})") from error
    shared = found.pop((), {})
    if not any(array.size > 1 for record in (shared, *found.values()) for array in record.values()):
        raise InputError(
            f"{name}: it holds no array of real numbers. A MATLAB table or other object cannot "
            "be read: use writetable, or save its columns as arrays"
        )
    if all(array.size == 1 for record in found.values() for array in record.values()):
        return {name: shared}, {}
    places = {f"{name}, element {'.'.join(map(str, at))}": found[at] for at in sorted(found)}
    return places, shared


def _v5_leaves(data: bytes, name: str, wanted: str | None) -> Iterator[_Leaf]:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatlabFunction, MatlabOpaque

    def leaves(item: Any, path: str, index: tuple[int, ...]) -> Iterator[_Leaf]:
        if not isinstance(item, np.ndarray) or isinstance(item, MatlabOpaque | MatlabFunction):
            return
        if not item.dtype.hasobject:
            yield index, path, item
            return
        for number, element in enumerate(item.ravel("F"), 1):
            at = (*index, number) if item.size > 1 else index
            for field in item.dtype.names or ():
                yield from leaves(element[field], f"{path}/{field}", at)
            if not item.dtype.names:
                yield from leaves(element, path, at)

    data = unpacked(data)
    shapes = {key: shape for key, shape, _ in whosmat(io.BytesIO(data)) if key[:1].isalpha()}
    keys = matching(shapes, wanted, name)
    _check_values(sum(math.prod(shapes[key]) for key in keys), name)
    with warnings.catch_warnings(action="error"):  # it warns of a variable that it cannot read
        variables = loadmat(io.BytesIO(data), variable_names=keys, spmatrix=False)
    for key in keys:
        yield from leaves(variables.get(key), key, ())


def _hdf5_leaves(data: bytes, name: str, wanted: str | None) -> Iterator[_Leaf]:
    """Version 7.3. Cells, and the fields of a struct array, are arrays of references."""
    import h5py

    values = arrays = 0

    def members(group: Any) -> list[str]:
        own = [key for key in group if isinstance(group.get(key, getlink=True), h5py.HardLink)]
        return [key for key in own if not key.startswith("#")]

    def leaves(item: Any, path: str, index: tuple[int, ...], depth: int) -> Iterator[_Leaf]:
        nonlocal values, arrays
        if (arrays := arrays + 1) > MAX_ARRAYS or depth > _DEPTH:
            raise InputError(f"{name}: the limit is {MAX_ARRAYS:,} arrays, nested {_DEPTH} deep")
        marks = item.attrs
        if any(f"MATLAB_{mark}" in marks for mark in ("empty", "sparse", "object_decode")):
            return
        if isinstance(item, h5py.Group):
            for key in members(item):
                yield from leaves(item[key], f"{path}/{key}", index, depth + 1)
        elif marks.get("MATLAB_class") != b"char" and not (item.external or item.is_virtual):
            _check_values(values := values + item.size, name)
            if item.dtype != h5py.ref_dtype or not item.dtype.hasobject:
                if item.dtype.kind in "biuf":
                    yield index, path, np.asarray(item[()]).T
                return
            for number, reference in enumerate(item[()].ravel(), 1):
                at = (*index, number) if item.size > 1 else index
                yield from leaves(file[reference], path, at, depth + 1)

    with h5py.File(io.BytesIO(data), "r") as file:
        for key in matching(members(file), wanted, name):
            yield from leaves(file[key], key, (), 0)


def _check_values(count: int, name: str) -> None:
    if count > MAX_CELLS:
        raise InputError(f"{name}: the limit is {MAX_CELLS:,} values")
