"""Instruments' files, told apart by their first bytes."""

import hashlib
from importlib import import_module
from pathlib import Path
from typing import Any

from twostate.errors import InputError, naming
from twostate.files.hdf5 import HDF5
from twostate.files.reading import opened
from twostate.numerics.bursts.stream import Stream

_SIGNATURES = {HDF5: "Photon-HDF5", b"PQTTTR\0\0": "PTU", b"HydraHarp\0": "HT3"}
_SUFFIXES = {".hdf5": "Photon-HDF5", ".h5": "Photon-HDF5", ".ptu": "PTU", ".ht3": "HT3"}
# Named and not imported, so that one format does not load the others' libraries.
_READERS = {
    "Photon-HDF5": ("photon_hdf5", "read_photon_hdf5"),
    "PTU": ("picoquant", "read_ptu"),
    "HT3": ("picoquant", "read_ht3"),
    "SPC": ("spc", "read_spc"),
}

_CONVERT = "Convert it to Photon-HDF5, as phconvert or tttrlib may, or export a photon table"
_RECORD = "It has no photons' arrival times: record in time-tagged (TTTR or FIFO) mode"
_NOT_READ = [  # first bytes, suffixes, what it is, and the remedy
    ((b"PicoHarp 300",), ".pt2 .pt3", "a PicoHarp 300 file (.pt2, .pt3 or .phd)", _CONVERT),
    ((b"TimeHarp 200",), ".t3r", "a TimeHarp 200 file (.t3r or .thd)", _CONVERT),
    ((), ".ht2", "a HydraHarp file in T2 mode (.ht2)", _CONVERT),
    ((b"PQHISTO\0",), ".phu .phd .hhd .thd", "a PicoQuant histogram file, such as .phu", _RECORD),
    ((b"PQRESLT\0", b"PQCHECK\0"), ".pqres .pck", "a PicoQuant analysis", "Give its .ptu file"),
    ((), ".sdt", "a Becker & Hickl histogram file (.sdt)", _RECORD),
    ((), ".set", "a Becker & Hickl settings file (.set)", "Give the .spc file beside it"),
    ((), ".sm", "a Weiss lab file (.sm)", _CONVERT),
    ((), ".ttbin", "a Swabian Time Tagger file (.ttbin)", _CONVERT),
    ((b"Carl Zeiss Confo",), "", "a Zeiss ConfoCor file", _CONVERT),
]


def instrument_format(path: Path) -> str | None:
    """None for any other file, such as a table. A known format that is not read is refused."""
    with opened(path) as file:
        head, suffix = file.read(16), path.suffix.lower()
    for signature, name in _SIGNATURES.items():
        if head.startswith(signature):
            return name
    for signatures, suffixes, what, remedy in _NOT_READ:
        if head.startswith(signatures) or suffix in suffixes.split():
            raise InputError(f"{path}: it is {what}, which twostate does not read. {remedy}")
    if expected := _SUFFIXES.get(suffix):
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
        **({"remarks": stream.remarks} if stream.remarks else {}),
    }
