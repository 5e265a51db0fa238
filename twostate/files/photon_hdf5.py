"""Photon-HDF5 files of one spot."""

import re
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from io import StringIO
from json import dumps
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from twostate.errors import InputError
from twostate.files.hdf5 import NoPhotons, check_stored, is_data_set, reading_hdf5, values_held
from twostate.files.kinds import PHOTON_HDF5
from twostate.files.packing import check_values
from twostate.files.reading import check_records
from twostate.files.writing import PathLike, replacing
from twostate.numerics.bursts.routing import Routing
from twostate.numerics.bursts.stream import Stream

_MAX_SETTING = 10_000


def read_photon_hdf5(path: Path) -> Stream:
    # Given a name, HDF5 would refuse a file that this process has open in another way.
    with reading_hdf5(), path.open("rb") as source, h5py.File(source, "r") as file:
        return _stream(file, path.stat().st_size)


def _stream(file: Any, size: int) -> Stream:
    spots = [name for name in file if re.fullmatch(r"photon_data\d*", str(name))]
    data = spots[0] if spots else "photon_data"
    specs = f"{data}/measurement_specs"
    labels = f"{specs}/detectors_specs"
    stated_spots = _number(file, "setup/num_spots") or 1
    if len(spots) > 1 or 1 < stated_spots <= np.size(_setting(file, f"{labels}/spectral_ch1")):
        raise InputError(
            "it is multi-spot Photon-HDF5, which twostate does not read: it holds several spots. "
            "Save each as a file of its own"
        )
    tick = _number(file, f"{data}/timestamps_specs/timestamps_unit")
    sets = [_data_set(file, f"{data}/{name}") for name in ("timestamps", "detectors", "nanotimes")]
    if sets[0] is None or tick is None:
        raise NoPhotons("it is not Photon-HDF5: /photon_data needs timestamps and their unit")
    ticks, detectors, nanotimes = _columns(sets, size)

    ids, numbered = _numbering(detectors, _setting(file, "setup/detectors/id"))
    detectors = numbered(detectors)
    named = {
        name: numbered(_setting(file, f"{labels}/{name}"))
        for name in file.get(labels, ())
        if name.startswith(("spectral_ch", "non_photon"))
    }
    if markers := [x for name in named if name.startswith("non_photon") for x in named[name]]:
        real = ~np.isin(detectors, markers)
        ticks, detectors = ticks[real], detectors[real]
        nanotimes = None if nanotimes is None else nanotimes[real]
    delays = _setting(file, "setup/detectors/tcspc_offset")
    if nanotimes is not None and np.any(delays):
        nanotimes = nanotimes.astype(np.int64)
        for detector, delay in zip(ids, delays.ravel().tolist(), strict=True):
            nanotimes[detectors == detector] -= round(delay)

    # Channels are numbered by rising wavelength. With three, the pair is not known.
    donor, acceptor = (named.get(f"spectral_ch{i}", ()) for i in (1, 2))
    dyes: Any = {} if "spectral_ch3" in named else {"donor": donor, "acceptor": acceptor}
    routing = Routing(**dyes, **_lasers(file, specs, has_nanotimes=nanotimes is not None))
    duration = _number(file, "acquisition_duration")
    stream = Stream(ticks, detectors, float(tick), nanotimes, routing, duration)
    if ids and sets[1] is not None and (unknown := set(stream.counts) - set(ids)):
        raise InputError(f"detector {min(unknown)} has photons, but /setup does not list it")
    return stream


def _columns(sets: list[Any], size: int) -> tuple[Any, Any, Any]:
    """A row for each event. MATLAB and LabVIEW save a vector as a matrix of one row or column."""
    check_records(count := sets[0].size or 0)
    present = [item for item in sets if item is not None]
    for item in present:
        if item.size != count and (item.shape or ())[:1] != (count,):
            raise InputError(f"it has {count:,} timestamps but {item.size:,} values in {item.name}")
    check_values(sum(map(values_held, present)), size)
    ticks, detectors, nanotimes = (None if x is None else _values(x, count) for x in sets)
    return ticks, np.zeros(count, np.uint8) if detectors is None else detectors, nanotimes


def _values(item: Any, count: int) -> Any:
    check_stored(item)
    return np.ravel(item[()]) if item.size == count else item[()]


def _numbering(
    detectors: np.ndarray, listed: np.ndarray | None
) -> tuple[list[int], Callable[[np.ndarray], np.ndarray]]:
    """The detectors that /setup lists, and a function from the file's ids to whole numbers.

    An id may be a row, such as a module and a pixel. Its number is then its place in the list.
    """
    if detectors.ndim == 1:
        return [] if listed is None else listed.ravel().tolist(), np.ravel
    width = detectors.shape[1]
    rows = np.unique(detectors, axis=0) if listed is None else listed.reshape(-1, width)

    def numbered(ids: np.ndarray) -> np.ndarray:
        ids = ids.reshape(-1, width)
        numbers = np.full(len(ids), -1, np.int16)
        for number, row in enumerate(rows[:256]):
            numbers[(ids == row).all(axis=1)] = number
        if (numbers < 0).any():
            raise InputError(f"/setup does not list the detector {ids[numbers.argmin()].tolist()}")
        return numbers

    return list(range(len(rows))), numbered


def _lasers(file: Any, specs: str, *, has_nanotimes: bool) -> dict[str, Any]:
    """Lasers are numbered by rising wavelength. With three, the pair is not known."""
    windows = [_setting(file, f"{specs}/alex_excitation_period{i}") for i in (1, 2, 3)]
    kind = str(_setting(file, f"{specs}/measurement_type"))
    turns = _setting(file, "setup/excitation_alternated")
    lasers: dict[str, Any] = {
        "alternated": bool(np.any(turns)) or "ALEX" in kind or windows[1] is not None
    }
    if windows[2] is None:
        lasers |= {"donor_window": windows[0], "acceptor_window": windows[1]}
    # Interleaved pulses count as not alternated. Their windows are in TCSPC bins, whatever period
    # the file gives.
    unmodulated = turns is not None and not turns.any() and "usALEX" not in kind
    if not ("nsALEX" in kind or (unmodulated and has_nanotimes)):
        lasers["alex_period"] = _number(file, f"{specs}/alex_period") or None
        lasers["alex_offset"] = _number(file, f"{specs}/alex_offset")
    return lasers


def _data_set(file: Any, path: str) -> Any:
    """None if it is absent. Data that lie in other files of this machine are never read."""
    item = file
    for part in path.split("/"):
        if not isinstance(item, h5py.Group) or (link := item.get(part, getlink=True)) is None:
            return None
        if not isinstance(link, h5py.HardLink):
            raise InputError(f"/{path} is a link, not data")
        item = item[part]
    if not is_data_set(item):
        raise InputError(f"/{path} is not a data set within this file")
    return item


def _setting(file: Any, path: str) -> Any:
    if (item := _data_set(file, path)) is None:
        return None
    if item.nbytes > _MAX_SETTING:
        raise InputError(f"/{path} is too long: {item.nbytes:,} bytes")
    return np.asarray(item[()])


def _number(file: Any, path: str) -> float | None:
    return None if (value := _setting(file, path)) is None else float(value.item())


def write_photon_hdf5(
    path: PathLike, stream: Stream, settings: Mapping[str, Any], *, force: bool = False
) -> None:
    """Write a stream from continuous lasers, with `settings` as its description."""
    import tables
    from phconvert.hdf5 import save_photon_hdf5  # it compiles for seconds on import

    routing = stream.routing
    is_alternated = bool(routing.alex_period)
    colours = {"spectral_ch1": np.array(routing.donor), "spectral_ch2": np.array(routing.acceptor)}
    specs: dict[str, Any] = {"measurement_type": "smFRET", "detectors_specs": colours}
    if is_alternated:
        specs |= {
            "measurement_type": "smFRET-usALEX",
            "alex_period": routing.alex_period,
            "alex_offset": routing.alex_offset or 0,
            "alex_excitation_period1": np.array(routing.donor_window),
            "alex_excitation_period2": np.array(routing.acceptor_window),
        }
    contents = {
        "description": dumps(settings),
        "acquisition_duration": float(stream.ticks[-1]) * stream.tick,
        "photon_data": {
            "timestamps": stream.ticks,
            "detectors": stream.detectors,
            "timestamps_specs": {"timestamps_unit": stream.tick},
            "measurement_specs": specs,
        },
        "setup": {
            "num_pixels": len(routing.donor) + len(routing.acceptor),
            "num_spots": 1,
            "num_spectral_ch": 2,
            "num_polarization_ch": 1,
            "num_split_ch": 1,
            "modulated_excitation": is_alternated,
            "lifetime": False,
            "excitation_cw": [True] * (1 + is_alternated),
            "excitation_alternated": [is_alternated] * (1 + is_alternated),
        },
    }
    # phconvert records the file's name and folder, and HDF5 keeps the bytes of what is deleted.
    # So it is built in memory, under a name that says nothing.
    memory = {"driver": "H5FD_CORE", "driver_core_backing_store": 0}
    with tables.open_file("/simulated", "w", filters=tables.Filters(1, "zlib"), **memory) as file:
        with redirect_stdout(StringIO()):
            save_photon_hdf5(contents, h5file=file, close=False, warnings=False)
        for name in ("filename", "filename_full"):
            file.remove_node("/identity", name)
        image = file.get_file_image()
    with replacing(path, PHOTON_HDF5, force=force) as draft:
        draft.write_bytes(image)
