"""The command that shows what is in a file."""

from pathlib import Path

from twostate.cli.options import Json
from twostate.cli.output import Output


def inspect(
    file: Path,
    /,
    *,
    clock: float | None = None,
    time_unit: str | None = None,
    alex_period: float | None = None,
    sheet: str | None = None,
    json: Json = False,
) -> None:
    """Show what is in a photon file or a trace file.

    Parameters
    ----------
    file
        Photon-HDF5, PTU, HT3, SPC, H2MM_C's text, a table, .xlsx, .mat, .npy or HDF5; or a
        folder or zip.
    clock
        The length of a tick in seconds, for a table whose times are in ticks.
    time_unit
        The unit of a table's times, if its header gives none, such as min, ms or us.
    alex_period
        Count the photons over a laser cycle of this many ticks, to find the lasers' windows.
    sheet
        The sheets of a workbook, or MATLAB variables, to read: a name, in which * is any text.
    """
    from twostate.files import inspection

    found = inspection.inspect(
        file, clock=clock, time_unit=time_unit, alex_period=alex_period, sheet=sheet
    )
    Output(json=json).emit(found)
