"""What an artefact is to the photon likelihood, and the hidden model that it acts on.

Leading axes count models. Values may be complex, which is how derivatives are taken.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from twostate.numerics.inference.parameters import Range, Values

LEAKAGE = 0.2
"""The highest efficiency that is fitted to molecules with no working acceptor."""
DARK, DONOR_ONLY, DARK_DONOR = -1, -2, -3
"""The labels of states with a dark acceptor, with none at all, and with a dark donor."""
_RAREST = 1e-9
"""No colour is impossible, so that every burst has a likelihood."""


class Hidden(NamedTuple):
    """A molecule keeps its class for a whole burst, and jumps between states.

    States are the conformations, then those that a term adds. Classes are the shifts of
    efficiency between molecules.
    """

    generator: np.ndarray
    """[from, to], in 1/s, with rows that sum to 0."""
    start: np.ndarray
    """[state, class]: the probabilities at a burst's first photon."""
    emissions: np.ndarray
    """[colour, state, class]."""
    labels: tuple[int, ...]
    """For each state, its conformation, or what is unlit."""
    count_rates: np.ndarray | None = None
    """[state], in 1/s; None if all are equally bright."""
    driven: np.ndarray | None = None
    """A further generator, at the usual count rate, whose rates follow the light."""
    stray: np.ndarray | None = None
    """[level, colour]: the chance that a photon is background, where that is fitted."""

    @property
    def conformations(self) -> int:
        return max(self.labels) + 1

    def with_states(self, label: int, start: np.ndarray, emissions: np.ndarray) -> "Hidden":
        """With further states that nothing leads to yet. They have the conformations' count rates
        if they are as many, and otherwise their mean."""
        count, rates = start.shape[-2], self.count_rates
        if rates is not None:
            own = rates[..., : self.conformations]
            own = own if count == self.conformations else own.mean(-1, keepdims=True)
            rates = np.concatenate([rates, own], -1)
        emissions = emissions * np.ones((*self.emissions.shape[:-2], *start.shape[-2:]))
        return self._replace(
            generator=_bordered(self.generator, count),
            start=np.concatenate([self.start, start], -2),
            emissions=np.concatenate([self.emissions, emissions], -2),
            labels=self.labels + (label,) * count,
            count_rates=rates,
            driven=None if self.driven is None else _bordered(self.driven, count),
        )


def _bordered(matrix: np.ndarray, count: int) -> np.ndarray:
    size = matrix.shape[-1]
    larger = np.zeros((*matrix.shape[:-2], size + count, size + count), matrix.dtype)
    larger[..., :size, :size] = matrix
    return larger


class Setting(NamedTuple):
    """What a term needs to know of the model and the data."""

    levels: int
    further: np.ndarray
    """The data's shares of each colour beyond two."""
    count_rate: float
    shifts: int = 7
    """The classes that a spread takes."""
    dimness: np.ndarray = np.empty(0)
    """Each level of background's local gap, in usual gaps."""


class Term(NamedTuple):
    keys: tuple[str, ...]
    """In a fit's result."""
    gain: float
    """In log-likelihood, to admit it. Chance gives that about once in a thousand times."""
    ranges: Callable[[Setting], dict[str, Range]]
    """Of its parameters and keys."""
    start: Callable[[Callable[..., np.ndarray], Setting], dict[str, np.ndarray]]
    """Its parameters' first values. `about(value, *shape, width=)` scatters one at random."""
    expand: Callable[[Hidden, Values, Setting], Hidden]
    """The hidden model with the artefact in it."""
    report: Callable[[Values], dict[str, np.ndarray]] = lambda values: {}
    """Those of its keys that are not its parameters."""
    prior: Callable[[Values, Setting], np.ndarray | float] = lambda values, setting: 0.0
    """The logarithm of a weak prior, which settles what the data leave open."""


def colour_chances(efficiency: np.ndarray, further: np.ndarray) -> np.ndarray:
    """Each further colour c takes its share of the photons of colours 0 to c."""
    chances = [1 - efficiency, efficiency]
    for colour in range(further.shape[-1]):
        share = further[..., colour]
        chances = [chance * (1 - share) for chance in chances] + [share + 0 * efficiency]
    return np.stack(chances, -3) * (1 - len(chances) * _RAREST) + _RAREST


def without_acceptor(values: Values, name: str) -> np.ndarray:
    further = values[f"{name}_further_colours"][..., None, None, :]
    return colour_chances(values[f"{name}_efficiency"][..., None, None], further)
