"""Commands on photons."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from twostate.cli.output import Json, Report, emit, emit_listing
from twostate.errors import InputError
from twostate.files.writing import check_output

Numbers = Annotated[tuple[float, ...], Parameter(consume_multiple=True, negative="")]


def fit(
    files: Annotated[list[Path], Parameter(negative="")],
    /,
    *,
    states: int | None = None,
    clock: float | None = None,
    time_unit: str | None = None,
    fix_efficiency_1: float | None = None,
    fix_efficiency_2: float | None = None,
    fix_population: float | None = None,
    fix_relaxation_rate: float | None = None,
    json: Json = False,
    report: Report = None,
) -> None:
    """Fit efficiencies and rates to photon colours, with errors and intervals.

    Parameters
    ----------
    files
        Photon tables (burst, time, colour) or H2MM_C's text. Several make one data set.
    states
        The number of states. Without it, the data choose.
    clock
        The length of a tick in seconds, such as 50e-9, for times that are in ticks.
    time_unit
        The unit of times whose header gives none: min, s, ms, us, ns or ps.
    fix_efficiency_1
        Hold the lower efficiency at this value.
    fix_efficiency_2
        Hold the higher efficiency at this value.
    fix_population
        Hold the first state's population at this value.
    fix_relaxation_rate
        Hold the sum of the two rates at this value, in 1/s.
    """
    if report is not None:
        check_output(report, files)
    from twostate.files.photons import read_photons
    from twostate.numerics.photons import fit_photons
    from twostate.verification.photons.prediction import with_predicted_errors

    efficiencies = [fix_efficiency_1, fix_efficiency_2]
    held = {
        "efficiencies": None if efficiencies == [None, None] else efficiencies,
        "population": fix_population,
        "relaxation_rate": fix_relaxation_rate,
    }
    fixed = {name: value for name, value in held.items() if value is not None}
    photons = read_photons(files, clock=clock, time_unit=time_unit)
    result = fit_photons(photons, states=states, fixed=fixed)
    emit(with_predicted_errors(result, photons), as_json=json, report=report)


def simulate(
    *,
    out: Path,
    efficiencies: Numbers = (0.3, 0.7),
    rates: Annotated[Numbers, Parameter(show_default=False)] = (),
    count_rate: float = 50_000.0,
    bursts: int = 1000,
    duration: float | None = None,
    burst_photons: int | None = None,
    seed: int = 0,
    json: Json = False,
) -> None:
    """Simulate bursts of photons from a molecule that jumps between states.

    Parameters
    ----------
    out
        The photon table to write.
    efficiencies
        Each state's chance that a photon is the acceptor's.
    rates
        The rates between states in 1/s, row by row without the diagonal: k12 k21 for two
        states, k12 k13 k21 k23 k31 k32 for three. By default each is 1000.
    count_rate
        Photons a second, of both colours together.
    bursts
        The number of bursts.
    duration
        Each burst's length in seconds; 0.002 unless this or --burst-photons is given.
    burst_photons
        Each burst's number of photons, in place of a duration.
    seed
        The same seed gives the same photons.
    """
    check_output(out)
    import twostate
    from twostate.files.photon_table import FORMAT_VERSION, write_photons
    from twostate.report.blocks import Text

    settings = {
        "efficiencies": efficiencies,
        "rates": rate_matrix(rates, len(efficiencies), default=1000.0),
        "count_rate": count_rate,
        "bursts": bursts,
        "duration": 0.002 if duration is None and burst_photons is None else duration,
        "burst_photons": burst_photons,
        "seed": seed,
    }
    photons = twostate.simulate_photons(**settings)
    write_photons(out, photons, {"version": twostate.__version__, **settings})
    written = {
        "format_version": FORMAT_VERSION,
        "version": twostate.__version__,
        "settings": settings,
        "out": str(out),
        "photons": len(photons),
        "bursts": photons.bursts,
    }
    line = f"Wrote {len(photons):,} photons in {photons.bursts:,} bursts to {out} (seed {seed})."
    emit_listing(written, [Text(line)], as_json=json)


def rate_matrix(rates: tuple[float, ...], states: int, default: float) -> list[list[float]]:
    needed = states * (states - 1)
    if rates and len(rates) != needed:
        raise InputError(
            f"--rates needs {needed} values for {states} states, row by row "
            f"without the diagonal, not {len(rates)}"
        )
    remaining = iter(rates or [default] * needed)
    return [[0.0 if i == j else next(remaining) for j in range(states)] for i in range(states)]
