"""Checks on a version 5 MATLAB file. SciPy trusts its tags, and a damaged one can crash Python."""

import math
import struct
import zlib
from collections.abc import Iterator

from twostate.files.reading import MAX_TEXT_BYTES

_HEADER = 128
_MATRIX, _COMPRESSED = 14, 15
_NUMBERS = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _CHAR, _SPARSE, _LAST_NUMERIC = 1, 4, 5, 15
_COMPLEX = 0x800


def unpacked(data: bytes) -> bytes:
    """The same file without compression. The ValueError says what is wrong with it."""
    order = "<" if data[126:128] == b"IM" else ">"
    pieces, size, end = [data[:_HEADER]], 0, _HEADER
    while end < len(data):
        kind, length = struct.unpack_from(f"{order}II", data, end)
        start, end = end, end + 8 + length
        if end > len(data):
            raise ValueError("it ends within a variable; it is cut short")
        if kind == _COMPRESSED:
            packed, stream = data[start + 8 : end], zlib.decompressobj()
            for at in range(0, length, 2**14):  # measured first, and not kept
                size += len(stream.decompress(packed[at : at + 2**14]))
                if size > MAX_TEXT_BYTES:
                    raise ValueError(f"it unpacks to over the limit, {MAX_TEXT_BYTES:,} bytes")
        pieces.append(zlib.decompress(packed) if kind == _COMPRESSED else data[start:end])
        for _, body in _elements(memoryview(pieces[-1]), order):
            _check_array(body, order)
    return b"".join(pieces)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """Each is a type, a length and its bytes, padded to 8. Up to 4 bytes may lie in the tag."""
    at = 0
    while at < len(data):
        kind, length = struct.unpack_from(f"{order}II", data, at)
        start, after = at + 8, at + 8 + length + -length % 8
        if kind >> 16:
            kind, length, start, after = kind & 0xFFFF, kind >> 16, at + 4, at + 8
        if start + length > min(after, len(data)) or not (kind in _NUMBERS or kind == _MATRIX):
            raise ValueError("a variable is damaged")
        yield kind, data[start : start + length]
        at = after


def _check_array(body: memoryview, order: str) -> None:
    """Its flags, shape and name are followed by numbers, or by other arrays."""
    if not (parts := list(_elements(body, order))):
        return
    (flags,) = struct.unpack_from(f"{order}I", parts[0][1])
    inner = [part for kind, part in parts if kind == _MATRIX]
    if (kind := flags & 0xFF) <= _LAST_NUMERIC:
        size = math.prod(struct.unpack(f"{order}{len(parts[1][1]) // 4}I", parts[1][1]))
        if kind >= _CHAR:
            expected = 4 + 2 * (kind == _SPARSE) + bool(flags & _COMPLEX)
            whole = len(parts) == expected and not inner and (kind == _SPARSE or size <= len(body))
        else:
            whole = len(inner) == size if kind == _CELL else size <= max(len(inner), 1000)
        if not whole:
            raise ValueError("a variable is damaged")
    for part in inner:
        _check_array(part, order)
