"""The choice among models that were fitted to the same data, and the doubt that it leaves.

No model describes real data exactly, so with enough of them one more state always gains
likelihood. A state is therefore admitted only when it is also resolved (`refusal`), and an interval
spans every model that can be defended (`spanning`).
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar

import numpy as np

from twostate.numerics.estimates import Z95, Estimate
from twostate.numerics.inference.findings import Findings
from twostate.numerics.inference.objective import Some

LEAST_SHARE = 0.05
"""Of the time. Impurities and damaged molecules make rarer states in any sample."""
RESOLVED = 2.0
"""Two levels this many standard deviations apart make two peaks, and closer ones make one."""


class Fitted(Protocol):
    @property
    def log_likelihood(self) -> float: ...

    @property
    def free(self) -> int:
        """The number of free parameters."""


Model = TypeVar("Model", bound=Fitted)


@dataclass(frozen=True)
class Trial:
    """One model that was tried."""

    model: str
    log_likelihood: float
    parameters: int
    criterion: float
    """-2 ln L, plus twice the model's price: the lowest wins."""
    p_value: float | None
    """That of its goodness of fit, where it was checked."""
    chosen: bool


class Comparison(Generic[Model]):
    """`price` is the gain in log-likelihood that a model must show for its freedom."""

    def __init__(self, price: Callable[[Model], float]) -> None:
        self._price = price
        self.tried: dict[str, Model] = {}

    def criterion(self, model: Model) -> float:
        return 2 * (self._price(model) - model.log_likelihood)

    def lowest(self) -> Model:
        return min(self.tried.values(), key=self.criterion)

    def table(self, chosen: Model, p_values: Mapping[str, float | None]) -> tuple[Trial, ...]:
        """From the lowest criterion to the highest."""
        trials = (
            Trial(
                name, m.log_likelihood, m.free, self.criterion(m), p_values.get(name), m is chosen
            )
            for name, m in self.tried.items()
        )
        return tuple(sorted(trials, key=lambda trial: trial.criterion))


def bayesian_price(size: int) -> Callable[[Fitted], float]:
    """That of the Bayesian information criterion, for so many photons or frames."""
    return lambda model: model.free * math.log(size) / 2


class Refusal(NamedTuple):
    """Why a model's last state is not admitted."""

    cause: Literal["chance", "dark", "rare", "unresolved"]
    state: int
    """The one to name."""


def contrasts(
    levels: np.ndarray, variances: np.ndarray, samples: np.ndarray, blur: float
) -> np.ndarray:
    """Of each level against the next: their distance over the noise of the briefer one's visit.

    `levels` rise. `variances` are those of one photon or frame in each state, and `samples` are
    the photons or frames in its mean visit. `blur` is the noise that no averaging removes.
    """
    noise = (variances[1:] + variances[:-1]) / 2 / np.minimum(samples[1:], samples[:-1])
    return np.diff(levels) / np.sqrt(noise + blur**2)


def refusal(
    excess: float,
    shares: np.ndarray,
    contrasts: np.ndarray,
    least_share: float | np.ndarray = LEAST_SHARE,
) -> Refusal | None:
    """None admits a model over the one with a state fewer.

    `excess` is its gain in log-likelihood, less what chance would give. Two states need no
    contrast, since their exchange shows in the correlation however brief the visits.
    """
    if excess < 0:
        return Refusal("chance", int(shares.argmin()))
    if (shares < least_share).any():
        return Refusal("rare", int((shares - least_share).argmin()))
    if len(shares) > 2 and contrasts.min() < RESOLVED:
        pair = int(contrasts.argmin())
        return Refusal("unresolved", pair + int(shares[pair : pair + 2].argmin()))
    return None


def spanning(
    lead: Findings[Some], rivals: Sequence[Findings], doubts: Mapping[str, float] | None = None
) -> Findings[Some]:
    """The lead's values and counting errors, with intervals that hold the rivals' too.

    The rivals have the same states, and count under the keys that they share with the lead.
    `doubts` are further relative errors of positive quantities, by key, added in quadrature.
    """
    estimates = [*lead.estimates]
    for key in lead.quantities.reported:
        rows, doubt = np.flatnonzero(lead.quantities.keys == key), (doubts or {}).get(key, 0.0)
        theirs = [
            [rival.estimates[row] for row in np.flatnonzero(rival.quantities.keys == key)]
            for rival in rivals
        ]
        for place, row in enumerate(rows):
            if (own := estimates[row]).interval and own.error:
                every = [own, *(each[place] for each in theirs if len(each) == len(rows))]
                lows, highs = zip(*(_widened(x, doubt) for x in every if x.interval), strict=True)
                estimates[row] = own._replace(interval=[min(lows), max(highs)])
    return replace(lead, estimates=estimates)


def _widened(estimate: Estimate, doubt: float) -> list[float]:
    value, _, interval = estimate
    assert interval
    if not (value and doubt):
        return interval
    return [
        end and value * math.exp(side * math.hypot(math.log(end / value), Z95 * doubt))
        for side, end in zip((-1, 1), interval, strict=True)
    ]
