"""The kinds of file that twostate writes: their suffixes, and how each is known again."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

_HEAD = 2**20  # bytes; a file's mark lies within them
RESULT_MARK = "# twostate result table, format "


@dataclass(frozen=True)
class FileKind:
    name: str
    form: str
    suffixes: tuple[str, ...]
    """The usual one first. A name may also have none."""
    recognises: Callable[[Path], bool]
    """Whether a file is of this kind and written by twostate, in this release or an earlier one."""


def _starts(pattern: str) -> Callable[[Path], bool]:
    def recognises(path: Path) -> bool:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return re.match(pattern, file.read(_HEAD)) is not None

    return recognises


def _is_simulated_hdf5(path: Path) -> bool:
    """Its description is the simulation's settings."""
    import h5py

    try:
        with h5py.File(path, "r", locking=False) as file:
            is_short = file["description"].nbytes < _HEAD
            return is_short and {"rates", "seed"} <= json.loads(file["description"][()]).keys()
    except (OSError, RuntimeError, LookupError, ValueError, TypeError, AttributeError):
        return False


def _is_store(path: Path) -> bool:
    from twostate.verification.harness.store import is_store

    return is_store(path)


def _table(name: str, start: str) -> FileKind:
    return FileKind(name, "text with commas", (".csv", ".txt", ".dat", ".asc"), _starts(start))


def result_table(name: str) -> FileKind:
    """One that the user has renamed is theirs."""
    return _table("table", rf'{RESULT_MARK}\d+\n# rows: \d+\n# name: "{re.escape(name)}"\n')


def _json(name: str, key: str) -> FileKind:
    start = rf'(?s)\{{\s*"format_version": ?\d+,\s*"version": .*"{key}": ?\['
    return FileKind(name, "JSON", (".json",), _starts(start))


# Pages of release 0.1.0 name no generator, so they are known by their style.
_PAGE = (
    r'<!DOCTYPE html>\n<html lang="en">\n<head>\n(<meta [^>]*>\n)*'
    r'(<meta name="generator" content="twostate">'
    r"|<title>[^<]*</title>\n<style>\nbody \{ max-width: 58rem; [^}]* color: #1c2127;)"
)
_TRACES = r"# twostate trace table, format \d+\n"

REPORT = FileKind("report", "HTML", (".html", ".htm"), _starts(_PAGE))
TEX_REPORT = FileKind(
    "report",
    "LaTeX",
    (".tex",),
    _starts(r"\\documentclass(?s:.*?)\\begin\{document\}\n\n.*\n\n\S*Written by twostate "),
)
MARKDOWN_REPORT = FileKind("report", "Markdown", (".md",), _starts(r"# .*\n\nWritten by twostate "))
JUNIT = FileKind(
    "JUnit file", "XML", (".xml",), _starts(r'<testsuites>\s*<testsuite name="twostate" tests=')
)
RESULTS = _json("result of verify", "claims")
MUTANTS = _json("list of planted errors", "mutants")
STORE = FileKind("store", "SQLite", (".sqlite",), _is_store)
PHOTON_TABLE = _table("photon table", r"# twostate photon table, format \d+\n")
TRACE_TABLE = _table("trace table", _TRACES)
# `write_traces` also saves measured traces, which a simulation must not replace.
SIMULATED_TRACES = _table("simulated trace table", _TRACES + r'(#.*\n)*?# settings: .*"seed": ')
BURST_TABLE = _table("burst table", r'(?!.*"ends_burst")"burst",.*"format_version"\n')
DWELL_TABLE = _table("dwell table", r'"burst",.*"ends_burst",.*"format_version"\n')
PHOTON_HDF5 = FileKind("simulated measurement", "Photon-HDF5", (".hdf5", ".h5"), _is_simulated_hdf5)
