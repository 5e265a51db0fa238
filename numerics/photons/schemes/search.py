"""The search for a scheme's global maximum.

Several starts climb on a sample of the photons, and the distinct maxima move up to a sample four
times larger, and so on. Each sample gets fresh starts, until most agree on a highest maximum whose
states are distinct. The highest takes its Hessian along, so that the whole data cost few steps.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twostate.numerics.photons.maximum import maximum_likelihood
from twostate.numerics.photons.schemes.ascent import Climbs, ascend, inverse_of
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

FIRST_SAMPLE = 8_000
LARGEST_SEARCH = 500_000
"""No larger sample gets fresh starts, unless it is the first."""
ROUGH, CLOSE = 0.01, 0.002
"""The gains in log-likelihood at which climbs end."""
_PASSING = 0.2
"""Enough to see whether climbs agree. The next sample moves a maximum by more."""
_NEAR, _SAME = 1.5, 0.15
"""Passing climbs this close in height agree, and maxima this close are taken for one."""
_REACH = 8
"""A maximum further below the highest will not overtake it."""
_FEW = 40_000
"""Below this many photons, coarse gaps rank maxima well enough."""
_WORTH_A_STOP = 100_000
"""A lone climb passes smaller samples by."""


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
    first_sample: int = FIRST_SAMPLE,
) -> SchemeMaximum:
    """The maximum, without errors. For a quicker one, pass `data.sample(size)`.

    Climbs start next to each maximum in `near`, of any scheme, and from `starts` other models on
    each sample that needs them. The default is `Starts.scouts`, and if no sample settles it, two
    random ones a state and one a term. The first sample has from `first_sample` photons to four
    times as many.
    """
    parameters = Parameters(scheme, data.count_rate, data.colours)
    if scheme.plain and scheme.states == 2 and data.plain and not parameters.ordered:
        return _two_states(data, parameters)
    source = Starts(data, scheme.states)
    warm = [values for other in near for values in source.near(other.values)]
    sizes = [len(data)]
    while sizes[0] >= 4 * first_sample:
        sizes.insert(0, sizes[0] // 4)
    if starts is None:
        thorough = max(size for size in sizes if size <= max(LARGEST_SEARCH, sizes[0]))
        rounds = [(size, source.scouts()) for size in sizes]
        random = source.fresh(2 * scheme.states + len(scheme.terms))
        rounds.insert(sizes.index(thorough) + 1, (thorough, random))
    else:
        thorough, rounds = 0, [(size, source.fresh(max(starts, not warm))) for size in sizes]

    size, settled = 1, False
    leaders = Climbs(*(np.empty((0, *[parameters.count] * axes)) for axes in (1, 0, 2, 0)))
    for wanted, fresh in rounds:
        searching = not len(leaders.points) or not (settled or wanted > LARGEST_SEARCH)
        passing = len(leaders.points) == 1 and not _WORTH_A_STOP < wanted < len(data)
        if not searching and (passing or wanted < 2 * size):
            continue
        sample = data.sample(wanted)
        added = [*map(parameters.coordinates, (*warm, *fresh))] if searching else []
        blank = np.tile(0.4 * scheme.states * np.eye(parameters.count), (len(added), 1, 1))
        inverses = np.concatenate([leaders.inverses * size, blank]) / len(sample)
        size = len(sample)
        points = parameters.inside(np.vstack([leaders.points, *added]), 1 / np.sqrt(size + 100))
        likelihood = Likelihood(sample, parameters, COARSE if size < _FEW else WORKING)
        climbs = ascend(likelihood, points, inverses, _PASSING, race=True)
        settled = _decisive(climbs, parameters, size) if searching else settled
        if len(points) > 1 and wanted >= thorough and not (searching and settled):
            tolerance = ROUGH if sample is data else 3 * ROUGH
            climbs = climbs.only(climbs.heights >= climbs.heights.max() - _REACH)
            climbs = ascend(likelihood, climbs.points, climbs.inverses, tolerance, race=True)
        leaders = _contenders(climbs, likelihood, settled)
    return polished(data, parameters, leaders.points[0], leaders.inverses[0] * size / len(data))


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


def _decisive(climbs: Climbs, parameters: Parameters, photons: int) -> bool:
    """Whether most agree, and so many photons show every state: else they agree on fewer.

    A climb that lost a state and ended far below is no rival, and has no vote.
    """
    falls, values = climbs.heights.max() - climbs.heights, parameters.values(climbs.points)
    order = np.arange(len(falls))[:, None], np.argsort(values["efficiencies"])
    apart, shares = np.diff(values["efficiencies"][order]), values["populations"][order]
    distinct = (photons * np.minimum(shares[:, 1:], shares[:, :-1]) * apart**2 > 30).all(1)
    agreeing, voting = (falls < _NEAR).sum(), (distinct | (falls < 10 * _NEAR)).sum()
    return bool(distinct[falls.argmin()] and agreeing > max(0.6 * voting, 1))


def _contenders(climbs: Climbs, likelihood: Likelihood, settled: bool) -> Climbs:
    """The distinct maxima that more photons could still put first, best first.

    Distinct states leave their rates one maximum, so once `settled` something else must differ.
    """
    climbs, parameters = climbs.only(np.argsort(-climbs.heights)), likelihood.parameters
    climbs.inverses[0] = inverse_of(likelihood.curvature(climbs.points[0])[2])
    points = parameters.inside(climbs.points, 0)
    apart = (points - points[0]) ** 2 > 4 * climbs.inverses[0].diagonal()
    apart[:, parameters.groups["rates"].coordinates] = False
    falls, kept = climbs.heights[0] - climbs.heights, [0]
    for row in np.flatnonzero(apart.any(1) | (not settled)).tolist():
        if falls[kept[-1]] + _SAME < falls[row] < _REACH:
            kept.append(row)
    return climbs.only(kept[:4])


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
