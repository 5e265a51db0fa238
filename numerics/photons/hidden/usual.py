"""The objective of a model with many hidden states, such as the default with its artefacts."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from twostate.numerics.inference.ascent import ascend
from twostate.numerics.inference.objective import Scatter
from twostate.numerics.inference.parameters import Values, slopes
from twostate.numerics.photons.hidden.exponentials import photon_step
from twostate.numerics.photons.hidden.likelihood import chains
from twostate.numerics.photons.hidden.objective import PhotonMaximum, PhotonObjective
from twostate.numerics.photons.hidden.passes import steps_of, weigh
from twostate.numerics.threads import each_of

GROUPS = 96
"""Bursts are scored in this many groups, whose scatter then gives an error to 7%."""
FINE_ENOUGH = 0.02
"""A climb that would gain less is within a fifth of an error of its maximum."""
_FIRST_SAMPLE = 20_000
"""Starts race on these photons: a pass over fewer would hardly be quicker."""
_CURVATURE_SAMPLE = 140_000
"""The fewest photons that stand for larger data in the curvature."""
_LEAST_CURVATURE = 30.0
"""With this much, a climb's first step stays short in a coordinate that the data hardly see."""


class UsualObjective(PhotonObjective):
    """Its value includes the terms' priors."""

    nudge = 3e-4
    starts_far = False
    """Whether even a lone climb should begin on a sample."""
    _prior_weight = 1.0

    def __call__(self, u: np.ndarray, rows: object = None) -> tuple[np.ndarray, np.ndarray]:
        is_large = self.size > 2 * _FIRST_SAMPLE  # on fewer, threads only queue for the interpreter
        found = np.array(each_of(lambda row: self._scores(u[row], 1)[0], len(u), is_large))
        return found[:, 0], found[:, 1:]

    def _scores(self, point: np.ndarray, groups: int) -> np.ndarray:
        """[group, 1 + coordinate], as `weigh` gives them."""
        values = self._by_state(self.parameters.nudged(point))
        prior = self._prior_weight * self._prior(values) + np.zeros(max(len(point), 1))
        with np.errstate(all="ignore"):
            found = self._weighed(values, groups) + np.append(prior[0].real, slopes(prior)) / groups
        if not np.isfinite(found).all():
            found[:], found[:, 0] = 0.0, -math.inf
        return found[:, : 1 + len(point)]

    def _prior(self, values: Values) -> np.ndarray | float:
        return sum(term.prior(values, self.setting) for term in self.model.artefacts)

    def _weighed(self, values: Values, groups: int) -> np.ndarray:
        data, hidden = self.data, self.expanded(values)
        each = chains(hidden, data.stray)
        layout = "levels" if each[0].emissions.shape[1] > data.colours else "colours"
        if layout not in data.kept:
            kinds = data.photons.colours + (layout == "levels" and data.levels[0] * data.colours)
            data.kept[layout] = steps_of(data.photons.times, kinds, data.photons.offsets)
        step = None if hidden.driven is None else photon_step(hidden.driven, data.count_rate)
        return weigh(data.kept[layout], each, groups, each_photon=step)

    def sample(self, size: int, *, ranking: bool = False) -> Self:
        return self.on(self.data.sample(size, size // 8))

    def curvature(self, point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """It costs a pass for each coordinate, so that of large data comes from a sample."""
        if self.size < 2 * _CURVATURE_SAMPLE:
            return super().curvature(point)
        part = self.sample(max(_CURVATURE_SAMPLE, self.size // 8))
        part._prior_weight = share = part.size / self.size
        _, own, curvature = PhotonObjective.curvature(part, point)
        (log_likelihood,), (gradient,) = self(point[None])
        # A coordinate's own bend turns a slope into curvature, and the sample's slope is noise.
        paces = np.concatenate(
            [[g.range.pace] * len(g.free) for g in self.parameters.groups.values()]
        )
        bends = (gradient - own / share) * 2 * paces / np.tan(2 * paces * point)
        return log_likelihood, gradient, curvature / share - np.diag(bends)

    def first_inverse(self, point: np.ndarray) -> np.ndarray:
        """From the scatter of the groups' scores, which costs one pass."""
        is_few = self.data.photons.bursts < 3 * len(point)  # then pieces of them stand in
        part = self.on(self.data.sample(self.size - 1, self.size // GROUPS + 1)) if is_few else self
        scores = part._scores(point, GROUPS)[:, 1:]
        scores -= scores.mean(0)
        return np.linalg.inv(scores.T @ scores + _LEAST_CURVATURE * np.eye(len(point)))

    def scatter(self, point: np.ndarray) -> Scatter | None:
        if not self.model.usual:
            return None
        sizes = self.data.photons.sizes
        groups = min(len(sizes) * 2, 4 * GROUPS)
        scores = self._scores(point, groups)[:, 1:]
        worth = min(sizes.sum() ** 2 / (sizes @ sizes), groups)
        return Scatter(scores, np.zeros((groups, len(self.quantities.keys))), worth)


def climbed(
    objective: UsualObjective, starts: Sequence[np.ndarray], tolerance: float = FINE_ENOUGH
) -> PhotonMaximum:
    """The highest maximum next to these coordinates. Several starts race on a sample first."""
    points = objective.parameters.inside(np.array(starts), 0.01)
    stages = [(objective, tolerance), (objective, 10 * tolerance)]  # the last, if a climb stalls
    if len(points) > 1 or objective.starts_far:
        sizes = (
            n
            for n in (_FIRST_SAMPLE, 5 * _FIRST_SAMPLE)
            if n == _FIRST_SAMPLE or 3 * n < objective.size
        )
        stages[:0] = [(objective.sample(size), 0.3) for size in sizes]
    for stage, enough in stages:
        inverses = np.array([stage.first_inverse(point) for point in points])
        climbs = ascend(stage, points, inverses, enough, steps=150, race=len(points) > 1)
        best = climbs.log_likelihoods.argmax()
        if stage is objective and climbs.converged[best]:
            break
        points = objective.parameters.inside(climbs.points[[best]], 0.005)
    point = objective.tidied(climbs.points[best])
    return PhotonMaximum(objective, point, climbs.log_likelihoods[best], climbs.converged[best])
