"""Errors from the likelihood's curvature and the molecules' scatter, and 95% limits from those
or from the profile likelihood."""

from typing import Generic

import numpy as np

from twostate.numerics.estimates import Z95
from twostate.numerics.inference.ascent import FLAT, ascend, inverse_of
from twostate.numerics.inference.objective import Maximum, Scatter, Some
from twostate.numerics.inference.profile import Walk
from twostate.numerics.inference.search import CLOSE, ROUGH

_HIGHER = 0.05
"""A gain in log-likelihood that is worth starting again for."""
_SLACK = 0.25
"""How far a profile's spring lets a quantity move, in errors."""
_CLOSE_ENOUGH = 0.35
"""In errors. From there, a profile's slope places its limit well."""
_AT_END = 0.05
"""Of an angle's range."""
_SEVERAL = 1.5
"""Molecules that can show a scatter."""
_BY_CHANCE = 1e-3


class Uncertainty(Generic[Some]):
    """Of the quantities at a maximum. If `patient`, it looks out for a higher one."""

    def __init__(self, maximum: Maximum[Some], patient: bool = True) -> None:
        self.maximum, self.patient, self.quantities = maximum, patient, maximum.objective.quantities
        self.objective = objective = maximum.objective.sample(maximum.objective.size)
        self.point = objective.parameters.inside(maximum.point, 3e-5)
        self.log_likelihood, gradient, curvature = objective.curvature(self.point)
        self.inverse = inverse_of(curvature)
        self.higher: np.ndarray | None = None
        """A point above the maximum, if one is seen."""
        if patient:
            self._look_around(gradient, curvature)

        (near, self.values), (by_value, _) = objective.report(np.array([self.point, maximum.point]))
        self.angles, steepness = self.quantities.angles(near)
        self.by_angle = (by_value * steepness).T
        self.covariance = by_value.T @ self.inverse @ by_value
        self.errors = np.sqrt(self.covariance.diagonal())
        self.widths = self.errors * abs(steepness)
        """The errors of the angles, by the curvature alone."""
        self.fixed = self.errors <= 1e-14 * abs(self.values)
        self.rooms = np.array([self.angles, self.quantities.ends - self.angles])
        """[side, quantity]: how far each angle is from the ends of its range."""
        self.at_ends = self.rooms < _AT_END * self.quantities.ends
        self.flat = self._along_flat_directions(curvature, by_value)
        # At 0 a coordinate is flat of itself, and only a profile can tell.
        self.unseen = self.flat & ~self.quantities.are_nuisance & ~self.at_ends[0]
        self.stretches = np.ones(len(near))
        """How much wider than the likelihood's own each interval is."""
        self._ratios = np.ones(len(near))
        self.scattered = np.zeros(len(near), bool)
        """The quantities in which the molecules plainly differ."""
        if (scatter := objective.scatter(self.point)) and scatter.molecules > _SEVERAL:
            self._allow_for(scatter, self.inverse @ by_value)

    def _look_around(self, gradient: np.ndarray, curvature: np.ndarray) -> None:
        """Climbs on from a saddle, or from a slope."""
        strengths, directions = np.linalg.eigh(curvature)
        if len(strengths) and strengths[0] < -FLAT:
            self._climb(self.point + np.outer([-1, 1], directions[:, 0]) / np.sqrt(-strengths[0]))
        elif gradient @ self.inverse @ gradient > _HIGHER:
            self._climb(self.point[None])

    def _along_flat_directions(self, curvature: np.ndarray, by_value: np.ndarray) -> np.ndarray:
        """The quantities that move where the likelihood does not."""
        strengths, directions = np.linalg.eigh(curvature)
        variances = ((by_value.T @ directions[:, abs(strengths) < FLAT]) ** 2).sum(1) / FLAT
        return variances > self.errors**2 / 2

    def widen(self, variance_ratios: np.ndarray, freedom: np.ndarray | float) -> None:
        """Takes a larger variance where one was seen, with so many degrees of freedom.

        Only its excess is that uncertain, which Student's t allows for (Satterthwaite).
        """
        from scipy.special import stdtrit

        ratios = np.sqrt(np.maximum(variance_ratios, 1))
        quantiles = stdtrit(freedom / np.maximum(1 - ratios**-2, 1e-3) ** 2, 0.975)
        self.stretches = np.maximum(
            self.stretches, np.where(ratios > 1, ratios * quantiles / Z95, 1)
        )
        more = np.maximum(ratios / self._ratios, 1)
        self._ratios, self.errors = self._ratios * more, self.errors * more
        self.covariance = self.covariance * np.outer(more, more)

    def _allow_for(self, scatter: Scatter, responses: np.ndarray) -> None:
        """The sandwich estimate."""
        from scipy.special import chdtrc

        scores, offsets, count = scatter
        each = (scores - scores.mean(axis=0)) @ responses + offsets
        seen = (each * each).sum(axis=0) * count / (count - 1)
        ratios = seen / np.where(self.fixed, np.inf, self.errors**2)
        self.scattered = (ratios > 2) & (chdtrc(count - 1, (count - 1) * ratios) < _BY_CHANCE)
        self.widen(ratios, count - 1)

    @property
    def skewed(self) -> np.ndarray:
        """The quantities whose curvature is not enough for an interval."""
        is_wide = (self.widths > self.rooms.min(0) / 8) | (
            self.errors > self._ratios * abs(self.values) / 4
        )
        return is_wide & ~self.quantities.are_nuisance

    def limits(self, profiled: np.ndarray) -> np.ndarray:
        """The angles at the 95% limits, as [side, quantity]."""
        sides, room = np.array([[-1], [1]]), self.rooms
        reach = np.minimum(Z95 * self.widths, room)
        # An end this close is within one error of the value itself.
        near = (room < 2 * self.widths) & (room < self.quantities.ends / 4)
        side, quantity = np.nonzero(profiled & ~self.fixed & ~near)
        if len(side):
            reach[side, quantity] = self._profile(quantity, sides[side, 0], room[side, quantity])
        return self.angles + sides * np.where(near, room, np.minimum(reach * self.stretches, room))

    def _profile(self, quantity: np.ndarray, side: np.ndarray, room: np.ndarray) -> list[float]:
        """How far each angle can go, the rest following, before the likelihood has fallen enough.

        A spring pulls the angle towards a target. Wherever it comes to rest is a point of the
        profile, and its tension is the profile's slope.
        """
        centre, width = self.angles[quantity], self.widths[quantity]
        first = np.minimum(np.minimum(Z95 * width, 0.08), room)
        ways = self.by_angle[quantity] @ self.inverse * (side / width**2)[:, None]
        ways /= np.maximum(abs(ways).max(1) * first / 0.15, 1)[:, None]
        points = self.point + ways * first[:, None]
        walks = [Walk(a, b, _CLOSE_ENOUGH) for a, b in np.transpose([first, room]).tolist()]
        while self.higher is None and (rows := [i for i, w in enumerate(walks) if not w.is_over]):
            reach = np.array([walks[row].distance for row in rows])
            slack = _SLACK * np.minimum(reach / Z95, 0.03)
            target = np.minimum(reach + Z95**2 * slack**2 / reach, room[rows])
            aim = centre[rows] + side[rows] * target
            points[rows], angles, falls = self._pulled(points[rows], quantity[rows], aim, slack)
            moved = np.maximum(side[rows] * (angles - centre[rows]), 1e-3 * target)
            tension = (target - moved) / slack**2
            for i, row in enumerate(rows):
                walks[row].learn(moved[i], falls[i], tension[i], at_end=target[i] >= room[row])
        return [walk.distance for walk in walks]

    def _pulled(
        self, points: np.ndarray, quantity: np.ndarray, aim: np.ndarray, slack: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The points of rest, the angles there, and the falls in log-likelihood."""

        def stretch_at(u: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """Each spring's, in slacks, and its gradient."""
            (values, by_value), own = self.objective.report(u), np.arange(len(u))
            angles, steepness = self.quantities.angles(values[own, quantity[rows]], quantity[rows])
            gradients = by_value[own, :, quantity[rows]] * (steepness / slack[rows])[:, None]
            return (angles - aim[rows]) / slack[rows], gradients

        def sprung(u: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            (log_likelihoods, gradients), (stretch, pull) = self.objective(u), stretch_at(u, rows)
            return log_likelihoods - stretch**2 / 2, gradients - stretch[:, None] * pull

        every = np.arange(len(points))
        points = self.objective.parameters.inside(points, 0.3 / np.sqrt(self.objective.size + 100))
        pull = stretch_at(points, every)[1]
        inverses = np.linalg.inv(np.linalg.inv(self.inverse) + pull[:, None] * pull[:, :, None])
        rest = ascend(sprung, points, inverses, ROUGH, steps=60)
        stretch = stretch_at(rest.points, every)[0]
        log_likelihoods = rest.log_likelihoods + stretch**2 / 2
        self._look(rest.points, log_likelihoods)
        return rest.points, aim + stretch * slack, self.log_likelihood - log_likelihoods

    def _climb(self, points: np.ndarray) -> None:
        tops = ascend(self.objective, points, np.stack([self.inverse] * len(points)), CLOSE)
        self._look(tops.points, tops.log_likelihoods)

    def _look(self, points: np.ndarray, log_likelihoods: np.ndarray) -> None:
        if log_likelihoods.max() > self.log_likelihood + _HIGHER and self.patient:
            self.higher = points[log_likelihoods.argmax()]
