"""The options that say how to get from photon files to bursts."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from twostate.cli.options import Numbers

if TYPE_CHECKING:
    from twostate.numerics.photons import Photons

Detectors = Annotated[tuple[int, ...] | None, Parameter(consume_multiple=True)]


@Parameter(name="*", group="Reading", negative="")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read photons.

    Parameters
    ----------
    clock
        The length of a tick in seconds, such as 50e-9, for a table whose times are in ticks.
    time_unit
        The unit of a table's times, if its header gives none, such as min, ms or us.
    sheet
        The sheets of a workbook, or MATLAB variables, to read: a name, in which * is any text.
    donor
        The detectors that see the donor. `twostate inspect` lists a file's detectors.
    acceptor
        The detectors that see the acceptor.
    alex_period
        The period of the lasers' alternation, in ticks.
    alex_offset
        Ticks to take from each time before it is placed in the period.
    donor_window
        START STOP of the donor's laser: ticks of the period or, with no period, TCSPC bins.
    acceptor_window
        START STOP of the acceptor's laser.
    search_photons
        The search takes the count rate over this many photons (10).
    threshold
        A burst is this many times as bright as the background (6).
    min_rate
        A threshold in photons a second, in place of that. With 0, the whole file is one burst.
    keep_edges
        Do not trim the bursts' dim edges, whose background photons raise the rates.
    background_window
        Seconds over which the background is found (60).
    min_photons
        Keep bursts with this many photons under the donor's laser (30).
    min_acceptor_photons
        Keep bursts with this many under the acceptor's laser, if there is one (15).
    """

    clock: float | None = None
    time_unit: str | None = None
    sheet: str | None = None
    donor: Detectors = None
    acceptor: Detectors = None
    alex_period: float | None = None
    alex_offset: float | None = None
    donor_window: Numbers | None = None
    acceptor_window: Numbers | None = None
    search_photons: int | None = None
    threshold: float | None = None
    min_rate: float | None = None
    keep_edges: bool = False
    background_window: float | None = None
    min_photons: int | None = None
    min_acceptor_photons: int | None = None

    def read(self, files: list[Path]) -> "Photons":
        from twostate.files.photons import read_photons

        return read_photons(files, **{k: v for k, v in asdict(self).items() if v is not None})


PLAIN_READING = Reading()
