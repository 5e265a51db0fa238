"""From the lines of one table to a Table. pandas parses them."""

import io
import re
import warnings
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from twostate.errors import InputError
from twostate.files.layout import TableLayout
from twostate.files.lines import COMMENT, cells_of
from twostate.files.packing import MAX_CELLS, most_values
from twostate.files.reading import line_error
from twostate.files.spelling import is_number
from twostate.files.table import Table

MAX_COLUMNS = 10_000


def parse_rows(
    text: str, span: range, layout: TableLayout, name: str, typed: Collection[int]
) -> Table:
    """The rows are these characters of the text. The `typed` columns stay as they were typed."""
    if layout.padded_width > MAX_COLUMNS:
        raise InputError(f"{name}: the limit is {MAX_COLUMNS:,} columns")
    # Empty lines cost cells too, so a small file can ask for many.
    most = min(MAX_CELLS, most_values(len(span)))
    if len(span) > most / layout.padded_width < text.count("\n", span.start, span.stop):
        raise InputError(f"{name}: the limit is {most:,} cells for a file of this size")
    body = _Body(text, span)
    if "#" in body or "%" in body:
        body = _Body(COMMENT.sub("", str(body)))
    if layout.padded_width == 1 and '""' in body:  # pandas' missing value, and no empty row
        body = _Body(re.sub('^""$', "nan", str(body), flags=re.MULTILINE))
    beside: list[str] = []
    frame = _parse(body, layout, name, typed, beside)
    if '"' in body and len(frame) != str(body).count("\n"):
        raise _unclosed_quote(str(body), layout, name)
    if layout.padded_width > layout.width:
        filled = frame.iloc[:, layout.width :].notna().to_numpy().any(axis=0)
        more = len(filled) - int(filled[::-1].argmax()) if filled.any() else 0
        header = layout.header and layout.header + ("",) * more
        layout = replace(layout, width=layout.width + more, header=header)
    table = Table(name, layout, frame, tuple(beside))
    return replace(table, frame=frame.dropna(how="all")) if table.empty(0).any() else table


class _Body(io.TextIOBase):
    """Part of a text, handed over piece by piece: a copy would double the memory."""

    def __init__(self, text: str, span: range | None = None) -> None:
        self._text, self._span = text, range(len(text)) if span is None else span
        self._unread = self._span

    def __contains__(self, mark: str) -> bool:
        return self._text.find(mark, self._span.start, self._span.stop) >= 0

    def __str__(self) -> str:
        return self._text[self._span.start : self._span.stop]

    def read(self, size: int | None = -1) -> str:
        piece = self._unread if size is None or size < 0 else self._unread[:size]
        self._unread = self._unread[len(piece) :]
        return self._text[piece.start : piece.stop]


def _parse(
    body: _Body, layout: TableLayout, name: str, typed: Collection[int], beside: list[str]
) -> Any:
    import pandas as pd

    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            warnings.simplefilter("error", pd.errors.ParserWarning)
            return pd.read_csv(
                body,
                sep=r"\s+" if layout.separator == " " else layout.separator,
                decimal=layout.decimal,
                names=range(layout.padded_width),
                dtype=dict.fromkeys(typed, str) or None,
                index_col=False,
                skipinitialspace=" " in body,  # it slows the parser
                skip_blank_lines=False,  # so that rows count lines
                keep_default_na=False,
                na_values=[""],
            )
    except (pd.errors.ParserWarning, pd.errors.ParserError) as error:
        if (rows := _without_notes(str(body), layout, name, beside)) != str(body):
            return _parse(_Body(rows), layout, name, typed, beside)
        if str(body).count('"') % 2:
            raise _unclosed_quote(str(body), layout, name) from error
        raise InputError(f"{name}: cannot read this table ({str(error).strip()})") from error


def _without_notes(body: str, layout: TableLayout, name: str, beside: list[str]) -> str:
    """Moves to `beside` what lies beyond the table. A number just beyond it is no note."""
    mark = re.escape(layout.separator)
    cell, gap = rf'(?> *"[^"\n]*"[^{mark}\n]*|[^{mark}\n]*)', mark
    if layout.separator == " ":
        cell, gap = r'(?>"[^"\n]*"|[^ \t\n]+)', r"[ \t]++"

    def cut(row: re.Match[str]) -> str:
        if (cells := cells_of(row[2], layout.separator)) and is_number(cells[0]):
            line = layout.lines_above + body.count("\n", 0, row.start()) + 1
            cause = f"there are more values than the table's {layout.padded_width} columns"
            raise line_error(name, line, cause)
        if cells:
            beside.append(row[2])
        return row[1]

    indent = r"[ \t]*+" * (layout.separator == " ")
    longer = rf"^({indent}(?:{cell}{gap}){{{layout.padded_width - 1}}}{cell}){gap}(.*)"
    return re.sub(longer, cut, body, flags=re.MULTILINE)


def _unclosed_quote(body: str, layout: TableLayout, name: str) -> InputError:
    odd = next((i for i, line in enumerate(body.split("\n")) if line.count('"') % 2), 0)
    return line_error(name, layout.lines_above + odd + 1, "a quote is not closed on its line")
