"""What shares the focus with the molecule of a burst: background, and other molecules."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_MOST = 0.9  # no photon counts as background for certain
_DOUBT = 0.3
"""The error of a level's share of background, by simulation: this much of it, or of the mean."""


class Surroundings(NamedTuple):
    """What a burst search found. It used the arrival times alone, so it favours no colour."""

    levels: np.ndarray
    """A byte for each photon, which rises as the count rate around it nears the background's."""
    photons: np.ndarray
    """[level, colour]: those in the bursts."""
    stray: np.ndarray
    """[level, colour]: how many of them the background should have given."""
    passages: float
    """The molecules seen each second, however dim."""

    def chances(self, colours: int) -> np.ndarray:
        """[level, colour]: that a photon, of one of the first `colours`, is such background."""
        stray, photons = self.stray[:, :colours], self.photons[:, :colours].sum(1)
        return stray / np.maximum(photons, stray.sum(1) / _MOST + 1e-300)[:, None]

    def share(self, colours: int) -> float:
        """The background's, among the photons of the first `colours`."""
        return float(self.stray[:, :colours].sum() / self.photons[:, :colours].sum())

    def mix_into(self, drawn: np.ndarray, colours: int, rng: np.random.Generator) -> None:
        """Turns some of these colours into background. Each call draws the levels' errors anew,
        so that a check against many such colourings blames no model for them."""
        chances = self.chances(colours)
        mean = np.average(chances, 0, self.photons[:, :colours].sum(1))
        errors = rng.normal(0, _DOUBT, (len(chances), 1)) * np.maximum(chances, mean)
        bounds = np.maximum(chances + errors, 0).cumsum(1)
        draws = rng.random(len(drawn), np.float32)
        at = np.flatnonzero(draws < bounds[:, -1].take(self.levels))
        drawn[at] = (draws[at, None] > bounds[self.levels[at]]).sum(1)


def joined(parts: Sequence[Surroundings | None], sizes: Sequence[int]) -> Surroundings | None:
    """For sets of so many photons, end to end. Where they are not known, they count as empty."""
    known = [part for part in parts if part]
    if len(parts) == 1 or not known:
        return parts[0]
    each = list(zip(parts, sizes, strict=True))
    levels = [part.levels if part else np.zeros(size, np.uint8) for part, size in each]
    photons = np.sum([part.photons for part in known], axis=0)
    photons[0, 0] += sum(size for part, size in each if not part)
    passages = sum(part.passages * size for part, size in each if part) / sum(sizes)
    stray = np.sum([part.stray for part in known], axis=0)
    return Surroundings(np.concatenate(levels), photons, stray, passages)
