"""Dyes that are dark or missing, as the default model allows for them in any sample."""

import numpy as np

from twostate.numerics.inference.parameters import Range, Values, logarithmic
from twostate.numerics.photons.hidden.terms import blinking, donor_only
from twostate.numerics.photons.hidden.terms.term import (
    DARK_DONOR,
    LEAKAGE,
    Setting,
    without_acceptor,
)

MOST_DARK = 0.4
"""Of the time: a dye's dark spells are the exception."""
_RARE = 0.1
"""The mean share of dark time, before the data are seen."""
_SPELL, _SPELL_DOUBT = 10.0, 2.0
"""A dark spell's photons before the data are seen, and the error of their logarithm."""


def _unlit_ranges(setting: Setting) -> dict[str, Range]:
    """Without the acceptor's laser, only its low efficiency tells a dark state from a real one."""
    if not len(setting.further):
        return {"dark_efficiency": Range(0.0, LEAKAGE / 2, 8.0), "dark_further_colours": _ANY}
    return {
        "dark_efficiency": Range(0.0, LEAKAGE, 8.0),
        "dark_further_colours": Range(0.0, setting.further[0] / 3, 5.0),
    }


def _spell_ranges(name: str, setting: Setting) -> dict[str, Range]:
    """Briefer spells would only rescale the efficiencies, and longer ones outlast any burst."""
    return {
        f"{name}_fraction": Range(0.0, MOST_DARK, 3.0),
        f"{name}_time": logarithmic(1 / setting.count_rate, 1e4 / setting.count_rate, 2.0),
    }


def _spell_prior(name: str, values: Values, setting: Setting) -> np.ndarray:
    photons = values[f"{name}_time"] * setting.count_rate
    return -values[f"{name}_fraction"] / _RARE - (np.log(photons / _SPELL) / _SPELL_DOUBT) ** 2 / 2


_ANY = Range(0.0, 1.0)

NO_ACCEPTOR = donor_only.TERM._replace(
    ranges=lambda setting: (
        _unlit_ranges(setting)
        | {"donor_only_fraction": Range(0.0, 1.0, 5.0), "donor_only_efficiency": _ANY}
    ),
    start=lambda about, setting: {
        "donor_only_fraction": about(0.05),
        "dark_efficiency": about(0.04),
        "dark_further_colours": setting.further / 10,
    },
    expand=lambda hidden, values, setting: donor_only.with_donor_only(hidden, values, "dark"),
    report=lambda values: {"donor_only_efficiency": values["dark_efficiency"]},
)
"""Such a molecule looks like one whose acceptor is dark."""

ACCEPTOR = blinking.TERM._replace(
    ranges=lambda setting: _unlit_ranges(setting) | _spell_ranges("dark", setting),
    prior=lambda values, setting: _spell_prior("dark", values, setting),
)

DONOR = blinking.TERM._replace(
    keys=("dark_donor_fraction", "dark_donor_time"),
    ranges=lambda setting: (
        _spell_ranges("dark_donor", setting)
        | {"dark_donor_efficiency": _ANY, "dark_donor_further_colours": Range(0.8, 1.0, 5.0)}
    ),
    start=lambda about, setting: {
        "dark_donor_fraction": about(0.03),
        "dark_donor_time": about(_SPELL / setting.count_rate, width=2.0),
        "dark_donor_efficiency": about(0.6),
        "dark_donor_further_colours": 0 * setting.further + 0.93,
    },
    expand=lambda hidden, values, setting: blinking.with_dark_spells(
        hidden, values, "dark_donor", DARK_DONOR, without_acceptor(values, "dark_donor")
    ),
    prior=lambda values, setting: _spell_prior("dark_donor", values, setting),
)
"""It shows only under the acceptor's laser, whose photons are then nearly all that come."""
