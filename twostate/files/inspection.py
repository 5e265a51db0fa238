"""What is in a file, before any analysis."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.files.photon_table import names_a_colour
from twostate.files.photons import checked_times, text_columns
from twostate.files.reading import decode, identity, read_bytes
from twostate.files.streams import instrument_format, read_stream
from twostate.files.table import parse_table
from twostate.files.writing import PathLike
from twostate.numerics.bursts.gating import phase_histograms
from twostate.numerics.bursts.routing import Routing
from twostate.results import Result

_PHASE_BINS = 20


@dataclass(frozen=True, kw_only=True, repr=False)
class Inspection(Result):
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
    note: str | None = None
    """Why something is not given."""


def inspect(
    path: PathLike,
    *,
    clock: float | None = None,
    time_unit: str | None = None,
    alex_period: float | None = None,
) -> Inspection:
    """Count the photons of any photon file, or the rows and columns of another text table."""
    path, unit = Path(path), checked_times(clock, time_unit)
    options = Routing(alex_period=alex_period)
    if format_name := instrument_format(path):
        return _instrument(path, format_name, options)
    try:
        return _photon_text(path, clock, unit)
    except InputError as error:
        data = read_bytes(path)
        try:
            table = parse_table(decode(data, str(path)), str(path))
        except InputError:
            raise error from None
        if names_a_colour(table):
            raise
        return Inspection(
            format="table",
            rows=len(table),
            columns=tuple(map(table.label, range(table.layout.width))),
            note=f"It cannot be read as photons: {error}",
            inputs=(identity(data, str(path)),),
        )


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
        inputs=(entry,),
    )


def _photon_text(path: Path, clock: float | None, time_unit: str | None) -> Inspection:
    columns, entry = text_columns(path, unit_given=bool(clock or time_unit))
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
