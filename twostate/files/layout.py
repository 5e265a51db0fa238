"""How a text table is laid out: its separator, its header, and the line where its rows start."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from twostate.errors import InputError
from twostate.files.reading import line_error
from twostate.files.spelling import decimal_mark, is_number
from twostate.files.units import time_unit

MAX_HEAD_LINES = 1000
"""The rows must start within this many lines."""
MAX_LINE_LENGTH = 1_000_000
COMMENT = re.compile(r'^[ \t"]*(?:%|#(?!N/A|[A-Z/0]+[!?]|#+[,;\t]\d)).*', re.MULTILINE)
"""A comment line; not a row that starts with a spreadsheet's #N/A, #DIV/0! or ####."""
SEPARATORS = ("\t", ";", "|", ",", " ")
"""In order of preference. A space stands for any run of spaces and tabs."""

_SAMPLE_ROWS = 9
_USUAL_HEAD = 2**16
_SPACED_CELL = re.compile(r'"([^"]*)"|(\S+(?:\s+[(\[][^()\[\]]*[)\]])?)', re.ASCII)


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    width: int
    """The number of columns, without those that trailing separators add."""
    padded_width: int
    header: tuple[str, ...]
    """Empty if there is none."""
    header_in_doubt: bool
    """It may be a comment or a title that has as many words as there are columns."""
    preamble: tuple[str, ...]
    """Every line above the rows, the header included."""
    commas_in_doubt: bool
    """Rows such as 12,5 were read as two columns, but may be one with decimal commas."""


def sniff(text: str, name: str, *, decimal_comma: bool = False) -> Layout:
    """Learn what a row looks like from the last of the opening lines, then find the first row."""
    head = text[:_USUAL_HEAD]  # splitting copies what is left over
    lines = head.split("\n", MAX_HEAD_LINES)
    if len(lines) <= MAX_HEAD_LINES and len(head) < len(text):
        lines = text.split("\n", MAX_HEAD_LINES)
    del lines[MAX_HEAD_LINES:]
    if len(text) > MAX_LINE_LENGTH < max(map(len, lines)):
        raise InputError(f"{name}: a table's lines may have up to {MAX_LINE_LENGTH:,} characters")
    sample = _sample(lines)
    try:
        rows, in_doubt = _best_split(sample), False
        if rows.separator == "," and all(is_number(row.strip()) for row in sample if "," in row):
            single = decimal_comma or _is_one_column(lines)
            rows, in_doubt = _split(sample, ";") if single else rows, single is None
        separator = rows.separator
        shapes = {shape: count for shape, count in rows.shapes.items() if any(shape)}
        if not shapes:
            where = f" in its first {MAX_HEAD_LINES} lines" if len(lines) == MAX_HEAD_LINES else ""
            raise InputError(f"{name}: found no rows of numbers{where}")
        shape = max(shapes, key=lambda shape: (shapes[shape], sum(shape)))
        start = _first_row(lines, separator, shape)
        if separator != " " and start + 1 < len(lines):  # traces side by side end one by one
            first, second = (_shape(_cells(line, separator)) for line in lines[start : start + 2])
            shape = first if first == second and len(first) > len(shape) else shape
        header, line = _header(lines[:start], separator, len(shape))
    except csv.Error as error:
        raise InputError(f"{name}: this is not a table ({error})") from error
    if 0 < len(header) < len(shape):
        raise line_error(
            name,
            line + 1,
            f"the header names {len(header)} columns, but the rows have {len(shape)}. Name "
            "every column, or start the line with # if it is a title. With decimal commas, "
            "separate the columns by semicolons or tabs",
        )
    mark = decimal_mark([cell for cell in rows.cells if "," in cell and is_number(cell)])
    width = max(len(shape), len(header))
    return Layout(
        separator=separator,
        decimal="," if mark == "," != separator else ".",
        width=width,
        padded_width=max(width, lines[start].count(separator) + 1 if separator != " " else 0),
        header=tuple(header),
        header_in_doubt=is_comment(lines[line]) or separator == " " or separator not in lines[line],
        preamble=tuple(lines[:start]),
        commas_in_doubt=in_doubt and not (header and "," in lines[line]),
    )


def is_comment(line: str) -> bool:
    return COMMENT.match(line) is not None


def _sample(lines: list[str]) -> list[str]:
    sample = []
    for line in reversed(lines):
        if re.search(r"\d", line) and not is_comment(line):
            sample.append(line)
            if len(sample) == _SAMPLE_ROWS:
                break
    return sample


class _Split(NamedTuple):
    separator: str
    cells: list[str]
    shapes: Counter[tuple[bool, ...]]

    @property
    def merit(self) -> tuple[int, int]:
        """The most numbers in rows of one shape, and then the fewest cells."""
        numbers = max((count * sum(shape) for shape, count in self.shapes.items()), default=0)
        return numbers, self.cells.count("") - len(self.cells)


def _split(sample: list[str], separator: str) -> _Split:
    rows = [_cells(line, separator) for line in sample]
    return _Split(separator, [cell for row in rows for cell in row], Counter(map(_shape, rows)))


def _best_split(sample: list[str]) -> _Split:
    splits, present = [], " ".join(["", *sample, ""])
    for mark in filter(present.__contains__, SEPARATORS):
        splits.append(_split(sample, mark))
        if all(map(all, splits[-1].shapes)):
            break
    return max(splits, key=lambda split: split.merit)


def _is_one_column(lines: list[str]) -> bool | None:
    """For rows such as 12,5; None if they do not show it. A title looks like one column's name."""
    rows = [row for line in lines[:-1] if is_number(row := line.strip())]
    if any(re.fullmatch(r"-?\d+,0\d+", row) for row in rows) or any("," not in x for x in rows[1:]):
        return True
    # Decimals have one length, or else lose their last zeros.
    tails = {row.partition(",")[2] for row in rows}
    padded = any(len(tail) > 1 and tail.endswith("0") for tail in tails)
    return False if padded and len(set(map(len, tails))) > 1 else None


def _first_row(lines: list[str], separator: str, shape: tuple[bool, ...]) -> int:
    """A damaged first row counts as a row, so that it is reported and not dropped as a title."""
    damaged = None
    for index, line in enumerate(lines):
        if is_comment(line) or not (found := _shape(_cells(line, separator))):
            continue
        if found == shape:
            break
        if not any(found) or (len(found) != len(shape) and not found[0]):
            damaged = None
        elif damaged is None:
            damaged = index
    return index if damaged is None else damaged


def _header(lines: list[str], separator: str, width: int) -> tuple[list[str], int]:
    """The names and their line: the last plain line above the rows, or else the last comment."""
    filled = [i for i, line in enumerate(lines) if line.strip(' \t",;|#%-=')]
    plain = [i for i in filled if not is_comment(lines[i])]
    if plain:
        names = _cells(lines[plain[-1]], separator)
        units = [name.strip("()[]") for name in names]
        above = _cells(lines[plain[-2]], separator) if len(plain) > 1 else []
        if any(map(time_unit, units)) and len(above) >= width:  # a row of units under the names
            units += [""] * len(above)
            pairs = zip(above, units, strict=False)
            return [f"{a} ({u})" if u and f"({u})" not in a else a for a, u in pairs], plain[-2]
        if len(names) > 1 and separator != " ":
            return names, plain[-1]
    for index in [*plain[-1:], *filled[-1:]]:
        line = lines[index].lstrip(" #%")
        aligned = re.split(r"\s{2,}", line.strip())
        splits = [_cells(line, separator), aligned, *(_cells(line, mark) for mark in SEPARATORS)]
        for names in splits if width > 1 else splits[-1:]:
            if len(names) == width and not any(_shape(names)):
                return names, index
    return [], 0


def _cells(line: str, separator: str) -> list[str]:
    """Without the empty ones at the end."""
    if separator == " ":
        return [quoted or bare for quoted, bare in _SPACED_CELL.findall(line)]
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _shape(cells: list[str]) -> tuple[bool, ...]:
    return tuple(map(is_number, cells))
