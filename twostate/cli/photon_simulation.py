"""The command that simulates photons."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import twostate
from twostate.cli.options import Force, Json, OptionalNumbers, SchemeOption, Values
from twostate.cli.simulation import announce, molecule
from twostate.errors import InputError
from twostate.files.kinds import PHOTON_HDF5, PHOTON_TABLE
from twostate.files.writing import check_outputs


def simulate(
    *,
    out: Path,
    scheme: SchemeOption = None,
    values: Values = (),
    efficiencies: OptionalNumbers = (),
    rates: OptionalNumbers = (),
    count_rate: float = 50_000.0,
    bursts: int = 1000,
    duration: float | None = None,
    burst_photons: int | None = None,
    donor_only: float | None = None,
    blinking: Annotated[tuple[float, float] | None, Parameter(negative="")] = None,
    spread: float | None = None,
    brightness: OptionalNumbers = (),
    background: float | None = None,
    burst_rate: float | None = None,
    alternation: float | None = None,
    seed: int = 0,
    force: Force = False,
    json: Json = False,
) -> None:
    """Simulate bursts of photons from a molecule that jumps between states.

    Parameters
    ----------
    out
        The photon table to write. A name that ends in .hdf5 or .h5 gets a whole measurement as
        Photon-HDF5: molecules that diffuse through a focus, over a background.
    efficiencies
        Each state's chance that a photon is the acceptor's (0.3 0.7). With --scheme, each level's;
        they are evenly spread by default.
    rates
        The rates between states in 1/s, row by row without the diagonal: k12 k21 for two
        states, k12 k13 k21 k23 k31 k32 for three. By default each is 1000.
    count_rate
        Photons a second, of both colours together; in Photon-HDF5, at the focus's centre.
    bursts
        The number of bursts; in Photon-HDF5, of molecules.
    duration
        Each burst's length in seconds; in Photon-HDF5, the diffusion time. It is 0.002 unless
        this or --burst-photons is given.
    burst_photons
        Each burst's number of photons, in place of a duration.
    donor_only
        The share of molecules that have no acceptor.
    blinking
        The acceptor's rates of going dark and of coming back, in 1/s.
    spread
        The standard deviation of the efficiencies between molecules.
    brightness
        Each state's share of the count rate, from 0 to 1. With --scheme, each level's.
    background
        Photon-HDF5 only: background photons a second, on both detectors together (1000).
    burst_rate
        Photon-HDF5 only: molecules a second (2).
    alternation
        Photon-HDF5 only: two lasers take turns with this period in seconds, such as 100e-6.
    seed
        The same seed gives the same photons.
    """
    is_measurement = out.suffix.lower() in PHOTON_HDF5.suffixes
    if out.suffix.lower() in (".ptu", ".ht3", ".spc"):
        raise InputError(f"cannot write {out}: name it .hdf5 for Photon-HDF5, or .csv for a table")
    check_outputs((out, PHOTON_HDF5 if is_measurement else PHOTON_TABLE), force=force)
    model, record = molecule(
        scheme, values, rates, 1000.0, efficiencies=efficiencies, brightness=brightness
    )
    artefacts = _given(donor_only=donor_only, blinking=blinking, spread=spread)
    instrument = _given(background=background, burst_rate=burst_rate, alternation=alternation)
    settings = {
        **model,
        "count_rate": count_rate,
        "bursts": bursts,
        "duration": 0.002 if duration is None and burst_photons is None else duration,
        **_given(burst_photons=burst_photons),
        **artefacts,
        **instrument,
        "seed": seed,
    }
    if is_measurement:
        counts, line = _measurement(out, settings, record, force)
    elif instrument:
        option = min(instrument).replace("_", "-")
        raise InputError(f"--{option} is for a whole measurement: name the output .hdf5")
    else:
        counts, line = _table(out, settings, record, force)
    announce(out, line, {"settings": settings | record, **counts}, as_json=json)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _table(
    out: Path, settings: dict[str, Any], record: dict[str, Any], force: bool
) -> tuple[dict[str, Any], str]:
    from twostate.files.photon_table import write_photons

    photons = twostate.simulate_photons(**settings)
    if not len(photons):
        raise InputError("No burst caught a photon: raise the count rate or the duration.")
    write_photons(
        out, photons, {"version": twostate.__version__, **settings, **record}, force=force
    )
    counts = {"photons": len(photons), "bursts": photons.bursts}
    return counts, f"{len(photons):,} photons in {photons.bursts:,} bursts"


def _measurement(
    out: Path, settings: dict[str, Any], record: dict[str, Any], force: bool
) -> tuple[dict[str, Any], str]:
    if "burst_photons" in settings:
        raise InputError("A diffusing molecule has no set number of photons: give --duration.")
    from twostate.files.photon_hdf5 import write_photon_hdf5
    from twostate.numerics.bursts.simulate import simulate_stream

    stream = simulate_stream(**settings)
    write_photon_hdf5(out, stream, settings | record, force=force)
    counts = {"photons": len(stream), "bursts": settings["bursts"], "duration": stream.duration}
    return counts, f"{len(stream):,} photons in {stream.duration:,.1f} s"
