"""The data files in folders and zips."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from twostate.errors import InputError
from twostate.files.headings import meaning
from twostate.files.kinds import RESULT_MARK
from twostate.files.layout import NoTable
from twostate.files.reading import decode, identity, read_bytes
from twostate.files.unpacking import ZIP, Allowance, unpacked, unzipped, unzipping

SUFFIXES = (
    *(".txt", ".csv", ".tsv", ".dat", ".asc", ".itx", ".atf"),
    *(".xlsx", ".mat", ".npy", ".npz", ".h5", ".hdf5", ".nc"),
)
WORKBOOK = "xl/workbook.xml"
MAX_FILES = 100_000

_RESULT = RESULT_MARK.encode("utf-8-sig")
"""Results that were written beside the data are not more data."""
_PACKED = re.compile(r"\.(gz|bz2|xz)$", re.IGNORECASE)
_NOTES = re.compile(r"read[-_ ]?me|licen[cs]e|notes?|settings|param(eter)?s|metadata", re.I)


@dataclass
class Source:
    """One file's contents, unpacked."""

    name: str
    data: bytes = field(repr=False)
    identity: dict[str, str]
    allowance: Allowance
    found: bool
    """In a folder or a zip, so it may not be data."""

    def take_text(self) -> str:
        """The bytes are let go, or a large table would be held twice while it is parsed."""
        data, self.data = self.data, b""
        return decode(data, self.name)


def data_files(path: Path, skipped: list[str]) -> Iterator[Source]:
    """The other files of a folder or zip are added to `skipped`."""
    if path.is_dir():
        walked = (os.path.join(at, name) for at, _, names in os.walk(path) for name in names)  # noqa: PTH118
        start = len(os.path.join(path, ""))  # noqa: PTH118 (pathlib would add a twentieth to the time)
        names = [file[start:].replace(os.sep, "/") for file in filter(os.path.isfile, walked)]
        for name in _chosen(names, path, skipped):
            if (data := read_bytes(file := path / name)).startswith(_RESULT):
                skipped.append(str(file))
            else:
                source, data = _source(data, str(file), found=True), b""
                yield source
    else:
        yield from members(source_of(path), skipped)


@contextmanager
def skipping_notes(source: Source, skipped: list[str]) -> Iterator[None]:
    """A file with no table is a fault only if it was asked for by name."""
    try:
        yield
    except NoTable:
        if not source.found:
            raise
        skipped.append(source.name)


def source_of(path: Path) -> Source:
    return _source(read_bytes(path), str(path), found=False)


def stem(name: str) -> str:
    """The same for one file saved in several formats."""
    return str(PurePosixPath(_PACKED.sub("", name)).with_suffix(""))


def _source(data: bytes, name: str, *, found: bool, allowance: Allowance | None = None) -> Source:
    allowance = allowance or Allowance(len(data))
    return Source(name, unpacked(data, name, allowance), identity(data, name), allowance, found)


def members(source: Source, skipped: list[str]) -> Iterator[Source]:
    """A zip's data files; any other file, a workbook included, by itself."""
    path = Path(source.name)
    if not source.data.startswith(ZIP):
        yield source
        return
    with unzipping(source.data, source.name) as archive:
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
        if len(set(names)) < len(names):
            raise InputError(f"{path}: two of its files have the same name")
        if WORKBOOK in names or are_named_arrays(names):
            yield source
            return
        if "[Content_Types].xml" in names or "mimetype" in names:
            raise InputError(f"{path}: this kind of document is not read; save it as .xlsx or CSV")
        chosen = _chosen(names, path, skipped)
        for name, data in unzipped(archive, chosen, source.name, source.allowance):
            yield _source(data, f"{path}/{name}", found=True, allowance=source.allowance)


def are_named_arrays(names: list[str]) -> bool:
    """Whether a zip is an .npz whose arrays are columns, rather than a trace each."""
    stems = [name.removesuffix(".npy") for name in names]
    is_column = (meaning(x) not in (None, "molecule") or x == "dt" for x in stems)
    return all(name.endswith(".npy") for name in names) and any(is_column)


def _chosen(names: list[str], container: Path, skipped: list[str]) -> list[str]:
    """In the order that people count: trace_2 comes before trace_10."""
    chosen = []
    for name in sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name)):
        file = PurePosixPath(_PACKED.sub("", name))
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
