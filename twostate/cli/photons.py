"""Commands on photons."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from twostate.cli.output import Json, Report, emit
from twostate.files.writing import check_output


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
