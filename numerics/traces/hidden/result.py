"""What a trace fit returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.numerics.traces.data import Traces
from twostate.numerics.traces.hidden.frames import Emission, Lighting, Shape
from twostate.numerics.traces.hidden.model import Model
from twostate.results import UNSTORED, Flag, Result


@dataclass(frozen=True, eq=False)
class Fitted:
    """The data and their model, with nothing withheld. The model's frame is a block."""

    traces: Traces
    ends: np.ndarray
    """Where each trace's unbleached frames end."""
    model: Model
    extremes: tuple[float, float]
    """The range over which outliers lie."""
    frame_noise: float
    """A frame's noise over a block's."""
    lighting: Lighting | None
    shape: Shape


@dataclass(frozen=True, kw_only=True, repr=False)
class TraceFit(Result):
    """A fitted model, its states numbered by rising level. A withheld number is None.

    `errors` (standard deviations) and `intervals` (95%, as [low, high]) have the keys `levels`,
    `populations`, `rates`, `relaxation_rate` and `exposure`, each shaped like its estimate.
    """

    model: str
    """The number of states, as in "two-state"."""
    emission: Emission
    levels: list[float | None]
    """Means over molecules. For donor and acceptor counts, of A/(D + A)."""
    populations: list[float | None]
    rates: list[list[float | None]]
    """`rates[i][j]` is the rate from i to j, in 1/s; the diagonal is 0."""
    relaxation_rate: float | None
    exposure: float | None
    """The share of a frame (or of a block) over which the signal is averaged."""
    errors: Mapping[str, Any]
    intervals: Mapping[str, Any]
    noise: list[float] | None
    """Each state's standard deviation, for the Gaussian emission."""
    brightness: list[float] | None
    """Each state's mean D + A over the brightest's, for counts in which they are seen to differ."""
    tails: float
    """How heavy the noise's tails are: 0 for a Gaussian, about 0.6 for Student's t with 5."""
    clipped: list[float | None]
    """The lower and the upper limit, where the signal is seen to be clipped."""
    outliers: float
    log_likelihood: float
    dt: float
    block: int
    """How many frames were averaged into one, to make correlated noise independent."""
    frames: int
    """The frames that were fitted: neither missing nor bleached."""
    missing_frames: int
    bleached_frames: int
    traces: int
    flags: tuple[Flag, ...]
    fitted: Fitted = field(metadata=UNSTORED, compare=False)


def check_fit(fit: object) -> None:
    if not isinstance(fit, TraceFit):
        raise InputError(f"Give the fit that fit_traces returns, not {type(fit).__name__}.")
