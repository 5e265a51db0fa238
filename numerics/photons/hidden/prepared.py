"""Photons ready for any number of models."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from twostate.errors import InputError
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.hidden.propagators import Gaps, grid_of
from twostate.numerics.photons.timing import has_unknown_turns

_PIECE = 1024
"""A sample's longest burst, so that it draws on all of a long trajectory."""
_GUESSING = 20_000
"""These photons give a colour's share to under 0.01."""
_NEIGHBOURS = 3
"""The local count rate is taken over this many gaps on either side."""
_DIMNESS = 2.0 ** np.arange(-1, 3)
"""The local gaps, in usual ones, that part one level of background from the next."""


def check_photons(photons: object) -> Photons:
    if not isinstance(photons, Photons):
        raise InputError("The fit takes Photons: use read_photons or Photons.from_bursts.")
    if not len(photons):
        raise InputError("There are no photons to fit.")
    return photons


class Prepared:
    """Only colours 0 and 1, unless `all_colours`."""

    def __init__(self, photons: Photons, all_colours: bool = False) -> None:
        check_photons(photons)
        if all_colours and has_unknown_turns(photons):
            raise InputError(
                "Fitting all colours needs interleaved pulses, or files that share one alternation "
                "with one window a laser: otherwise the lasers' turns would pass for fast exchange."
            )
        self.given = photons
        self.photons = photons.overlaid() if all_colours else photons.two_colours()
        self.colours = max(int(self.photons.colours.max()) + 1, 2) if all_colours else 2
        self._grids: dict[int, Gaps] = {}
        self._samples: dict[tuple[int, int], Self] = {}
        self.kept: dict[str, Any] = {}
        """What the large models have made of these photons, by name."""

    def __len__(self) -> int:
        return len(self.photons)

    @property
    def plain(self) -> bool:
        """Whether these are the paper's photons: two colours, and no known background."""
        return self.colours == 2 and not self.photons.surroundings

    @cached_property
    def stray(self) -> np.ndarray:
        """[level, colour]: the chance that a photon at that level is background of that colour."""
        around = self.photons.surroundings
        return around.chances(self.colours) if around else np.zeros((1, self.colours))

    @cached_property
    def levels(self) -> tuple[np.ndarray, np.ndarray]:
        """Each photon's level of background, and each level's mean local gap, in usual gaps.

        Where a search measured the background, the levels are its own.
        """
        if around := self.photons.surroundings:
            return around.levels, np.empty(0)
        inside, window = np.isfinite(self.photons.gaps), np.ones(2 * _NEIGHBOURS)
        spans, gaps = (
            np.convolve(x, window)[_NEIGHBOURS:][: len(self)]
            for x in (np.where(inside, self.photons.gaps, 0), inside)
        )
        local = np.minimum(spans * self.count_rate / np.maximum(gaps, 1), 4 * _DIMNESS[-1])
        levels, count = np.searchsorted(_DIMNESS, local).astype(np.uint8), len(_DIMNESS) + 1
        return levels, np.bincount(levels, local, count) / (np.bincount(levels, None, count) + 1e-9)

    @cached_property
    def count_rate(self) -> float:
        """From the usual gap, which a few long pauses do not move."""
        times, offsets = self.photons.times, self.photons.offsets
        at = np.arange(0, len(self), len(self) // 2000 + 1)
        gaps = times[at] - times[at - 1]
        gaps = gaps[(gaps > 0) & (offsets[np.searchsorted(offsets, at)] != at)]
        return float(1 / np.minimum(gaps, 10 * np.median(gaps)).mean()) if len(gaps) else 1.0

    @property
    def some_colours(self) -> np.ndarray:
        """Enough of them for first guesses."""
        return self.sample(_GUESSING).photons.colours

    @cached_property
    def further(self) -> np.ndarray:
        """For each colour c beyond two, about its share of the photons of colours 0 to c."""
        if self.colours == 2:
            return np.empty(0)
        counts = np.bincount(self.some_colours, minlength=self.colours) + 1
        return (counts / counts.cumsum())[2:]

    @cached_property
    def shifts(self) -> int:
        """The classes that a spread takes: longer bursts tell finer shifts apart."""
        length = np.count_nonzero(self.photons.colours < 2) / self.photons.bursts
        return 7 if length < 130 else 15 if length < 500 else 31

    def sample(self, size: int, piece: int = _PIECE) -> Self:
        """About `size` of the photons: bursts from all over the data, cut up past `piece`."""
        if size >= len(self):
            return self
        if (size, piece) not in self._samples:
            photons = self.photons
            cuts = np.arange(0, len(self), piece)
            burst = np.searchsorted(photons.offsets, cuts, "right") - 1
            edges = np.union1d(photons.offsets, cuts[cuts - photons.offsets[burst] >= piece])
            # Golden-ratio ranks are evenly spread at any size, and keep smaller samples inside.
            ranks = np.arange(len(edges) - 1) * 0.6180339887498949 % 1
            self._samples[size, piece] = self.part(photons.pieces(edges, ranks < size / len(self)))
        return self._samples[size, piece]

    def part(self, photons: Photons) -> Self:
        """Some of these photons, for the same models and coordinates."""
        part = type(self)(photons, self.colours > 2)
        part.colours, part.count_rate, part.shifts = self.colours, self.count_rate, self.shifts
        return part

    def grid(self, bits: int) -> Gaps:
        """The gaps, rounded to this many bits."""
        if bits not in self._grids:
            self._grids[bits] = grid_of(self.photons, self.colours, 1 / self.count_rate, bits)
        return self._grids[bits]
