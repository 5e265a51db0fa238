"""Photon tables: one row a photon, with the columns `burst`, `time` and `colour`."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from twostate.errors import InputError, quoted
from twostate.files.headings import meaning
from twostate.files.labels import combined, gathering, returns, run_starts, scattered, table_labels
from twostate.files.own_tables import ROWS_PER_WRITE, check_own_comments, own_table
from twostate.files.photon_columns import COLOURS, PhotonColumns
from twostate.files.reading import are_whole
from twostate.files.statements import check_no_other_unit, noted_unit
from twostate.files.table import Table
from twostate.files.units import name_and_unit, time_unit
from twostate.files.writing import PathLike
from twostate.numerics.photons import Photons

BURST = r"bursts? ?(id|index|idx|number|num|no|nr)?"
TIME = r"((arrival|macro|photon) ?)?(t|times?|time ?stamps?|ticks?)( ?ticks?)?"
COLOUR = r"(photon ?)?colou?rs?"
_CHANNEL = r"(channel|chan|ch|dye|stream)( ?(id|index|number|no|nr))?"
_COLOUR_OF = {
    word: colour
    for colour, words in enumerate(
        ["0 d dd donor dexdem green g cy3", "1 a da acceptor dexaem red r cy5", "2 aa aexaem"]
    )
    for word in words.split()
}


def photon_columns(table: Table, form: str, *, unit_given: bool) -> PhotonColumns:
    check_own_comments(table, "photon")
    time, colour = table.find(TIME), _colour_column(table)
    layout, named = table.layout, time is not None
    if time is not None and colour is not None:
        burst, labels = _burst_column(table), layout.header
    elif layout.header and not (layout.header_in_doubt and time is None and colour is None):
        raise InputError(
            f"{table.name}: no column is named {'time' if time is None else 'colour'}. The header "
            f"has {', '.join(map(quoted, layout.header[:10]))}; it needs time, colour and, "
            "unless this is one trajectory, burst"
        )
    else:
        burst, time, colour = _unnamed_columns(table)
        labels = ("column 1", "column 2", "column 3")

    unit = _stated_unit(table, time, labels[time], unit_given)
    if not unit and not unit_given and not (unit := noted_unit(table.notes)):
        check_no_other_unit(table.notes, table.name, named=named)
    roles = {"burst": burst, "time": time, "colour": colour}
    columns = {role: labels[column] for role, column in roles.items() if column is not None}
    outer = [] if burst is None else _outer_labels(table, burst)
    if outer:
        columns["burst"] = ", ".join(
            labels[column] for column in (*outer, burst) if column is not None
        )
    others = [c for c in range(layout.width) if c not in (*roles.values(), *outer)]
    unused = [table.label(column) for column in others if table.count_numbers(column)]
    description = {"format": form, "rows": len(table), "columns": columns}
    if unused:
        description["unused_columns"] = unused
    offsets, ids = np.array([0, len(table)]), None
    if burst is not None:
        table, offsets, ids = _bursts(table, [*outer, burst], time)
    times, colours = table.numbers(time), _colours(table, colour)
    return PhotonColumns(table.name, times, colours, offsets, unit, table.line, description, ids)


def write_photons(
    path: PathLike, photons: Photons, settings: Mapping[str, Any], *, force: bool = False
) -> None:
    """Write a table that `read_photons` gives back exactly, with `settings` in its comments."""
    bursts = photons.owners + 1
    with own_table(path, "photon", len(photons), settings, force) as file:
        file.write("burst,time (s),colour\n")
        for start in range(0, len(photons), ROWS_PER_WRITE):
            part = slice(start, start + ROWS_PER_WRITE)
            columns = (x[part].tolist() for x in (bursts, photons.times, photons.colours))
            file.write("".join(f"{b},{t!r},{c}\n" for b, t, c in zip(*columns, strict=True)))


def _colour_column(table: Table) -> int | None:
    """A detector's number does not say which dye it sees, but its name does."""
    for pattern in (COLOUR, _CHANNEL):
        if (column := table.find(pattern)) is not None:
            return column
    column = table.find("detectors?")
    return None if column is None or table.is_numeric(column) else column


def _burst_column(table: Table) -> int | None:
    """Failing that name, one such as `molecule`. An `id` may number the photons instead."""
    if (column := table.find(BURST)) is not None:
        return column
    named = [c for c, name in enumerate(table.layout.header) if meaning(name) == "label"]
    runs = {c: len(run_starts(table.words(c)[0])) for c in named}
    return max((c for c in named if runs[c] < len(table)), key=runs.__getitem__, default=None)


def _outer_labels(table: Table, burst: int) -> list[int]:
    """Columns such as `file`, where the bursts are numbered afresh in each."""
    named = [c for c, x in enumerate(table.layout.header) if c != burst and meaning(x) == "label"]
    if not named:
        return []
    own = table_labels(table, burst, "burst").codes
    codes = {c: table.words(c)[0] for c in named if not table.empty(c).any()}
    most = min(len(run_starts(own)), len(own) / 2)
    outer = [c for c, x in codes.items() if len(run_starts(x)) == x.max() + 1 <= most]
    together = combined([own, *map(codes.__getitem__, outer)])
    return outer if len(np.unique(together)) > len(np.unique(own)) else []


def _bursts(table: Table, columns: list[int], time: int) -> tuple[Table, np.ndarray, np.ndarray]:
    """The table with each burst's rows together, the bursts' offsets, and their ids."""
    labels = [table_labels(table, column, "burst") for column in columns]
    starts = run_starts(codes := combined([label.codes for label in labels]))
    if len(again := returns(codes, starts)):
        # Sorting by time mixes all bursts. A label or two that come back may mean "no burst".
        mixed = 2 * len(np.unique(codes[again])) > max(len(starts) - len(again), 2)
        if not (mixed and (np.diff(table.numbers(time)) >= 0).all()):
            raise scattered(len(table), again[0], "burst", table.error)
        return _bursts(table.taken(gathering(codes)), columns, time)
    ids, *inner = (label.at(starts) for label in labels)
    if inner:
        ids = np.array([", ".join(map(str, x)) for x in zip(ids, *inner, strict=True)], object)
    return table, np.append(starts, len(table)), ids


def _stated_unit(table: Table, time: int, label: str, unit_given: bool) -> str | None:
    name, unit = name_and_unit(label)
    unit = table.unit(time) or unit
    if "tick" in name + unit:
        return "ticks"
    if unit and not time_unit(unit) and not unit_given:
        raise InputError(
            f"{table.name}: the unit in {quoted(label)} is not known; "
            "give --time-unit, or --clock for ticks"
        )
    return time_unit(unit)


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
        if 0 <= values.min() <= values.max() <= 2 and are_whole(values):
            return values.astype(np.uint8)
    codes, words = table.words(column)
    colours = [
        _COLOUR_OF.get(re.sub(r"(?<=\d)[.,]0*(e\+0+)?$|(?<=[a-z])[-_ .]", "", word.casefold()))
        for word in words
    ]
    if None in colours:
        word = words[code := colours.index(None)]
        cause = f"{quoted(word)} is not a colour ({COLOURS})"
        raise table.error(codes == code, cause if word else "no colour; is the file cut off?")
    return np.array(colours, np.uint8)[codes]
