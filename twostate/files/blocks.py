"""The tables in a text. Lines of words end one table; notes or another table may follow."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import compress, count
from typing import NamedTuple

from twostate.errors import InputError, quoted
from twostate.files.headings import meaning, unnumbered
from twostate.files.layout import MAX_HEAD_LINES, TableLayout, sniff
from twostate.files.lines import cells_of, is_blank, is_comment
from twostate.files.rows import parse_rows
from twostate.files.spelling import ABSENT, GROUP_SPACE, UNIT, is_number, is_word
from twostate.files.table import Table
from twostate.files.units import words_of

_SUMMARY = (
    r'[ \t",;|]*(?:(?:total|sum|mean|average|avg|median|variance|min|max|count)\b'
    r"|(?:n|sd|std|stdev|sem)(?![^\s,;=:]))"
)
_ID = re.compile(r"0\d+|\d+\.\d*[1-9]\d*")
_TELLING_COLUMNS = 8
"""The first few columns tell a row from a note."""
_SMALL_MATRIX = 10
"""Rows. So few, under a title of their own, are results and not data."""
_LOPSIDED = 4
"""A first table this many times shorter than another is a preface, such as a calibration."""


class _Block(NamedTuple):
    layout: TableLayout
    span: range
    """The characters of its rows."""


def parse_tables(
    text: str, name: str, left_out: list[str], *, decimal_comma: bool = False
) -> list[Table]:
    """The main table, and any that repeat its heading, from the text that `decode` gives.
    Other lines with numbers in them are added to `left_out`."""
    layout = sniff(text, name, decimal_comma=decimal_comma)
    whole = _Block(layout, range(_length(layout), len(text)))
    table = None
    if not _ends_in_a_note(text, whole):  # most files are one table, so try that first
        with suppress(InputError):
            table = _parsed(text, whole, name)
    if table is not None and all(map(table.is_numeric, compress(count(), layout.shape))):
        return [table]
    blocks = _blocks(text, layout, name, decimal_comma)
    if table is not None and blocks == [whole]:
        return [table]
    longest = max(len(block.span) for block in blocks)
    main = next(block for block in blocks if len(block.span) * _LOPSIDED >= longest)
    kept = [block for block in blocks if block is main or _repeats(block, main.layout, text)]
    notes = main.layout.notes + _around(text, kept, name, left_out)
    header = main.layout.header
    tables = []
    for layout, span in kept:
        place = f"{name}, from line {layout.lines_above + 1}" if len(kept) > 1 else name
        if len(header) == layout.width and (layout.header_in_doubt or not layout.header):
            layout = replace(layout, header=header, header_in_doubt=main.layout.header_in_doubt)
        table = _parsed(text, _Block(layout, span), name)
        tables.append(replace(table, name=place, other_notes=table.other_notes + notes))
    return tables


def _length(layout: TableLayout) -> int:
    return sum(len(line) + 1 for line in layout.preamble)


def _parsed(text: str, block: _Block, name: str) -> Table:
    """Ids such as 007 and 1.10 are not numbers."""
    cells = enumerate(zip(block.layout.header, block.layout.first_row, strict=False))
    typed = [c for c, (heading, x) in cells if _ID.fullmatch(x) and meaning(heading) == "label"]
    return parse_rows(text, block.span, block.layout, name, typed)


def _ends_in_a_note(text: str, block: _Block) -> bool:
    tail = text[max(block.span.start, len(text) - 2**16) :].rstrip(' \t",;|\n')
    cells = cells_of(last := tail.rpartition("\n")[2][:10_000], block.layout.separator)
    has_numbers = any(map(is_number, compress(cells, block.layout.shape)))
    return not has_numbers or re.match(_SUMMARY, last, re.IGNORECASE) is not None


def _blocks(text: str, layout: TableLayout, name: str, decimal_comma: bool) -> list[_Block]:
    blocks, start = [], 0
    while True:
        start += _length(layout)
        end = _end(text, start, layout)
        blocks.append(_Block(layout, range(start, end)))
        line, start = layout.lines_above + text.count("\n", start, end), end
        try:
            layout = sniff(text, name, decimal_comma=decimal_comma, start=start, line=line)
        except InputError:  # the rest is named as left out
            return blocks


def _end(text: str, start: int, layout: TableLayout) -> int:
    """Where the rows end. A stray line among them stays, so that it is reported as a fault."""
    row, stray = _patterns(layout)
    headings = {unnumbered(line) for line in layout.preamble} - {""}
    at = text.index("\n", start) + 1
    while found := stray.search(text, at):
        line, at = found[0], found.end() + 1
        if is_comment(line):
            continue
        before = text[text.rfind("\n", 0, found.start() - 1) + 1 : found.start() - 1]
        cells = cells_of(line[:10_000], layout.separator)
        values = list(compress(cells, layout.shape))
        if is_blank(before) or unnumbered(line) in headings or re.match(_SUMMARY, line, re.I):
            return found.start()
        is_prose = is_word(cells[0]) and len(cells) != len(layout.shape)
        if any(map(is_number, values)) and not is_prose:
            continue
        is_header = len(values) > 1 and all(map(is_word, values)) and not is_prose
        is_alone = row.match(text, at) or not any(values)  # or a row of missing values
        if is_header or not is_alone or not row.search(text, at):
            return found.start()
    return len(text)


def _patterns(layout: TableLayout) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """For a row, and for a line that is neither a row nor empty."""
    mark, spaced = re.escape(layout.separator), layout.separator == " "

    def value(comma: bool) -> str:
        digits = rf"[\d.{',' * comma}{GROUP_SPACE}]"
        space = "" if spaced else r"[ \u00a0]?"
        return rf"(?:[-+−]?(?:{digits}++(?:e[-+−]?\d+)?(?:{space}(?:{UNIT}))?|inf\w*)|{ABSENT})"

    number = rf'(?:" *{value(True)}? *"|{value(layout.separator != ",")})'
    if spaced:
        indent, gap, word = r"[ \t]*+", r"(?:[ \t]++|$)", r'(?>"[^"\n]*"|\S*)'
    else:
        indent, gap, word = "", rf"(?:{mark}|$)", rf'(?> *"[^"\n]*" *|[^{mark}\n]*)'
    pad = "" if spaced else " *+"
    shape = layout.shape[: layout.shape.index(True) + _TELLING_COLUMNS]
    cells = "".join((f"{pad}{number}?{pad}" if numeric else word) + gap for numeric in shape)
    empty = "".join((pad if numeric else word) + gap for numeric in shape)
    row = rf"(?!{_SUMMARY})(?!{indent}{empty}){indent}{cells}"
    flags = re.MULTILINE | re.IGNORECASE
    return re.compile(f"^{row}", flags), re.compile(rf'^(?![ \t",;|]*+$)(?!{row}).+', flags)


def _repeats(block: _Block, main: TableLayout, text: str) -> bool:
    """Whether a table has the main one's columns, under its header or a title like its own."""
    layout, span = block
    if len(layout.shape) != len(main.shape):
        return False
    only_titles = main.notes and not main.header and not layout.header
    if only_titles and text.count("\n", span.start, span.stop) > _SMALL_MATRIX:
        return True
    names, main_names = (list(map(unnumbered, x.header)) for x in (layout, main))
    if any(names) and names == main_names:
        return True
    if any(names) and any(main_names) and not layout.header_in_doubt:
        return False
    titles = ({word for x in y.notes for word in words_of(x)[:1]} for y in (layout, main))
    return bool(set.intersection(*({unnumbered(word) for word in x} - {""} for x in titles)))


def _around(text: str, kept: list[_Block], name: str, left_out: list[str]) -> tuple[str, ...]:
    """The lines that belong to no table that is read."""
    notes: list[str] = []
    starts = [0, *(block.span.stop for block in kept)]
    ends = [*(block.span.start - _length(block.layout) for block in kept), len(text)]
    for start, end in zip(starts, ends, strict=True):
        lines = text[start:end].strip("\n").split("\n", MAX_HEAD_LINES)[:MAX_HEAD_LINES]
        notes += [line for line in lines if not is_blank(line)]
        if any(re.search(r"\d", line) for line in lines):
            first, last = (text.count("\n", 0, at) for at in (start, end))
            place = f"lines {first + 1} to {last}" if last > first + 1 else f"line {last}"
            left_out.append(f"{name}, {place} ({quoted(lines[0].strip())})")
    return tuple(notes)
