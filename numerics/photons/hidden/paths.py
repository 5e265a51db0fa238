"""Paths through a fitted model: random ones that give new colours, and the most likely one."""

import math
from collections.abc import Callable

import numpy as np
from numba import njit

from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.hidden.exponentials import Propagators, photon_step
from twostate.numerics.photons.hidden.likelihood import Chain, chains
from twostate.numerics.photons.hidden.objective import PhotonMaximum
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.surroundings import mix_background

_BITS = 6
_FEW_STATES = 4
"""Up to this many, a recolouring is compiled for its number of states, which makes it faster."""
_kernel = njit(cache=True, nogil=True, error_model="numpy")


def recolour(photons: Photons, fitted: PhotonMaximum, rng: np.random.Generator) -> Photons:
    """New colours from the fitted model, on the times of those photons whose colours it has."""
    data = _prepared(photons, fitted)
    return data.photons.with_colours(recolourer(data, fitted)(rng))


def recolourer(
    data: Prepared, fitted: PhotonMaximum
) -> Callable[[np.random.Generator], np.ndarray]:
    """Each call of the result draws new colours for these photons."""
    hidden = fitted.hidden
    nodes, times_only = _nodes(data), chains(hidden, data.stray)[-1]
    bright = np.empty(0) if hidden.count_rates is None else times_only.emissions[0, :, 0].copy()
    offsets, classes = data.photons.offsets, hidden.start.sum(0).cumsum()
    moves, populations = _propagators(data, fitted, times_only), hidden.start.sum(1)
    start = tuple(populations.tolist()) if len(populations) <= _FEW_STATES else populations
    thresholds = np.ascontiguousarray(hidden.emissions.cumsum(0)[:-1].T)
    longest = np.diff(offsets).max() if len(bright) else 0

    def draw(rng: np.random.Generator) -> np.ndarray:
        colours, ahead = np.empty(len(data), np.uint8), np.empty((longest, len(bright)))
        drawn = np.searchsorted(classes, rng.random(len(offsets) - 1) * classes[-1])
        _draw(rng, nodes, offsets, moves, start, drawn, thresholds, bright, ahead, colours)
        if around := data.photons.surroundings:
            mix_background(colours, around.levels, around.doubted(data.colours, rng), rng)
        elif hidden.stray is not None:
            mix_background(colours, data.levels[0], hidden.stray, rng)
        return colours

    return draw


def state_path(photons: Photons, fitted: PhotonMaximum) -> np.ndarray:
    """The most likely path (Viterbi's): for each photon a state, or `DARK`, `DONOR_ONLY` or
    `DARK_DONOR`.

    Unless all colours were fitted, the photons are those of `photons.two_colours()`.
    """
    data, hidden = _prepared(photons, fitted), fitted.hidden
    chain, kinds = chains(hidden, data.stray)[0], data.photons.colours.astype(np.int64)
    if len(chain.emissions) > data.colours:
        kinds += data.levels[0] * data.colours
    offsets, path = data.photons.offsets, np.empty(len(data), np.int8)
    parts = _propagators(data, fitted, chain), chain.emissions, chain.start, chain.end
    logarithms = (np.log(np.maximum(part, 1e-300), order="C") for part in parts)
    origins = np.empty((np.diff(offsets).max(), len(chain.start)), np.int8)
    _viterbi(_nodes(data), kinds, offsets, *logarithms, origins, path)
    return np.array(hidden.labels, np.int8)[path]


def _prepared(photons: Photons, fitted: PhotonMaximum) -> Prepared:
    if photons is fitted.data.given or photons is fitted.data.photons:
        return fitted.data
    data = Prepared(photons, all_colours=fitted.data.colours > 2)
    data.colours = max(data.colours, fitted.data.colours)
    return data


def _nodes(data: Prepared) -> np.ndarray:
    grid = data.grid(_BITS)
    return grid.symbols // grid.colours


def _propagators(data: Prepared, fitted: PhotonMaximum, chain: Chain) -> np.ndarray:
    """Indexed by node."""
    moves = Propagators(chain.generator, data.grid(_BITS).lengths).matrices
    if (driven := fitted.hidden.driven) is not None:
        moves = moves @ photon_step(driven, fitted.data.count_rate)
    return moves


@_kernel
def _draw(
    rng: np.random.Generator,
    nodes: np.ndarray,
    offsets: np.ndarray,
    moves: np.ndarray,
    populations: tuple[float, ...] | np.ndarray,
    classes: np.ndarray,
    thresholds: np.ndarray,
    bright: np.ndarray,
    ahead: np.ndarray,
    colours: np.ndarray,
) -> None:
    """With unequal brightness, `ahead` weighs each state by the burst's later arrival times."""
    size, weighted = len(populations), len(bright) > 0
    for burst in range(len(offsets) - 1):
        first, length = offsets[burst], offsets[burst + 1] - offsets[burst]
        for i in range(size if weighted else 0):
            ahead[length - 1, i] = 1.0
        for n in range(length - 2 if weighted else -1, -1, -1):
            at, later, total = np.uint64(n), np.uint64(n + 1), 0.0
            node = nodes[np.uint64(first + n + 1)]
            for i in range(size):
                weight, own = 1e-300, bright[i] if n else 1.0
                for j in range(size):
                    weight += own * moves[node, i, j] * ahead[later, j]
                ahead[at, i] = weight
                total += weight
            for i in range(0 if 1e-50 < total < 1e50 else size):
                ahead[at, i] /= total

        total = 0.0
        for i in range(size):
            total += populations[i] * (ahead[0, i] if weighted else 1.0)
        draw, state, kind = rng.random() * total, 0, np.uint64(classes[burst])
        while state < size - 1:
            draw -= populations[state] * (ahead[0, state] if weighted else 1.0)
            if draw < 0:
                break
            state += 1

        for n in range(length):
            node, origin, draw = nodes[np.uint64(first + n)], np.uint64(state), rng.random()
            weight = moves[node, origin, origin]
            if weighted:
                total = 0.0
                for j in range(size):
                    total += moves[node, origin, j] * ahead[np.uint64(n), j]
                draw, weight = draw * total, weight * ahead[np.uint64(n), origin]
            tried = 1
            while draw >= weight and tried < size:
                draw, state, tried = draw - weight, (state + 1) % size, tried + 1
                weight = moves[node, origin, state] * (ahead[n, state] if weighted else 1.0)
            # What is left of the draw is uniform below the weight, so it can pick the colour too.
            colour = np.int64(draw >= weight * thresholds[kind, np.uint64(state), 0])
            for further in range(1, thresholds.shape[2]):
                colour += draw >= weight * thresholds[kind, state, further]
            colours[np.uint64(first + n)] = colour


@_kernel
def _viterbi(
    nodes: np.ndarray,
    kinds: np.ndarray,
    offsets: np.ndarray,
    moves: np.ndarray,
    emissions: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    origins: np.ndarray,
    path: np.ndarray,
) -> None:
    """Takes logarithms, and fills in the path of each burst's likeliest class."""
    _, size, count = emissions.shape
    old, new = np.empty(size), np.empty(size)
    for burst in range(len(offsets) - 1):
        first, length, record = offsets[burst], offsets[burst + 1] - offsets[burst], -math.inf
        for kind in range(count):
            for i in range(size):
                old[i] = start[i, kind]
            for n in range(length):
                node, colour = nodes[first + n], kinds[first + n]
                for j in range(size):
                    best, origin = old[0] + moves[node, 0, j], 0
                    for i in range(1, size):
                        log_chance = old[i] + moves[node, i, j]
                        origin = i if log_chance > best else origin
                        best = max(best, log_chance)
                    new[j], origins[n, j] = best + emissions[colour, j, kind], origin
                for j in range(size):
                    old[j] = new[j]
            state = -1
            for i in range(size):
                if old[i] + end[i, kind] > record:
                    record, state = old[i] + end[i, kind], i
            for n in range(length - 1 if state >= 0 else -1, -1, -1):
                path[first + n] = state
                state = origins[n, state]
