"""Frames as symbols, each of which a sweep takes for a matrix; and runs of traces."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from twostate.numerics.traces.data import frozen

DOUBLINGS = 6
"""The chance of a longer stay than this many give could underflow."""
_RUN = 3000
"""The matrices of about this many symbols fit the processor's cache."""


def batches(offsets: np.ndarray, size: int = 1 << 20) -> list[tuple[int, int]]:
    """Runs of traces, as first and one past the last. About `size` frames each bound the memory."""
    firsts = offsets[:-1].searchsorted(range(0, offsets[-1], size)).tolist()
    return list(pairwise(sorted({*firsts, len(offsets) - 1})))


class Run(NamedTuple):
    """Traces `first` up to `last`, their first symbol, and their number of symbols."""

    first: int
    last: int
    origin: int
    symbols: int


class Symbols:
    """What a sweep needs: each frame's symbol, and each trace's first frame and first symbol."""

    symbols: np.ndarray
    offsets: np.ndarray
    firsts: np.ndarray

    def _batches(self) -> list[tuple[int, int]]:
        return batches(self.firsts, _RUN)

    @cached_property
    def runs(self) -> list[Run]:
        firsts = self.firsts
        return [
            Run(first, last, firsts.item(first), firsts.item(last) - firsts.item(first))
            for first, last in self._batches()
        ]


class EachTerm(Symbols):
    """For a `Mixture`: a trace has a symbol for each term, and its frames all show the first."""

    def __init__(self, offsets: np.ndarray, terms: int) -> None:
        self.offsets, self.firsts = frozen(offsets.view()), np.arange(len(offsets)) * terms
        self.symbols = self.firsts[:-1].astype(np.int32).repeat(np.diff(offsets))

    def _batches(self) -> list[tuple[int, int]]:
        """By frames, as each has its factors."""
        return batches(self.offsets, _RUN)


class Stays(Symbols):
    """For labels: a symbol is 1, 2, 4 or more frames with one label, or with none (the last)."""

    def __init__(self, labels: np.ndarray, offsets: np.ndarray) -> None:
        self.labels = int(np.fmax.reduce(labels, initial=0)) + 1
        labels, is_new = np.nan_to_num(labels, nan=self.labels), np.ones(len(labels), bool)
        is_new[1:] = labels[1:] != labels[:-1]
        is_new[offsets[:-1]] = True
        starts = np.flatnonzero(is_new)
        # A stay's last frame, which holds its jump, is a symbol alone.
        counts = (np.diff(starts, append=len(labels)) - 1)[:, None] >> np.arange(DOUBLINGS)[::-1]
        counts[:, 1:] &= 1
        counts[:, -1] += 1
        self.firsts = np.arange(len(offsets)) * (self.labels + 1) * DOUBLINGS
        own = self.firsts[offsets.searchsorted(starts, "right") - 1] + labels[starts] * DOUBLINGS
        self.symbols = (
            (own[:, None] + np.arange(DOUBLINGS)[::-1]).astype(np.int32).repeat(counts.ravel())
        )
        self.offsets = frozen(
            np.append(0, counts.sum(axis=1).cumsum())[starts.searchsorted(offsets)]
        )
