"""From the share of acceptor photons to the FRET efficiency. Rates do not depend on this."""

from dataclasses import asdict, dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.numerics.checks import positive
from twostate.numerics.photons import PhotonFit


@dataclass(frozen=True, kw_only=True)
class Corrections:
    """With D and A the donor's and the acceptor's counts above the background,

        A = F + leakage D + direct_excitation (F + gamma D),    E = F / (F + gamma D).

    So `direct_excitation` is the acceptor's absorption over the donor's, at the donor's laser. It
    is not the ratio to the counts under the acceptor's own laser, which is this over beta.
    """

    leakage: float = 0.0
    direct_excitation: float = 0.0
    gamma: float = 1.0

    def __post_init__(self) -> None:
        positive(self.gamma, "factor gamma")
        for name, value in (
            ("leakage", self.leakage),
            ("direct excitation", self.direct_excitation),
        ):
            if not (isinstance(value, Real) and 0 <= value < 1):
                raise InputError(f"The {name} is a ratio from 0 to below 1, not {value!r}.")

    def efficiency(self, raw: float, background: tuple[float, float] = (0, 0)) -> float | None:
        """`background` is its donor and acceptor photons, as shares of all under that laser."""
        donor, acceptor = 1 - raw - background[0], raw - background[1]
        acceptor -= self.leakage * donor
        if (total := acceptor + self.gamma * donor) <= 0:
            return None
        return (acceptor - self.direct_excitation * self.gamma * donor) / total


def with_corrections(fit: PhotonFit, **factors: float) -> PhotonFit:
    """The fit, with `corrected` efficiencies beside the raw ones.

    The factors are those of `Corrections`, and count as exact. The background is the one that the
    burst search found, if there was a search.
    """
    corrections = Corrections(**factors)
    stray = sum(np.array(x.get("background_photons", [0, 0])[:2]) for x in fit.inputs) + np.zeros(2)
    if not fit.photons or (corrections == Corrections() and not stray.any()):
        return fit
    if stray.any():
        stray /= sum(sum(x["colours"][:2]) if "colours" in x else x["photons"] for x in fit.inputs)
    donor, acceptor = stray.tolist()

    def corrected(raw: Any) -> Any:
        if isinstance(raw, list | tuple):
            return [corrected(each) for each in raw]
        return None if raw is None else corrections.efficiency(raw, (donor, acceptor))

    def error(raw: float | None, spread: float | None) -> float | None:
        if raw is None or spread is None:
            return None
        low, high = corrected([raw - 1e-6, raw + 1e-6])
        return None if None in (low, high) else spread * abs(high - low) / 2e-6

    errors = list(map(error, fit.efficiencies, fit.errors["efficiencies"]))
    return replace(
        fit,
        corrected={
            "efficiencies": corrected(fit.efficiencies),
            "errors": {"efficiencies": errors},
            "intervals": {"efficiencies": corrected(fit.intervals["efficiencies"])},
            "background": [donor, acceptor],
            **asdict(corrections),
        },
    )
