"""A result's tables, as a folder of CSV files."""

import os
import re
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from typing import TextIO

import numpy as np

from twostate.errors import InputError
from twostate.files.kinds import result_table
from twostate.files.own_tables import ROWS_PER_WRITE, comments
from twostate.files.writing import PathLike, check_outputs, new_folder, replacing
from twostate.results import Columns
from twostate.sharing import legible

_NOT_TEXT = re.compile(r"\s*[=+\-@]|[\W\deE]*\d[\W\deE]*$")
"""What a spreadsheet would take for a formula, a number or a date."""


def write_tables(
    folder: PathLike,
    analysis: str,
    tables: Mapping[str, Columns],
    *,
    inputs: Collection[PathLike] = (),
    force: bool = False,
) -> list[Path]:
    """As `ANALYSIS_NAME.csv`. None appears until all are written.

    The analysis's other tables in the folder are removed, or they would pass for this result's.
    """
    if not isinstance(folder, str | os.PathLike):
        raise InputError(f"give the folder for the tables, not {type(folder).__name__}")
    paths = [Path(folder, f"{analysis}_{name}.csv") for name in tables]
    with new_folder(Path(folder)), ExitStack() as drafts:
        outputs = [(path, result_table(path.stem)) for path in paths]
        check_outputs(*outputs, inputs=inputs, force=force)
        for (path, kind), columns in zip(outputs, tables.values(), strict=True):
            draft = drafts.enter_context(replacing(path, kind, force=force))
            with draft.open("w", encoding="utf-8-sig", newline="\n") as file:
                _write(file, path.stem, columns)
    kept = set(map(os.path.realpath, [*paths, *inputs]))
    for path in Path(folder).glob(f"{analysis}_*.csv"):
        with suppress(OSError):  # a folder, or someone else's file
            if os.path.realpath(path) not in kept and result_table(path.stem).recognises(path):
                path.unlink()
    return paths


def _write(file: TextIO, name: str, columns: Columns) -> None:
    arrays = [x if isinstance(x, np.ndarray) else np.array(x, object) for x in columns.values()]
    rows = max(map(len, arrays), default=0)
    file.write(comments("result", rows, {"name": name}) + ",".join(map(_text, columns)) + "\n")
    for start in range(0, rows, ROWS_PER_WRITE):
        cells = (map(_cell, array[start : start + ROWS_PER_WRITE].tolist()) for array in arrays)
        file.writelines(",".join(row) + "\n" for row in zip(*cells, strict=True))


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return _text(value)
    return "" if value is None or value != value else f"{value:.15g}"


@lru_cache(maxsize=1024)
def _text(text: str) -> str:
    """An apostrophe makes a spreadsheet take a cell for text."""
    text = legible(text).replace("\n", " ").replace('"', '""')
    return f'"\'{text}"' if _NOT_TEXT.match(text) else f'"{text}"'
