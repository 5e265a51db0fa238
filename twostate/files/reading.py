"""From a path to bytes, and from bytes to text."""

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

import numpy as np

from twostate.decoding import text_of
from twostate.errors import InputError
from twostate.files.writing import PathLike

MAX_TEXT_BYTES = 2 * 10**9
MAX_RECORDS = 500_000_000

_EXPORT = "which twostate does not read; export it as text"
_NOT_READ: dict[bytes | tuple[bytes, ...], str] = {
    b"\xd0\xcf\x11\xe0": "an .xls or encrypted workbook; save it as plain .xlsx or CSV",
    (b"CDF\x01", b"CDF\x02", b"CDF\x05"): "netCDF-3; convert it with nccopy -k nc4",
    b"\0\0\0\0TRCS": f"SPARTAN's binary file, {_EXPORT}",
    b"CPYA ": f"an Origin project, {_EXPORT}",
    (b"ABF ", b"ABF2"): f"an Axon binary file, {_EXPORT}",
}


def path_list(path: PathLike | Iterable[PathLike], subject: str) -> list[PathLike]:
    paths = list(path) if isinstance(path, Iterable) and not isinstance(path, str) else [path]
    if not paths or not all(
        isinstance(each, str | os.PathLike) and "\0" not in str(each) for each in paths
    ):
        raise InputError(f"give the path of a {subject} file, or a list of them")
    return paths


@contextmanager
def opened(path: Path) -> Iterator[BufferedReader]:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            kind = "a folder" if path.is_dir() else "not an ordinary file"
            raise InputError(f"cannot read {path}: it is {kind}")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_bytes(path: Path) -> bytes:
    with opened(path) as file:
        check_size(os.fstat(file.fileno()).st_size, str(path))
        return file.read()


def check_records(present: float, stated: int | None = None) -> None:
    """Before an instrument's records are read. `stated` is the header's count, if it has one."""
    if present > MAX_RECORDS:
        raise InputError(f"it holds {present:,.0f} records; the limit is {MAX_RECORDS:,} a file")
    if stated is not None and stated != present:
        raise InputError(
            f"its header counts {stated:,} records, but it holds {int(present):,}"
            + ("; it is cut short" if present < stated else "")
        )
    if present % 1:
        raise InputError("it ends within a record; it is cut short")
    if present < 1:
        raise InputError("it holds no photons")


def check_size(size: int, name: str) -> None:
    if size > MAX_TEXT_BYTES:
        raise InputError(f"{name}: {size:,} bytes is over the limit of {MAX_TEXT_BYTES:,} a file")


def are_whole(values: np.ndarray) -> bool:
    """The first few mostly settle it."""
    parts = (values[:8], values) if values.dtype.kind == "f" else ()
    return all((part == np.floor(part)).all() for part in parts)


def identity(data: bytes, name: str) -> dict[str, str]:
    """The start of an entry in a result's `inputs`."""
    return {"name": name, "sha256": hashlib.sha256(data).hexdigest()}


def decode(data: bytes, name: str) -> str:
    """The text, with every line ended by a line feed."""
    for start, what in _NOT_READ.items():
        if data.startswith(start):
            raise InputError(f"{name}: it is {what}")
    text = text_of(data, name)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.endswith("\n") else text + "\n"


def line_error(name: str, line: int, cause: str) -> InputError:
    return InputError(f"{name}, line {line}: {cause}")
