"""Excel workbooks. Each sheet becomes a text table, so one reader finds its header and rows."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from twostate.errors import InputError
from twostate.files.folders import WORKBOOK, ZIP, unzipping
from twostate.files.reading import MAX_TEXT_BYTES, quoted
from twostate.files.spelling import is_number

MAX_SHEET_CELLS = 50_000_000

_BREAKS = re.compile(r'[\s"\0]+')
_WIDE_COLUMN = re.compile(rb' r="([A-Z]{2,})\d')
_ROW = re.compile(rb' r="[A-Z]*(\d{1,18})')


def sheet_texts(
    data: bytes, name: str, wanted: str | None, skipped: list[str]
) -> list[tuple[str, str]]:
    """Each sheet's name and text; a line is a row. Hidden sheets and notes go to `skipped`."""
    _check_size(data, name)
    texts = []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [x for x in book.sheets_metadata if x.typ == SheetTypeEnum.WorkSheet]
        hidden = [x.name for x in sheets if x.visible != SheetVisibleEnum.Visible and not wanted]
        for title in matching([x.name for x in sheets], wanted, name):
            place = f"{name}, sheet {quoted(title)}"
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            if sheet.start is None:
                continue
            rows = sheet.to_python(preserve_errors=True)
            if title in hidden or not any(is_number(_cell(x)) for row in rows for x in row):
                skipped.append(place)
                continue
            lines = ["\t".join(map(_cell, row)) + "\n" for row in rows]
            texts.append((place, "\n" * sheet.start[0] + "".join(lines)))
    except CalamineError as error:
        raise InputError(f"{name}: cannot read this workbook ({error})") from error
    if not texts:
        raise InputError(f"{name}: found no sheet with rows of numbers")
    return texts


@contextmanager
def offering_sheets(data: bytes, wanted: str | None) -> Iterator[None]:
    """A fault in one sheet of several may only mean that it holds settings or results."""
    try:
        yield
    except InputError as error:
        in_a_sheet = data.startswith(ZIP) and ", sheet " in str(error)
        if wanted or not in_a_sheet or "--sheet" in str(error):
            raise
        if len(CalamineWorkbook.from_filelike(io.BytesIO(data)).sheet_names) < 2:
            raise
        raise InputError(f"{error} (--sheet NAME reads only some sheets)") from error


def matching(names: Iterable[str], wanted: str | None, file: str) -> list[str]:
    """The sheets or variables that --sheet names; all of them without it."""
    names, pattern = list(names), "*" if wanted is None else str(wanted).casefold()
    found = [name for name in names if name.casefold() == pattern]
    found = found or [name for name in names if fnmatchcase(name.casefold(), pattern)]
    if names and not found:
        listing = ", ".join(map(quoted, names[:12]))
        raise InputError(f"{file}: --sheet {quoted(wanted)} matches none of {listing}")
    return found


def _cell(value: Any) -> str:
    if type(value) is float:
        return repr(value).removesuffix(".0")
    if isinstance(value, CellError):
        return "NaN"
    return _BREAKS.sub(" ", str(value * 1 if isinstance(value, bool) else value))


def _check_size(data: bytes, name: str) -> None:
    """A sheet is held as a full rectangle, so one stray cell far away can cost gigabytes."""
    with unzipping(data, name) as archive:
        if WORKBOOK not in archive.namelist():
            raise InputError(f"{name}: this is not an .xlsx workbook; if it is a zip, unpack it")
        if (size := sum(member.file_size for member in archive.infolist())) > MAX_TEXT_BYTES:
            raise InputError(
                f"{name}: it unpacks to {size:,} bytes; the limit is {MAX_TEXT_BYTES:,}"
            )
        for member in archive.infolist():
            with archive.open(member) as file:
                xml = file.read(member.file_size + 1)
            if b"sheetData" not in xml:
                continue
            last = max({b"Z", *_WIDE_COLUMN.findall(xml)}, key=lambda x: (len(x), x))
            width = sum(26**i * (letter - 64) for i, letter in enumerate(last[:-9:-1]))
            height = max((int(found[1]) for found in _ROW.finditer(xml)), default=0)
            if width * height > MAX_SHEET_CELLS:
                raise InputError(
                    f"{name}: a sheet reaches to column {last[:8].decode()} and row {height:,}; "
                    f"the limit is {MAX_SHEET_CELLS:,} cells a sheet, empty ones included"
                )
