"""The numbers that a fit reports, as one vector of functions of the coordinates."""

from typing import Any

import numpy as np

from twostate.numerics.photons.schemes.hidden import Values
from twostate.numerics.photons.schemes.parameters import Parameters
from twostate.numerics.photons.schemes.scheme import TERMS, Scheme

_SINGULAR = {"efficiencies": "efficiency", "populations": "population", "rates": "rate"}


class Quantities:
    """Each has a value, and an angle: the coordinate that its range would give it."""

    def __init__(self, parameters: Parameters, model: Values) -> None:
        """Any one `model` gives their shapes."""
        self.parameters, example = parameters, _by_key(parameters.scheme, model)
        self.shapes = {key: value.shape for key, value in example.items()}
        self.keys = np.repeat([*example], [value.size for value in example.values()])
        self.names = [
            "_".join([_SINGULAR.get(key, key), *(str(i + 1) for i in index)])
            for key, shape in self.shapes.items()
            for index in np.ndindex(shape)
        ]
        self.ends = np.array([parameters.ranges[key].end for key in self.keys])

    def values(self, models: Values) -> np.ndarray:
        """The last axis counts the quantities, here and below."""
        parts, leading = _by_key(self.parameters.scheme, models), models["populations"].shape[:-1]
        return np.concatenate([part.reshape(*leading, -1) for part in parts.values()], -1)

    def angles(self, values: np.ndarray, which: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Of the quantities whose numbers are `which`."""
        keys, angles = self.keys[which], np.empty_like(values)
        for key in {*keys}:
            angles[..., keys == key] = self.parameters.ranges[key].coordinate(
                values[..., keys == key]
            )
        return angles

    def at_angles(self, angles: np.ndarray) -> np.ndarray:
        ranges = self.parameters.ranges
        each = [ranges[key].value(angles[..., self.keys == key]) for key in self.shapes]
        return np.concatenate(each, -1)

    def nested(self, entries: list) -> dict[str, Any]:
        """One entry for each quantity, laid out under the keys."""
        flat = np.fromiter(entries, object)
        return {k: flat[self.keys == k].reshape(shape).tolist() for k, shape in self.shapes.items()}


def _by_key(scheme: Scheme, models: Values) -> dict[str, np.ndarray]:
    values, keys = {**models}, ["efficiencies", "populations", "rates"]
    if scheme.states == 2:
        values["relaxation_rate"] = values["rates"].sum((-1, -2))
        keys.append("relaxation_rate")
    if values["further_colours"].shape[-1]:
        keys.append("further_colours")
    if "count_rates" in values:
        values["brightness"] = values["count_rates"] / values["count_rates"][..., :1]
    keys += [key for term in scheme.terms for key in TERMS[term]]
    return {key: values[key] for key in keys}
