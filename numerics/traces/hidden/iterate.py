"""A model on its way to the maximum, and what its freedom costs."""

import math
from typing import NamedTuple, Self

from twostate.numerics.traces.hidden.filtered import pass_of
from twostate.numerics.traces.hidden.passes import Pass

SETTLED = 2e-3
"""A step's squared length, in standard errors, at which a climb ends."""
_SHAPE_PRICE = 1.7
"""For each number of a shape. Chance gains that much in about one fit of 50."""


class Options(NamedTuple):
    """Which of the model's richer parts are fitted."""

    exposure: float | None
    molecules_differ: bool
    outliers: bool
    """Heavy tails, skew and clipping too."""
    correlated_noise: bool
    blinking: bool


class Iterate(NamedTuple):
    """One step of a climb. Its last is the climb's top."""

    at: Pass
    options: Options
    length: float
    """The next step's, squared, in standard errors."""
    penalty: float
    """What the molecules' own levels and noise cost in log-likelihood (Laplace's approximation)."""

    @property
    def log_likelihood(self) -> float:
        return self.at.log_likelihood

    @property
    def free(self) -> int:
        model, layout = self.at.model, self.at.model.layout
        return (
            layout.jumps
            - len(layout.absent)
            + layout.levels * self.at.frames.emission.fitted
            + (layout.levels > 1 and self.options.exposure is None)
            + (layout.states - 1) * (model.start is not None)
            + self._shapes
            + len(model.baseline or ())
        )

    @property
    def _shapes(self) -> int:
        model = self.at.model
        has_outliers = model.outliers * self.at.histogram.used > 1
        return has_outliers + (0 if model.shape is None else len(model.shape))

    def price(self) -> float:
        """By the Bayesian information criterion. The noise's shape makes no claim about the
        molecule and biases the rates if it is left out, so it pays only what chance gains."""
        claims = (self.free - self._shapes) * math.log(self.at.histogram.used) / 2
        return self.penalty + claims + _SHAPE_PRICE * self._shapes

    def cost(self) -> float:
        return self.price() - self.log_likelihood

    def sample(self, size: int) -> Self:
        """The same model, on about so many frames."""
        frames, traces = self.at.frames.sample(size)
        model = self.at.model.with_emitted(self.at.model.emitted[..., traces])
        return self._replace(at=pass_of(frames, model))

    @property
    def penalised(self) -> float:
        return self.at.log_likelihood - self.penalty

    @property
    def converged(self) -> bool:
        return self.length < 30 * SETTLED
