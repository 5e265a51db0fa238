"""Traces under one model, as the inference layer takes them."""

import math
from functools import cached_property
from typing import Self

import numpy as np

from twostate.numerics.inference.laws import RateLaws, level_names
from twostate.numerics.inference.objective import Objective, Scatter
from twostate.numerics.inference.parameters import Declared, Parameters, Values, free, slopes
from twostate.numerics.inference.quantities import Quantities, Reported
from twostate.numerics.inference.rates import broken_stick
from twostate.numerics.inference.wiring import Wiring
from twostate.numerics.threads import each_of
from twostate.numerics.traces.hidden.chain import Chain
from twostate.numerics.traces.hidden.filtered import pass_of
from twostate.numerics.traces.hidden.iterate import Iterate
from twostate.numerics.traces.hidden.kinetics import ABSENT, Layout
from twostate.numerics.traces.hidden.model import Baseline, TraceModel, places
from twostate.numerics.traces.hidden.passes import Pass
from twostate.numerics.traces.hidden.ranges import (
    ANY_EXPOSURE,
    declared_for,
    molecule_means,
    rate_range,
    values_of,
)
from twostate.numerics.traces.hidden.search import OUTLIERS
from twostate.numerics.traces.hidden.tables import DensityTable

_FLAT_EXPOSURE = 12 * (ANY_EXPOSURE.high - ANY_EXPOSURE.low) ** 2
"""In its coordinate, the precision of a share that is only known to lie between 0 and 1."""
_FIRST_SAMPLE, _FIRST_FILTERED_SAMPLE = math.inf, 10_000


def wiring_of(top: Iterate, dt: float = 1.0) -> Wiring:
    layout = top.at.model.layout
    return Wiring(layout.level_of, layout.present, rate_range(top.at.histogram.used, dt))


class TraceObjective(Objective):
    """`base` has the levels, their noise and its terms, in frames of `dt` seconds. Each molecule
    keeps its distance from the mean `levels` and `log_noise`.

    What is `declared` takes the place of the usual declaration, and the molecules' mean levels lie
    `offsets` from `levels`. If the emission `is_frozen`, no parameter moves it.
    """

    def __init__(
        self,
        base: Iterate,
        dt: float,
        rates: Wiring | RateLaws,
        declared: Declared,
        offsets: np.ndarray | float = 0.0,
        is_frozen: bool = False,
    ) -> None:
        at = base.at
        self.base, self.dt, self.rates, self.size = base, dt, rates, at.histogram.used
        self._given, self.is_frozen = (dt, rates, declared, offsets, is_frozen), is_frozen
        self.layout = Layout.of(rates.level_of, at.model.layout.blinks, rates.jumps)
        self._places, self._others = places(self.layout), ~np.eye(self.layout.states, dtype=bool)
        self._means = molecule_means(at)
        self._means[0, : rates.level_of.max() + 1] -= offsets
        least = math.log(at.frames.least_noise)
        self._bounds = np.array([at.frames.emission.limits, (least, np.inf)]).T[..., None, None]
        self.with_molecules(at.model.emitted)
        usual = declared_for(base, self.layout.states, is_frozen)
        self.parameters = Parameters({**rates.declared, **usual, **declared})
        # The kernels' gradients are differences themselves, so this is a hundredth of an error.
        self.nudge = 1e-3 / math.sqrt(at.model.flux * self.size + 100)
        self.first_sample = _FIRST_FILTERED_SAMPLE if at.model.baseline else _FIRST_SAMPLE
        self._last: tuple[bytes, Pass] | None = None

    def with_molecules(self, emitted: np.ndarray, means: np.ndarray | None = None) -> None:
        """From now on, molecules have these levels and log noise where all have these `means`."""
        self._emitted, self._means, self._last = (
            emitted,
            self._means if means is None else means,
            None,
        )
        # A molecule whose level or noise is at its bound stays there, unless all are.
        is_within = (self._bounds[0] < emitted) & (emitted < self._bounds[1])
        self._moving = (is_within | ~is_within.any(-1, keepdims=True)) & (not self.is_frozen)
        self._all_move = bool(self._moving.all())

    def coordinates(self, model: TraceModel) -> np.ndarray:
        """Of a model with these states, and the base's terms."""
        values = values_of(model, molecule_means(self.base.at, model))
        return self.parameters.coordinates(values | {"rates": model.rates / self.dt})

    def sample(self, size: int, *, ranking: bool = False) -> Self:
        if size >= self.size:
            return self
        part = type(self)(self.base.sample(size), *self._given)
        part.parameters = self.parameters
        part.with_molecules(part._emitted, self._means)
        return part

    def _nudged(self, u: np.ndarray) -> dict[str, np.ndarray]:
        values = self.parameters.nudged(u)
        return values | self.rates(values)

    def _numbers(self, values: Values) -> tuple[np.ndarray, np.ndarray]:
        """Those of `places`, and their slopes."""
        each = [
            values["rates"][..., self._others] * self.dt,
            values["blinking"],
            values["exposure"][..., None],
            *(values[key] for key in ("levels", "dark_level", "log_noise", "dark_noise", "skews")),
            *(values[key] for key in ("tails", "outliers", "log_step", "log_time")),
            broken_stick(values["start"]),
        ]
        joined = np.concatenate(each, -1)
        return joined[:, 0].real, slopes(joined[:, : self.parameters.count])

    def _model(self, numbers: np.ndarray) -> TraceModel:
        at, base = self._places, self.base.at.model
        shifts = numbers[at.emitted].reshape(2, -1) - self._means
        emitted = self._emitted + shifts[..., None] * self._moving
        emitted = np.minimum(np.maximum(emitted, self._bounds[0]), self._bounds[1])
        *rates, exposure = numbers[at.kinetics].tolist()
        outliers = max(numbers.item(at.outliers.start), OUTLIERS[0] * (base.outliers > 0))
        logs = [math.log(rate + ABSENT) for rate in rates]
        return TraceModel(
            self.layout,
            np.concatenate([logs, [exposure], emitted.ravel(), [outliers]]),
            None if base.start is None else numbers[at.start],
            None if base.shape is None else numbers[at.shape],
            base.baseline and Baseline(*numbers[at.baseline].tolist()),
        )

    def _pass(self, numbers: np.ndarray, by_u: np.ndarray) -> Pass:
        last = self._last  # another thread may replace it
        if last is None or last[0] != numbers.tobytes():
            at = pass_of(self.base.at.frames, self._model(numbers), abs(by_u).sum(axis=0) > 0)
            last = self._last = numbers.tobytes(), at
        return last[1]

    def _at(self, point: np.ndarray) -> tuple[Pass, np.ndarray]:
        (numbers,), (by_u,) = self._numbers(self._nudged(point[None]))
        return self._pass(numbers, by_u), by_u

    def at(self, point: np.ndarray) -> Pass:
        return self._at(point)[0]

    def model(self, point: np.ndarray) -> TraceModel:
        return self._model(self._numbers(self._nudged(point[None]))[0][0])

    def _gradient(self, at: Pass) -> np.ndarray:
        if self._all_move:
            return at.gradient
        gradient = at.gradient.copy()
        gradient[self._places.emitted] = (at.emitted_scores * self._moving).sum(-1).ravel()
        return gradient

    def __call__(self, u: np.ndarray, rows: object = None) -> tuple[np.ndarray, np.ndarray]:
        numbers, by_u = self._numbers(self._nudged(u))

        def one(row: int) -> np.ndarray:
            at = self._pass(numbers[row], by_u[row])
            return np.append(at.log_likelihood, by_u[row] @ self._gradient(at))

        found = np.array(each_of(one, len(u), self.base.at.frames.is_large))
        return found[:, 0], found[:, 1:]

    def quick_curvature(self, point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """From the information of one pass, and the bend of the coordinates themselves."""
        (at, by_u), count = self._at(point), len(point)
        gradient = self._gradient(at)
        near = self._numbers(self._nudged(point + self.nudge * np.eye(count)))[1]
        bend = ((near - by_u) @ gradient).diagonal() / self.nudge
        curvature = by_u @ at.information() @ by_u.T - np.diag(np.minimum(bend, 0))
        return at.log_likelihood, by_u @ gradient, curvature

    def curvature(self, point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """A filter's information is that of the data, as is that of states that are all seen."""
        is_quick = self.base.at.model.baseline is not None or self._is_path_known
        return self.quick_curvature(point) if is_quick else super().curvature(point)

    @property
    def _is_path_known(self) -> bool:
        frames, layout = self.base.at.frames, self.layout
        is_whole = self.size == len(frames.signal) and isinstance(self.rates, Wiring)
        return not frames.emission.has_level and layout.states == layout.levels and is_whole

    def scatter(self, point: np.ndarray) -> Scatter | None:
        shares = self.base.at.histogram.shares
        offsets = np.zeros((len(shares), len(self.quantities.keys)))
        if len(shares) == 1:  # its score is the gradient, which only a global fit leaves above 0
            has_laws = isinstance(self.rates, RateLaws)
            return Scatter(self(point[None])[1], offsets, 1.0) if has_laws else None
        at, by_u = self._at(point)
        scores = at.trace_scores()
        scores[self._places.emitted] *= self._moving.reshape(-1, len(shares))
        deviations = (self._emitted[0] - self._means[0, :, None])[self.rates.level_of]
        offsets[:, self.quantities.keys == "levels"] = (shares * deviations).T
        return Scatter((by_u @ scores).T, offsets, 1 / shares.dot(shares))

    @cached_property
    def quantities(self) -> Quantities:
        level_of, span = self.rates.level_of, self.parameters.groups["levels"].range
        has_level = self.base.at.frames.emission.has_level
        names = level_names(self.rates, "level") if has_level else ()
        exposure = self.parameters.groups["exposure"]
        return Quantities(
            {
                "levels": Reported(level_of.shape, span, names, is_nuisance=True),
                **self.rates.reported,
                "exposure": Reported(
                    (), exposure.range, ["exposure"] * len(exposure.free), is_nuisance=True
                ),
            }
        )

    def report(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = self._nudged(u)
        values |= self.rates.report(values) | {"levels": values["levels"][..., self.rates.level_of]}
        return self.quantities.flattened(values, u.shape[1])


class OnTable(TraceObjective):
    """Only the kinetics move, over densities that were worked out once."""

    def __init__(self, base: Iterate, dt: float, rates: Wiring, table: DensityTable) -> None:
        super().__init__(base, dt, rates, {}, is_frozen=True)
        self.wiring, self._table, self._all_move = rates, table, True

    def sample(self, size: int, *, ranking: bool = False) -> Self:
        return self

    def _pass(self, numbers: np.ndarray, by_u: np.ndarray) -> Chain:  # type: ignore[override]
        return Chain(self._table, self._model(numbers)).swept()

    def curvature(self, point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """An absent jump, whose coordinate is 0, costs no pass and has no curvature."""
        if self._is_path_known:
            return self.quick_curvature(point)
        moving, rows = np.eye(len(point))[point != 0], np.zeros((len(point),) * 2)
        log_likelihoods, gradients = self(np.vstack([point, point + self.nudge * moving]))
        rows[point != 0] = (gradients[0] - gradients[1:]) / self.nudge
        return log_likelihoods[0], gradients[0], (rows + rows.T) / 2


class AtMaximum(TraceObjective):
    """About the `point` that a climb reached, for its errors."""

    def __init__(self, top: Iterate, dt: float) -> None:
        is_fitted = top.options.exposure is None and top.at.model.layout.levels > 1
        exposure = {"exposure": (free(), ANY_EXPOSURE)} if is_fitted else {}
        super().__init__(top, dt, wiring_of(top, dt), exposure)
        self.point, model = self.coordinates(top.at.model), top.at.model
        self._known = self._numbers(self._nudged(self.point[None]))[0][0]
        self._scales = 1e-7 * abs(self._known)
        self._scales[self._places.emitted][: model.layout.levels] = 1e-7 * top.at.frames.noise

    def _pass(self, numbers: np.ndarray, by_u: np.ndarray) -> Pass:
        """The last pass of the climb is not made again, unless it lacks slopes."""
        is_known = (abs(numbers - self._known) <= self._scales).all()
        return (
            self.base.at
            if is_known and not self.base.at.model.baseline
            else super()._pass(numbers, by_u)
        )

    def curvature(self, point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """What the other parameters leave of the exposure is at least flat."""
        log_likelihood, gradient, curvature = super().curvature(point)
        for own in range(self.parameters.count)[self.parameters.groups["exposure"].coordinates]:
            left = 1 / np.linalg.inv(curvature + 1e-9 * np.eye(len(point)))[own, own]
            curvature[own, own] += max(-left, 0) + _FLAT_EXPOSURE
        return log_likelihood, gradient, curvature
