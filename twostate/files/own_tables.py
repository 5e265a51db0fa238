"""Tables that twostate writes. Their comments count the rows, so a cut between two rows shows."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TextIO

from twostate.errors import InputError
from twostate.files.kinds import PHOTON_TABLE, TRACE_TABLE
from twostate.files.table import Table
from twostate.files.writing import PathLike, replacing
from twostate.results import jsonable

FORMAT_VERSION = 1
ROWS_PER_WRITE = 100_000


@contextmanager
def own_table(
    path: PathLike, subject: str, rows: int, notes: Mapping[str, Any], force: bool = False
) -> Iterator[TextIO]:
    """The open file, with its comments written. It appears only if the block succeeds."""
    with (
        replacing(path, PHOTON_TABLE if subject == "photon" else TRACE_TABLE, force=force) as draft,
        draft.open("w", encoding="utf-8", newline="\n") as file,
    ):
        file.write(comments(subject, rows, notes))
        yield file


def comments(subject: str, rows: int, notes: Mapping[str, Any]) -> str:
    lines = [f"twostate {subject} table, format {FORMAT_VERSION}", f"rows: {rows}"]
    lines += [f"{' '.join(key.split())}: {json.dumps(x)}" for key, x in jsonable(notes).items()]
    return "".join(f"# {line}\n" for line in lines)


def is_own(table: Table, subject: str) -> bool:
    return any(f"twostate {subject} table" in line for line in table.layout.preamble)


def check_own_comments(table: Table, subject: str) -> None:
    comments = "\n".join(table.layout.preamble)
    if not (version := re.search(rf"twostate {subject} table\W+format (\d{{1,9}})", comments)):
        return
    if int(version[1]) > FORMAT_VERSION:
        raise InputError(f"{table.name}: format {version[1]} needs a newer twostate")
    stated = re.search(r"# rows: (\d{1,18})", comments)
    if stated and int(stated[1]) != len(table):
        raise InputError(
            f"{table.name}: it has {len(table):,} rows, but its comments say {stated[0]!r}. "
            "Is the file cut off? If you changed the rows, delete that line"
        )
