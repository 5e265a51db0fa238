"""The table that says in which condition each file of a series was measured."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from twostate.errors import InputError, quoted
from twostate.files.folders import source_of
from twostate.files.layout import MAX_HEAD_LINES
from twostate.files.lines import SEPARATORS, cells_of, is_comment
from twostate.files.reading import line_error
from twostate.files.spelling import as_number, decimal_mark, is_number, is_word
from twostate.files.units import without_brackets
from twostate.files.workbooks import is_workbook, sheet_texts

Condition = dict[str, float]
Rows = dict[int, list[str]]
"""The cells of each line, by its number."""

MOST_LINES = 100_000
_FILE = re.compile(r"#?\s*(data.?)?(file.?names?|files?|paths?|folders?)", re.IGNORECASE)
_UNIT = re.compile(r"[(\[{/][ (\[]*([^)\]}]+)")
_WITH_UNIT = re.compile(r"(.*\d)(?:\s+|(?=.?[MNKCV%]$))([^\W\d_]+(?:/\w+)?|°C|%)")


class ConditionTable(NamedTuple):
    sets: list[tuple[list[Path], Condition]]
    """The files that share each condition, in the table's order."""
    units: dict[str, str]
    """As typed, of the columns that have one."""


def read_conditions(path: Path, files: Sequence[Path]) -> ConditionTable:
    header, column, rows = _table(path)
    by_place: dict[Path | str, list[int]] = defaultdict(list)
    for line, row in rows.items():
        for place in _places(row[column], path.parent):
            by_place[place].append(line)
    lines: dict[Path, list[int]] = {}
    claimed: dict[tuple[int, str], Path] = {}
    for file in files:
        real = Path(os.path.realpath(file))
        keys: tuple[Path | str, ...] = (
            real,
            real.parent,
            file.name.casefold(),
            file.stem.casefold(),
        )
        lines[file] = next(filter(None, map(by_place.get, keys)), [])
        if not lines[file]:
            raise InputError(f"{path}: no row names the file {file}")
        if (twin := claimed.setdefault((lines[file][0], file.name.casefold()), file)) != file:
            cause = f"this could be {file} or {twin}; give its folder too"
            raise line_error(str(path), lines[file][0], cause)
    used = {line: rows[line] for found in lines.values() for line in found}
    conditions, units = _conditions(header, column, used, str(path))
    sets: dict[tuple[tuple[str, float], ...], list[Path]] = {}
    for file, (first, *others) in sorted(lines.items(), key=lambda item: item[1]):
        if clash := [line for line in others if conditions[line] != conditions[first]]:
            raise line_error(str(path), clash[0], f"{file} has another condition in line {first}")
        sets.setdefault(tuple(conditions[first].items()), []).append(file)
    return ConditionTable([(paths, dict(values)) for values, paths in sets.items()], units)


def _table(path: Path) -> tuple[list[str], int, Rows]:
    """The header, the column of files, and the rows. It is mostly words, so the heading `file`
    finds it, and not a run of numbers as in a table of data."""
    source = source_of(path)
    text = sheet_texts(source, None, [])[0][1] if is_workbook(source) else source.take_text()
    if len(lines := text.split("\n", MOST_LINES)) > MOST_LINES:
        raise InputError(f"{path}: a table of conditions has at most {MOST_LINES:,} lines")

    headers: dict[int, tuple[str, list[str], int]] = {}
    for separator, (number, line) in product(SEPARATORS, enumerate(lines[:MAX_HEAD_LINES], 1)):
        header = _cells(re.sub(r"(?i)^# *|(?<=file) (?=name)", "", line), separator)
        named = [i for i, heading in enumerate(header) if _FILE.fullmatch(heading)]
        if named and len(header) > 1:
            headers.setdefault(number, (separator, header, named[0]))
    if not headers:
        raise InputError(f"{path}: it needs a column named file, and one for each condition")
    number = next(n for n in headers if n + 1 not in headers)  # a title may start with `File` too
    separator, header, column = headers[number]
    below = enumerate(lines[number:], number + 1)
    rows = {n: row for n, x in below if not is_comment(x) and (row := _cells(x, separator))}
    # R and pandas give their column of row numbers no heading.
    if all(len(row) > len(header) and row[0].isdigit() for row in rows.values()) and rows:
        rows = {n: row[1:] for n, row in rows.items()}
    return header, column, {n: row + [""] * (len(header) - len(row)) for n, row in rows.items()}


def _cells(line: str, separator: str) -> list[str]:
    return cells_of(line[:10_000].partition(" # ")[0], separator)


def _conditions(
    header: list[str], files: int, rows: Rows, name: str
) -> tuple[dict[int, Condition], dict[str, str]]:
    """Every other column that is mostly numbers, by its name as typed less its unit; and those
    units."""
    conditions: dict[int, Condition] = {line: {} for line in rows}
    typed: dict[str, str] = {}
    for line, row in rows.items():
        if any(row[len(header) : len(header) + 1]):
            raise line_error(name, line, "the row has more cells than the header")
    for column, heading in enumerate(header):
        heading = re.sub(r"^\[(\w+)\]", r"\1", heading)
        key = without_brackets(heading).partition("/")[0].strip()
        cells = [row[column] for row in rows.values()]
        numbers, units = zip(*map(_number_and_unit, cells), strict=True)
        numeric = sum(map(is_number, numbers))
        if column == files or not key or not numeric or sum(map(is_word, numbers)) > numeric:
            continue
        common = next(filter(None, units), "")
        if common != "%" and (shown := common or "".join(_UNIT.findall(heading)[:1]).strip()):
            typed[key] = shown
        for (line, condition), cell, number, unit in zip(
            conditions.items(), cells, numbers, units, strict=True
        ):
            try:
                if key in condition:
                    raise ValueError("is in a second column of that name")
                condition[key] = as_number(number, decimal_mark(numbers))
                if not math.isfinite(condition[key]):
                    raise ValueError("is no value")
                if condition[key] and unit != common:  # 0 needs none
                    raise ValueError("does not have the unit of the other cells")
            except ValueError as cause:
                raise line_error(name, line, f"{quoted(cell)} in {key} {cause}") from None
    if not any(conditions.values()):
        raise InputError(f"{name}: it needs a named column of numbers beside {header[files]}")
    return conditions, typed


def _number_and_unit(cell: str) -> tuple[str, str]:
    """The number stays in its own unit, but `5%` is 0.05, as in every table."""
    if not (found := _WITH_UNIT.fullmatch(cell)):
        return cell, ""
    return cell if found[2] == "%" else found[1], re.sub("^[µμ]", "u", found[2])


def _places(name: str, folder: Path) -> set[Path | str]:
    """The files or folders that a row leads to, from the table's folder or from here. Failing
    those, its last name: it may be a path on another machine."""
    name = name.replace("\\", "/")
    places = (Path(os.path.realpath(base / name)) for base in (folder, Path()) if name)
    return set(filter(os.path.exists, places)) or {name.rpartition("/")[2].casefold()}
