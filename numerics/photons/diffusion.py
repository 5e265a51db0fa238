"""What passes for exchange when molecules diffuse through a focus: each other, and background.

Both are judged by what the burst search recorded, so bursts that came ready-made are not judged.
"""

from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np

from twostate.numerics.photons.result import PhotonFit
from twostate.results import Flag

COINCIDENCE = 2.5
"""Static molecules that arrive at random show 2 to 3 times their burst rate as a relaxation
rate, since the next one can come while the last is still in the focus."""
_CLEAR = 4.0  # a rate is given from this many times that artefact
_DILUTION = 1 / 3  # the background's largest share of a stretch within a burst


def coincidence_doubt(fit: PhotonFit, withholding: bool) -> tuple[Flag | None, np.ndarray]:
    """A flag if two molecules in one burst matter to a rate, and the rates that they may make."""
    rates, errors = np.array(fit.rates, float), np.array(fit.errors["rates"], float)
    lowest = np.array([[x and x[0] for x in row] for row in fit.intervals["rates"]], float)
    populations, arrivals = np.array(fit.populations, float), _burst_rate(_searched(fit))
    artefact = COINCIDENCE * arrivals * populations * (1 - np.eye(len(rates)))
    claimed = (lowest > 0) & (errors > 0)
    made = claimed & (rates < _CLEAR * artefact)
    # Two molecules at once also make a middle state, whose own rates are high. By the size of
    # its steps, a passage through it counts as one jump.
    levels = np.array(fit.efficiencies, float)
    steps = abs(levels - levels[:, None])
    if claimed.any() and (populations @ (steps * (rates - _CLEAR * artefact))).sum() < 0:
        made = errors > 0
    if made.any():
        outcome = "so it is withheld" if withholding else "and may be no exchange at all"
        finding = f"A fitted rate is not well above that, {outcome}."
    elif (claimed & (artefact > errors)).any():
        finding = "That is more than a rate's error, and is not in it."
    else:
        return None, made
    message = (
        f"At {arrivals:.2g} bursts a second, two molecules in one burst add about "
        f"{COINCIDENCE * arrivals:.2g} /s to the relaxation rate. {finding} Dilute the sample to "
        "lower this."
    )
    return Flag("coincidences", message), made


def background_doubt(fit: PhotonFit) -> Flag | None:
    """A flag if a state is a dimmer copy of another, shifted towards the background's colour."""
    stray = sum((np.array(x["background_photons"][:2]) for x in _searched(fit)), np.zeros(2))
    if not (fit.brightness and stray.any()):
        return None
    colour = stray[1] / stray.sum()
    states = np.array([fit.brightness, fit.efficiencies], float).T
    for (dim, shifted), (bright, level) in permutations(states, 2):
        low, high = sorted([level, level + _DILUTION * (colour - level)])
        if dim < bright and low < shifted < high:
            return Flag(
                "background",
                f"The state at efficiency {shifted:.2f} is what the one at {level:.2f} would "
                "show at the rim of the focus, mixed with background, so the rates are "
                "withheld. If you know that it is real, give the number of states.",
            )
    return None


def _searched(fit: PhotonFit) -> list[Mapping[str, Any]]:
    return [x for x in fit.inputs if "search" in x and x["search"]["min_rate"] != 0 and x["bursts"]]


def _burst_rate(sources: Sequence[Mapping[str, Any]]) -> float:
    """Bursts of full size a second, with or without an acceptor, as the kept bursts met them."""
    rates = [
        (x["bursts"] + x["removed"]["too_few_acceptor_photons"]["bursts"]) / x["duration"]
        for x in sources
    ]
    return float(np.average(rates, weights=[x["bursts"] for x in sources])) if sources else 0.0
