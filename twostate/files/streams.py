"""Instruments' files, told apart by their first bytes."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from twostate.errors import InputError
from twostate.files.reading import opened
from twostate.numerics.bursts.stream import Stream

_SIGNATURES = {b"\x89HDF\r\n\x1a\n": "Photon-HDF5", b"PQTTTR\0\0": "PTU", b"HydraHarp\0": "HT3"}
_SUFFIXES = {".hdf5": "Photon-HDF5", ".h5": "Photon-HDF5", ".ptu": "PTU", ".ht3": "HT3"}
# Named and not imported, so that one format does not load the others' libraries.
_READERS = {
    "Photon-HDF5": ("photon_hdf5", "read_photon_hdf5"),
    "PTU": ("ptu", "read_ptu"),
    "HT3": ("tttr", "read_ht3"),
    "SPC": ("tttr", "read_spc"),
}


def instrument_format(path: Path) -> str | None:
    """None for any other file, such as a table."""
    with opened(path) as file:
        head = file.read(16)
    for signature, name in _SIGNATURES.items():
        if head.startswith(signature):
            return name
    if expected := _SUFFIXES.get(suffix := path.suffix.lower()):
        cause = f"it does not start as {expected} files do" if head else "it is empty"
        raise InputError(f"{path}: {cause}")
    return "SPC" if suffix == ".spc" else None


def read_stream(path: Path, format_name: str) -> tuple[Stream, dict[str, Any]]:
    """Its photons, and the start of its entry in a result's `inputs`."""
    module, reader = _READERS[format_name]
    with naming(path):
        stream = getattr(import_module(f"twostate.files.{module}"), reader)(path)
    with opened(path) as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return stream, {
        "name": str(path),
        "sha256": digest,
        "format": format_name,
        "detectors": stream.counts,
        "duration": stream.duration,
        "clock": stream.tick,
    }


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name before the cause."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except MemoryError:
        raise InputError(f"{path}: there is not enough memory to read it") from None
