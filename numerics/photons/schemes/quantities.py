"""The numbers that a fit reports, as one vector of functions of the coordinates."""

from typing import Any

import numpy as np

from twostate.numerics.photons.schemes.parameters import Parameters
from twostate.numerics.photons.schemes.scheme import TERMS

_SINGULAR = {"efficiencies": "efficiency", "populations": "population", "rates": "rate"}


class Quantities:
    """Each has a value, and an angle: the coordinate that its range would give it."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        example = self._by_key(np.ones(parameters.count))
        self.shapes = {key: value.shape for key, value in example.items()}
        self.keys = np.repeat([*example], [value.size for value in example.values()])
        self.names = [
            "_".join([_SINGULAR.get(key, key), *(str(i + 1) for i in index)])
            for key, shape in self.shapes.items()
            for index in np.ndindex(shape)
        ]
        self.ends = np.array([parameters.ranges[key].end for key in self.keys])

    def values(self, u: np.ndarray) -> np.ndarray:
        return _joined(u, list(self._by_key(u).values()))

    def angles(self, u: np.ndarray) -> np.ndarray:
        ranges = self.parameters.ranges
        return _joined(u, [ranges[key].coordinate(x) for key, x in self._by_key(u).items()])

    def at_angles(self, angles: np.ndarray) -> np.ndarray:
        """The values; the last axis counts the quantities."""
        ranges = self.parameters.ranges
        each = [ranges[key].value(angles[..., self.keys == key]) for key in self.shapes]
        return np.concatenate(each, -1)

    def nested(self, entries: list) -> dict[str, Any]:
        """One entry for each quantity, laid out under the keys."""
        flat = np.fromiter(entries, object)
        return {k: flat[self.keys == k].reshape(shape).tolist() for k, shape in self.shapes.items()}

    def _by_key(self, u: np.ndarray) -> dict[str, np.ndarray]:
        scheme, values = self.parameters.scheme, self.parameters.values(u)
        keys = ["efficiencies", "populations", "rates"]
        if scheme.states == 2:
            values["relaxation_rate"] = values["rates"].sum((-1, -2))
            keys.append("relaxation_rate")
        if values["further_colours"].shape[-1]:
            keys.append("further_colours")
        if "count_rates" in values:
            values["brightness"] = values["count_rates"] / values["count_rates"][..., :1]
        keys += [key for term in scheme.terms for key in TERMS[term]]
        return {key: values[key] for key in keys}


def _joined(u: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([part.reshape(*u.shape[:-1], -1) for part in parts], -1)
