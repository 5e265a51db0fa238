"""The data files in folders and zips."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from twostate.errors import InputError
from twostate.files.reading import check_size, read_bytes

SUFFIXES = (".txt", ".csv", ".tsv", ".dat", ".asc", ".npy", ".h5", ".hdf5", ".xlsx", ".mat")
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
WORKBOOK = "xl/workbook.xml"
MAX_FILES = 100_000
MAX_UNPACKED_BYTES = 4 * 10**9

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(RuntimeError, EOFError, OSError, ValueError, OverflowError),
)
_NOTES = re.compile(r"read[-_ ]?me|licen[cs]e|notes?", re.IGNORECASE)


def data_files(path: Path, skipped: list[str]) -> Iterator[tuple[str, bytes]]:
    """Each file's name and contents. The other files of a folder or zip are added to `skipped`."""
    if path.is_dir():
        names = [file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()]
        for name in _chosen(names, path, skipped):
            yield str(path / name), read_bytes(path / name)
    elif (data := read_bytes(path)).startswith(ZIP):
        yield from _unpacked(data, path, skipped)
    else:
        yield str(path), data


@contextmanager
def unzipping(data: bytes, name: str) -> Iterator[zipfile.ZipFile]:
    try:
        yield zipfile.ZipFile(io.BytesIO(data))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name}: cannot unpack it; is it cut short? ({error})") from error


def _unpacked(data: bytes, path: Path, skipped: list[str]) -> Iterator[tuple[str, bytes]]:
    with unzipping(data, str(path)) as archive:
        files = [member for member in archive.infolist() if not member.is_dir()]
        members = {member.filename: member for member in files}
        if len(members) < len(files):
            raise InputError(f"{path}: two of its files have the same name")
        if WORKBOOK in members:
            yield str(path), data
            return
        if "[Content_Types].xml" in members or "mimetype" in members:
            raise InputError(f"{path}: this kind of document is not read; save it as .xlsx or CSV")
        names = _chosen(list(members), path, skipped)
        if (size := sum(members[name].file_size for name in names)) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path}: it unpacks to {size:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}"
            )
        for name in names:
            check_size(members[name].file_size, f"{path}/{name}")
            with archive.open(name) as file:
                yield f"{path}/{name}", file.read(members[name].file_size + 1)


def _chosen(names: list[str], container: Path, skipped: list[str]) -> list[str]:
    """In the order that people count: trace_2 comes before trace_10."""
    chosen = []
    for name in sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name)):
        file = PurePosixPath(name)
        if any(part.startswith((".", "__MACOSX", "~$")) for part in file.parts):
            continue
        if file.suffix.lower() in SUFFIXES and not _NOTES.fullmatch(file.stem):
            chosen.append(name)
        else:
            skipped.append(f"{container}/{name}")
    if not chosen:
        raise InputError(f"{container}: it holds no data file ({', '.join(SUFFIXES)})")
    if len(chosen) > MAX_FILES:
        raise InputError(f"{container}: it holds {len(chosen):,} files; the limit is {MAX_FILES:,}")
    return chosen
