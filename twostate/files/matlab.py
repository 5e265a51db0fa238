"""MATLAB files, as records of named arrays: one record for each cell or element of a struct.

They are read in a child process, since SciPy trusts a file's tags and crashes on a damaged one.
"""

import io
import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from twostate.errors import InputError, naming
from twostate.files.child import in_child, memory_limit
from twostate.files.hdf5 import is_data_set, values_held
from twostate.files.packing import MAX_CELLS, check_values, most_values
from twostate.files.statements import LONGEST_NOTE, as_notes
from twostate.files.workbooks import matching

MAX_ARRAYS = 1_000_000

Record = dict[str, np.ndarray]
"""Arrays by their path, such as `molecules/donor`, without axes of length one."""
_Leaf = tuple[tuple[int, ...], str, Any]
"""A place, a path, and an array or a data set yet to be read, with its axes reversed."""
_DEPTH = 8
_HEADER, _COMPRESSED = 128, 15
_WORKING_BYTES = 150_000_000
"""SciPy unpacks up to 135 MB at a time, beside the arrays."""
_VERSION_73 = (b"\0\2IM", b"\2\0MI")


def is_matlab(data: bytes) -> bool:
    return data.startswith(b"MATLAB") and data[126:128] in (b"IM", b"MI")


def records(
    data: bytes, name: str, wanted: str | None
) -> tuple[dict[str, Record], Record, tuple[str, ...]]:
    """The records by their place in the file, the arrays that lie outside all of them, and what
    its texts say."""
    try:
        with naming(name):
            found, notes = in_child(len(data), _arrays, data, wanted, MAX_CELLS)
    except ChildProcessError as error:
        raise InputError(
            f"{name}: cannot read this MATLAB file ({error}); it is damaged or cut short"
        ) from None
    shared = found.pop((), {})
    if not any(array.size > 1 for record in (shared, *found.values()) for array in record.values()):
        raise InputError(
            f"{name}: it holds no array of real numbers. A MATLAB table or other object cannot "
            "be read: use writetable, or save its columns as arrays"
        )
    if all(array.size == 1 for record in found.values() for array in record.values()):
        return {name: shared}, {}, notes
    places = {f"{name}, element {'.'.join(map(str, at))}": found[at] for at in sorted(found)}
    return places, shared, notes


def _arrays(
    data: bytes, wanted: str | None, most: int
) -> tuple[dict[tuple[int, ...], Record], tuple[str, ...]]:
    read = _hdf5_leaves if data[124:128] in _VERSION_73 else _v5_leaves
    found: dict[tuple[int, ...], Record] = {}
    values, texts = 0, {}
    for index, path, array in read(data, wanted):
        if array.dtype.kind == "U":
            texts[path] = array
        elif array.dtype.kind in "biuf" and array.size:
            check_values(values := values + array.size, len(data), most)
            found.setdefault(index, {})[path] = np.asarray(array).T.squeeze()
    return found, as_notes(texts)


def _v5_leaves(data: bytes, wanted: str | None) -> Iterator[_Leaf]:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatlabFunction, MatlabOpaque

    def leaves(item: Any, path: str, index: tuple[int, ...]) -> Iterator[_Leaf]:
        if not isinstance(item, np.ndarray) or isinstance(item, MatlabOpaque | MatlabFunction):
            return
        if not item.dtype.hasobject:
            yield index, path, item.T
            return
        if item.size and item.flat[0] is None:  # a struct with no fields
            return
        for number, element in enumerate(item.ravel("F"), 1):
            at = (*index, number) if item.size > 1 else index
            for field in item.dtype.names or ():
                yield from leaves(element[field], f"{path}/{field}", at)
            if not item.dtype.names:
                yield from leaves(element, path, at)

    check_values(sum(_unpacked_bytes(data)) // 8, len(data))
    # A variable may hold more than it declares, so the memory is capped as well.
    room = 8 * min(most_values(len(data)), MAX_CELLS) + _WORKING_BYTES
    try:
        with memory_limit(room), warnings.catch_warnings(action="error"):  # of what it cannot read
            shapes = {key: shape for key, shape, _ in whosmat(io.BytesIO(data))}
            keys = matching((key for key in shapes if key[:1].isalpha()), wanted)
            check_values(sum(math.prod(shapes[key]) for key in keys), len(data))
            variables = loadmat(io.BytesIO(data), variable_names=keys, spmatrix=False)
    except MemoryError:
        raise InputError(
            f"it unpacks to more than the free memory, or than {room:,} bytes, the limit for a "
            "file of its size"
        ) from None
    for key in keys:
        yield from leaves(variables.get(key), key, ())


def _unpacked_bytes(data: bytes) -> Iterator[int]:
    """Of each variable, as its tag declares. SciPy gives only the shape of a cell or struct."""
    tag, at = struct.Struct("<II" if data[126:128] == b"IM" else ">II"), _HEADER
    while at < len(data):
        kind, length = tag.unpack_from(data, at)
        body, at = memoryview(data)[at + tag.size :][:length], at + tag.size + length
        if len(body) < length:
            raise ValueError("it ends within a variable")
        if kind == _COMPRESSED:
            _, length = tag.unpack(zlib.decompressobj().decompress(body[: 2**16], tag.size))
        yield length


def _hdf5_leaves(data: bytes, wanted: str | None) -> Iterator[_Leaf]:
    """Version 7.3. Cells, and the fields of a struct array, are arrays of references."""
    import h5py

    arrays = 0

    def members(group: Any) -> list[str]:
        own = [key for key in group if isinstance(group.get(key, getlink=True), h5py.HardLink)]
        return [key for key in own if not key.startswith("#")]

    def leaves(item: Any, path: str, index: tuple[int, ...], depth: int) -> Iterator[_Leaf]:
        nonlocal arrays
        if (arrays := arrays + 1) > MAX_ARRAYS or depth > _DEPTH:
            raise InputError(f"the limit is {MAX_ARRAYS:,} arrays, nested {_DEPTH} deep")
        marks = item.attrs
        if any(f"MATLAB_{mark}" in marks for mark in ("empty", "sparse", "object_decode")):
            return
        if isinstance(item, h5py.Group):
            for key in members(item):
                yield from leaves(item[key], f"{path}/{key}", index, depth + 1)
        elif is_data_set(item):
            check_values(values_held(item), len(data))
            if marks.get("MATLAB_class") == b"char":
                yield index, path, np.array("".join(map(chr, item[()].ravel()[:LONGEST_NOTE])))
            elif item.dtype != h5py.ref_dtype or not item.dtype.hasobject:
                yield index, path, item
            else:
                for number, reference in enumerate(item[()].ravel(), 1):
                    at = (*index, number) if item.size > 1 else index
                    yield from leaves(file[reference], path, at, depth + 1)

    with h5py.File(io.BytesIO(data), "r") as file:
        for key in matching(members(file), wanted):
            yield from leaves(file[key], key, (), 0)
