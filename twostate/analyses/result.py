"""What every fit returns, and the comparison of fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from twostate.errors import InputError
from twostate.numerics.inference.comparison import Comparison, Trial, bayesian_price
from twostate.results import Flag, Result


@dataclass(frozen=True, kw_only=True, repr=False)
class Fit(Result):
    """A fitted model. A number that the data cannot support is None, and a flag gives the cause.

    `errors` (standard deviations) and `intervals` (95%, as [low, high]) have a key for each
    estimate, shaped like it: `errors["parameters"]["kon"]`, `intervals["rates"][0][1]`. A fixed
    value has an error of 0. `log_likelihood` is the maximum, and `flags` say what to distrust.
    """

    model: str
    """Such as "two-state + blinking", or "scheme"."""
    scheme: str | None = None
    """Its text, if a scheme was fitted."""
    states: tuple[str, ...] | None = None
    """The names of a scheme's states, or of hidden ones, in the order of the result's lists."""
    parameters: Mapping[str, float | None]
    """By name: a scheme's own, the levels and the artefacts'."""
    errors: Mapping[str, Any]
    intervals: Mapping[str, Any]
    covariance: list[list[float | None]]
    """Of the `parameters`, in their order."""
    dwell_times: list[list[float | None]] | None = None
    """For each level, the time constants of its dwells in seconds, rising."""
    log_likelihood: float
    free: int
    """The number of free parameters."""
    flags: tuple[Flag, ...]
    comparison: tuple[Trial, ...] = ()
    """Each model that was tried, where one was chosen or checked."""

    @property
    def size(self) -> int:
        """The photons or frames that were fitted."""
        raise NotImplementedError

    @property
    def observed(self) -> object:
        """Fits whose likelihoods can be compared have this in common."""
        return self.size

    def price(self) -> float:
        """The log-likelihood that its freedom costs, by the Bayesian information criterion."""
        return bayesian_price(self.size)(self)


def by_level(numbers: dict[str, Any], level_of: Sequence[int]) -> dict[str, Any]:
    """Gives any `dwell_times`, with their errors and intervals, a list for each level."""
    cuts = [0, *accumulate(level_of.count(level) for level in range(max(level_of) + 1))]
    for table in (numbers, numbers["errors"], numbers["intervals"]):
        if "dwell_times" in table:
            table["dwell_times"] = [table["dwell_times"][a:b] for a, b in pairwise(cuts)]
    return numbers


@dataclass(frozen=True, kw_only=True, repr=False)
class ModelComparison(Result):
    """Fits of the same data, as `compare` ranks them."""

    comparison: tuple[Trial, ...]
    """From the lowest Bayesian information criterion to the highest."""


def compare(*fits: Fit, **named: Fit) -> ModelComparison:
    """Ranks `fits` of the same data by the Bayesian information criterion.

    Those given by keyword are `named` so: `compare(linear=fit, root=rival)`.
    """
    every = [*fits, *named.values()]
    if len(every) < 2 or not all(isinstance(fit, Fit) for fit in every):
        raise InputError("Give two or more results of fit_photons or fit_traces.")
    first = every[0]
    data = [(type(fit), fit.observed, fit.inputs) for fit in every]
    if data.count(data[0]) < len(data):
        raise InputError(
            "These fits are not of the same photons or frames, so their likelihoods cannot be "
            "compared. Fit the same data, with the same options."
        )
    comparison: Comparison[Fit] = Comparison(lambda fit: fit.price())
    comparison.tried = {f"{i}. {fit.scheme or fit.model}": fit for i, fit in enumerate(fits, 1)}
    comparison.tried |= named
    return ModelComparison(
        comparison=comparison.table(comparison.lowest(), {}), inputs=first.inputs
    )
