"""What shares the focus with the molecule of a burst: background, and other molecules."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from twostate.numerics.photons.data import Photons

_MOST = 0.9  # no photon counts as background for certain
_DOUBT = 0.3
"""The error of a level's share of background, by simulation: this much of it, or of the mean."""


class Passages(NamedTuple):
    """A whole measurement's photons, cut wherever a gap is longer than `gap`, in the runs of at
    least the `fewest`. The chance of such a run has a closed form, which that of a burst lacks."""

    photons: "Photons"
    gap: float
    """In seconds for which the light is on."""
    fewest: int
    seconds: np.ndarray
    """The length of each of the `inputs`."""
    background: np.ndarray
    """[input, colour], in 1/s."""


class Surroundings(NamedTuple):
    """What a burst search found. It used the arrival times alone, so it favours no colour."""

    levels: np.ndarray
    """A byte for each photon, which rises as the count rate around it nears the background's."""
    photons: np.ndarray
    """[level, colour]: those in the bursts."""
    stray: np.ndarray
    """[level, colour]: how many of them the background should have given."""
    passages: Passages | None
    """For the likelihood with the focus in it. None where some bursts came from a table."""

    def chances(self, colours: int) -> np.ndarray:
        """[level, colour]: that a photon, of one of the first `colours`, is such background."""
        stray, photons = self.stray[:, :colours], self.photons[:, :colours].sum(1)
        return stray / np.maximum(photons, stray.sum(1) / _MOST + 1e-300)[:, None]

    def share(self, colours: int) -> float:
        """The background's, among the photons of the first `colours`."""
        return float(self.stray[:, :colours].sum() / self.photons[:, :colours].sum())

    def doubted(self, colours: int, rng: np.random.Generator) -> np.ndarray:
        """The `chances`, with the levels' errors drawn anew, so that a check against many such
        colourings blames no model for them."""
        chances = self.chances(colours)
        mean = np.average(chances, 0, self.photons[:, :colours].sum(1))
        errors = rng.normal(0, _DOUBT, (len(chances), 1)) * np.maximum(chances, mean)
        return np.maximum(chances + errors, 0)


def mix_background(
    colours: np.ndarray, levels: np.ndarray, chances: np.ndarray, rng: np.random.Generator
) -> None:
    """Turns some of these colours into background, by the chances [level, colour]."""
    bounds, draws = chances.cumsum(1), rng.random(len(colours), np.float32)
    at = np.flatnonzero(draws < bounds[:, -1].astype(np.float32).take(levels))
    colours[at] = (draws[at, None] > bounds[levels[at]]).sum(1)
