"""The search for a scheme's global maximum.

Several starts climb on a sample of the photons, and the distinct maxima move up to a sample four
times larger, and so on. Each sample gets fresh starts, until most agree on a highest maximum whose
states are distinct.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twostate.numerics.photons.maximum import maximum_likelihood
from twostate.numerics.photons.schemes.ascent import Climbs, ascend
from twostate.numerics.photons.schemes.hidden import Hidden, Values, expanded
from twostate.numerics.photons.schemes.likelihood import (
    COARSE,
    FINE,
    WORKING,
    Likelihood,
    Prepared,
)
from twostate.numerics.photons.schemes.parameters import Parameters
from twostate.numerics.photons.schemes.scheme import Scheme
from twostate.numerics.photons.schemes.starts import Starts, chosen

LARGEST_SEARCH = 500_000
"""No larger sample gets fresh starts, unless it is the first."""
ROUGH, CLOSE = 0.01, 0.002
"""The gains in log-likelihood at which climbs end."""
_PASSING = 0.2
"""Enough for a lone climb on a sample: the next sample moves the maximum by more."""
_FEW = 40_000
"""Below this many photons, the tables of gaps would cost more than the photons."""
_SAME = 0.15
"""Maxima this close in height are taken for one."""


@dataclass(frozen=True, eq=False)
class SchemeMaximum:
    """The highest point of one scheme's likelihood, whether or not the data make it meaningful."""

    data: Prepared
    parameters: Parameters
    point: np.ndarray
    log_likelihood: float
    converged: bool

    @property
    def scheme(self) -> Scheme:
        return self.parameters.scheme

    @property
    def free(self) -> int:
        """The number of free parameters."""
        return self.parameters.count

    @cached_property
    def values(self) -> Values:
        """Arrays under the keys of a fit's result, with the states in rising efficiency."""
        return self.parameters.values(self.point)

    @cached_property
    def hidden(self) -> Hidden:
        return expanded(self.values, self.data.shifts)


def maximise(
    data: Prepared,
    scheme: Scheme,
    near: Iterable[SchemeMaximum] = (),
    starts: int | None = None,
    first_sample: int = 8_000,
) -> SchemeMaximum:
    """The maximum, without errors. For a quicker one, pass `data.sample(size)`.

    Climbs start next to each maximum in `near`, of any scheme, and from `starts` other models on
    each sample that needs them. The default is two for each state and one for each term. The
    first sample has from `first_sample` photons to four times as many.
    """
    parameters = Parameters(scheme, data.count_rate, data.colours)
    if scheme.plain and scheme.states == 2 and data.colours == 2 and not parameters.ordered:
        return _two_states(data, parameters)
    source = Starts(data, scheme.states)
    warm = [values for other in near for values in source.near(other.values)]
    count = 2 * scheme.states + len(scheme.terms) if starts is None else max(starts, not warm)
    sizes = [len(data)]
    while sizes[0] >= 4 * first_sample:
        sizes.insert(0, sizes[0] // 4)

    size, settled = 1, False
    leaders = Climbs(*(np.empty((0, *[parameters.count] * axes)) for axes in (1, 0, 2, 0)))
    for sample in map(data.sample, sizes):
        points, inverses = leaders.points, leaders.inverses * size / len(sample)
        size = len(sample)
        searching = not len(points) or not (settled or size > LARGEST_SEARCH)
        if searching:
            fresh = [parameters.coordinates(values) for values in (*warm, *source.fresh(count))]
            points = np.vstack([points, *fresh])
            blank = np.tile(4 / size * np.eye(parameters.count), (len(fresh), 1, 1))
            inverses = np.concatenate([inverses, blank])
        likelihood = Likelihood(sample, parameters, COARSE if size < _FEW else WORKING)
        points = parameters.inside(points, 1 / np.sqrt(size + 100))
        tolerance = ROUGH if sample is data else 3 * ROUGH if len(points) > 1 else _PASSING
        climbs = ascend(likelihood, points, inverses, tolerance, race=True)
        if searching:
            agreeing = np.count_nonzero(climbs.heights > climbs.heights.max() - _SAME)
            top = parameters.values(climbs.points[climbs.heights.argmax()])
            settled = bool(agreeing > max(len(points) / 2, 1)) and _distinct(top, size)
        leaders = _contenders(climbs, 1 if sample is data else 4)
    return polished(data, parameters, leaders.points[0], leaders.inverses[0])


def polished(
    data: Prepared, parameters: Parameters, point: np.ndarray, inverse: np.ndarray
) -> SchemeMaximum:
    """The maximum next to a point, with the gaps as good as exact."""
    top = ascend(Likelihood(data, parameters, FINE), point[None], inverse[None], CLOSE)
    values = parameters.values(top.points[0])
    point = parameters.coordinates(
        chosen(values, np.argsort(values["efficiencies"], kind="stable"))
    )
    return SchemeMaximum(data, parameters, point, float(top.heights[0]), bool(top.converged[0]))


def _distinct(values: Values, photons: int) -> bool:
    """Whether so many photons show every state. If not, starts agree on a model of fewer."""
    order = np.argsort(values["efficiencies"])
    apart, shares = np.diff(values["efficiencies"][order]), values["populations"][order]
    return bool((photons * np.minimum(shares[1:], shares[:-1]) * apart**2 > 80).all())


def _contenders(climbs: Climbs, most: int) -> Climbs:
    """The distinct maxima that more photons could still put first, best first."""
    kept: list[int] = []
    for row in np.argsort(-climbs.heights):
        height = climbs.heights[row]
        if not kept or climbs.heights[kept[0]] - 8 < height < climbs.heights[kept[-1]] - _SAME:
            kept.append(row)
    return climbs.only(kept[:most])


def _two_states(data: Prepared, parameters: Parameters) -> SchemeMaximum:
    found = maximum_likelihood(data.photons, parameters.scheme.fixed)
    model = found.estimate
    values = {
        "efficiencies": np.array(model.efficiencies),
        "further_colours": np.empty((2, 0)),
        "populations": np.array([model.population, 1 - model.population]),
        "rates": np.array(model.rates),
    }
    point = parameters.coordinates(values)
    return SchemeMaximum(data, parameters, point, found.log_likelihood, found.converged)
