"""What can happen within one frame. Time is in frames.

The camera is exposed for the first share of a frame. An exposure sees one level, or a blend of two
if the molecule jumps meanwhile. Those are the frame's components; each has an emission of its own.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from twostate.numerics.traces.hidden.compiled import inner, kernel

BLENDS = 6
"""The shares of an exposure that two levels can have are lumped into this many."""
NUDGE = 1e-6
_SLOW = 1e-4
"""A slower rate is nudged as far as this one, or rounding would hide what that does to staying."""
ABSENT = 1e-20
"""The rate that stands for none, so that there is one equilibrium and every rate has a slope."""


@dataclass(frozen=True)
class Layout:
    """Which level each state shows. If a dye `blinks`, each state has a dark twin, in which the
    molecule jumps as ever. The twins follow the states, and show one last level."""

    level_of: tuple[int, ...]
    blinks: bool = False
    absent: tuple[int, ...] = ()
    """The jumps that never occur, as places in the flattened matrix of rates."""

    @classmethod
    def of(cls, level_of: ArrayLike, blinks: bool, present: np.ndarray) -> Self:
        absent = np.flatnonzero(~present & ~np.eye(len(present), dtype=bool))
        return cls(tuple(np.ravel(level_of).tolist()), blinks, tuple(absent.tolist()))

    @cached_property
    def present(self) -> np.ndarray:
        """[from, to]: whether the states have that jump."""
        present = ~np.eye(self.states, dtype=bool)
        present.flat[[*self.absent]] = False
        return present

    @cached_property
    def states(self) -> int:
        return len(self.level_of)

    @cached_property
    def levels(self) -> int:
        """The dark one included."""
        return max(self.level_of) + 1 + self.blinks

    @cached_property
    def jumps(self) -> int:
        """The number of rates: between states row by row, and then into and out of the dark."""
        return self.states * (self.states - 1) + 2 * self.blinks

    @cached_property
    def shows(self) -> np.ndarray:
        """The level of each state and twin."""
        return np.array([*self.level_of, *[self.levels - 1] * self.states * self.blinks])

    @cached_property
    def rate_of(self) -> np.ndarray:
        """[from, to]: the number of that jump's rate, or -1."""
        same = np.eye(self.states, dtype=bool)
        own = np.where(same, -1, (~same).cumsum().reshape(same.shape) - 1)
        off, on = (np.where(same, self.jumps - back, -1) for back in (2, 1))
        return np.block([[own, off], [on, own]]) if self.blinks else own


@cache
def plain(levels: int) -> Layout:
    return Layout(tuple(range(levels)))


@cache
def components(levels: int, blends: int) -> np.ndarray:
    """Each component's share of time at each level, the pure ones first."""
    pure, shares = np.eye(levels), (np.arange(blends) + 0.5) / max(blends, 1)
    pairs = combinations(pure, 2)
    return np.vstack([pure, *(np.outer(shares, a) + np.outer(1 - shares, b) for a, b in pairs)])


def nudges(kinetics: np.ndarray) -> np.ndarray:
    """For differences in the rates and the exposure, which may be 1 already."""
    steps = NUDGE * np.maximum(kinetics, _SLOW)
    steps[-1] = -NUDGE
    return steps


def frame_chances(kinetics: np.ndarray, layout: Layout, blends: int, strays: bool) -> np.ndarray:
    """A row of chances for each row of `kinetics`: the rates, and then the exposure.

    A row is `weights[c, i, j]`, flattened: the chance of component c and a last state j, after a
    first state i. For `strays` their sum is one more component. The populations end the row.
    """
    states, count = len(layout.shows), len(components(layout.levels, blends))
    chances = np.zeros((len(kinetics), (count + strays) * states**2 + states))
    _fill(kinetics, layout.rate_of, layout.shows, layout.levels, blends, strays, chances)
    return chances


@kernel
def _fill(
    kinetics: np.ndarray,
    rate_of: np.ndarray,
    shows: np.ndarray,
    levels: int,
    blends: int,
    strays: bool,
    chances: np.ndarray,
) -> None:
    """By uniformisation: steps come at a steady `pace`, so no term is negative and none cancel.
    All rows take the same terms, which keeps their differences smooth."""
    states, count, pace = len(shows), levels + levels * (levels - 1) // 2 * blends, 1e-6
    size, room, rows = states * states, np.empty((7, states, states)), np.empty((4, states))
    rates, step, stayed, moved = room[0], room[1], room[2], room[3]
    dark, dark_moved, lumped = room[4], room[5], room[6]
    for i in range(states):
        leaving = 0.0
        for j in range(states):
            leaving += kinetics[0, rate_of[i, j]] if rate_of[i, j] >= 0 else 0.0
        pace = max(pace, 1.01 * leaving)
    terms, rough = _terms(pace, 1e-16), _terms(pace, 1e-4)
    paths = np.empty((2, rough + 2, states, states))
    for nudged in range(len(chances)):
        row, exposure = chances[nudged], kinetics[nudged, -1] if blends else 0.0
        for i in range(states):
            leaving = 0.0
            for j in range(states):
                rates[i, j] = kinetics[nudged, rate_of[i, j]] if rate_of[i, j] >= 0 else ABSENT
                step[i, j], lumped[i, j] = rates[i, j] / pace, 0.0
                leaving += rates[i, j] * (i != j)
            step[i, i] = 1 - leaving / pace
        _propagate(step, shows, pace * exposure, terms, stayed, moved, rows)
        _propagate(step, shows, pace * (1 - exposure), terms, dark, dark_moved, rows)
        at = levels * size
        for a in range(levels):
            for b in range(a + 1, levels if blends else 0):
                _blend(step, shows, a, b, pace * exposure, row[at : at + blends * size], paths)
                at += blends * size
        for c in range(levels, count):
            for i in range(states):
                for j in range(states):
                    lumped[i, j] += row[c * size + i * states + j]
        for c in range(count):
            for i in range(states):
                at, lit = c * size + i * states, rows[0]
                for j in range(states):
                    # Paths through three levels, and the lumping's error, are spread over blends.
                    blend = row[at + j] * moved[i, j] / max(lumped[i, j], 1e-300)
                    lit[j], row[at + j] = stayed[i, j] if c == shows[i] else blend, 0.0
                for k in range(states):
                    for j in range(states if lit[k] else 0):
                        row[at + j] += lit[k] * max(dark[k, j] + dark_moved[k, j], 1e-30)
            for n in range(size if strays else 0):
                row[count * size + n] += row[c * size + n]
        _equilibrium(rates, row[len(row) - states :])


@inner
def _terms(mean: float, neglected: float) -> int:
    """The steps in a frame beyond which the chances are that small beside those of two."""
    count, weight = 2, 1.0
    while weight * max(mean, 1.0) ** 2 * math.exp(-mean) > neglected or count < mean:
        count += 1
        weight *= mean / count
    return count


@inner
def _propagate(
    step: np.ndarray,
    shows: np.ndarray,
    mean: float,
    terms: int,
    stayed: np.ndarray,
    moved: np.ndarray,
    room: np.ndarray,
) -> None:
    """After a `mean` number of steps: the chances of paths that keep their level, and of others."""
    states, kept, left, own, other = len(step), room[0], room[1], room[2], room[3]
    for i in range(states):
        for j in range(states):
            stayed[i, j] = kept[j] = math.exp(-mean) if i == j else 0.0
            moved[i, j] = left[j] = 0.0
        for n in range(1, terms + 1 if mean > 0 else 0):
            for j in range(states):
                own[j] = other[j] = 0.0
                for k in range(states):
                    own[j] += kept[k] * step[k, j] * (mean / n)
                    other[j] += left[k] * step[k, j] * (mean / n)
            for j in range(states):
                is_same = shows[j] == shows[i]
                kept[j], left[j] = own[j] * is_same, other[j] + own[j] * (not is_same)
                stayed[i, j] += kept[j]
                moved[i, j] += left[j]


@inner
def _blend(
    step: np.ndarray,
    shows: np.ndarray,
    a: int,
    b: int,
    mean: float,
    densities: np.ndarray,
    paths: np.ndarray,
) -> None:
    """The density of the share u spent at level a, over paths that visit a and b only.

    n steps cut the exposure into n + 1 pieces. If k of them lie at a, u has a beta distribution.
    `paths[n % 2, k]` has their chances.
    """
    states = len(step)
    blends = len(densities) // states**2
    for i in range(states):
        for j in range(states):
            for k in range(2):
                paths[0, k, i, j] = i == j and shows[i] == (a if k else b)
    first = 1.0
    for n in range(1, paths.shape[1] - 1):
        old, new = paths[1 - n % 2], paths[n % 2]
        for i in range(states):
            for j in range(states):
                if (shows[i] != a and shows[i] != b) or (shows[j] != a and shows[j] != b):
                    for k in range(n + 2):
                        new[k, i, j] = 0.0
                    continue
                for k in range(n + 2):
                    before, total = k - (shows[j] == a), 0.0
                    for via in range(states if 0 <= before <= n else 0):
                        total += old[before, i, via] * step[via, j]
                    new[k, i, j] = total
                for blend in range(blends):
                    u = (blend + 0.5) / blends
                    weight, total = first * mean * (1 - u) ** (n - 1), 0.0
                    for k in range(1, n + 1):
                        total += weight * new[k, i, j]
                        weight *= u / (1 - u) * (n - k) / k
                    densities[(blend * states + i) * states + j] += total
        first *= mean / n


@inner
def _equilibrium(rates: np.ndarray, populations: np.ndarray) -> None:
    """Removes one state after another, using up `rates` (Grassmann, Taksar and Heyman)."""
    for last in range(len(rates) - 1, 0, -1):
        leaving = 0.0
        for j in range(last):
            leaving += rates[last, j]
        for i in range(last):
            rates[i, last] /= leaving
            for j in range(last):
                rates[i, j] += rates[i, last] * rates[last, j]
    total = populations[0] = 1.0
    for j in range(1, len(rates)):
        for i in range(j):
            populations[j] += populations[i] * rates[i, j]
        total += populations[j]
    for j in range(len(rates)):
        populations[j] /= total
