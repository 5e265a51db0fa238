"""The weights of bursts under large hidden models, with each group of bursts' own gradient."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from twostate.numerics.alignment import aligned
from twostate.numerics.inference.parameters import slopes
from twostate.numerics.photons.hidden import wide
from twostate.numerics.photons.hidden.exponentials import Propagators
from twostate.numerics.photons.hidden.layout import Layout
from twostate.numerics.photons.hidden.likelihood import Chain
from twostate.numerics.photons.threads import blocks_for
from twostate.numerics.threads import each_of, for_each_block

_NODES_AN_OCTAVE = 2.5
"""Rounding a gap by up to 14% moves a rate by about 0.3%, and keeps the tables in the cache."""
_SHORTEST = 1 / 6
"""In usual gaps. Shorter ones share a node."""
_DUTIES = 0.2, 0.35, 0.5, 0.9
"""Where lasers alternate, these shares of a gap under the light part one node from the next."""
_LONGEST_BURST = 1 << 16
"""Longer ones are cut, since the passes keep every photon's probabilities."""
_MOST_SUMS = 1 << 19
"""The entries of the gradients of the groups that are weighed at once: some megabytes."""


class Steps(NamedTuple):
    """Photons as the passes take them. Node 0 is a burst's first photon, with no gap before it."""

    nodes: np.ndarray
    kinds: np.ndarray
    """Each photon's row of the emissions."""
    offsets: np.ndarray
    gaps: np.ndarray
    """For each node, its photons' mean."""
    duties: np.ndarray
    """For each node, the share of its gap for which the light is on."""
    counts: np.ndarray
    """For each node, its photons."""

    def owners(self, groups: int) -> np.ndarray:
        """Each burst's group. Groups are consecutive, and have about as many photons."""
        before = self.offsets - self.offsets[0]
        return before[:-1] * groups // max(before[-1], 1)


def steps_of(
    times: np.ndarray, kinds: np.ndarray, offsets: np.ndarray, lit: np.ndarray | None = None
) -> Steps:
    """`lit` is a clock that runs only while the light is on."""
    long = np.flatnonzero(np.diff(offsets) > _LONGEST_BURST)
    cuts = (np.arange(offsets[i], offsets[i + 1], _LONGEST_BURST) for i in long)
    offsets = np.unique(np.concatenate([offsets, *cuts]))
    gaps = np.diff(times, prepend=0.0)
    gaps[offsets[:-1]] = 0
    some = gaps[:: len(gaps) // 4000 + 1]
    shortest = _SHORTEST * (np.median(some[some > 0]) if some.any() else 1.0)
    nodes = (np.log2(np.maximum(gaps / shortest, 1)) * _NODES_AN_OCTAVE).astype(np.int64) + 1
    duties = np.ones(nodes.max() + 1)
    if lit is not None:
        on = np.clip(np.diff(lit, prepend=0.0), 0, gaps)
        classes = np.searchsorted(_DUTIES, (on + 1e-15) / (gaps + 1e-15))
        means = (np.bincount(classes, on) + 1e-15) / (np.bincount(classes, gaps) + 1e-15)
        nodes, duties = nodes + len(duties) * classes, means.repeat(len(duties))
    nodes[offsets[:-1]] = 0
    used = (counts := np.bincount(nodes, minlength=len(duties))) > 0
    means = np.bincount(nodes, gaps, len(duties))[used] / counts[used]
    nodes = (used.cumsum() - 1).astype(np.uint16)[nodes]
    return Steps(nodes, kinds.astype(np.uint16), offsets, means, duties[used], counts[used])


class _Moves:
    """Each node's matrix: its gap, and then what acts at each photon."""

    def __init__(
        self,
        steps: Steps,
        generator: np.ndarray,
        count_rates: np.ndarray | None,
        each_photon: np.ndarray | None,
        groups: int,
    ) -> None:
        same, self._each_photon = np.eye(generator.shape[-1]), each_photon
        decaying = 0 if count_rates is None else count_rates[..., None] * same
        self._gaps, self._parts = np.empty((len(steps.gaps), *same.shape)), []
        self.decay = 0.0
        """The logarithm of what the matrices leave out, over all the photons."""
        for duty in np.unique(steps.duties):
            own, waiting = steps.duties == duty, generator - duty * decaying
            part = Propagators(waiting[0].real, steps.gaps[own])
            self._gaps[own] = part.matrices
            self.decay += part.decay * (steps.gaps @ (steps.counts * own))
            moving = np.flatnonzero(waiting.imag.any((1, 2)))
            self._parts.append((own, moving, part.along(slopes(waiting[moving]), groups)))
        self.matrices = self._gaps @ (same if each_photon is None else each_photon[0].real)
        self.matrices[0] = same

    def add_slopes(self, by_matrices: np.ndarray, into: np.ndarray) -> None:
        """From gradients [group, node, from, to], which it changes, to [group, nudge]."""
        by_matrices[:, 0] = 0
        if self._each_photon is not None:
            by_step = np.tensordot(by_matrices, self._gaps, ((1, 2), (0, 1))).swapaxes(1, 2)
            into += _slopes_of(self._each_photon, by_step)
            by_matrices = by_matrices @ self._each_photon[0].real.T
        for own, moving, along in self._parts:
            into[:, moving] += along(by_matrices[:, own])


def _slopes_of(nudged: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """[group, nudge], from each group's gradient in the array."""
    return gradients.reshape(len(gradients), -1) @ slopes(nudged).reshape(len(nudged), -1).T


def weigh(
    steps: Steps,
    chains: Sequence[Chain],
    groups: int = 1,
    *,
    count_rates: np.ndarray | None = None,
    each_photon: np.ndarray | None = None,
) -> np.ndarray:
    """[group, 1 + nudge]: ln of the first chain's weight over the second's, if there is one, and
    its slopes. Only their sum over the groups means anything in column 0.

    The first axis of each array counts nudges, and the chains share their generator. States decay
    at their `count_rates` while the light is on, and the matrix `each_photon` acts at each photon.
    """
    generator = chains[0].generator
    moves = _Moves(steps, generator, count_rates, each_photon, groups)
    owners, most = steps.owners(groups), max(_MOST_SUMS // moves.matrices.size, 1)

    def batch(number: int) -> np.ndarray:
        first, last = np.searchsorted(owners, [lowest := number * most, lowest + most])
        count = min(most, groups - lowest)
        some = steps._replace(offsets=steps.offsets[first : last + 1]), owners[first:last] - lowest
        found, by_matrices = np.zeros((count, 1 + len(generator))), np.zeros(1)
        for sign, chain in zip((1, -1), chains, strict=False):
            model = moves.matrices, *(x[0].real for x in chain[1:])
            value, by_own, *by_rest = _run(*some, count, *model)
            found[:, 0] += sign * value
            by_matrices = by_own if sign > 0 else by_matrices - by_own
            for nudged, gradients in zip(chain[1:], by_rest, strict=True):
                found[:, 1:] += sign * _slopes_of(nudged, gradients)
        moves.add_slopes(by_matrices, found[:, 1:])
        return found

    found = np.concatenate(each_of(batch, -(-groups // most), is_large=True))
    found[0, 0] += moves.decay * (len(chains) == 1)
    return found


def _run(
    steps: Steps,
    owners: np.ndarray,
    groups: int,
    matrices: np.ndarray,
    emissions: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """For each group, the logarithm of its weight, and the gradient in each array."""
    layout = Layout(*start.shape)
    vectors = [layout.vectors(x) for x in (emissions, start[None], end[None])]
    moves, transposed = layout.matrices(matrices), layout.matrices(matrices.swapaxes(1, 2))
    blocks = [moves, *vectors, transposed, layout.vectors(np.ones((1, *start.shape)))]
    exact = np.concatenate([block.ravel() for block in blocks])
    places = tuple(accumulate(block.size for block in blocks[:5]))
    model, fitted = aligned(len(exact), dtype=np.float32), places[3]
    model[:] = exact

    # Parts end where groups do, or else each has a row of its own, so that no two share a row.
    parts = blocks_for((steps.offsets[-1] - steps.offsets[0]) * start.size)
    owners, rows = (owners, groups) if groups > 1 else (steps.owners(parts), parts)
    cuts, found = (
        np.searchsorted(owners, np.linspace(0, rows, parts + 1)),
        np.zeros((rows, 1 + fitted)),
    )

    def sweep(part: int) -> None:
        offsets = steps.offsets[cuts[part] : cuts[part + 1] + 1]
        longest = int(np.diff(offsets).max(initial=0)) + 1
        size, queued = vectors[1].size, np.zeros(len(matrices), np.int64)
        queues = (layout.rows == 1) * len(matrices) * 2 * wide.SIDE_BY_SIDE * size
        space = (aligned(n, dtype=np.float32) for n in (longest * size, longest, fitted, queues))
        bursts = steps.nodes, steps.kinds, offsets, owners[cuts[part] :]
        wide.sweep(layout.shape, layout.height, *bursts, model, places, *space, queued, found)

    for_each_block(sweep, parts)
    found = found if groups > 1 else found.sum(0, keepdims=True)
    logarithms, by_matrices, *by_vectors = np.split(found, [1, *(1 + n for n in places[:3])], 1)
    by_vectors[0] /= np.maximum(vectors[0].ravel(), 1e-30)
    # To first order, this undoes the rounding to single precision.
    logarithms[0] += (found[:, 1:] @ (exact - model)[:fitted]).sum()
    return logarithms[:, 0], layout.by_matrices(by_matrices), *map(layout.by_vectors, by_vectors)
