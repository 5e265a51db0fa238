"""What a photon fit returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from twostate.analyses.photons.diagnostics import Columns, Diagnostics
from twostate.analyses.result import Fit
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.goodness import Recolouring
from twostate.numerics.photons.hidden.objective import PhotonMaximum
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.results import UNSTORED, Flag


@dataclass(frozen=True)
class RefusedState:
    """A state that gains more likelihood than chance would, yet is not taken for a conformation."""

    cause: str
    """One of "rare", "unresolved" and "dark"."""
    efficiency: float
    population: float
    gain: float
    states: int
    """The number to ask for, to fit it regardless."""


@dataclass(frozen=True)
class FileGroup:
    """Files that agree with each other, and their fit."""

    files: list[str]
    fit: "PhotonFit"


@dataclass(frozen=True, kw_only=True, repr=False)
class PhotonFit(Fit):
    """States are numbered by rising efficiency, or as in the scheme. A term that the model lacks
    is None.

    `efficiencies` and `populations` have an entry for each conformational state. `relaxation_rate`
    is the sum of the two rates, where there are two. `donor_only_efficiency` and `dark_efficiency`
    are what those artefacts show. `dark_donor_fraction` is the share of time for which the donor is
    dark, and `dark_donor_time` a spell's mean length in seconds.

    The fit took `photons` photons in `bursts` bursts. `check` sets them beside colours that were
    drawn from the model. `refused` is a further state that was not admitted, with the cause.
    """

    efficiencies: list[float | None]
    populations: list[float | None]
    rates: list[list[float | None]]
    """`rates[i][j]` is the rate from i to j, in 1/s; the diagonal is 0."""
    relaxation_rate: float | None
    further_colours: list[list[float | None]] | None = None
    """`[i][c - 2]` is colour c's share of state i's photons of colours 0 to c."""
    donor_only_fraction: float | None = None
    """The share of bursts with no working acceptor."""
    donor_only_efficiency: float | None = None
    dark_fraction: float | None = None
    """The share of time for which the acceptor is dark."""
    dark_time: float | None = None
    """The mean length of a dark spell, in seconds."""
    dark_efficiency: float | None = None
    dark_donor_fraction: float | None = None
    dark_donor_time: float | None = None
    spread: float | None = None
    """The standard deviation of an efficiency between molecules; by default, the states' mean."""
    spreads: list[float | None] | None = None
    """Each state's own, in the default model."""
    brightness: list[float | None] | None = None
    """Each state's count rate over the first state's."""
    background: float | None = None
    """Its share of the photons, measured by a burst search or fitted. The efficiencies lack it."""
    refused: RefusedState | None = None
    groups: tuple[FileGroup, ...] = ()
    """Where the files disagree, these hold the fits, and this result's own numbers are None."""
    predicted_errors: Mapping[str, Any] | None = None
    """The exact bound, shaped like `errors` but for its `parameters`."""
    photons: int
    bursts: int
    check: Recolouring | None = None
    choice: str | None = None
    """What was chosen and why, in plain words."""
    maximum: PhotonMaximum | None = field(default=None, compare=False, metadata=UNSTORED)
    """Set by `analyse_photons`: the model for `recolour` and `state_path`. Its `data.given` are the
    photons that were fitted, which lack any that a flag says were left out."""
    ungated: Photons | None = field(default=None, compare=False, metadata=UNSTORED)
    """Set by `analyse_photons`: the photons before any were left out."""
    selection: Mapping[str, Any] | None = None
    """What each step of the burst search removed."""
    corrected: Mapping[str, Any] | None = None
    """The corrected efficiencies and their factors."""

    @property
    def size(self) -> int:
        return self.photons

    @cached_property
    def diagnostics(self) -> Diagnostics | None:
        """The data beside the model's predictions, as the report draws them."""
        return Diagnostics(self.maximum) if self.maximum else None

    @property
    def has_path(self) -> bool:
        """Whether enough was fitted to say which state each photon came from."""
        jumps = {x for i, row in enumerate(self.rates) for j, x in enumerate(row) if i != j}
        return bool(self.maximum) and None not in self.efficiencies and jumps != {None}

    def tables(self) -> Mapping[str, Columns]:
        """`burst_variance` and `dwell_histograms`, each with the data and the model's prediction.
        Each is a mapping of columns, as `pandas.DataFrame` takes it."""
        if not self.diagnostics:
            return {}
        has_dwells = self.has_path and len(self.efficiencies) > 1
        dwells = {"dwell_histograms": self.diagnostics.dwell_times} if has_dwells else {}
        return {"burst_variance": self.diagnostics.burst_variance, **dwells}


def photon_fit(data: Prepared, *, flags: tuple[Flag, ...], **fields: Any) -> PhotonFit:
    """With what the data themselves have to say."""
    if left_out := len(data.given) - len(data):
        source = "the acceptor's own laser (colour 2)" + " or further streams" * (
            data.given.streams > 3
        )
        flags += (Flag("colour_2_left_out", f"{left_out:,} photons from {source} were left out."),)
    if around := data.photons.surroundings:
        fields["background"] = around.share(data.colours)
    return PhotonFit(
        **fields,
        photons=len(data),
        bursts=data.photons.bursts,
        flags=flags,
        inputs=data.given.inputs,
    )


def blank_fit(inputs: tuple[Mapping[str, Any], ...], settings: Mapping[str, Any]) -> PhotonFit:
    """One in which everything is withheld."""

    def blank() -> dict[str, Any]:
        return {
            "efficiencies": [None, None],
            "populations": [None, None],
            "rates": [[0.0, None], [None, 0.0]],
            "relaxation_rate": None,
            "parameters": {},
        }

    return PhotonFit(
        model="none",
        **blank(),
        errors=blank(),
        intervals=blank(),
        free=0,
        covariance=[],
        log_likelihood=float("nan"),
        photons=0,
        bursts=0,
        flags=(),
        settings=settings,
        inputs=inputs,
    )


def without_rates(fit: PhotonFit, cause: Flag) -> PhotonFit:
    """The fit less its rates, with the cause before all other flags and words."""
    shown = ["rate" not in name for name in fit.parameters]

    def blanked(table: Mapping[str, Any]) -> dict[str, Any]:
        rates = [
            [x if i == j else None for j, x in enumerate(row)]
            for i, row in enumerate(table["rates"])
        ]
        parameters = {
            name: None if "rate" in name else x for name, x in table["parameters"].items()
        }
        return {"rates": rates, "relaxation_rate": None, "parameters": parameters}

    return replace(
        fit,
        **blanked(vars(fit)),
        errors={**fit.errors, **blanked(fit.errors)},
        intervals={**fit.intervals, **blanked(fit.intervals)},
        covariance=[
            [x if shown[i] and shown[j] else None for j, x in enumerate(row)]
            for i, row in enumerate(fit.covariance)
        ],
        flags=(cause, *(flag for flag in fit.flags if flag != cause)),
        choice=f"{cause.message} {fit.choice}",
    )
