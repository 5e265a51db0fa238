"""A table's cells as numbers or words. Errors give the file's line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from twostate.errors import InputError, quoted
from twostate.files.layout import TableLayout
from twostate.files.reading import line_error
from twostate.files.spelling import as_number, decimal_mark, is_absent, is_number, split_unit
from twostate.files.units import name_and_unit, time_unit

_MINUTES = re.compile(r"\d\d?:\d\d[.,]\d")
"""Excel's way. With no fraction, they could be hours and minutes."""
_CLOCK = re.compile(rf"(\d{{4}}-\d\d-\d\d[T ]|\d+ days? )?\d+:\d\d:\d\d|{_MINUTES.pattern}")
_DURATION_UNIT = re.compile(r"(time|tau|dwell|duration|delay)\w* units?$", re.IGNORECASE)
_OPENING = 1000
"""The rows that show what a column holds."""


@dataclass(frozen=True)
class Table:
    """Rows without the empty ones and the comments. Columns count from 0."""

    name: str
    layout: TableLayout
    frame: Any
    """A DataFrame whose index counts lines from the first row."""
    other_notes: tuple[str, ...] = ()
    """What the file says below the table, or on other sheets."""

    def __len__(self) -> int:
        return len(self.frame)

    def label(self, column: int) -> str:
        """The column's name in the header, or its number."""
        header = self.layout.header
        return header[column] if header and header[column] else f"column {column + 1}"

    def find(self, pattern: str) -> int | None:
        return find_column(self.layout.header, pattern, self.name)

    def taken(self, rows: np.ndarray) -> Self:
        return replace(self, frame=self.frame.iloc[rows])

    @cached_property
    def _numeric(self) -> dict[int, np.ndarray]:
        """In a short file, asking pandas for a column again and again outlasts the parsing."""
        columns = self.frame.items()
        return {column: cells.to_numpy() for column, cells in columns if cells.dtype.kind in "iuf"}

    def is_numeric(self, column: int) -> bool:
        return column in self._numeric

    def opening(self, column: int) -> np.ndarray:
        """Its first numbers, with NaN for any other cell. Nothing here is refused."""
        if self.is_numeric(column):
            return self._numeric[column][:_OPENING]
        part = replace(self, frame=self.frame[[column]].iloc[:_OPENING])
        codes, words = part.words(column)
        if not _CLOCK.match(words[0]):
            cells = part.frame.where(np.array(list(map(is_number, words)))[codes, None])
            part = replace(part, frame=cells)
        try:
            return part.numbers(column)
        except InputError:
            return np.full(len(part), np.nan)

    def count_numbers(self, column: int) -> int:
        """Among its first cells that are not empty."""
        if self.is_numeric(column):
            values = self._numeric[column]
            start = values[:_OPENING]
            return int(np.count_nonzero(start == start) or np.count_nonzero(values == values))
        cells = self.frame[column].dropna()[:_OPENING].astype(str).str.strip()
        return sum(map(is_number, cells))

    def empty(self, column: int) -> np.ndarray:
        """True at each empty cell."""
        if self.is_numeric(column):
            return np.isnan(self._numeric[column])
        return self.frame[column].isna().to_numpy()

    def numbers(self, column: int, *, gaps: bool = False) -> np.ndarray:
        """Integers or floats. An empty cell is NaN, and with `gaps` so is a word such as NA."""
        if self.is_numeric(column):
            return self._numeric[column]
        if self.frame[column].dtype == bool:
            return self.frame[column].to_numpy(int)
        codes, words = self.words(column)
        if _CLOCK.match(words[0]):
            return self._clock(column, codes, words)
        decimal = decimal_mark(words)
        if decimal is None and self.layout.decimal == ",":
            decimal = ","
        values, unit = np.empty(len(words)), self.unit(column)
        for code, word in enumerate(words):
            try:
                values[code] = as_number("" if gaps and is_absent(word) else word, decimal)
                if split_unit(word)[1].strip("%") != unit and values[code] == values[code]:
                    raise ValueError("does not have the unit of the cells above it")
            except ValueError as cause:
                message = f"{quoted(word)} in {self.label(column)} {cause}"
                raise self.error(codes == code, message) from None
        return values[codes]

    def unit(self, column: int) -> str:
        """The one that its cells carry, as in `33.3 ms`. A clock's readings become seconds."""
        if self.is_numeric(column):
            return ""
        cells = self.frame[column].dropna()[:_OPENING].astype(str).str.strip()
        first = next((cell for cell in cells if not is_absent(cell)), "")
        return "s" if _CLOCK.match(first) else split_unit(first)[1].strip("%")

    def words(self, column: int) -> tuple[np.ndarray, list[str]]:
        """Each row's index into the distinct cells, which are listed as they first appear."""
        cells = self.frame[column]
        if cells.dtype == object:  # numbers from one stretch of a long file, text from another
            cells = cells.astype(str)
        codes, distinct = cells.factorize(use_na_sentinel=False)
        merged: dict[str, int] = {}
        texts = distinct.astype(str).fillna("").str.strip().tolist()
        recoded = [merged.setdefault(text, len(merged)) for text in texts]
        return np.array(recoded)[codes], list(merged)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """All that is written around the rows, and the words beside the first of them."""
        few = min(len(self), _OPENING) / 2
        aside = [c for c in range(self.layout.width) if self.count_numbers(c) < few]
        if not aside:
            return (*self.layout.notes, *self.other_notes)
        rows = self.frame[aside][:_OPENING].dropna(how="all").drop_duplicates()
        names = self.layout.header or ("",) * self.layout.width

        def said(column: int, cell: str) -> str:
            """A unit alone belongs to its heading; under `unit`, to a duration before it."""
            if not time_unit(cell):
                return cell
            pair = " ".join(names[max(column - 1, 0) : column + 1])
            return f"{pair if _DURATION_UNIT.search(pair) else names[column]} {cell}"

        cells = rows.astype(str).fillna("").to_numpy().tolist()
        lines = ("\t".join(map(said, aside, row)).strip() for row in cells)
        return (*self.layout.notes, "\t".join(names[c] for c in aside), *lines, *self.other_notes)

    def line(self, row: int) -> int:
        return self.layout.lines_above + int(self.frame.index[row]) + 1

    def error(self, faulty: np.ndarray, cause: str) -> InputError:
        """An error on the line of the first row that `faulty` marks."""
        return line_error(self.name, self.line(int(faulty.argmax())), cause)

    def _clock(self, column: int, codes: np.ndarray, words: list[str]) -> np.ndarray:
        """Seconds since the first row."""
        import pandas as pd

        readings: Any
        if words[0][4:5] == "-":
            readings = pd.to_datetime(words, format="ISO8601", errors="coerce", utc=True)
        else:
            spans = ["0:" * bool(_MINUTES.match(x)) + x.replace(",", ".") for x in words]
            spans = [span if _CLOCK.match(span) else "" for span in spans]
            readings = pd.to_timedelta(spans, errors="coerce")
        if (faulty := readings.isna()[codes]).any():
            word = quoted(words[codes[faulty.argmax()]])
            raise self.error(faulty, f"{word} in {self.label(column)} is not a time")
        return ((readings - readings[0]) / pd.Timedelta(seconds=1)).to_numpy()[codes]


def find_column(header: Sequence[str], pattern: str, file: str) -> int | None:
    """The column whose name, in lower case and without its unit, matches `pattern`."""
    names = [name_and_unit(heading)[0] for heading in header]
    found = [column for column, name in enumerate(names) if re.fullmatch(pattern, name)]
    if len(found) > 1:
        first, second = (quoted(header[column]) for column in found[:2])
        raise InputError(f"{file}: {first} and {second} mean the same; rename one")
    return found[0] if found else None
