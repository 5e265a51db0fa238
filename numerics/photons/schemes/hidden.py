"""Expands a model's values into the hidden Markov model behind the colours.

Leading axes count models. Values may be complex, which is how derivatives are taken.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

Values = Mapping[str, np.ndarray]
"""A model's numbers under the keys of a fit's result. `count_rates` are the states' own."""

_RAREST = 1e-9
"""No colour is impossible, so that every burst has a likelihood."""


class Hidden(NamedTuple):
    """A molecule keeps its class for a whole burst, and jumps between states.

    States are the conformations, then the same with a dark acceptor. Classes are the shifts of
    efficiency between molecules, then the donor-only molecules.
    """

    generator: np.ndarray
    """[from, to], in 1/s, with rows that sum to 0."""
    start: np.ndarray
    """[state, class]: the probabilities at a burst's first photon."""
    emissions: np.ndarray
    """[colour, state, class]."""
    count_rates: np.ndarray | None
    """[state], in 1/s; None if all are equally bright."""


def generator_of(rates: np.ndarray) -> np.ndarray:
    return rates - rates.sum(-1, keepdims=True) * np.eye(rates.shape[-1])


def expanded(values: Values, shifts: int) -> Hidden:
    """`shifts` is the number of classes that stand for a normal spread of efficiency."""
    rates, populations = values["rates"], values["populations"]
    count_rates, levels = values.get("count_rates"), values["efficiencies"][..., None]
    weights = np.ones(1)
    if "spread" in values:
        levels, weights = _spread_out(levels, values["spread"][..., None, None], shifts)
    emissions = _colours(levels, values["further_colours"][..., None, :])

    if "dark_fraction" in values:
        dark, time = values["dark_fraction"][..., None], values["dark_time"][..., None]
        same = np.eye(rates.shape[-1])
        off, on = (dark / (1 - dark) / time)[..., None] * same, same / time[..., None]
        rates = np.block([[rates, off], [on, rates]])
        populations = np.concatenate([populations * (1 - dark), populations * dark], -1)
        unlit = _without_acceptor(values, "dark") * np.ones(emissions.shape)
        emissions = np.concatenate([emissions, unlit], -2)
        count_rates = None if count_rates is None else np.tile(count_rates, 2)

    start = populations[..., None] * weights
    if "donor_only_fraction" in values:
        share = values["donor_only_fraction"][..., None, None]
        start = np.concatenate([start * (1 - share), populations[..., None] * share], -1)
        unlit = _without_acceptor(values, "donor_only") * np.ones(emissions[..., :1].shape)
        emissions = np.concatenate([emissions, unlit], -1)
    elif "spread" in values:  # an empty class makes their number a power of two, for SIMD
        start = np.concatenate([start, 0 * start[..., :1]], -1)
        emissions = np.concatenate([emissions, emissions[..., :1]], -1)
    return Hidden(generator_of(rates), start, emissions, count_rates)


def _spread_out(levels: np.ndarray, spread: np.ndarray, shifts: int) -> tuple[np.ndarray, ...]:
    """Evenly spaced shifts with normal weights; the efficiencies stop smoothly at 0 and 1."""
    nodes = np.linspace(-1, 1, shifts) * (3.0 if shifts < 8 else 3.5)
    weights = np.exp(-(nodes**2) / 2)
    weights /= weights.sum()
    shifted, soft = levels + spread * nodes / np.sqrt(weights @ nodes**2), (spread / 4) ** 2 + 1e-20
    return (1 + np.sqrt(shifted**2 + soft) - np.sqrt((1 - shifted) ** 2 + soft)) / 2, weights


def _without_acceptor(values: Values, name: str) -> np.ndarray:
    further = values[f"{name}_further_colours"][..., None, None, :]
    return _colours(values[f"{name}_efficiency"][..., None, None], further)


def _colours(efficiency: np.ndarray, further: np.ndarray) -> np.ndarray:
    """Each further colour c takes its share of the photons of colours 0 to c."""
    chances = [1 - efficiency, efficiency]
    for colour in range(further.shape[-1]):
        share = further[..., colour]
        chances = [chance * (1 - share) for chance in chances] + [share + 0 * efficiency]
    return np.stack(chances, -3) * (1 - len(chances) * _RAREST) + _RAREST
