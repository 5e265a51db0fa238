"""Photons from files, whatever their format."""

from collections.abc import Iterable
from numbers import Real
from pathlib import Path

import numpy as np

from twostate.errors import InputError
from twostate.files.h2mm import is_h2mm, parse_h2mm
from twostate.files.photon_table import photon_columns
from twostate.files.reading import decode, identity, path_list, read_bytes
from twostate.files.table import parse_table
from twostate.files.units import checked_time_unit
from twostate.files.writing import PathLike
from twostate.numerics.photons import Photons


def read_photons(
    path: PathLike | Iterable[PathLike], clock: float | None = None, time_unit: str | None = None
) -> Photons:
    """Read photon tables or H2MM_C's text. Several files make one data set.

    Times are in seconds unless the header gives a unit. Otherwise give `time_unit` (`ms`, `us`,
    `ns`, ...) or, for times in ticks, `clock`: one tick in seconds. The result's `inputs` say
    what was read from each file.
    """
    paths = path_list(path, "photon")
    if clock is not None and time_unit is not None:
        raise InputError("give --clock or --time-unit, not both")
    if clock is not None and not (isinstance(clock, Real) and 0 < clock <= 1):
        raise InputError(f"--clock is one tick in seconds, such as 50e-9, not {clock!r}")
    unit = None if time_unit is None else checked_time_unit(time_unit)

    parts: dict[str, Photons] = {}
    for each in paths:
        try:
            part = _read_file(Path(each), clock, unit)
        except MemoryError:
            raise InputError(f"{each}: there is not enough memory to read it") from None
        earlier = parts.setdefault(part.inputs[0]["sha256"], part)
        if earlier is not part:
            raise InputError(
                f"{each} has the same contents as {earlier.inputs[0]['name']}; "
                "photons counted twice would make the errors too small"
            )
    return part if len(parts) == 1 else _joined(list(parts.values()))


def _read_file(path: Path, clock: float | None, time_unit: str | None) -> Photons:
    data, name = read_bytes(path), str(path)
    source, text = identity(data, name), decode(data, name)
    del data
    if is_h2mm(text):
        columns = parse_h2mm(text, name)
    else:
        columns = photon_columns(parse_table(text, name), unit_given=bool(clock or time_unit))
    columns.check()
    times, unit = columns.seconds(clock, time_unit)
    counts = {"photons": len(times), "bursts": len(columns.offsets) - 1}
    entry = {**source, **columns.description, **counts, "time_unit": unit, "clock": clock}
    return Photons(times, columns.colours, columns.offsets, (entry,))


def _joined(parts: list[Photons]) -> Photons:
    sizes = np.concatenate([np.diff(part.offsets) for part in parts])
    return Photons(
        np.concatenate([part.times for part in parts]),
        np.concatenate([part.colours for part in parts]),
        np.append(0, sizes.cumsum()),
        tuple(part.inputs[0] for part in parts),
    )
