"""The focus as shells of even light, between which a molecule hops.

Its dimension and the hops' are fitted, so it need not be round or Gaussian. Leading axes count
nudges of the parameters.
"""

import math
from typing import NamedTuple

import numpy as np

from twostate.numerics.inference.parameters import Values
from twostate.numerics.inference.rates import generator_of
from twostate.numerics.photons.hidden.exponentials import Propagators

_EDGES = np.array([0.52, 0.8, 1.08, 1.4, 1.9])
"""In a Gaussian focus's 1/e² radius."""
VISITOR = 0.25
"""The share of the light that stands for the dimmer molecule of a pair."""
_SHOWING = 2 * math.log(1 / VISITOR - 1)
"""It stands for every logarithm of their ratio from 0 to this."""


class Focus(NamedTuple):
    """Shells count outwards, and past the last the focus is empty. Rates are in 1/s; where lasers
    alternate, count rates are those while they are on."""

    lights: np.ndarray
    """The count rate of a molecule of mean brightness."""
    occupancies: np.ndarray
    """The odds that it holds the brightest molecule, against an empty focus."""
    fluxes: np.ndarray
    """The molecules a second that pass to the next shell, and as many back."""

    @property
    def overlaps(self) -> np.ndarray:
        """For each shell, the odds that a dimmer molecule gives a part of its light.

        The shell is that of the brightest molecule, so Poisson's law gives the numbers within it.
        The brighter of a pair needs only the rest of the light, and molecules grow commoner as
        1 / light.
        """
        within = self.occupancies.cumsum(-1) / (1 + self.occupancies.sum(-1, keepdims=True))
        numbers, edges = np.diff(-np.log(1 - within), prepend=0), 2 * np.append(0, _EDGES) ** 2
        bright_enough = np.clip(
            (2 * _radii()[:, None] ** 2 + _SHOWING - edges[:-1]) / np.diff(edges), 0, 1
        )
        brighter = np.tri(len(_EDGES)) - np.eye(len(_EDGES)) / 2
        return numbers @ (bright_enough - brighter).T / (1 - VISITOR)

    @property
    def partings(self) -> np.ndarray:
        """For each shell, the rate at which ln of two molecules' ratio moves on by `_SHOWING`."""
        steps = np.diff(2 * _radii() ** 2) ** 2
        both = np.eye(len(steps), len(_EDGES)) + np.eye(len(steps), len(_EDGES), 1)
        return (self.fluxes[..., :-1] * steps) @ both / self.occupancies / _SHOWING**2

    def around(self, within: np.ndarray, arrivals: np.ndarray) -> np.ndarray:
        """The generator of the shells' states, then of the empty focus.

        `within` holds the rates [shell, from, to] inside a shell, and `arrivals` the chance of each
        state in a molecule that enters.
        """
        *leading, shells, states, _ = within.shape
        rates = np.zeros((*leading, *[shells * states + 1] * 2), complex)
        own = np.arange(shells * states).reshape(shells, states)
        rates[..., own[:, :, None], own[:, None]] = within
        outward = self.fluxes / self.occupancies
        rates[..., own, np.minimum(own + states, own.size)] = outward[..., None]
        rates[..., own[1:], own[:-1]] = (self.fluxes[..., :-1] / self.occupancies[..., 1:])[
            ..., None
        ]
        rates[..., -1, own[-1]] = self.fluxes[..., -1:] * arrivals
        return generator_of(rates)

    def shining(self, light: np.ndarray) -> np.ndarray:
        """From a molecule's [nudge, colour, state, class] to that of the states of `around`."""
        each = self.lights[:, None, :, None, None] * light[:, :, None]
        each = each.reshape(*light.shape[:2], -1, light.shape[-1])
        return np.concatenate([each, 0 * each[:, :, :1]], 2)


def _radii() -> np.ndarray:
    return (_EDGES + np.append(0, _EDGES[:-1])) / 2


def focus_of(values: Values) -> Focus:
    """Its parameters are logarithms, in the order of `gaussian`."""
    peak, time, dimension, hopping, leaving, molecules = np.split(np.exp(values["focus"]), 6, -1)
    volumes = np.diff(_EDGES**dimension, prepend=0)
    fluxes = dimension * _EDGES[:-1] ** (hopping - 1) / (4 * time * np.diff(_radii()))
    fluxes = np.concatenate([fluxes, leaving / time * volumes[..., -1:]], -1)
    return Focus(peak * np.exp(-2 * _radii() ** 2), molecules * volumes, molecules * fluxes)


def gaussian(count_rate: float, duration: float, burst_rate: float) -> np.ndarray:
    """A round Gaussian focus that gives about such bursts: the logarithms of its peak count rate,
    its diffusion time, its dimension, that of the hops, the rate of leaving the last shell in a
    diffusion time, and the molecules within its radius."""
    return np.log([2 * count_rate, duration, 3, 3, 5, burst_rate * duration])


def stationary(generator: np.ndarray) -> np.ndarray:
    """Of nudged generators, whose slopes need only one factorisation."""
    inverse = np.linalg.inv(generator[0].real / (scale := abs(generator[0]).max()) + 1)
    shares = np.maximum(inverse.sum(0), 0)
    return shares - 1j * (shares @ generator.imag) @ inverse / scale


def passage_ends(
    generator: np.ndarray, count_rates: np.ndarray, gap: float, fewest: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For runs of photons that longer gaps part: the weights of the states before a run's first
    photon and after its last, and the runs a second that have at least the `fewest` photons."""
    same = np.eye(generator.shape[-1])
    waiting = generator - count_rates[..., None] * same
    quiet = Propagators(waiting[0].real, np.array([gap]))
    silence = (quiet.matrices + 1j * quiet.moved(waiting.imag)[:, 0]) * math.exp(quiet.decay * gap)
    stays = np.linalg.inv(-waiting[0].real)  # the mean time in each state before the next photon
    stays = stays + 1j * (stays @ waiting.imag @ stays)
    before = (stationary(generator)[:, None] @ silence)[:, 0]
    runs = (before * count_rates)[:, None]
    for _ in range(fewest - 1):
        runs = (runs - runs @ silence) @ stays * count_rates[:, None]
    return before, silence.sum(-1), runs.sum((1, 2))
