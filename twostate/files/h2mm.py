"""H2MM_C's text: two lines a burst, its times in clock ticks and then its colours."""

import re
from itertools import islice

import numpy as np

from twostate.errors import quoted
from twostate.files.layout import MAX_HEAD_LINES
from twostate.files.lines import is_comment
from twostate.files.photon_columns import COLOURS, PhotonColumns
from twostate.files.reading import line_error

_SPACES = str.maketrans('\t,;"', "    ")
_INTEGERS = re.compile(r"[0-9 ]*")
_MANY_DIGITS = re.compile(r"\d\d")


def is_h2mm(text: str) -> bool:
    """Whether it opens with lines of whole numbers, of which every second has single digits."""
    lines = (found[0].translate(_SPACES) for found in re.finditer(".+", text))
    filled = (line for line in islice(lines, MAX_HEAD_LINES) if _holds_data(line))
    opening = list(islice(filled, 8))
    ticks, colours = opening[: len(opening) // 2 * 2 : 2], opening[1::2]
    return (
        all(map(_INTEGERS.fullmatch, opening[:2]))
        and any(map(_MANY_DIGITS.search, ticks))
        and not any(map(_MANY_DIGITS.search, colours))
    )


def parse_h2mm(text: str, name: str) -> PhotonColumns:
    numbers: list[int] = []
    rows: list[np.ndarray] = []
    for number, line in enumerate(text.translate(_SPACES).split("\n"), 1):
        if not line.strip() or is_comment(line) or not (rows or _holds_data(line)):
            continue
        if not _INTEGERS.fullmatch(line):
            word = next(word for word in line.split(" ") if not _INTEGERS.fullmatch(word))
            raise line_error(name, number, f"{quoted(word)} is not a whole number from 0 up")
        numbers.append(number)
        rows.append(np.fromstring(line, np.int64, sep=" "))
        if len(rows) % 2 == 0 and len(rows[-1]) != len(rows[-2]):
            cause = f"{len(rows[-1])} colours follow {len(rows[-2])} times; is the file cut off?"
            raise line_error(name, number, cause)
    if len(rows) % 2:
        raise line_error(name, numbers[-1], "these times have no colours; is the file cut off?")

    ticks, colours = np.concatenate(rows[::2]), np.concatenate(rows[1::2])
    offsets = np.cumsum([0, *map(len, rows[::2])])

    def line_of(photon: int | np.integer, colour: bool = False) -> int:
        return numbers[2 * (np.searchsorted(offsets, photon, side="right") - 1) + colour]

    if ticks.max() == np.iinfo(np.int64).max:  # where the parser leaves any larger number
        raise line_error(name, line_of(ticks.argmax()), "a time does not fit in 64 bits")
    if (unknown := colours > 2).any():
        cause = f"{colours[unknown.argmax()]} is not a colour ({COLOURS})"
        raise line_error(name, line_of(unknown.argmax(), colour=True), cause)
    description = {"format": "H2MM_C text", "rows": len(rows)}
    return PhotonColumns(name, ticks, colours, offsets, "ticks", line_of, description)


def _holds_data(line: str) -> bool:
    """Not a title, a comment or an empty line."""
    return line.lstrip()[:1].isdigit()
