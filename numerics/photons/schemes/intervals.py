"""Errors from the likelihood's curvature, and 95% limits from it or from the profile."""

import numpy as np

from twostate.numerics.estimates import Z95
from twostate.numerics.photons.schemes.ascent import FLAT, ascend, inverse_of
from twostate.numerics.photons.schemes.likelihood import WORKING, Likelihood
from twostate.numerics.photons.schemes.parameters import slopes
from twostate.numerics.photons.schemes.quantities import Quantities
from twostate.numerics.photons.schemes.search import CLOSE, ROUGH, SchemeMaximum

_HIGHER = 0.05
"""A gain in log-likelihood that is worth starting again for."""
_SLACK = 0.25
"""How far a profile's spring lets a quantity move, in errors."""


class Curvature:
    """The covariance of the quantities at a maximum. If `patient`, it looks out for a higher."""

    def __init__(self, maximum: SchemeMaximum, patient: bool = True) -> None:
        parameters, self.maximum, self.patient = maximum.parameters, maximum, patient
        self.quantities = Quantities(parameters, maximum.values)
        self.likelihood = Likelihood(maximum.data, parameters, WORKING)
        self.point = parameters.inside(maximum.point, 3e-5)
        self.height, gradient, curvature = self.likelihood.curvature(self.point)
        strengths, directions = np.linalg.eigh(curvature)
        self.inverse = inverse_of(curvature)
        self.higher: np.ndarray | None = None
        """A point above the maximum, if one is seen."""
        if patient and parameters.count and strengths[0] < -FLAT:  # a saddle
            self._climb(self.point + np.outer([-1, 1], directions[:, 0]) / np.sqrt(-strengths[0]))
        elif patient and gradient @ self.inverse @ gradient > _HIGHER:
            self._climb(self.point[None])

        around, count = self.quantities.values(parameters.nudged(self.point)), parameters.count
        angles, by_value = self.quantities.angles(around), slopes(around)
        self.values, self.angles = self.quantities.values(maximum.values), angles[0].real
        self.covariance = by_value[:count].T @ self.inverse @ by_value[:count]
        self.errors = np.sqrt(self.covariance.diagonal())
        self.fixed = self.errors <= 1e-12 * abs(self.values)
        self.by_angle = slopes(angles)[:count].T
        self.widths = np.sqrt(np.einsum("qi,ij,qj->q", self.by_angle, self.inverse, self.by_angle))

    def limits(self, profiled: np.ndarray) -> np.ndarray:
        """The angles at the 95% limits, as [side, quantity]."""
        sides = np.array([[-1], [1]])
        room = np.array([self.angles, self.quantities.ends - self.angles])
        reach = np.minimum(Z95 * self.widths, room)
        # An end this close is within one error of the value itself.
        near = (room < 2 * self.widths) & (room < self.quantities.ends / 4)
        side, quantity = np.nonzero(profiled & ~self.fixed & ~near)
        if len(side):
            reach[side, quantity] = self._profile(quantity, sides[side, 0], room[side, quantity])
        return self.angles + sides * np.where(near, room, reach)

    def _profile(self, quantity: np.ndarray, side: np.ndarray, room: np.ndarray) -> np.ndarray:
        """How far each angle can go, the rest following, before the likelihood has fallen enough.

        A spring pulls the angle towards a target. Wherever it comes to rest is a point of the
        profile, and its tension is the profile's slope, which says where to aim next.
        """
        centre, width = self.angles[quantity], self.widths[quantity]
        reach = np.minimum(np.minimum(Z95 * width, 0.08), room)
        ways = self.by_angle[quantity] @ self.inverse * (side / width**2)[:, None]
        ways /= np.maximum(abs(ways).max(1) * reach / 0.15, 1)[:, None]
        points = self.point + ways * reach[:, None]
        inner, outer = np.zeros(len(side)), np.full(len(side), np.inf)
        rows = np.arange(len(side))
        for _ in range(10):
            slack = _SLACK * np.minimum(reach[rows] / Z95, 0.03)
            target = np.minimum(reach[rows] + Z95**2 * slack**2 / reach[rows], room[rows])
            aim = centre[rows] + side[rows] * target
            points[rows], angles, fall = self._pulled(points[rows], quantity[rows], aim, slack)
            moved = np.maximum(side[rows] * (angles - centre[rows]), 1e-3 * target)
            root = np.sqrt(2 * np.maximum(fall, 1e-6))
            inner[rows] = np.where(root < Z95, np.maximum(moved, inner[rows]), inner[rows])
            outer[rows] = np.where(root < Z95, outer[rows], np.minimum(moved, outer[rows]))
            # The root of twice the fall grows as a power of the distance.
            power = np.clip((target - moved) / slack**2 * moved / root**2, 0.1, 10)
            guess = moved * np.clip((Z95 / root) ** (1 / power), 0.25, 3)
            astray = ((guess < inner[rows]) | (guess > outer[rows])) & (outer[rows] < np.inf)
            guess = np.where(astray, (inner[rows] + outer[rows]) / 2, guess)
            open_ended = (target >= room[rows]) & (root < Z95) & (guess >= room[rows])
            reach[rows] = np.minimum(guess, room[rows])
            close = abs(root - Z95) < 0.35 * np.minimum(power, 1)
            rows = rows[~(open_ended | close | (outer[rows] < 1.05 * inner[rows]))]
            if not len(rows) or self.higher is not None:
                break
        reach[rows] = np.minimum(outer[rows], room[rows])
        return reach

    def _pulled(
        self, points: np.ndarray, quantity: np.ndarray, aim: np.ndarray, slack: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The points of rest, the angles there, and the falls in log-likelihood."""

        def angles_at(u: np.ndarray, rows: np.ndarray) -> np.ndarray:
            values = self.quantities.values(self.maximum.parameters.nudged(u))
            own = values[np.arange(len(u)), :, quantity[rows]]
            return self.quantities.angles(own.T, quantity[rows]).T

        def sprung(u: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            heights, gradients = self.likelihood(u)
            energy = ((angles_at(u, rows) - aim[rows, None]) / slack[rows, None]) ** 2 / 2
            return heights - energy[:, 0].real, gradients - slopes(energy)

        every = np.arange(len(points))
        points = self.maximum.parameters.inside(points, 0.3 / np.sqrt(len(self.maximum.data) + 100))
        pull = slopes(angles_at(points, every)) / slack[:, None]
        inverses = np.linalg.inv(np.linalg.inv(self.inverse) + pull[:, None] * pull[:, :, None])
        rest = ascend(sprung, points, inverses, ROUGH, steps=60)
        angles = angles_at(rest.points, every)[:, 0].real
        heights = rest.heights + ((angles - aim) / slack) ** 2 / 2
        self._look(rest.points, heights)
        return rest.points, angles, self.height - heights

    def _climb(self, points: np.ndarray) -> None:
        tops = ascend(self.likelihood, points, np.stack([self.inverse] * len(points)), CLOSE)
        self._look(tops.points, tops.heights)

    def _look(self, points: np.ndarray, heights: np.ndarray) -> None:
        if heights.max() > self.height + _HIGHER and self.patient:
            self.higher = points[heights.argmax()]
