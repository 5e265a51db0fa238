"""The command that tests traces against Maximum Caliber."""

from twostate.cli.options import Force, Json, Report, Tables
from twostate.cli.output import emit
from twostate.cli.trace_reading import PLAIN_READING, Reading, TraceFiles
from twostate.files.kinds import REPORT
from twostate.files.writing import check_folder, check_outputs


def caliber(
    files: TraceFiles,
    /,
    *,
    window: int | None = None,
    split: int | None = None,
    seed: int = 0,
    reading: Reading = PLAIN_READING,
    json: Json = False,
    report: Report = None,
    tables: Tables = None,
    force: Force = False,
) -> None:
    """Test whether the mean counts of transitions predict their higher cumulants.

    Parameters
    ----------
    window
        The frames in each window. By default it holds about three round trips between the states.
    split
        For files of more than two states: this many of the lowest are A, and the rest are B.
    seed
        The same seed gives the same surrogates.
    """
    check_folder(tables)
    check_outputs((report, REPORT), inputs=files, force=force)
    traces = reading.read(files, report)
    from twostate.analyses.caliber import analysis

    emit(
        analysis.caliber(traces, window, split=split, seed=seed),
        as_json=json,
        report=report,
        tables=tables,
        force=force,
    )
