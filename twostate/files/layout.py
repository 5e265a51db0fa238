"""How a text table is laid out: its separator, its header, and the line where its rows start."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import compress
from statistics import median_low
from typing import NamedTuple

from twostate.errors import InputError
from twostate.files.header import Header, are_column_numbers, find_header
from twostate.files.headings import meaning
from twostate.files.lines import SEPARATORS, Shape, cells_of, is_blank, is_comment, shape_of
from twostate.files.reading import line_error
from twostate.files.spelling import decimal_mark, is_absent, is_number, is_word

MAX_HEAD_LINES = 1000
"""The rows must start within this many lines."""
MAX_LINE_LENGTH = 1_000_000

_SAMPLE_ROWS = 9
_USUAL_HEAD = 2**16
_LABEL = re.compile(r'[\s",;|]*([^\W\d][^\t",;|\d.]*)')
_SETTING = re.compile(r"=|: |^\s*@")
_TITLE = re.compile(r"[A-Z][a-z]+ \d+")


class NoTable(InputError):
    """Notes or settings, which a folder or a workbook may hold beside its data."""


@dataclass(frozen=True)
class TableLayout:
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
    shape: Shape = ()
    """Of the columns up to the first empty one, beyond which there may be notes."""
    first_row: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """The preamble, without the header."""
    lines_above: int = 0
    """The file's lines before the first row."""


def sniff(
    text: str, name: str, *, decimal_comma: bool = False, start: int = 0, line: int = 0
) -> TableLayout:
    """Learn what a row looks like from the first run of rows, then find the first of them.
    The table lies from the character `start` on, below `line` lines."""
    lines = _head(text, start, name)
    sample = _sample(lines)
    try:
        rows, in_doubt = _best_split(sample), False
        if rows.separator == "," and all(is_number(row.strip()) for row in sample if "," in row):
            single = decimal_comma or _is_one_column(lines)
            rows, in_doubt = _split(sample, ";") if single else rows, single is None
        separator, shape = rows.separator, _usual_shape(rows)
        first = _first_row(lines, separator, shape, rows.rows[1:]) if shape else None
        if first is None:
            where = f" in its first {MAX_HEAD_LINES} lines" if len(lines) == MAX_HEAD_LINES else ""
            raise NoTable(f"{name}: found no rows of numbers{where}")
        first_row = cells_of(lines[first], separator)
        least = len(shape) - shape[::-1].index(True)
        header = _header(lines, first, separator, range(least, len(shape) + 1), rows.rows[1:])
    except csv.Error as error:
        raise InputError(f"{name}: this is not a table ({error})") from error
    names = header.names if header else []
    if (
        header
        and not header.in_doubt
        and len(names) < least > lines[header.line].count(separator) + 1
    ):
        raise line_error(
            name,
            line + header.line + 1,
            f"the header names {len(names)} columns, but the rows have {len(shape)}. Name "
            "every column, or start the line with # if it is a title. With decimal commas, "
            "separate the columns by semicolons or tabs",
        )
    mark = decimal_mark(
        [cell for row in rows.rows for cell in row if "," in cell and is_number(cell)]
    )
    width = max(len(shape), len(names))
    fields = [len(row) for row in rows.rows] if separator == " " else _fields(sample, separator)
    certain = header.line if header and not header.in_doubt else None
    return TableLayout(
        separator=separator,
        decimal="," if mark == "," != separator else ".",
        width=width,
        padded_width=max(width, median_low(fields)),
        header=tuple(names + [""] * (width - len(names)) if names else ()),
        header_in_doubt=certain is None,
        preamble=tuple(lines[:first]),
        commas_in_doubt=in_doubt and not (header and "," in lines[header.line]),
        shape=shape,
        first_row=tuple(first_row),
        notes=tuple(x for i, x in enumerate(lines[:first]) if i != certain and not is_blank(x)),
        lines_above=line + first,
    )


def _head(text: str, start: int, name: str) -> list[str]:
    size = _USUAL_HEAD  # splitting copies what is left over
    while len(lines := text[start : start + size].split("\n", MAX_HEAD_LINES)) <= MAX_HEAD_LINES:
        if start + size >= len(text) or len(lines[-1]) > MAX_LINE_LENGTH:
            break
        size *= 4
    del lines[MAX_HEAD_LINES:]
    if size > MAX_LINE_LENGTH < max(map(len, lines)):
        raise InputError(f"{name}: a table's lines may have up to {MAX_LINE_LENGTH:,} characters")
    return lines


def _sample(lines: list[str]) -> list[str]:
    """The first long run of lines that may be rows; in a short table, the longest run."""
    labels: Counter[str] = Counter()

    def is_setting(line: str) -> bool:
        """Rows may start with a word too, but theirs comes again."""
        if not (label := _LABEL.match(line)) or not is_word(label[1].split()[0]):
            return _SETTING.search(line) is not None and not line.lstrip()[0].isdigit()
        if not labels:
            labels.update(x[1] for x in map(_LABEL.match, lines) if x)
        return labels[label[1]] == 1 or _SETTING.search(line) is not None

    run: list[str] = []
    longest = run
    for line in lines:
        is_plain = line[:1].isdecimal()  # as most rows are
        if not is_plain and (is_blank(line) or is_comment(line) or is_absent(line.strip())):
            continue
        if not is_plain and not re.search(r"(?<![^\W_])\d", line):
            run = []
        elif is_plain or not is_setting(line):
            run.append(line)
            longest = run if len(run) >= len(longest) else longest
        if len(run) == _SAMPLE_ROWS:
            break
    return longest


class _Split(NamedTuple):
    separator: str
    rows: list[list[str]]
    shapes: Counter[Shape]

    @property
    def merit(self) -> tuple[int, int]:
        """The most numbers in rows of one shape, and then the fewest cells."""
        numbers = max((count * sum(shape) for shape, count in self.shapes.items()), default=0)
        return numbers, sum(row.count("") - len(row) for row in self.rows)


def _split(sample: list[str], separator: str) -> _Split:
    rows = [cells_of(line, separator) for line in sample]
    return _Split(separator, rows, Counter(map(shape_of, rows)))


def _fields(sample: list[str], separator: str) -> list[int]:
    return [len(row) for row in csv.reader(sample, delimiter=separator, skipinitialspace=True)]


def _best_split(sample: list[str]) -> _Split:
    splits, present = list[_Split](), " ".join(["", *sample, ""])
    for mark in filter(present.__contains__, SEPARATORS):
        if mark == " " and splits and _has_only_words_with_spaces(splits[0]):
            break
        splits.append(_split(sample, mark))
        if all(map(all, splits[-1].shapes)):
            break
    return max(splits, key=lambda split: split.merit)


def _has_only_words_with_spaces(split: _Split) -> bool:
    """Between tabs, `mol 1` is one cell, but `0.5 1` is two."""
    spaced = (cell.split() for row in split.rows for cell in row if " " in cell)
    return split.merit[0] > 0 and not any(all(map(is_number, words)) for words in spaced)


def _usual_shape(split: _Split) -> Shape:
    """Empty for a few lines of prose with numbers in it."""
    shapes = {shape: count for shape, count in split.shapes.items() if any(shape)}
    words = (cell for row in split.rows for cell in row if is_word(cell))
    numbers = (count * sum(shape) for shape, count in shapes.items())
    if not shapes or (len(split.rows) < _SAMPLE_ROWS and len(set(words)) > sum(numbers)):
        return ()
    shape = max(shapes, key=lambda shape: (shapes[shape], sum(shape)))
    for column in range(shape.index(True), len(shape)):
        if not shape[column] and not any(any(row[column : column + 1]) for row in split.rows):
            return shape[:column]
    return shape


def _is_one_column(lines: list[str]) -> bool | None:
    """For rows such as 12,5; None if they do not show it. A title looks like one column's name."""
    rows = [row for line in lines[:-1] if is_number(row := line.strip())]
    if any(re.fullmatch(r"-?\d+,0\d+", row) for row in rows) or any("," not in x for x in rows[1:]):
        return True
    # Decimals have one length, or else lose their last zeros.
    tails = {row.partition(",")[2] for row in rows}
    padded = any(len(tail) > 1 and tail.endswith("0") for tail in tails)
    return False if padded and len(set(map(len, tails))) > 1 else None


def _first_row(
    lines: list[str], separator: str, shape: Shape, below: list[list[str]]
) -> int | None:
    """A damaged first row counts as a row, so that it is reported and not dropped as a title."""
    damaged, numbered = None, False
    for index, line in enumerate(lines):
        if line == '""' and len(shape) == 1:  # pandas' missing value
            break
        if is_comment(line) or _TITLE.fullmatch(line) or not (cells := cells_of(line, separator)):
            continue
        values, found = list(compress(cells, shape)), shape_of(cells)
        if not numbered and (numbered := are_column_numbers(cells, below)):
            damaged = None
        elif len(values) == sum(shape) and all(shape_of(values)) and found[0] >= shape[0]:
            # A rule of dashes lies under a header, and Origin's -- is a missing value.
            if line.strip(" \t,;|-") or "---" not in line:
                break
        elif not any(map(is_number, values)) or (len(found) != len(shape) and is_word(cells[0])):
            damaged = None
        elif damaged is None:
            damaged = index
    else:
        return damaged
    return index if damaged is None else damaged


def _header(
    lines: list[str], first: int, separator: str, widths: range, below: list[list[str]]
) -> Header | None:
    """R leaves the column of its row names without a name."""
    above = cells_of(lines[first - 1], separator) if first else []
    if are_column_numbers(above, below):
        if is_word(above[0]):
            return Header(above, first - 1, False)
        first -= 1
    header = find_header(tuple(lines[:first]), separator, widths)
    line, row = lines[first - 1].strip() if first else "", lines[first].strip()
    names = cells_of(line, separator)
    if len(names) + 1 not in widths or is_comment(line) or not all(map(is_word, names)):
        return header
    short = len(names) < widths[0] and any(map(meaning, names))
    if row.startswith('"') and (short or line.startswith('"')):
        has_row_names = row.count('"') < 2 * widths[-1]  # R puts no number in quotes
    else:
        labels = [cells[0] for cells in below]
        counts = all(map(str.isdigit, labels)) and len(set(labels)) == len(labels)
        has_row_names = short and counts and (separator != "," or "." in row)
    return Header(["", *names], first - 1, False) if has_row_names else header
