"""States that share a level, and molecules that differ. Both make dwells that are not exponential;
only hidden states let one molecule change from one kind of dwell to another."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain, repeat

import numpy as np

from twostate.numerics.inference.ascent import ascend, inverse_of
from twostate.numerics.inference.rewiring import identifiable
from twostate.numerics.inference.search import polished
from twostate.numerics.inference.wiring import Wiring
from twostate.numerics.threads import each_of
from twostate.numerics.traces.hidden.chain import Chain
from twostate.numerics.traces.hidden.choice import Scored
from twostate.numerics.traces.hidden.iterate import Iterate
from twostate.numerics.traces.hidden.model import Kind, TraceModel
from twostate.numerics.traces.hidden.objective import OnTable
from twostate.numerics.traces.hidden.ranges import rate_range
from twostate.numerics.traces.hidden.tables import Kept

MOST_STATES, _MOST_HIDDEN = 8, 3
_FASTEST = 6.0
"""The highest rate a frame that the search tries."""
_BRIEFEST = 1.0
"""In frames. A signal's briefer state describes its noise."""
_SPLITS = (0.15, 0.1, 0.02), (6.0, 0.3, 0.1), (0.3, 0.5, 0.5)
"""A new state's exit rate over its parent's, its share of the entries, and how readily the two
exchange: a rare long-lived one, a brief one, and one close by."""
_CLOSE_ENOUGH, _STEPS, _FINALISTS = 0.1, 40, 4
_FACTORS, _FINER = 2.0 ** np.arange(-4, 4), 2.0 ** np.arange(-4, 3.01, 0.1)
"""By which a molecule's rates may differ from the mean: those tried, and those interpolated."""


class HiddenStates:
    """Other kinetics for the levels and noise of `top`."""

    def __init__(self, top: Iterate, dt: float) -> None:
        self.top, self.dt, self.table = top, dt, Kept(top.at.table)
        self.size = top.at.histogram.used
        self.tried: dict[Kind, Scored] = {}
        self.molecules_differ = False
        """Whether that explains what would pass for hidden states."""

    def objective(self, model: TraceModel, jumps: np.ndarray | None = None) -> OnTable:
        """For the states of a model, with these jumps or all."""
        jumps = ~np.eye(model.states, dtype=bool) if jumps is None else jumps
        fastest = max(_FASTEST, 2 * model.leaving.max())
        wiring = Wiring(model.layout.level_of, jumps, rate_range(self.size, self.dt, fastest))
        return OnTable(self.top, self.dt, wiring, self.table)

    def with_hidden_states(self) -> TraceModel:
        """Adds the state that gains most, while one gains more than chance would."""
        model = self.top.at.model
        path = [(model, Scored.of(self.top))]
        most = min(model.states + _MOST_HIDDEN, MOST_STATES)
        while model.layout.levels > 1 and model.states < most and (more := self._split(*path[-1])):
            self.tried[more[0].kind] = more[1]
            if more[1].worth <= path[-1][1].worth:
                break
            path.append(more)
            model = more[0]
        if len(path) == 1 or model.levels.shape[1] == 1:
            return model
        mixing = [each for each in path if each is path[0] or each[0].mixes(self.size)]
        best = max(mixing, key=lambda each: self._with_molecules(*each).worth)[0]
        self.molecules_differ = best is not model
        return best

    def _climbed_splits(
        self, model: TraceModel, level: int
    ) -> list[tuple[float, OnTable, np.ndarray]]:
        """Each one's log-likelihood, objective and point."""
        starts = list(_splits(model, level))
        objective = self.objective(starts[0])
        points = np.array([objective.coordinates(start) for start in starts])
        points = objective.parameters.inside(points, 1 / math.sqrt(self.size + 100))
        inverses = np.array([inverse_of(objective.quick_curvature(point)[2]) for point in points])
        tops = ascend(objective, points, inverses, _CLOSE_ENOUGH, _STEPS, race=True)
        return [*zip(tops.log_likelihoods, repeat(objective), tops.points)]

    def _split(self, model: TraceModel, scored: Scored) -> tuple[TraceModel, Scored] | None:
        frames, levels = self.top.at.frames, max(model.layout.level_of) + 1
        by_level = each_of(partial(self._climbed_splits, model), levels, frames.is_large)
        found, has_noise = [*chain(*by_level)], frames.emission.has_level
        found.sort(key=lambda each: -each[0])
        for reached, objective, point in found[:_FINALISTS]:
            if reached > scored.log_likelihood + math.log(self.size) / 2:  # else it has no chance
                top = polished(objective, point)
                reached, point = top.log_likelihood, top.point
            more = objective.model(point)
            if not has_noise or more.leaving.max() * _BRIEFEST < max(1, 1.5 * model.leaving.max()):
                break
        else:
            return None
        added = identifiable(more.layout.level_of) - identifiable(model.layout.level_of)
        # It needs two rates. Pruning takes the others, unless they gain more than this.
        price = scored.price + math.log(self.size) + added - 2
        return more, Scored(float(reached), scored.free + added, price)

    def _with_molecules(self, model: TraceModel, scored: Scored) -> Scored:
        """Where it gains to give each molecule its own pace: overall, or out of each level."""
        level_of = np.array(model.layout.level_of)
        leaves = [(level_of == a)[:, None] & (level_of != a) for a in range(level_of.max() + 1)]
        each = [self._mixed(model, jumps) for jumps in [np.any(leaves, axis=0), *leaves]]
        # The levels' gains add up only if no hidden state links them.
        if gain := max(*each, sum(each[1:]) * (model.states == len(leaves))):
            scored = scored._replace(log_likelihood=scored.log_likelihood + gain)
            self.tried[model.kind._replace(molecules_differ=True)] = scored
        return scored

    def _mixed(self, model: TraceModel, jumps: np.ndarray) -> float:
        """The gain, less its price, when a molecule's rates of these jumps have a factor drawn from
        any distribution (the nonparametric maximum, by expectation-maximisation)."""
        from scipy.interpolate import CubicSpline

        scaled = (np.where(jumps, factor, 1) * model.rates for factor in [1, 1e-6, *_FACTORS])
        models = (model.with_rates(rates, model.layout.level_of) for rates in scaled)
        logs = np.array([Chain(self.table, each).swept().by_trace for each in models])
        logs = np.vstack([logs[:2], CubicSpline(np.log(_FACTORS), logs[2:])(np.log(_FINER))])
        chances, weights = np.exp(logs - logs.max(axis=0)), np.full(len(logs), 1 / len(logs))
        for _ in range(100):
            weights *= chances @ (1 / (weights @ chances)) / logs.shape[1]
        gain = (np.log(weights @ chances) + logs.max(axis=0) - logs[0]).sum()
        return max(float(gain) - math.log(self.size) / 2, 0.0)


def _splits(model: TraceModel, level: int) -> Iterator[TraceModel]:
    """Models in which one state of the level has a copy, which is put first among them."""
    level_of, rates = model.layout.level_of, model.rates
    at = level_of.index(level)
    for parent in np.flatnonzero(np.equal(level_of, level)).tolist():
        order, twin = [*range(at), parent, *range(at, model.states)], parent + 1
        for pace, share, exchange in _SPLITS:
            split = rates[order][:, order]
            split[:, [at, twin]] *= share, 1 - share
            split[at] *= min(pace, 1 / (rates[parent].sum() + 1e-12))
            slower = min(split[at].sum(), split[twin].sum())
            split[at, twin], split[twin, at] = exchange * slower * np.array([1, share])
            yield model.with_rates(split + 1e-9, np.take(level_of, order))
