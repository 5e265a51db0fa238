"""The commands that write simulated traces."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import twostate
from twostate.cli.options import Force, Json, OptionalNumbers, SchemeOption, Values
from twostate.cli.simulation import announce, molecule
from twostate.errors import InputError
from twostate.files.kinds import SIMULATED_TRACES
from twostate.files.writing import check_outputs


def simulate(
    *,
    out: Path,
    scheme: SchemeOption = None,
    values: Values = (),
    levels: OptionalNumbers = (),
    rates: OptionalNumbers = (),
    dt: float = 0.01,
    frames: int = 10_000,
    traces: int = 10,
    noise: OptionalNumbers = (),
    count_rate: float | None = None,
    exposure: float = 0.0,
    seed: int = 0,
    force: Force = False,
    json: Json = False,
) -> None:
    """Simulate camera traces of molecules that jump between states.

    Parameters
    ----------
    out
        The table to write.
    levels
        Each state's signal or efficiency (0.3 0.7). States may share a level, which hides their
        jumps. With --scheme, each level's; they are evenly spread by default.
    rates
        The rates between states in 1/s, row by row without the diagonal: k12 k21 for two
        states, k12 k13 k21 k23 k31 k32 for three. By default each is 2.
    dt
        A frame's length in seconds.
    frames
        The number of frames in each trace.
    traces
        The number of traces.
    noise
        The standard deviation of Gaussian noise, for all states or for each (with --scheme, each
        level); 0.08 unless this or --count-rate is given. With 0 and no exposure, the table holds
        states.
    count_rate
        Photons a second. The table then holds Poisson counts of the donor and the acceptor.
    exposure
        The share of each frame that is averaged, from 0 (a point) to 1.
    seed
        The same seed gives the same traces.
    """
    widths = noise or (0.08 if count_rate is None else 0.0)
    model, record = molecule(scheme, values, rates, 2.0, levels=levels, noise=widths)
    settings = {
        **model,
        "dt": dt,
        "frames": frames,
        "traces": traces,
        "count_rate": count_rate,
        "exposure": exposure,
        "seed": seed,
    }
    _write(out, twostate.simulate_traces, settings, record, force=force, as_json=json)


def bead(
    *,
    out: Path,
    depths: tuple[float, float] = (20.0, 20.0),
    separation: float = 0.27,
    width: float = 0.1,
    diffusion: float = 0.43,
    dt: float = 5e-5,
    frames: int = 1_200_000,
    traces: int = 1,
    seed: int = 0,
    force: Force = False,
    json: Json = False,
) -> None:
    """Simulate a Brownian bead's position, in µm, in two neighbouring Gaussian traps.

    Parameters
    ----------
    out
        The table to write.
    depths
        The two traps' depths, in kT.
    separation
        The distance between the traps' centres, in µm.
    width
        Each trap's Gaussian standard deviation, in µm.
    diffusion
        The diffusion coefficient in µm²/s. The default is that of a 1 µm bead in water.
    dt
        The time between samples in seconds.
    frames
        The number of samples in each trace.
    traces
        The number of traces.
    seed
        The same seed gives the same traces.
    """
    from twostate.theory.caliber.bead import bead_kinetics

    trap: dict[str, Any] = {
        "depths": depths,
        "separation": separation,
        "width": width,
        "diffusion": diffusion,
    }
    try:
        rates = bead_kinetics(**trap).rates
    except InputError:  # no two states; the simulator says so if the trap is impossible
        rates = None
    settings = {**trap, "dt": dt, "frames": frames, "traces": traces, "seed": seed}
    _write(out, twostate.simulate_bead, settings, {}, force=force, as_json=json, exact_rates=rates)


def _write(
    out: Path,
    simulator: Callable[..., Any],
    settings: dict[str, Any],
    scheme: dict[str, Any],
    *,
    force: bool,
    as_json: bool,
    **known: Any,
) -> None:
    check_outputs((out, SIMULATED_TRACES), force=force)
    from twostate.files.trace_table import write_traces

    traces = simulator(**settings)
    about = {"version": twostate.__version__, "settings": settings | scheme, **known}
    write_traces(out, traces, about, force=force)
    remarks = []
    if rates := known.get("exact_rates"):
        remarks.append(f"The exact rates are {rates[0][1]:.4g} and {rates[1][0]:.4g} /s.")
    size = f"{len(traces):,} × {len(traces[0]):,} frames"
    facts = about | {"frames": traces.frames, "traces": len(traces)}
    announce(out, size, facts, *remarks, as_json=as_json)
