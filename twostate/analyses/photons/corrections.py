"""From the share of acceptor photons to the FRET efficiency. Rates do not depend on this."""

from dataclasses import asdict, dataclass, replace
from numbers import Real
from typing import Any

from twostate.analyses.photons.result import PhotonFit
from twostate.errors import InputError
from twostate.numerics.checks import positive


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

    def efficiency(self, raw: float) -> float | None:
        donor = 1 - raw
        acceptor = raw - self.leakage * donor
        if (total := acceptor + self.gamma * donor) <= 0:
            return None
        return (acceptor - self.direct_excitation * self.gamma * donor) / total


def with_corrections(fit: PhotonFit, **factors: float) -> PhotonFit:
    """The `fit`, with `corrected` efficiencies beside the raw ones.

    The `factors` are `leakage`, `direct_excitation` and `gamma`, and count as exact. Direct
    excitation is the acceptor's absorption over the donor's, at the donor's laser. The fit itself
    has allowed for the background, if a burst search measured it.
    """
    corrections = Corrections(**factors)
    if not fit.photons or corrections == Corrections():
        return fit

    def corrected(raw: Any) -> Any:
        if isinstance(raw, list | tuple):
            return [corrected(each) for each in raw]
        return None if raw is None else corrections.efficiency(raw)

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
            **asdict(corrections),
        },
    )
