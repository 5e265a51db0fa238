"""What a trace fit returns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from twostate.analyses.result import Fit
from twostate.numerics.traces.hidden.emissions.shape import deviation
from twostate.numerics.traces.hidden.fit import LevelFit
from twostate.numerics.traces.hidden.fitted import FittedTraces
from twostate.numerics.traces.hidden.iterate import Iterate
from twostate.numerics.traces.hidden.ranges import molecule_means
from twostate.numerics.traces.hidden.search import EXPOSURES
from twostate.results import UNSTORED, Columns


@dataclass(frozen=True, kw_only=True, repr=False)
class TraceFit(Fit):
    """A fitted model, its states numbered by rising level or as in its scheme.

    `errors` and `intervals` have the keys `parameters`, `levels`, `populations`, `rates`,
    `relaxation_rate`, `exposure`, `dwell_times`, `exchange_rates` and `level_populations`.

    `populations` are the states' shares at equilibrium, and `level_populations` the levels'.
    `outliers` is the share of stray frames. The fit took `traces` traces, whose frames last `dt`
    seconds. It left out `missing_frames` that had no value, and `bleached_frames` in dark tails.
    `fitted` is the model that `assign_states` and `surrogate_traces` use. `relaxation_rate` is the
    sum of the two rates, where there are two states.
    """

    emission: str
    """One of gaussian, binomial, poisson and exact."""
    levels: list[float | None]
    """Means over molecules, for each state. For donor and acceptor counts, of A/(D + A)."""
    populations: list[float | None]
    rates: list[list[float | None]]
    """`rates[i][j]` is the rate from i to j, in 1/s; the diagonal is 0."""
    relaxation_rate: float | None
    exchange_rates: list[list[float | None]] | None = None
    """Between levels: the jumps from one to another, over the time at the first. None for a
    scheme that was given."""
    level_populations: list[float | None] | None = None
    wirings: Sequence[str] = ()
    """Where the data chose the scheme: its text, and that of each that they cannot tell from it."""
    cycles: Sequence[Mapping[str, Any]] = ()
    """For each: its `states` as places in `rates`, in the direction of the drive; its `affinity`
    in kT, with an `interval`; and the `p_value` of detailed balance. Infinity is null in JSON."""
    exposure: float | None
    """The share of a frame (or of a block) over which the signal is averaged."""
    noise: list[float] | None
    """Each state's standard deviation, for the Gaussian emission."""
    brightness: list[float] | None
    """Each state's mean D + A over the brightest's, for counts in which they are seen to differ."""
    skewness: list[float] | None
    """Of each state's noise, where it is seen not to be Gaussian."""
    wander: Mapping[str, float] | None
    """Any baseline's standard deviation (`size`), and its correlation `time` in seconds."""
    blinking: Mapping[str, float] | None
    """If blinks are fitted: their `level`, `rate` in 1/s, and mean `duration` in seconds."""
    tails: float
    """How heavy the noise's tails are: 0 for a Gaussian, about 0.6 for Student's t with 5."""
    clipped: list[float | None]
    """The lower and the upper limit, where the signal is seen to be clipped."""
    outliers: float
    dt: float
    block: int
    """How many frames were averaged into one, where the signal follows jumps slowly."""
    frames: int
    """The frames that were fitted: neither missing nor dark."""
    missing_frames: int
    bleached_frames: int
    blink_frames: int
    """Those left out because the intensities show a blink."""
    traces: int
    penalty: float
    """What the molecules' own levels and noise cost in log-likelihood, where fits are compared."""
    fitted: FittedTraces = field(metadata=UNSTORED, compare=False)

    @property
    def size(self) -> int:
        return self.frames // self.block

    @property
    def observed(self) -> object:
        return self.frames, self.block, self.emission, self.clipped, self.brightness is None

    def price(self) -> float:
        return super().price() + self.penalty

    def tables(self) -> Mapping[str, Columns]:
        """`idealised` has each frame, `dwells` each visit to a level, and `molecules` each trace.
        Each is a mapping of columns, as `pandas.DataFrame` takes it."""
        from twostate.analyses.traces.tables import tables_of

        return tables_of(self.fitted) if None not in self.levels else {}


def trace_fit(fit: LevelFit, top: Iterate, **fields: Any) -> TraceFit:
    """`top` is a model of the frames of `fit`."""
    at, model, traces, dt = top.at, top.at.model, fit.traces, fit.traces.dt * fit.found.block
    emission, lighting, level_of = at.frames.emission, at.frames.lighting, [*model.layout.level_of]
    if fields["errors"]["exposure"]:  # the search stops short of 0 and 1
        low, high = ends = fields["intervals"]["exposure"]
        ends[:] = max(low - EXPOSURES[0], 0.0), min(high + EXPOSURES[0], 1.0)
    for table in (
        (fields, fields["errors"], fields["intervals"]) if fields["model"] != "scheme" else ()
    ):
        table.setdefault("exchange_rates", table["rates"])
        table.setdefault("level_populations", table["populations"])
    bleached = int((traces.offsets[1:] - fit.lit.ends).sum())
    shape = np.zeros(model.layout.levels + 1) if model.shape is None else model.shape
    tails, baseline, blinking = math.sqrt(shape[-1]), model.baseline, None
    noise = model.noise @ at.histogram.shares * deviation(shape[:-1], tails)
    if model.layout.blinks:
        off, on = (np.exp(model.log_rates[-2:]) / dt).tolist()
        blinking = {"level": molecule_means(at).item(0, -1), "rate": off, "duration": 1 / on}
    return TraceFit(
        **fields,
        emission=emission.name,
        noise=noise[level_of].tolist() if emission.has_width else None,
        brightness=lighting.brightness[level_of].tolist() if lighting else None,
        skewness=None if model.shape is None else (3 * shape[level_of]).tolist(),
        wander=baseline and {"size": baseline.size, "time": math.exp(baseline.log_time) * dt},
        blinking=blinking,
        tails=tails,
        clipped=[x if math.isfinite(x) else None for x in (emission.low, emission.high)],
        outliers=model.outliers,
        log_likelihood=at.log_likelihood,
        dt=traces.dt,
        block=fit.found.block,
        frames=fit.frames,
        missing_frames=max(traces.frames - fit.frames - bleached - len(fit.lit.blinks), 0),
        bleached_frames=bleached,
        blink_frames=len(fit.lit.blinks),
        traces=len(traces),
        penalty=top.penalty,
        fitted=fit.fitted(at),
        inputs=traces.inputs,
    )
