"""Where the climbs begin: spread over what the colours suggest, or next to another model."""

from collections.abc import Iterator

import numpy as np

from twostate.numerics.inference.parameters import Values
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.terms import TERMS, USUAL
from twostate.numerics.photons.hidden.terms.term import Setting

PER_LEVEL = "efficiencies", "further_colours", "count_rates", "angle_spreads", "log_brightness"
_PER_STATE = (*PER_LEVEL, "populations")
_WINDOW, _RARE = 12, 0.05
_SPLITS = (0.002, 0.15, 1.0), (0.1, 0.15, 1.0), (0.002, 0.02, 10.0)
"""The two halves of a state: their exchange in count rates, their difference in efficiency, and the
ratio of their jumps to other states."""


class Starts:
    """A fixed sequence of models with every term; a model takes the values that it has."""

    def __init__(self, data: Prepared, states: int, usual: bool = False) -> None:
        self.usual = [*USUAL.values()] * usual
        self.states, self.count_rate, self.drawn = states, data.count_rate, 0
        self.rng = np.random.default_rng(0)
        colours, self.further = data.some_colours, data.further
        red = np.append(colours[colours < 2], np.arange(_WINDOW) % 2)
        windows = red[: len(red) // _WINDOW * _WINDOW].reshape(-1, _WINDOW).mean(1)
        self.low, self.high = np.quantile(windows, [0.03, 0.97]) * 0.9 + 0.05

    def scouts(self) -> Iterator[Values]:
        """Evenly spaced efficiencies: of this many states, of one more, and of one fewer.

        Leaving out each of one more leads to the ways of doing without a state that the data have.
        Doubling each of one fewer leads to states that differ only in how long they last.
        """
        yield from (self._model(speed, 0.0) for speed in (0.005, 0.04))
        base, states = self._model(0.012, 0.0), np.arange(self.states)
        for out in range(self.states + 1):
            yield {**base, "efficiencies": np.delete(self._levels(self.states + 1), out)}
        for twin in states[:-1]:
            outer = twin + (2 * twin >= self.states - 2)
            pace, past = np.where(states == outer, 0.05, 1.0), states > twin
            levels = self._levels(self.states - 1)[states - past] + 0.02 * (past - 0.5)
            yield {**base, "efficiencies": levels, "rates": base["rates"] * np.outer(pace, pace)}

    def _levels(self, count: int) -> np.ndarray:
        return self.low + (self.high - self.low) * (np.arange(count) + 0.5) / count

    def fresh(self, count: int) -> Iterator[Values]:
        """Evenly spaced efficiencies with slow and fast exchange, then random models."""
        for _ in range(count):
            scatter = 0.0 if self.drawn == 0 else 0.3 if self.drawn < 3 else 1.0
            speed = (0.03, 0.005, 0.15)[self.drawn % 3]
            self.drawn += 1
            yield self._model(speed, scatter)

    def near(self, other: Values) -> Iterator[Values]:
        """Another model with this one's terms, and its states split or dropped to this number."""
        states, base = len(other["efficiencies"]), self._model(0.03, 0.0)
        if states == self.states:
            yield {**base, **other}
        elif states < self.states:
            for split in range(states):
                copies = np.append(np.arange(states), [split] * (self.states - states))
                for kind in _SPLITS:
                    yield {**base, **self._split(other, np.sort(copies), *kind)}
        else:
            for first in range(states):
                kept = np.sort((first + np.arange(self.states)) % states)
                yield {**base, **chosen(other, kept)}

    def splits(self, fewer: Values) -> Iterator[Values]:
        """The states of a model with one fewer, each in turn as two that exchange slowly, and
        then with a new one in each gap."""
        own = {key: fewer[key] for key in (*_PER_STATE[:2], "populations", "rates")}
        yield from (self._between(own, lower) for lower in range(self.states - 2))
        for split in range(self.states - 1):
            yield self._split(
                own, np.sort(np.append(np.arange(self.states - 1), split)), 0.01, 0.2, 1.0
            )

    def _between(self, fewer: Values, lower: int) -> Values:
        """A rare state halfway to the next, through which the molecule passes."""
        values = chosen(fewer, np.sort(np.append(np.arange(self.states - 1), lower)))
        new, beside, shares = lower + 1, [lower, lower + 2], values["populations"]
        values["efficiencies"][new], shares[new] = values["efficiencies"][beside].mean(), _RARE
        values["rates"][new], values["rates"][:, new] = 0, 0
        values["rates"][new, beside] = leaving = 0.01 * self.count_rate
        values["rates"][beside, new] = leaving * _RARE / np.maximum(shares[beside], _RARE)
        return values | {"populations": shares / shares.sum()}

    def _split(
        self, other: Values, copies: np.ndarray, speed: float, apart: float, uneven: float
    ) -> Values:
        values, twins = chosen(other, copies), copies[:, None] == copies
        number = twins.sum(1)
        place = np.tril(twins).sum(1) - (number + 1) / 2
        inner = speed * self.count_rate * (twins & ~np.eye(len(copies), dtype=bool))
        return values | {
            "efficiencies": np.clip(values["efficiencies"] + apart * place, 0.02, 0.98),
            "populations": values["populations"] / number,
            "rates": values["rates"] / number * np.outer(uneven**place, uneven**place) + inner,
        }

    def _model(self, speed: float, scatter: float) -> Values:
        states, rng = self.states, self.rng

        def about(value: float, *shape: int, width: float = 1.0) -> np.ndarray:
            return value * np.exp(scatter * width * rng.uniform(-1, 1, shape))

        places = (np.arange(states) + 0.5) / states
        places += scatter * (np.sort(rng.random(states)) - places)
        rates = about(speed * self.count_rate / max(states - 1, 1), states, states, width=1.5)
        setting = Setting(states, self.further, self.count_rate)
        return {
            "efficiencies": self.low + (self.high - self.low) * places,
            "further_colours": np.tile(self.further, (states, 1)),
            "populations": np.full(states, 1 / states),
            "rates": rates * (1 - np.eye(states)),
            **{key: x for term in TERMS.values() for key, x in term.start(about, setting).items()},
            **{key: x for term in self.usual for key, x in term.start(about, setting).items()},
            "driven": np.full(2, 0.5),
        }


def chosen(values: Values, states: np.ndarray) -> dict[str, np.ndarray]:
    """The model with these of its states, in this order."""
    taken = {key: value[states] if key in _PER_STATE else value for key, value in values.items()}
    return taken | {"rates": values["rates"][np.ix_(states, states)]}
