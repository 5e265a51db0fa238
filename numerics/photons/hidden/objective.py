"""Photons under one model, as the inference layer takes them."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from twostate.errors import InputError
from twostate.numerics.inference.laws import RateLaws, level_names
from twostate.numerics.inference.objective import Maximum, Objective
from twostate.numerics.inference.parameters import (
    Declared,
    Parameters,
    Range,
    Values,
    free,
    from_zero,
)
from twostate.numerics.inference.quantities import Quantities, Reported
from twostate.numerics.inference.rates import FreeRates, generator_of
from twostate.numerics.photons.gains import DECISIVE
from twostate.numerics.photons.hidden.likelihood import COARSE, FINE, WORKING, Sweeps
from twostate.numerics.photons.hidden.model import Model
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.starts import PER_LEVEL, chosen
from twostate.numerics.photons.hidden.terms.term import Hidden, Setting, colour_chances

FASTEST = 100
"""The highest fitted rate, in count rates."""
_KNEE = 0.04
"""In count rates. A rate's error is even in its root below this, and in its logarithm above."""
_FEW = 40_000
"""Below this many photons, coarse gaps rank maxima well enough."""
_SHARE = Range(0.0, 1.0)
_BY_STATE = "brightness", "spreads"


def rate_range(count_rate: float) -> Range:
    return from_zero(
        _KNEE * count_rate, FASTEST * count_rate, 1.1, vague_above=count_rate, is_rate=True
    )


class PhotonObjective(Objective):
    """With `laws` the model's states are their levels, and its own rates play no part."""

    first_sample = 8_000

    def __init__(self, data: Prepared, model: Model, laws: RateLaws | None = None) -> None:
        self.data, self.size, self.model, self._sweeps = data, len(data), model, Sweeps(data, FINE)
        self.rates = laws or FreeRates(
            model.jumps(),
            rate_range(data.count_rate),
            detailed_balance=model.detailed_balance,
            population=model.held("population"),
            relaxation_rate=model.held("relaxation_rate"),
        )
        self.is_ordered = bool(
            laws or model.forbidden or {"efficiencies", "rates", "population"} & {*model.fixed}
        )
        """Whether something names the states, so that they must keep their order."""
        self.setting = setting = Setting(model.states, data.further, data.count_rate, data.shifts)
        declared = {
            "efficiencies": _between_the_held(model.held("efficiencies")),
            "further_colours": (free(model.states, data.colours - 2), _SHARE),
            **self.rates.declared,
        }
        self._ranges = {"efficiencies": _SHARE, "further_colours": _SHARE}
        for term in model.artefacts:
            self._ranges |= term.ranges(setting)
            for key, value in term.start(lambda _, *shape, width=1: free(*shape), setting).items():
                declared[key] = (
                    free(*value.shape) if value.ndim else model.held(key),
                    self._ranges[key],
                )
        if model.usual and {"blinking", "dark_donor"} & {*model.terms}:
            declared["driven"] = np.array(model.driven), Range(0.0, 1.0, 0.7)
        self.parameters = Parameters({**declared, **self._further_parameters()})

    def _further_parameters(self) -> Declared:
        return {}

    def expanded(self, values: Values) -> Hidden:
        """The hidden Markov model behind the colours."""
        levels, further = values["efficiencies"][..., None], values["further_colours"][..., None, :]
        hidden = Hidden(
            generator_of(values["rates"]),
            values["populations"][..., None],
            colour_chances(levels, further),
            tuple(range(levels.shape[-2])),
        )
        setting = self.setting
        if "background" in self.model.terms:
            setting = setting._replace(dimness=self.data.levels[1])
        for term in reversed(self.model.artefacts):
            hidden = term.expand(hidden, values, setting)
        return hidden

    def values(self, u: np.ndarray) -> dict[str, np.ndarray]:
        """The models at these coordinates, under the keys of a fit's result."""
        return self._by_state(self.parameters.values(u))

    def coordinates(self, values: Values) -> np.ndarray:
        """Of the allowed model that is nearest to these values. Its rates are free ones."""
        assert isinstance(self.rates, FreeRates)
        return self.parameters.coordinates({**values, **self.rates.nearest(values)})

    def _by_state(self, values: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        if self.is_ordered:
            values["efficiencies"] = np.sort(values["efficiencies"], -1)
        values |= self.rates(values)
        if isinstance(self.rates, RateLaws):
            axis = values["populations"].ndim - 1
            values |= {
                k: values[k].take(self.rates.level_of, axis) for k in PER_LEVEL if k in values
            }
        return values

    def __call__(self, u: np.ndarray, rows: object = None) -> tuple[np.ndarray, np.ndarray]:
        values = self._by_state(self.parameters.nudged(u))
        log_likelihoods, gradients = self._sweeps(self.expanded(values))
        return log_likelihoods, gradients[:, : u.shape[1]]

    @cached_property
    def quantities(self) -> Quantities:
        level_of, further = self.rates.level_of, self.data.colours - 2

        def by_state(key: str, stem: str) -> Reported:
            return Reported(level_of.shape, self._ranges[key], level_names(self.rates, stem))

        reported = {"efficiencies": by_state("efficiencies", "efficiency"), **self.rates.reported}
        if further:
            reported["further_colours"] = Reported((len(level_of), further), _SHARE)
        for key in (key for term in self.model.artefacts for key in term.keys):
            own = by_state(key, key) if key in _BY_STATE else Reported((), self._ranges[key], [key])
            is_nuisance = self.model.usual and key != "brightness"
            reported[key] = own._replace(names=(), is_nuisance=True) if is_nuisance else own
        return Quantities(reported)

    def report(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = self._reported(self._by_state(self.parameters.nudged(u)))
        return self.quantities.flattened(values, u.shape[1])

    def _reported(self, values: dict[str, np.ndarray]) -> Values:
        values |= self.rates.report(values)
        for term in self.model.artefacts:
            values |= term.report(values)
        return values

    def sample(self, size: int, *, ranking: bool = False) -> Self:
        part = self.data.sample(size)
        return self.on(part, COARSE if ranking and len(part) < _FEW else WORKING)

    def of(self, model: Model) -> Self:
        """Another model of the same kind, for the same photons."""
        return type(self)(self.data, model)

    def on(self, part: Prepared, bits: int = FINE) -> Self:
        """The same model and coordinates, for a part of the photons."""
        other = copy(self)
        other.data, other.size, other._sweeps = part, len(part), Sweeps(part, bits)
        return other

    def first_inverse(self, point: np.ndarray) -> np.ndarray:
        """The paces make a photon about equally informative on every coordinate of free rates."""
        if isinstance(self.rates, RateLaws):
            return super().first_inverse(point)
        return 0.4 * self.model.states * np.eye(len(point)) / self.size

    def shows_every_state(self, points: np.ndarray) -> np.ndarray:
        values = self.values(points)
        order = np.arange(len(points))[:, None], np.argsort(values["efficiencies"])
        apart, shares = np.diff(values["efficiencies"][order]), values["populations"][order]
        return (self.size * np.minimum(shares[:, 1:], shares[:, :-1]) * apart**2 > DECISIVE).all(1)

    def tidied(self, point: np.ndarray) -> np.ndarray:
        if isinstance(self.rates, RateLaws):
            return point
        values = self.values(point)
        return self.coordinates(chosen(values, np.argsort(values["efficiencies"], kind="stable")))


def _between_the_held(levels: np.ndarray) -> tuple[np.ndarray, Range]:
    is_free = np.isnan(levels)
    if (np.diff(levels[~is_free]) < 0).any():
        raise InputError("States are numbered by rising efficiency: fix them in that order.")
    lows = np.fmax.accumulate(np.append(0, levels))[1:][is_free]
    highs = np.fmin.accumulate(np.append(1, levels[::-1]))[:0:-1][is_free]
    return levels, Range(lows, highs)


@dataclass(frozen=True, eq=False)
class PhotonMaximum(Maximum[PhotonObjective]):
    """A fitted photon model, for `recolour` and `state_path`."""

    @classmethod
    def of(cls, found: Maximum[PhotonObjective]) -> Self:
        if isinstance(found, cls):
            return found
        return cls(found.objective, found.point, found.log_likelihood, found.converged)

    @property
    def data(self) -> Prepared:
        return self.objective.data

    @property
    def model(self) -> Model:
        return self.objective.model

    @cached_property
    def values(self) -> Values:
        """Arrays under the keys of a fit's result."""
        return self.objective.values(self.point)

    @cached_property
    def hidden(self) -> Hidden:
        return self.objective.expanded(self.values)
