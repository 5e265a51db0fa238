"""What is in a file, before any analysis."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.files.folders import data_files, source_of
from twostate.files.hdf5 import NoPhotons
from twostate.files.layout import NoTable
from twostate.files.photon_table import COLOUR
from twostate.files.photons import checked_times, table_columns
from twostate.files.reading import path_list
from twostate.files.sheets import Sheet
from twostate.files.streams import instrument_format, read_stream
from twostate.files.table import find_column
from twostate.files.trace_choice import TraceChoice
from twostate.files.trace_sheets import parts_of
from twostate.files.traces import read_traces
from twostate.files.writing import PathLike
from twostate.numerics.bursts.gating import phase_histograms
from twostate.numerics.bursts.routing import Routing
from twostate.results import Result

_PHASE_BINS = 20


@dataclass(frozen=True, kw_only=True, repr=False)
class Inspection(Result):
    """What a file of this `format` holds. A field that does not apply to it is None.

    A photon file has its numbers of `photons` and `bursts`, and the `clock`: a tick's length in
    seconds. A table has its number of `rows`, and the headings of its `columns`. If it reads as
    traces, it has their number, `traces`, and a frame's length `dt` in seconds.
    """

    format: str
    photons: int | None = None
    detectors: Mapping[int, int] | None = None
    """Each detector's photons; in a table, each colour's."""
    duration: float | None = None
    """Seconds from the first photon to the last. In a table, the sum over its bursts."""
    bursts: int | None = None
    clock: float | None = None
    routing: Mapping[str, Any] | None = None
    """What the file says of its detectors and lasers."""
    cycle: Mapping[str, Any] | None = None
    """Each detector's `counts` between `edges` of the lasers' cycle, which are in `unit`."""
    rows: int | None = None
    columns: tuple[str, ...] | None = None
    traces: int | None = None
    dt: float | None = None
    note: str | None = None
    """Why something is not given, or how the file reads as traces."""


def inspect(
    path: PathLike,
    *,
    clock: float | None = None,
    time_unit: str | None = None,
    alex_period: float | None = None,
    sheet: str | None = None,
) -> Inspection:
    """Count the photons of any photon file at `path`, or the rows and columns of trace files.

    `clock` is a tick's length in seconds, and `time_unit` the unit of a table's times.
    `alex_period` is the period of alternating lasers, as `read_photons` takes it. `sheet` picks a
    workbook's sheets or MATLAB's variables.
    """
    path, unit = Path(*path_list([path], "photon or trace")), checked_times(clock, time_unit)
    options = Routing(alex_period=alex_period)
    if path.is_dir():
        return _other(path, sheet, unit, None)
    format_name = instrument_format(path)
    try:
        if format_name:
            return _instrument(path, format_name, options)
        return _photon_table(path, clock, unit, sheet)
    except InputError as error:
        if format_name and not isinstance(error, NoPhotons):
            raise
        return _other(path, sheet, unit, error)


def _other(path: Path, sheet: str | None, unit: str | None, cause: InputError | None) -> Inspection:
    """Files that do not hold photons. If they are meant to, their fault is the one to name."""
    try:
        first, rows = _first_sheet_and_rows(path, sheet)
    except InputError as error:
        if cause is None or str(cause) == str(error):
            raise
        raise InputError(_neither(cause, error)) from None
    if cause and find_column(first.header, COLOUR, first.name) is not None:
        raise cause
    omitted = {}
    try:
        traces = read_traces(path, sheet=sheet, time_unit=unit)
    except InputError as error:
        note = _neither(cause, error).replace(f"{path}: ", "")  # the summary names the file
        found: dict[str, Any] = {}
    else:
        source, found = traces.inputs[0], {"traces": len(traces), "dt": traces.dt}
        roles = ", ".join(f"{role} “{label}”" for role, label in source["columns"].items())
        omitted = {key: source[key] for key in ("skipped", "unused_columns") if key in source}
        note = (
            f"As traces ({len(traces):,}): {roles}; step {traces.dt:.4g} s, {source['dt_source']}."
        )
    return Inspection(
        format=first.format,
        rows=rows,
        columns=tuple(map(first.label, range(len(first.header)))),
        **found,
        note=note,
        inputs=((source_of(path).identity if cause else {"name": str(path)}) | omitted,),
    )


def _neither(as_photons: InputError | None, as_traces: InputError) -> str:
    if as_photons is None:
        return f"As it stands, it cannot be read as traces: {as_traces}"
    return f"It cannot be read as photons: {as_photons}\nNor, as it stands, as traces: {as_traces}"


def _first_sheet_and_rows(path: Path, sheet: str | None) -> tuple[Sheet, int]:
    first, rows = None, 0
    for source in data_files(path, []):
        with suppress(NoTable):
            for part, _ in parts_of(source, TraceChoice(sheet=sheet), []):
                first = first or part
                rows += len(part.table) if part.table else len(part.numbers(0))
    if first is None:
        raise NoTable(f"{path}: found no rows of numbers")
    return first, rows


def _instrument(path: Path, format_name: str, options: Routing) -> Inspection:
    stream, entry = read_stream(path, format_name)
    routing, cycle = stream.routing.overridden(options), None
    if phases := phase_histograms(stream, routing, _PHASE_BINS):
        unit = "ticks" if routing.alex_period else "TCSPC bins"
        cycle = {"unit": unit, "edges": phases[0], "counts": phases[1]}
    return Inspection(
        format=format_name,
        photons=len(stream),
        detectors=stream.counts,
        duration=stream.duration,
        clock=stream.tick,
        routing=asdict(stream.routing),
        cycle=cycle,
        note=" ".join(f"{x[0].upper()}{x[1:]}." for x in stream.remarks.values()) or None,
        inputs=(entry,),
    )


def _photon_table(
    path: Path, clock: float | None, time_unit: str | None, sheet: str | None
) -> Inspection:
    columns, entry = table_columns(path, sheet, unit_given=bool(clock or time_unit))
    duration, note, offsets = None, None, columns.offsets
    try:
        times, _ = columns.seconds(clock, time_unit)
        duration = float((times[offsets[1:] - 1] - times[offsets[:-1]]).sum())
    except InputError as error:
        note = f"Its duration is not known: {error}"
    return Inspection(
        format=entry["format"],
        photons=len(columns.times),
        detectors={i: int(count) for i, count in enumerate(np.bincount(columns.colours)) if count},
        duration=duration,
        bursts=len(offsets) - 1,
        clock=clock,
        rows=entry["rows"],
        columns=tuple(entry["columns"].values()) if "columns" in entry else None,
        note=note,
        inputs=(entry,),
    )
