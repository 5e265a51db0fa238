"""The weights of bursts under large hidden models, with each group of bursts' own gradient."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from twostate.numerics.alignment import aligned
from twostate.numerics.inference.parameters import slopes
from twostate.numerics.photons.hidden import wide
from twostate.numerics.photons.hidden.likelihood import Chain
from twostate.numerics.photons.threads import blocks_for
from twostate.numerics.threads import for_each_block

_NODES_AN_OCTAVE = 2.5
"""Rounding a gap by up to 14% moves a rate by about 0.3%, and keeps the tables in the cache."""
_SHORTEST = 1 / 6
"""In usual gaps. Shorter ones share a node."""
_DUTIES = 0.2, 0.35, 0.5, 0.9
"""Where lasers alternate, these shares of a gap under the light part one node from the next."""
_LONGEST_BURST = 1 << 16
"""Longer ones are cut, since the passes keep every photon's probabilities."""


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
        return self.offsets[:-1] * groups // self.offsets[-1]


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


class Propagators:
    """exp(generator gap) for many gaps, by eigenvectors, less the decay that all states share."""

    def __init__(self, generator: np.ndarray, gaps: np.ndarray) -> None:
        values, self._right = np.linalg.eig(generator)
        self._left, self.decay = np.linalg.inv(self._right), values.real.max()
        self._exponents, self._gaps = np.outer(gaps, values - self.decay), gaps
        self._factors = np.exp(self._exponents)
        self.matrices = np.maximum(((self._right * self._factors[:, None]) @ self._left).real, 0)

    def along(self, directions: np.ndarray, by_matrices: np.ndarray) -> np.ndarray:
        """[group, direction]: the slopes along changes of the generator, of functions whose
        gradients in the matrices are [group, gap, from, to]."""
        apart = self._exponents[:, :, None] - self._exponents[:, None]
        first, second = self._factors[:, :, None], self._factors[:, None]
        close = abs(apart) < 1e-5
        ratios = np.where(close, (first + second) / 2, (first - second) / np.where(close, 1, apart))
        ratios, left, right = ratios * self._gaps[:, None, None], self._left, self._right
        if len(by_matrices) < len(directions):  # whichever are fewer pass through the eigenvectors
            inner = (right.T @ by_matrices @ left.T * ratios).sum(1)
            return np.tensordot((left.T @ inner @ right.T).real, directions, ((1, 2), (1, 2)))
        moved = (right @ ((left @ directions @ right)[:, None] * ratios) @ left).real
        return np.tensordot(by_matrices, moved, ((1, 2, 3), (1, 2, 3)))


def photon_step(driven: np.ndarray, count_rate: float) -> np.ndarray:
    """What rates that follow the light do between two photons, however far apart those are."""
    return np.linalg.inv(np.eye(driven.shape[-1]) - driven / count_rate)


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
    same = np.eye(generator.shape[-1])
    decaying = 0 if count_rates is None else count_rates[..., None] * same
    moves, parts, decay = np.empty((len(steps.gaps), *same.shape)), [], 0.0
    for duty in np.unique(steps.duties):
        own, waiting = steps.duties == duty, generator - duty * decaying
        part = Propagators(waiting[0].real, steps.gaps[own])
        moves[own], decay = part.matrices, decay + part.decay * (steps.gaps @ (steps.counts * own))
        parts.append((own, waiting, part))
    matrices = moves.copy() if each_photon is None else moves @ each_photon[0].real
    matrices[0] = same

    found, by_matrices = np.zeros((groups, 1 + len(generator))), np.zeros(1)
    found[0, 0] = decay * (len(chains) == 1)

    def add(nudged: np.ndarray, gradients: np.ndarray) -> None:
        found[:, 1:] += gradients.reshape(groups, -1) @ slopes(nudged).reshape(len(nudged), -1).T

    for sign, chain in zip((1, -1), chains, strict=False):
        value, by_own, *by_rest = _run(steps, groups, matrices, *(x[0].real for x in chain[1:]))
        found[:, 0], by_matrices = found[:, 0] + sign * value, by_matrices + sign * by_own
        for nudged, gradients in zip(chain[1:], by_rest, strict=True):
            add(nudged, sign * gradients)
    by_matrices[:, 0] = 0
    if each_photon is not None:
        add(each_photon, np.tensordot(by_matrices, moves, ((1, 2), (0, 1))).swapaxes(1, 2))
        by_matrices = by_matrices @ each_photon[0].real.T
    for own, waiting, part in parts:
        moving = np.flatnonzero(waiting.imag.any((1, 2)))
        found[:, 1 + moving] += part.along(slopes(waiting[moving]), by_matrices[:, own])
    return found


def _run(
    steps: Steps,
    groups: int,
    matrices: np.ndarray,
    emissions: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """For each group, the logarithm of its weight, and the gradient in each array."""
    states, classes = start.shape
    height = _padded(states, wide.ROWS) if classes == 1 else states
    width, depth = _padded(states, wide.LANES), 1 if classes == 1 else _padded(classes, wide.ROWS)
    sizes = wide.Sizes(height, (0,) * (width // wide.LANES), (0,) * depth)
    rows = [x.swapaxes(-1, -2) for x in (emissions, start[None], end[None])]
    blocks = [matrices, *rows, matrices.swapaxes(1, 2), np.ones((1, classes, states))]
    heights = [height, *[depth] * 3, height, depth]
    edges = np.cumsum([0] + [len(x) * n * width for x, n in zip(blocks, heights, strict=True)])

    def block(flat: np.ndarray, k: int) -> np.ndarray:
        shape = *flat.shape[:-1], -1, heights[k], width
        return flat[..., edges[k] : edges[k + 1]].reshape(shape)[..., : blocks[k].shape[1], :states]

    parts = min(blocks_for(len(steps.nodes) * depth * height), 2 if groups > 1 else 4)
    model, each = aligned(edges[-1], dtype=np.float32), np.zeros((parts, groups, 1 + edges[4]))
    for k, values in enumerate(blocks):
        block(model, k)[:] = values
    longest, size = int(np.diff(steps.offsets).max()) + 1, depth * width
    places, owners = tuple(edges[1:6].tolist()), steps.owners(groups)
    cuts = np.searchsorted(steps.offsets, np.linspace(0, steps.offsets[-1], len(each) + 1))

    def sweep(part: int) -> None:
        lengths = longest * size, size, size, longest, edges[4]
        trail, *space = (aligned(n, dtype=np.float32) for n in lengths)
        bursts = steps.offsets[cuts[part] : cuts[part + 1] + 1], owners[cuts[part] :]
        wide.sweep(sizes, *steps[:2], *bursts, model, places, trail, tuple(space), each[part])

    for_each_block(sweep, len(each))
    found = each.sum(0)
    gradients = [block(found[:, 1:], k) for k in range(4)]
    gradients[1] = gradients[1] / np.maximum(blocks[1], 1e-30)
    # To first order, this undoes the rounding to single precision.
    rounded = (np.vdot(g.sum(0), blocks[k] - block(model, k)) for k, g in enumerate(gradients))
    found[0, 0] += sum(rounded)
    return found[:, 0], gradients[0], *(x.swapaxes(-1, -2) for x in gradients[1:])


def _padded(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
