"""Text tables, however they were saved. pandas parses the rows; errors give the file's line."""

import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.files.layout import COMMENT, Layout, sniff
from twostate.files.reading import line_error, quoted
from twostate.files.spelling import as_number, decimal_mark
from twostate.files.units import name_and_unit

MAX_COLUMNS = 10_000
MAX_CELLS = 500_000_000


@dataclass(frozen=True)
class Table:
    """Rows without the empty ones and the comments. Columns count from 0."""

    name: str
    layout: Layout
    frame: Any
    """A DataFrame whose index counts lines from the first row."""

    def __len__(self) -> int:
        return len(self.frame)

    def label(self, column: int) -> str:
        """The column's name in the header, or its number."""
        header = self.layout.header
        return header[column] if header and header[column] else f"column {column + 1}"

    def find(self, pattern: str) -> int | None:
        return find_column(self.layout.header, pattern, self.name)

    @cached_property
    def _numeric(self) -> dict[int, np.ndarray]:
        """In a short file, asking pandas for a column again and again outlasts the parsing."""
        columns = self.frame.items()
        return {column: cells.to_numpy() for column, cells in columns if cells.dtype.kind in "iuf"}

    def is_numeric(self, column: int) -> bool:
        return column in self._numeric

    def empty(self, column: int) -> np.ndarray:
        """True at each empty cell."""
        if self.is_numeric(column):
            return np.isnan(self._numeric[column])
        return self.frame[column].isna().to_numpy()

    def numbers(self, column: int, absent: Sequence[str] = ()) -> np.ndarray:
        """Integers or floats. An empty cell or an `absent` word is NaN; another is an error."""
        if self.is_numeric(column):
            return self._numeric[column]
        codes, words = self.words(column)
        decimal = decimal_mark(words)
        if decimal is None and self.layout.decimal == ",":
            decimal = ","
        values = np.empty(len(words))
        for code, word in enumerate(words):
            try:
                values[code] = as_number("" if word.casefold() in absent else word, decimal)
            except ValueError as cause:
                message = f"{quoted(word)} in {self.label(column)} {cause}"
                raise self.error(codes == code, message) from None
        return values[codes]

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

    def line(self, row: int) -> int:
        return len(self.layout.preamble) + int(self.frame.index[row]) + 1

    def error(self, faulty: np.ndarray, cause: str) -> InputError:
        """An error on the line of the first row that `faulty` marks."""
        return line_error(self.name, self.line(int(faulty.argmax())), cause)


def find_column(header: Sequence[str], pattern: str, file: str) -> int | None:
    """The column whose name, in lower case and without its unit, matches `pattern`."""
    names = [name_and_unit(heading)[0] for heading in header]
    found = [column for column, name in enumerate(names) if re.fullmatch(pattern, name)]
    if len(found) > 1:
        first, second = (quoted(header[column]) for column in found[:2])
        raise InputError(f"{file}: {first} and {second} mean the same; rename one")
    return found[0] if found else None


def parse_table(text: str, name: str, *, decimal_comma: bool = False) -> Table:
    """From the text that `decode` gives."""
    layout = sniff(text, name, decimal_comma=decimal_comma)
    if layout.padded_width > MAX_COLUMNS:
        raise InputError(f"{name}: the limit is {MAX_COLUMNS:,} columns")
    start = sum(len(line) + 1 for line in layout.preamble)
    # Empty lines cost cells too, so a small file can ask for many.
    most_rows = MAX_CELLS / layout.padded_width
    if len(text) > most_rows < text.count("\n", start):
        raise InputError(f"{name}: the limit is {MAX_CELLS:,} cells")
    body = _Body(text, start)
    if "#" in body or "%" in body:
        body = _Body(COMMENT.sub("", str(body)))
    frame = _parse(body, layout, name)

    table = Table(name, layout, frame)
    if '"' in body and len(frame) != str(body).count("\n"):
        raise _unclosed_quote(str(body), layout, name)
    if layout.padded_width > layout.width:
        extra = frame.iloc[:, layout.width :].notna().to_numpy().any(axis=1)
        if extra.any():
            raise table.error(extra, _too_many(layout))
    if table.empty(0).any():
        table = Table(name, layout, frame.dropna(how="all"))
    return table


class _Body(io.TextIOBase):
    """The text from `start` on, handed over piece by piece: a copy would double the memory."""

    def __init__(self, text: str, start: int = 0) -> None:
        self._text, self._start, self._end = text, start, start

    def __contains__(self, mark: str) -> bool:
        return self._text.find(mark, self._start) >= 0

    def __str__(self) -> str:
        return self._text[self._start :]

    def read(self, size: int | None = -1) -> str:
        start = self._end
        self._end = len(self._text) if size is None or size < 0 else start + size
        return self._text[start : self._end]


def _parse(body: _Body, layout: Layout, name: str) -> Any:
    import pandas as pd

    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            warnings.simplefilter("error", pd.errors.ParserWarning)
            return pd.read_csv(
                body,
                sep=r"\s+" if layout.separator == " " else layout.separator,
                decimal=layout.decimal,
                names=range(layout.padded_width),
                index_col=False,
                skipinitialspace=" " in body,  # it slows the parser
                skip_blank_lines=False,  # so that rows count lines
                keep_default_na=False,
                na_values=[""],
            )
    except pd.errors.ParserWarning as error:
        raise line_error(name, len(layout.preamble) + 1, _too_many(layout)) from error
    except pd.errors.ParserError as error:
        trailing = f"[ {layout.separator}]"
        trimmed = re.sub(f"(?<!{trailing}){trailing}++$", "", str(body), flags=re.MULTILINE)
        if trimmed != str(body):
            return _parse(_Body(trimmed), layout, name)
        if place := re.search(r"fields in line (\d+)", str(error)):
            line = len(layout.preamble) + int(place[1])
            raise line_error(name, line, _too_many(layout)) from error
        if "inside string" in str(error):
            raise _unclosed_quote(str(body), layout, name) from error
        raise InputError(f"{name}: cannot read this table ({str(error).strip()})") from error


def _too_many(layout: Layout) -> str:
    return f"there are more values than the table's {layout.width} columns"


def _unclosed_quote(body: str, layout: Layout, name: str) -> InputError:
    odd = next((i for i, line in enumerate(body.split("\n")) if line.count('"') % 2), 0)
    return line_error(name, len(layout.preamble) + odd + 1, "a quote is not closed on its line")
