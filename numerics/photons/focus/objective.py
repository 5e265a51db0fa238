"""The likelihood of diffusing molecules' photons, times and colours together, as in burstML
(Gopich, Kim and Chung).

A hidden state is a shell of the focus together with the molecule's own state, or with the
conformations of a pair that shares the light. The passages are a Poisson process, so the
likelihood loses their expected number: that is what allows for bright states being seen more often.
"""

from functools import cached_property
from itertools import permutations
from typing import NamedTuple, Self

import numpy as np

from twostate.numerics.inference.laws import RateLaws, level_names
from twostate.numerics.inference.parameters import (
    Declared,
    Range,
    Values,
    free,
    logarithmic,
    slopes,
)
from twostate.numerics.inference.quantities import Quantities, Reported
from twostate.numerics.photons.focus.shells import VISITOR, Focus, focus_of, gaussian, passage_ends
from twostate.numerics.photons.hidden.likelihood import Chain
from twostate.numerics.photons.hidden.model import Model
from twostate.numerics.photons.hidden.passes import steps_of, weigh
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.terms.term import DARK_DONOR, DONOR_ONLY, Hidden
from twostate.numerics.photons.hidden.usual import UsualObjective
from twostate.numerics.photons.surroundings import Passages

_UNKNOWN = 0.5
"""The prior's width for ln brightness: gamma is seldom off 1 by more than threefold."""
_STEADY = 0.02
"""The same where the acceptor's laser gives the brightness. Its tails are heavy, since a
conformation can change the acceptor's own yield."""
_LOG_BRIGHTNESS = Range(-2.0, 2.0, 0.7)


class Detection(NamedTuple):
    """The factors that say how bright a state of a given raw efficiency is."""

    gamma: float
    leakage: float


class FocusObjective(UsualObjective):
    """`data` holds the photons of the `passages`."""

    starts_far = True

    def __init__(
        self,
        data: Prepared,
        model: Model,
        passages: Passages,
        detection: Detection | None = None,
        laws: RateLaws | None = None,
    ) -> None:
        photons, turns = data.photons, data.photons.turns
        self.passages, self.detection = passages, detection
        self._duty = turns.duty if turns else 1.0
        self._burst_rate = photons.bursts / passages.seconds.sum()
        self._guess = gaussian(
            data.count_rate / self._duty, photons.duration / photons.bursts / 2, self._burst_rate
        )
        super().__init__(data, model, laws)
        if model.usual:  # half the classes serve, as the focus costs far more than the colours
            self.setting = self.setting._replace(shifts=min(data.shifts // 2, 7))

    def _further_parameters(self) -> Declared:
        model = self.model
        unlit = {"donor_only", "blinking"} & {*model.terms}, "dark_donor" in model.terms
        return {
            "log_brightness": (
                np.full(model.states, 0.0 if self.detection else np.nan),
                _LOG_BRIGHTNESS,
            ),
            "log_unlit": (np.where([*map(bool, unlit)], np.nan, 0.0), _LOG_BRIGHTNESS),
            "crowding": (free(), Range(0.0, 1.0, 3.0)),
            "focus": (free(len(self._guess)), Range(self._guess - 5, self._guess + 5, 0.5)),
        }

    def first_values(self) -> dict[str, np.ndarray]:
        """Of the parameters that a fit to the colours alone lacks."""
        direct = self.setting.further.sum()
        return {
            "log_brightness": np.zeros(self.model.states),
            "log_unlit": np.log([1 - direct, direct or 1]),
            "crowding": np.array(0.8),
            "driven": np.full(2, 0.5),
            "focus": self._guess,
        }

    def brightness(self, values: Values) -> np.ndarray:
        """Each conformation's count rate in all fitted colours, over the mean."""
        direct, levels = values["further_colours"].sum(-1), values["efficiencies"]
        own = np.exp(values["log_brightness"])
        if self.detection:
            gamma, leakage = self.detection
            own = 1 / (1 - levels + (levels - leakage * (1 - levels)) / gamma) / (1 - direct)
        elif self.data.colours > 2:
            own = own / (direct + 1e-3)
        return own / (own * values["populations"]).sum(-1, keepdims=True)

    def _prior(self, values: Values) -> np.ndarray | float:
        own = values["log_brightness"]
        own, mean = own - own.mean(-1, keepdims=True), own.mean(-1)
        if self.data.colours > 2:
            prior = -np.log(1 + (own**2).sum(-1) / _STEADY**2 * 2)
        else:
            prior = -(own**2).sum(-1) / _UNKNOWN**2
        unlit = values["log_unlit"] - self.first_values()["log_unlit"]
        prior = prior - (unlit**2).sum(-1) / _UNKNOWN**2 / 2 - 10 * mean**2
        prior = prior - ((values["focus"] - self._guess) ** 2).sum(-1) / 2
        return super()._prior(values) + prior + values["crowding"]

    def _weighed(self, values: Values, groups: int) -> np.ndarray:
        hidden, focus, data = self.expanded(values), focus_of(values), self.data
        labels, count = np.array(hidden.labels), hidden.conformations
        unlit = np.exp(values["log_unlit"])[:, 1 * (labels[count:] == DARK_DONOR)]
        brightness = np.concatenate([self.brightness(values), unlit], -1)
        light = hidden.emissions * brightness[:, None, :, None]
        first, second = np.reshape([*permutations(range(count), 2)], (-1, 2)).T.astype(int)
        light = np.concatenate(
            [light, (1 - VISITOR) * light[:, :, first] + VISITOR * light[:, :, second]], 2
        )

        arrivals = np.concatenate([hidden.start.sum(-1), np.zeros((len(light), len(first)))], -1)
        within = _within(hidden, focus, values["crowding"], first, second)
        generator, (_, gap, fewest, seconds, backgrounds) = (
            focus.around(within, arrivals),
            self.passages,
        )
        stray = np.average(backgrounds, 0, seconds)[: data.colours, None, None] / self._duty
        shown = focus.shining(light) + stray
        count_rates = shown[..., 0].sum(1)
        before, after, runs = passage_ends(generator / self._duty, count_rates, gap, fewest)
        start = before[..., None] * hidden.start.sum(-2, keepdims=True)
        chain = Chain(
            generator, shown * self._duty / data.count_rate, start, after[..., None] + 0 * start
        )
        if "focus" not in data.kept:
            times, turns = data.photons.times, data.photons.turns
            lit = turns and turns.lit(times)
            data.kept["focus"] = steps_of(times, data.photons.colours, data.photons.offsets, lit)
        found = weigh(steps := data.kept["focus"], [chain], groups, count_rates=count_rates)
        each = runs * self._duty / self._burst_rate
        return found - np.outer(
            np.bincount(steps.owners(groups), None, groups), [each[0].real, *slopes(each)]
        )

    @cached_property
    def quantities(self) -> Quantities:
        names, span = level_names(self.rates, "brightness"), logarithmic(1 / 400, 400.0)
        own = Reported(self.rates.level_of.shape, span, names, is_nuisance=True)
        return Quantities({**super().quantities.reported, "brightness": own})

    def _reported(self, values: dict[str, np.ndarray]) -> Values:
        own = self.brightness(values) * (1 - values["further_colours"].sum(-1))
        return {**super()._reported(values), "brightness": 1 + (own - own[..., :1]) / own[..., :1]}

    def scatter(self, point: np.ndarray) -> None:
        """Passages are too short to show how their molecules differ."""

    def of(self, model: Model) -> Self:
        return type(self)(self.data, model, self.passages, self.detection)

    def sample(self, size: int, *, ranking: bool = False) -> Self:
        return self.on(self.data.sample(size, len(self.data)))  # a passage cannot be cut


def unlit_pairs(values: Values) -> float:
    """The share of the photons from a molecule beside one whose acceptor is dark or missing. The
    likelihood has no state for such a pair, so they can make one."""
    focus, unlit = focus_of(values), ("donor_only_fraction", "dark_fraction")
    paired = np.average(focus.overlaps, weights=focus.occupancies * focus.lights**2)
    return float(2 * paired * sum(values.get(key, 0) for key in unlit))


def _within(
    hidden: Hidden, focus: Focus, crowding: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """The rates [nudge, shell, from, to] between the molecule's states and the pairs'.

    In a pair the `first` conformation is the brighter. Its visitor leaves, or outshines it.
    """
    size, shares, lights = len(hidden.labels), hidden.start.sum(-1)[:, None], focus.lights
    pairs, partings = size + np.arange(len(first)), focus.partings[..., None]
    rates = np.zeros((*lights.shape, *[size + len(first)] * 2), complex)
    rates[..., :size, :size] = hidden.generator[:, None]
    if hidden.driven is not None:
        weights = focus.occupancies * lights**2
        relative = lights * (weights.sum(-1) / (weights * lights).sum(-1))[:, None]
        rates[..., :size, :size] += hidden.driven[:, None] * relative[..., None, None]
    meeting = crowding[:, None, None] * focus.overlaps[..., None] * partings
    rates[..., first, pairs] = meeting * shares[..., second]
    rates[..., pairs, first] = partings + hidden.generator[:, None, second, first]
    rates[..., pairs, second] = hidden.generator[:, None, first, second]
    rates[..., pairs, pairs[np.lexsort((first, second))]] = partings
    if DONOR_ONLY in hidden.labels:  # a third of such meetings leave the other molecule
        bare, lit = hidden.labels.index(DONOR_ONLY), slice(hidden.conformations)
        rates[..., bare, lit] = meeting * shares[..., lit] / 3
        rates[..., lit, bare] = meeting * shares[..., bare, None] / 3
    return rates
