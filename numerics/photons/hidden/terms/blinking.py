"""The acceptor goes dark and comes back, while the molecule keeps moving."""

import numpy as np

from twostate.numerics.inference.parameters import Range, Values, logarithmic
from twostate.numerics.inference.rates import generator_of
from twostate.numerics.photons.hidden.terms.term import (
    DARK,
    LEAKAGE,
    Hidden,
    Term,
    without_acceptor,
)


def with_dark_spells(
    hidden: Hidden, values: Values, name: str, label: int, emissions: np.ndarray
) -> Hidden:
    """Each conformation gets a dark twin. `values["driven"]`, if it is there, holds the shares of
    going dark and of coming back that follow the light."""
    dark, time = values[f"{name}_fraction"][..., None, None], values[f"{name}_time"][..., None]
    count, odds = hidden.conformations, dark / (1 - dark)
    lit, twins = np.arange(count), len(hidden.labels) + np.arange(count)
    hidden = hidden.with_states(label, hidden.start[..., :count, :] * odds, emissions)

    def blinking(off: np.ndarray | float, on: np.ndarray | float) -> np.ndarray:
        rates = np.zeros_like(hidden.generator)
        rates[..., lit, twins], rates[..., twins, lit] = off * odds[..., 0] / time, on / time
        return generator_of(rates)

    moving, driven = np.zeros_like(hidden.generator), hidden.driven
    moving[..., -count:, -count:] = generator_of(hidden.generator[..., :count, :count])
    off, on = np.split(values.get("driven", np.zeros(2)), 2, -1)
    if off.any() or on.any():
        driven = blinking(off, on) + (0 if driven is None else driven)
    return hidden._replace(
        generator=hidden.generator + moving + blinking(1 - off, 1 - on),
        start=hidden.start / hidden.start.sum((-1, -2), keepdims=True),
        driven=driven,
    )


TERM = Term(
    keys=("dark_fraction", "dark_time", "dark_efficiency"),
    gain=9.5,
    ranges=lambda setting: {
        "dark_fraction": Range(0.0, 0.5, 3.0),
        "dark_time": logarithmic(0.1 / setting.count_rate, 1e4 / setting.count_rate, 2.0),
        "dark_efficiency": Range(0.0, LEAKAGE, 8.0),
        "dark_further_colours": Range(0.0, 1.0, 3.0),
    },
    start=lambda about, setting: {
        "dark_fraction": about(0.05),
        "dark_time": about(5 / setting.count_rate, width=2.0),
        "dark_efficiency": about(0.04),
        "dark_further_colours": setting.further / 5,
    },
    expand=lambda hidden, values, setting: with_dark_spells(
        hidden, values, "dark", DARK, without_acceptor(values, "dark")
    ),
)
