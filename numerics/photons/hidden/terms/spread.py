"""Each molecule's efficiencies share one normal shift."""

import numpy as np

from twostate.numerics.inference.parameters import Range, Values
from twostate.numerics.photons.hidden.terms.term import (
    Hidden,
    Setting,
    Term,
    colour_chances,
)


def _expand(hidden: Hidden, values: Values, setting: Setting) -> Hidden:
    """Evenly spaced shifts with normal weights; the efficiencies stop smoothly at 0 and 1."""
    nodes = np.linspace(-1, 1, setting.shifts) * (3.0 if setting.shifts < 8 else 3.5)
    weights = np.exp(-(nodes**2) / 2)
    weights /= weights.sum()
    spread = values["spread"][..., None, None]
    shifted = values["efficiencies"][..., None] + spread * nodes / np.sqrt(weights @ nodes**2)
    soft = (spread / 4) ** 2 + 1e-20
    levels = (1 + np.sqrt(shifted**2 + soft) - np.sqrt((1 - shifted) ** 2 + soft)) / 2
    emissions = colour_chances(levels, values["further_colours"][..., None, :])
    return hidden._replace(start=hidden.start * weights, emissions=emissions)


TERM = Term(
    keys=("spread",),
    gain=6.0,
    ranges=lambda setting: {"spread": Range(0.0, 0.3, 4.0, np.square, np.sqrt)},
    start=lambda about, setting: {"spread": about(0.05)},
    expand=_expand,
)
