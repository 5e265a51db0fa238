"""Photons from files, whatever their format."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from math import isclose
from numbers import Real
from pathlib import Path
from typing import Any

from twostate.analyses.photons.selection import NoBursts
from twostate.errors import InputError, naming
from twostate.files.blocks import parse_tables
from twostate.files.folders import Source, members, skipping_notes, source_of
from twostate.files.h2mm import is_h2mm, parse_h2mm
from twostate.files.layout import NoTable
from twostate.files.matlab import is_matlab
from twostate.files.photon_columns import PhotonColumns, check_no_copies
from twostate.files.photon_matlab import matlab_table
from twostate.files.photon_table import photon_columns
from twostate.files.reading import path_list
from twostate.files.streams import instrument_format, read_stream
from twostate.files.table import Table
from twostate.files.units import checked_time_unit
from twostate.files.workbooks import is_workbook, offering_sheets, sheet_tables, sheet_texts
from twostate.files.writing import PathLike
from twostate.numerics.bursts.routing import Routing
from twostate.numerics.bursts.search import Search, find_bursts
from twostate.numerics.photons import Photons
from twostate.numerics.photons.joining import joined

Entry = dict[str, Any]
"""What a result's `inputs` say of one file."""


def read_photons(
    path: PathLike | Iterable[PathLike],
    clock: float | None = None,
    time_unit: str | None = None,
    sheet: str | None = None,
    **options: Any,
) -> Photons:
    """Read the bursts of a table or of H2MM_C's text, or find those of a Photon-HDF5, PTU, HT3 or
    SPC file. `path` can be a list: several files make one data set, whose `inputs` say what each
    gave.

    A table's times are in seconds unless its header gives a unit. Otherwise give `time_unit`
    (`ms`, `us`, `ns`, ...) or, for times in ticks, `clock`: one tick in seconds. A table may
    lie in a workbook or a MATLAB file, whose sheets or variables `sheet` chooses.

    The `options` are for instruments' files. `donor` and `acceptor` list detectors, and
    `alex_period`, `alex_offset`, `donor_window` and `acceptor_window` gate the lasers.
    `search_photons`, `threshold`, `min_rate`, `keep_edges`, `background_window`, `min_photons` and
    `min_acceptor_photons` steer the burst search. docs/bursts.md has their units and defaults.
    """
    paths = [Path(each) for each in path_list(path, "photon")]
    unit = checked_times(clock, time_unit)
    routing, search = _split(options)
    formats = [instrument_format(each) for each in paths]
    if not any(formats) and (routing, search) != (Routing(), Search()):
        raise InputError(
            f"{paths[0]} holds bursts already: the options on detectors, lasers and the burst "
            "search are for an instrument's file"
        )

    parts, entries = [], list[Entry]()
    for each, format_name in zip(paths, formats, strict=True):
        if format_name:
            part, entry = _search_file(each, format_name, routing, search)
            if all(formats) and (unit or not isclose(clock or entry["clock"], entry["clock"])):
                raise InputError(
                    f"{each} has a clock of its own, with a tick of {entry['clock']:.9g} s: "
                    "leave out --clock and --time-unit"
                )
        else:
            part, entry = _read_table(each, clock, unit, sheet)
        entries.append(entry | {"photons": len(part or ()), "bursts": part.bursts if part else 0})
        parts += [part] if part else []
    if not parts:
        raise NoBursts(entries)
    names = [entry["name"] for entry in entries if entry["photons"]]
    check_no_copies([(name, x.times, x.colours) for name, x in zip(names, parts, strict=True)])
    return joined(parts, tuple(entries))


def checked_times(clock: float | None, time_unit: str | None) -> str | None:
    """The unit's usual spelling."""
    if clock is not None and time_unit is not None:
        raise InputError("give --clock or --time-unit, not both")
    if clock is not None and not (isinstance(clock, Real) and 0 < clock <= 1):
        raise InputError(f"--clock is one tick in seconds, such as 50e-9, not {clock!r}")
    return None if time_unit is None else checked_time_unit(time_unit)


def table_columns(
    path: Path, sheet: str | None, *, unit_given: bool
) -> tuple[PhotonColumns, Entry]:
    whole, skipped = source_of(path), list[str]()
    parts: list[PhotonColumns] = []
    for source in members(whole, skipped):
        with skipping_notes(source, skipped), offering_sheets(source, sheet):
            for part in _parts(source, sheet, skipped, unit_given):
                part.check()
                parts.append(part)
    if not parts:
        raise NoTable(f"{path}: found no file with rows of numbers")
    columns = PhotonColumns.joined(parts)
    return columns, whole.identity | columns.description | ({"skipped": skipped} if skipped else {})


def _parts(
    source: Source, sheet: str | None, skipped: list[str], unit_given: bool
) -> Iterator[PhotonColumns]:
    name, form = source.name, "photon table"
    tables: list[Table] = []
    if is_matlab(source.data):
        tables, form = [matlab_table(source.data, name, sheet)], "MATLAB photon table"
    elif is_workbook(source):
        texts = sheet_texts(source, sheet, skipped)
        if lines := [(place, text) for place, text in texts if is_h2mm(text)]:
            skipped += [place for place, text in texts if not is_h2mm(text)]
            yield from (parse_h2mm(text, place) for place, text in lines)
        else:
            tables = sheet_tables(texts, name, skipped)
    elif is_h2mm(text := source.take_text()):
        yield parse_h2mm(text, name)
    else:
        tables = parse_tables(text, name, skipped)
    yield from (photon_columns(table, form, unit_given=unit_given) for table in tables)


def _split(options: dict[str, Any]) -> tuple[Routing, Search]:
    for_search, for_routing = (
        {f.name: options.pop(f.name) for f in fields(kind) if f.name in options}
        for kind in (Search, Routing)
    )
    if options:
        raise InputError(f"read_photons has no option {min(options)!r}")
    return Routing(**for_routing), Search(**for_search)


def _read_table(
    path: Path, clock: float | None, time_unit: str | None, sheet: str | None
) -> tuple[Photons, Entry]:
    columns, entry = table_columns(path, sheet, unit_given=bool(clock or time_unit))
    times, unit = columns.seconds(clock, time_unit)
    photons = Photons(times, columns.colours, columns.offsets, ids=columns.ids)
    return photons, {**entry, "time_unit": unit, "clock": clock}


def _search_file(
    path: Path, format_name: str, options: Routing, search: Search
) -> tuple[Photons | None, Entry]:
    stream, entry = read_stream(path, format_name)
    with naming(path):
        if len(stream.counts) == 1:
            return None, entry
        photons, record = find_bursts(stream, stream.routing.overridden(options), search)
    return photons, entry | record
