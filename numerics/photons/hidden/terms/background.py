"""A background that nobody measured, as in a table of bursts.

It has the larger share of the photons where they come slowly, at the rim of the focus.
"""

import numpy as np

from twostate.numerics.inference.parameters import Range, Values
from twostate.numerics.photons.hidden.terms.term import Hidden, Setting, Term

_USUAL = 0.05
"""Each colour's mean share at the usual count rate, before the data are seen."""


def _expand(hidden: Hidden, values: Values, setting: Setting) -> Hidden:
    """The share is the background's rate over the local one, and stops smoothly at 1."""
    stray = values["backgrounds"][..., None, :] * setting.dimness[:, None]
    return hidden._replace(stray=stray / np.sqrt(1 + stray.sum(-1, keepdims=True) ** 2))


TERM = Term(
    keys=("background",),
    gain=7.0,
    ranges=lambda setting: {"backgrounds": Range(0.0, 0.2, 5.0), "background": Range(0.0, 1.0)},
    start=lambda about, setting: {"backgrounds": about(0.01, 2 + len(setting.further))},
    expand=_expand,
    report=lambda values: {"background": values["backgrounds"].sum(-1)},
    prior=lambda values, setting: -values["backgrounds"].sum(-1) / _USUAL,
)
