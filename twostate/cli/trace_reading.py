"""The options that every command which reads traces shares."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from twostate.cli.output import Output

if TYPE_CHECKING:
    from twostate.numerics.traces import Traces

TraceFiles = Annotated[
    list[Path],
    Parameter(
        negative="", help="Text tables, .xlsx, .mat, .npy, .npz or HDF5 files, or folders or zips."
    ),
]


@Parameter(name="*", group="Reading", negative="")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read traces.

    Parameters
    ----------
    column
        The column or HDF5 data set of the signal or the states: its name, or its number from 1.
    donor
        The column of donor counts.
    acceptor
        The column of acceptor counts.
    acceptor_laser
        The column of acceptor counts under the acceptor's own laser, if its name does not show it.
    half_difference
        Two columns A B whose (A - B)/2 is the signal, as with a dual trap's forces.
    time_column
        The column of times, if its name or its rising does not show it.
    trace_column
        The column whose numbers or names tell stacked traces apart.
    each
        Every row, column, or pair of donor and acceptor columns is a trace.
    sheet
        The sheets of a workbook, or MATLAB variables, to read: a name, in which * is any text.
    kind
        What whole numbers are. By default a few values that persist are states.
    dt
        A frame's length in seconds. It overrides the time column, or stands in for it.
    time_unit
        The unit of a time column whose header gives none, such as min, ms or us.
    decimal_comma
        Rows such as 12,5 are one number.
    """

    column: str | None = None
    donor: str | None = None
    acceptor: str | None = None
    acceptor_laser: str | None = None
    half_difference: tuple[str, str] | None = None
    time_column: str | None = None
    trace_column: str | None = None
    each: Literal["row", "column", "pair"] | None = None
    sheet: str | None = None
    kind: Literal["states", "signal"] | None = None
    dt: float | None = None
    time_unit: str | None = None
    decimal_comma: bool = False

    def read(self, files: list[Path], output: Output) -> "Traces":
        from twostate.files.traces import read_traces

        traces = read_traces(files, **asdict(self))
        output.check(source["name"] for source in traces.inputs)  # a folder's are known only now
        return traces


PLAIN_READING = Reading()
