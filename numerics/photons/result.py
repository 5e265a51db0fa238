"""What a photon fit returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from twostate.numerics.photons.schemes import SchemeMaximum
from twostate.results import UNSTORED, Flag, Result


@dataclass(frozen=True)
class Trial:
    """One model that was tried."""

    model: str
    log_likelihood: float
    parameters: int
    criterion: float
    """-2 ln L, plus twice the gain that admits each state and term: the lowest wins."""
    p_value: float | None
    """That of its recolouring check, where one was run."""
    chosen: bool


@dataclass(frozen=True)
class Check:
    """The real colours against colours drawn from a model at the real arrival times."""

    p_value: float | None
    """None where the photons are too few for any test."""
    passed: bool
    parts: Mapping[str, float]
    """The p-value of each group of statistics alone: these show where a misfit lies."""
    recolourings: int
    photons: int
    """Those that were checked: of a very large data set, a sample of the bursts."""
    histogram: Mapping[str, list[float]]
    """Burst efficiencies: the bins' `edges`, the `observed` counts, and the recolourings' mean
    (`expected`) and standard deviation (`spread`)."""


@dataclass(frozen=True, kw_only=True, repr=False)
class PhotonFit(Result):
    """A fitted model, its states numbered by rising efficiency. A withheld number is None.

    `errors` (standard deviations) and `intervals` (95%, as [low, high]) have the keys
    `efficiencies`, `populations`, `rates` and `relaxation_rate`, and those of the model's artefact
    terms, each shaped like its estimate. A term that the model lacks is None.
    A fixed parameter has an error of 0.
    """

    model: str
    """Such as "one-state", "three-state" or "two-state + donor-only + blinking"."""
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
    spread: float | None = None
    """The standard deviation, between molecules, of a shift in all their efficiencies."""
    brightness: list[float | None] | None = None
    """Each state's count rate over the first state's."""
    background: float | None = None
    """Its share of the photons, where a burst search measured it. The efficiencies lack it."""
    coincidences: list[list[float]] | None = None
    """What was taken off each rate there, for two molecules in one burst."""
    errors: Mapping[str, Any]
    intervals: Mapping[str, Any]
    predicted_errors: Mapping[str, Any] | None = None
    """The exact bound, shaped like `errors`; `with_predicted_errors` fills it in."""
    parameters: tuple[str, ...]
    """The names of the covariance's rows and columns."""
    covariance: list[list[float | None]]
    log_likelihood: float
    photons: int
    bursts: int
    flags: tuple[Flag, ...]
    comparison: tuple[Trial, ...] = ()
    """Each model that `analyse_photons` tried."""
    check: Check | None = None
    choice: str | None = None
    """What was chosen and why, in plain words."""
    maximum: SchemeMaximum | None = field(default=None, compare=False, metadata=UNSTORED)
    """Set by `analyse_photons`: the model for `recolour` and `state_path`. Its `data.given` are the
    photons that were fitted, which lack any that afterpulses or dead time touched."""
    selection: Mapping[str, Any] | None = None
    """What each step of the burst search removed; `with_selection` fills it in."""
    corrected: Mapping[str, Any] | None = None
    """The corrected efficiencies and their factors; `with_corrections` fills it in."""


def without_rates(fit: PhotonFit, cause: Flag, which: np.ndarray | None = None) -> PhotonFit:
    """The fit less these rates, or all, with the cause before all other flags and words."""
    gone = ~np.eye(len(fit.rates), dtype=bool) if which is None else which

    def blanked(rates: list[list[Any]]) -> dict[str, Any]:
        kept = [
            [None if gone[i, j] else x for j, x in enumerate(row)] for i, row in enumerate(rates)
        ]
        return {"rates": kept, "relaxation_rate": None}

    shown = ["rate" not in name for name in fit.parameters]
    return replace(
        fit,
        **blanked(fit.rates),
        errors={**fit.errors, **blanked(fit.errors["rates"])},
        intervals={**fit.intervals, **blanked(fit.intervals["rates"])},
        covariance=[
            [x if shown[i] and shown[j] else None for j, x in enumerate(row)]
            for i, row in enumerate(fit.covariance)
        ],
        flags=(cause, *(flag for flag in fit.flags if flag != cause)),
        choice=f"{cause.message} {fit.choice}",
    )
