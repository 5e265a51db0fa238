"""Excel workbooks. Each sheet becomes a text table, so one reader finds its header and rows."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from string import ascii_uppercase, digits
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from twostate.errors import InputError, naming, quoted
from twostate.files.blocks import parse_tables
from twostate.files.folders import WORKBOOK, Source
from twostate.files.layout import MAX_HEAD_LINES, NoTable
from twostate.files.table import Table
from twostate.files.unpacking import ZIP, unzipped, unzipping

MAX_SHEET_CELLS = 50_000_000

_CELL_BYTES = 16
"""A cell, even an empty one, takes as much memory as this many bytes of a text table."""
_BREAKS = re.compile(r'[\s"\0]+', re.ASCII)
_PLACE = re.compile(rb"""r(?<=\sr)\s*+=\s*+["']([A-Za-z]*+\d{1,18})""")
_UNPLACED = rb"<%b\b(?! r=)(?![^>]*\sr\s*=)"
_SHARED_CELL = re.compile(rb"""t=["']s["'][^<]*<(?:\w+:)?v>\s*(\d{1,9})""")


def is_workbook(source: Source) -> bool:
    if not source.data.startswith(ZIP):
        return False
    with unzipping(source.data, source.name) as archive:
        return WORKBOOK in archive.namelist()


def sheet_tables(texts: list[tuple[str, str]], name: str, skipped: list[str]) -> list[Table]:
    """Sheets of notes or settings go to `skipped`, and what they say goes with each table."""
    tables: list[Table] = []
    notes: list[str] = []
    for place, text in texts:
        try:
            found = parse_tables(text, place, skipped)
        except NoTable:
            found = []
        if sum(map(len, found)) > (len(texts) > 1):  # one row is settings under their names
            tables += found
        else:
            skipped.append(place)
            notes += text.split("\n", MAX_HEAD_LINES)[:MAX_HEAD_LINES]
    if not tables:
        raise NoTable(f"{name}: found no sheet with rows of numbers")
    return [replace(table, other_notes=(*table.other_notes, *notes)) for table in tables]


def sheet_texts(source: Source, wanted: str | None, skipped: list[str]) -> list[tuple[str, str]]:
    """Each sheet's name and text; a line is a row. Hidden sheets go to `skipped`."""
    _check_size(source)
    name, texts = source.name, []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        sheets = [x for x in book.sheets_metadata if x.typ == SheetTypeEnum.WorkSheet]
        hidden = [x.name for x in sheets if x.visible != SheetVisibleEnum.Visible and not wanted]
        with naming(name):
            titles = matching([x.name for x in sheets], wanted)
        for title in titles:
            place = f"{name}, sheet {quoted(title)}"
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            if title in hidden:
                skipped.append(place)
            elif sheet.start is not None:
                rows = sheet.to_python(preserve_errors=True)
                lines = ["\t".join(map(_cell, row)) + "\n" for row in rows]
                texts.append((place, "\n" * sheet.start[0] + "".join(lines)))
    except CalamineError as error:
        raise InputError(f"{name}: cannot read this workbook ({error})") from error
    return texts


@contextmanager
def offering_sheets(source: Source, wanted: str | None) -> Iterator[None]:
    """A fault in one sheet of several may only mean that it holds results."""
    try:
        yield
    except InputError as error:
        in_a_sheet = source.data.startswith(ZIP) and ", sheet " in str(error)
        if wanted or not in_a_sheet or "--sheet" in str(error):
            raise
        if len(CalamineWorkbook.from_filelike(io.BytesIO(source.data)).sheet_names) < 2:
            raise
        raise InputError(f"{error} (--sheet NAME reads only some sheets)") from error


def matching(names: Iterable[str], wanted: str | None) -> list[str]:
    """The sheets or variables that --sheet names; all of them without it."""
    names, typed = list(names), "*" if wanted is None else str(wanted)
    pattern = re.compile(".*".join(map(re.escape, typed.split("*"))), re.IGNORECASE | re.DOTALL)
    found = [typed] if typed in names else list(filter(pattern.fullmatch, names))
    if names and not found:
        listing = ", ".join(map(quoted, names[:12]))
        raise InputError(f"--sheet {quoted(wanted)} matches none of {listing}")
    return found


def _cell(value: Any) -> str:
    if type(value) is float:
        return repr(value).removesuffix(".0")
    if isinstance(value, CellError):
        return "NaN"
    return _BREAKS.sub(" ", str(value * 1 if isinstance(value, bool) else value))


def _check_size(source: Source) -> None:
    """A sheet is held as a full rectangle, so one stray cell far away can cost gigabytes. So can
    one long text that many cells share."""
    name, allowance = source.name, source.allowance
    uses: Counter[bytes] = Counter()
    lengths: list[int] = []
    with unzipping(source.data, name) as archive:
        for member, xml in unzipped(archive, archive.namelist(), name, allowance):
            if "sharedstrings" in member.casefold():
                lengths = list(map(len, re.split(rb"<(?:\w+:)?si\b", xml)[1:]))
            if b"sheetData" not in xml:
                continue
            uses.update(_SHARED_CELL.findall(xml))
            width, height = _extent(xml)
            reach = f"sheet reaches to column {width:,} and row {height:,}"
            if width * height > MAX_SHEET_CELLS:
                raise InputError(
                    f"{name}: a {reach}; the limit is {MAX_SHEET_CELLS:,} cells a sheet, "
                    "empty ones included"
                )
            allowance.spend(_CELL_BYTES * width * height, name, f"A {reach}: delete stray cells")
    allowance.spend(sum(n * sum(lengths[int(i) : int(i) + 1]) for i, n in uses.items()), name)


def _extent(xml: bytes) -> tuple[int, int]:
    """Columns and rows. A cell or row that does not give its place follows the one before."""
    places = b" ".join(_PLACE.findall(xml)).upper()
    columns, rows = (
        set(places.translate(None, x.encode()).split()) for x in (digits, ascii_uppercase)
    )
    last = max(columns, key=lambda x: (len(x), x), default=b"")
    width = sum(26**i * (letter - 64) for i, letter in enumerate(last[:-9:-1]))
    height = max(map(int, rows), default=0)
    prefix = rb"(?:\w++:)?" * (b":c" in xml or b":row" in xml)  # it slows the search
    cell, row = (re.compile(_UNPLACED % (prefix + tag)) for tag in (b"c", b"row"))
    if cell.search(xml):
        width += max(len(cell.findall(part)) for part in xml.split(b"row>"))
    return width, height + len(row.findall(xml))
