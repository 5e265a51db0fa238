"""The command that tests traces against Maximum Caliber."""

from twostate.cli.output import PRINTED, Output
from twostate.cli.trace_reading import PLAIN_READING, Reading, TraceFiles


def caliber(
    files: TraceFiles,
    /,
    *,
    window: int | None = None,
    split: int | None = None,
    seed: int = 0,
    reading: Reading = PLAIN_READING,
    output: Output = PRINTED,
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
    output.check(files)
    traces = reading.read(files, output)
    from twostate.analyses.caliber import analysis

    output.emit(analysis.caliber(traces, window, split=split, seed=seed))
