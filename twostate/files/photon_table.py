"""Photon tables: one row a photon, with the columns `burst`, `time` and `colour`."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.files.photon_columns import COLOURS, PhotonColumns
from twostate.files.reading import line_error, quoted
from twostate.files.table import Table
from twostate.files.units import name_and_unit, time_unit
from twostate.files.writing import PathLike, replacing
from twostate.numerics.photons import Photons

FORMAT_VERSION = 1

_BURST = r"bursts? ?(id|index|idx|number|num|no|nr)?"
_TIME = r"((arrival|macro|photon) ?)?(t|times?|time ?stamps?|ticks?)( ticks?)?"
_COLOUR = r"(photon ?)?colou?rs?"
_COLOUR_OF = {
    word: colour
    for colour, words in enumerate(["0 d dd donor", "1 a da acceptor", "2 aa"])
    for word in words.split()
}
_BURST_NUMBER = re.compile(r"-?[0-9][0-9.,\s]*")
_ABOUT_TIMES = re.compile(r"(?<![a-z])(time|unit)", re.IGNORECASE)
_NO_BURST = ("", "nan", "na", "n/a", "#n/a")
_ROWS_PER_WRITE = 100_000


def photon_columns(table: Table, *, unit_given: bool) -> PhotonColumns:
    _check_own_comments(table)
    burst, time, colour = table.find(_BURST), table.find(_TIME), table.find(_COLOUR)
    layout, unit = table.layout, None
    if time is not None and colour is not None:
        unit = _stated_unit(table, time, unit_given)
        labels = layout.header
    elif layout.header and not (layout.header_is_comment and time is None):
        raise InputError(
            f"{table.name}: no column is named {'time' if time is None else 'colour'}. The header "
            f"has {', '.join(map(quoted, layout.header[:10]))}; it needs time, colour and, "
            "unless this is one trajectory, burst"
        )
    else:
        burst, time, colour = _unnamed_columns(table)
        labels = ("column 1", "column 2", "column 3")

    if not unit and not unit_given:
        _check_no_other_unit(table)
    roles = {"burst": burst, "time": time, "colour": colour}
    columns = {role: labels[column] for role, column in roles.items() if column is not None}
    times, colours = table.numbers(time), _colours(table, colour)
    offsets = np.array([0, len(table)]) if burst is None else _offsets(table, burst)
    description = {"format": "photon table", "rows": len(table), "columns": columns}
    return PhotonColumns(table.name, times, colours, offsets, unit, table.line, description)


def write_photons(
    path: PathLike, photons: Photons, settings: Mapping[str, Any] | None = None
) -> None:
    """Write a table that `read_photons` gives back exactly, with `settings` in its comments."""
    notes = {"photons": len(photons), **(settings or {})}
    bursts = np.repeat(np.arange(1, photons.bursts + 1), np.diff(photons.offsets))
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"# twostate photon table, format {FORMAT_VERSION}\n")
        file.writelines(f"# {key}: {json.dumps(value)}\n" for key, value in notes.items())
        file.write("burst,time (s),colour\n")
        for start in range(0, len(photons), _ROWS_PER_WRITE):
            part = slice(start, start + _ROWS_PER_WRITE)
            columns = (x[part].tolist() for x in (bursts, photons.times, photons.colours))
            file.write("".join(f"{b},{t!r},{c}\n" for b, t, c in zip(*columns, strict=True)))


def _check_own_comments(table: Table) -> None:
    """A table that we wrote says how long it is, so a cut between two rows shows."""
    comments = "\n".join(table.layout.preamble)
    if not (version := re.search(r"twostate photon table\W+format (\d{1,9})", comments)):
        return
    if int(version[1]) > FORMAT_VERSION:
        raise InputError(f"{table.name}: format {version[1]} needs a newer twostate")
    stated = re.search(r"# photons: (\d{1,18})", comments)
    if stated and int(stated[1]) != len(table):
        raise InputError(
            f"{table.name}: it has {len(table):,} rows, but its comments say {stated[0]!r}. "
            "Is the file cut off? If you changed the rows, delete that line"
        )


def _stated_unit(table: Table, time: int, unit_given: bool) -> str | None:
    name, unit = name_and_unit(table.label(time))
    if "tick" in name + unit:
        return "ticks"
    if unit and not time_unit(unit) and not unit_given:
        raise InputError(
            f"{table.name}: the unit in {quoted(table.label(time))} is not known; "
            "give --time-unit, or --clock for ticks"
        )
    return time_unit(unit)


def _check_no_other_unit(table: Table) -> None:
    """Seconds are the default, but not under a line such as `# times in ms`."""
    lines, named = table.layout.preamble, table.find(_TIME) is not None
    for number, line in enumerate(lines, 1):
        units = {time_unit(word) for word in re.findall(r"[^\W\d_]+", line)} - {None, "s", "min"}
        if units and not (named and (number == len(lines) or not _ABOUT_TIMES.search(line))):
            cause = f"{quoted(line)} suggests that times may not be in seconds; give --time-unit"
            raise line_error(table.name, number, cause)


def _unnamed_columns(table: Table) -> tuple[int | None, int, int]:
    """The times vary the most, and a burst's rows lie together. Ties go to the usual order."""
    width = table.layout.width
    if width not in (2, 3):
        raise InputError(
            f"{table.name}: found no header, and rows of {width} values. Add a header that "
            "names the columns burst, time and colour"
        )
    codes = [table.frame[column].factorize()[0] for column in range(width)]
    distinct = [code.max() + 1 for code in codes]
    time = max(range(width), key=lambda column: (distinct[column], column == width - 2))
    others = [column for column in range(width) if column != time]
    if width == 2:
        return None, time, others[0]
    burst, colour = sorted(others, key=lambda c: (np.diff(codes[c]) < 0).any())
    if table.is_numeric(burst) and np.modf(np.nan_to_num(table.numbers(burst)))[0].any():
        raise InputError(f"{table.name}: cannot tell which column is which; add a header")
    return burst, time, colour


def _colours(table: Table, column: int) -> np.ndarray:
    if table.is_numeric(column):
        values = table.numbers(column)
        if ((values == 0) | (values == 1) | (values == 2)).all():
            return values.astype(np.uint8)
    codes, words = table.words(column)
    colours = [_COLOUR_OF.get(re.sub(r"[.,]0*$", "", word.casefold())) for word in words]
    if None in colours:
        word = words[code := colours.index(None)]
        cause = f"{quoted(word)} is not a colour ({COLOURS})"
        raise table.error(codes == code, cause if word else "no colour; is the file cut off?")
    return np.array(colours, np.uint8)[codes]


def _offsets(table: Table, column: int) -> np.ndarray:
    if table.is_numeric(column):
        ids = table.numbers(column)
        faulty = ~np.isfinite(ids)
    else:
        # Bursts may have names, but a word among numbers is a damaged cell.
        ids, words = table.words(column)
        numbered = np.array([_BURST_NUMBER.fullmatch(word) is not None for word in words])
        named = np.array([word.casefold() not in _NO_BURST for word in words])
        faulty = ~(numbered if numbered.any() else named)[ids]
    if faulty.any():
        raise table.error(faulty, "the burst is missing, or is not a number like the others")
    starts = np.append(0, np.flatnonzero(ids[1:] != ids[:-1]) + 1)
    first_starts = starts[np.unique(ids[starts], return_index=True)[1]]
    if len(first_starts) < len(starts):
        raise table.error(
            np.isin(np.arange(len(ids)), np.setdiff1d(starts, first_starts)),
            "this burst began earlier, before other bursts. Sort the rows by burst and then "
            "time; if files were joined, give them separately",
        )
    return np.append(starts, len(ids))
