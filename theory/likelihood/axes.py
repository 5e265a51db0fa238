"""Where a density lies along each of its variables, in whatever units they come."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from twostate.theory.likelihood.tape import Tape

Point = dict[Any, Any]

_LADDER = 1.0137 * np.logspace(-45, 45, 451)  # distances from a cut; no round numbers
_MOST_FOUND = 24  # peaks, and zeros of each part
_ROWS_AT_ONCE = 64
_ZOOM = np.linspace(0, 1, 33)
_MOST_ZOOMS = 12  # each is 16-fold, so this reaches rounding


class DataAxis:
    """One variable, and the cuts near which the density can change fast.

    Those are the support's ends, the zeros of the log-density's parts, and its narrow peaks. The
    ends and the linear parts can move with the `outer` variables.
    """

    def __init__(
        self, tape: Tape, x: sp.Symbol, ends: Sequence[sp.Expr], inner: Sequence[sp.Symbol]
    ) -> None:
        self.name, self.is_whole, self._tape = x.name, bool(x.is_integer), tape
        top = next(reversed(tape.places))
        bent = (n for n in tape.places if n.is_Pow or n.is_Function)
        parts = [a for n in bent for a in n.args[: 1 if n.is_Pow else None] if a in tape.places]
        parts += [n for n in tape.places if n.is_Add and n is not top]
        parts = [p for p in dict.fromkeys(parts) if isinstance(p, sp.Expr) and p.has(x)]
        parts = [part for part in parts if not part.has(*inner)]
        slopes = {p: p.diff(x) for p in [*parts, top] if not p.has(*inner) and p.is_polynomial(x)}
        bends = {slope: slope.diff(x) for slope in slopes.values() if slope.has(x)}
        slopes = {p: slope for p, slope in slopes.items() if p in parts and not slope.has(x)}
        # A parabola's vertex follows the ridge of a correlated Gaussian.
        lines = [*slopes.items(), *(line for line in bends.items() if not line[1].has(x))]
        roots = [-line.xreplace({x: sp.S.Zero}) / slope for line, slope in lines]
        self._linear = [tape.places[part] for part in slopes]
        self._cuts, self._slopes = Tape([*ends, *roots]), Tape(slopes.values())
        self._curves = Tape(part for part in parts if part.is_Add and part not in slopes)
        # Among several variables, one line cannot pass through every component of a mixture.
        sums = (part for part in tape.places if part.is_Add and part is not top)
        terms = (term for part in sums if not part.is_polynomial(x) for term in part.args)
        self._components = Tape(
            sp.log(term, evaluate=False) for term in terms if term.is_Mul and term.has(x)
        )
        self._found = np.zeros(0)
        self._scanned = self.widths = np.zeros(0)

    def cuts(self, outer: Mapping[Any, Any]) -> np.ndarray:
        """[cut, ...]: the two ends, and then the others, moved into the support."""
        low, high, *roots = _by_name(self._cuts, outer)
        if self.is_whole:
            low, high = np.ceil(low), np.floor(high)
        others = np.array(np.broadcast_arrays(low, *roots, *self._found)[1:]).reshape(
            -1, *low.shape
        )
        others = np.where(np.isfinite(others), np.round(others) if self.is_whole else others, low)
        return np.concatenate([[low, high], np.clip(others, low, high)])

    def ridge(self, outer: Point, count: int) -> np.ndarray | None:
        """The peak in each of `count` rows, where the survey found one that no line predicts."""
        if not len(x := self._scanned):
            return None

        def height(rows: np.ndarray, x: np.ndarray) -> np.ndarray:
            point = {key: v[rows, None] if np.ndim(v) else v for key, v in outer.items()}
            return np.nan_to_num(self._tape(point | {self.name: x})[0][0], nan=-np.inf)

        peaks = []
        for rows in np.array_split(np.arange(count), count // _ROWS_AT_ONCE + 1):
            best = height(rows, x).argmax(axis=1)
            bracket = x[np.maximum(best - 1, 0)], x[np.minimum(best + 1, len(x) - 1)]
            peaks.append(self._zoom(partial(height, rows), *bracket, 0.01))
        return np.concatenate(peaks)

    def at(self, outer: Mapping[Any, Any], rows: Any, origin: Any, offset: Any) -> Point:
        """Points beside cuts. A part that is zero at the cut keeps all the offset's digits."""
        point = {key: value[rows] if np.ndim(value) else value for key, value in outer.items()}
        roots, slopes = _by_name(self._cuts, outer)[2:], _by_name(self._slopes, outer)
        for place, root, slope in zip(self._linear, roots, slopes, strict=False):
            point[place] = np.where(origin == root.take(rows), slope.take(rows) * offset, np.nan)
        return point | {self.name: origin + offset}

    def survey(self, line: Callable[[Any], Point]) -> tuple[float, float]:
        """Sets the cuts from the points of one line. Gives a typical place, and a width there."""

        def along(tape: Tape, index: int) -> Callable[[Any], Any]:
            return lambda x: np.nan_to_num(tape(line(x))[0][index], nan=-np.inf)

        self._found, height, anchor = np.zeros(0), along(self._tape, 0), line(0.0)
        cuts = self.cuts(anchor)
        known = cuts[np.isfinite(cuts)]
        x = np.unique(self._around(np.append(known, 0), cuts))
        if np.isfinite(cuts[:2]).all():
            x = np.union1d(x, self._inside(np.linspace(cuts[0], cuts[1], 257), cuts))
        for index, values in enumerate(self._curves(line(x))[0]):
            at = np.flatnonzero(np.sign(values[1:]) * np.sign(values[:-1]) < 0)[:_MOST_FOUND]
            zeros = self._zoom(_smallness(along(self._curves, index)), x[at], x[at + 1], 0)
            self._found = np.append(self._found, zeros)
        for bump in [*(along(self._components, i) for i in range(len(self._components))), height]:
            peaks = self._peaks(bump, x, np.append(known, self._found))
            self._found = np.union1d(self._found, peaks)
        self._scanned = x if len(self._found) else x[:0]
        if not len(known) + len(self._found):
            self._found = np.zeros(1)

        cuts = self.cuts(anchor)
        origins = np.where(np.isfinite(cuts), cuts, cuts[np.isfinite(cuts)][0])
        x = self._around(origins, cuts)
        distance = np.maximum(abs(x - origins[:, None]), self.is_whole)
        # A cut's width is that of the mass which is nearer to it than to another.
        is_own = abs(x - origins[:, None]) <= abs(x[..., None] - origins).min(axis=-1)
        places, back = np.unique(x[is_own], return_inverse=True)
        mass = np.full(x.shape, -np.inf)
        mass[is_own] = np.nan_to_num(height(places)[back] + np.log(distance[is_own]), nan=-np.inf)
        self.widths = np.maximum(distance[np.arange(len(x)), mass.argmax(axis=1)], _LADDER[0])
        return float(x.flat[mass.argmax()]), float(distance.flat[mass.argmax()])

    def _around(self, origins: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        return self._inside(origins[:, None] + np.concatenate([-_LADDER, [0], _LADDER]), cuts)

    def _inside(self, x: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        return np.clip(np.round(x) if self.is_whole else x, cuts[0], cuts[1])

    def _peaks(self, height: Callable[[Any], Any], x: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        heights = height(x)
        change = np.diff(heights)
        moves = np.flatnonzero(
            abs(change) > 1e-9 * (1 + np.minimum(abs(heights[1:]), abs(heights[:-1])))
        )
        turns = (change[moves[:-1]] > 0) & (change[moves[1:]] < 0)
        up, down = moves[:-1][turns], moves[1:][turns]
        best = np.argsort(-heights[down])[:_MOST_FOUND]
        peaks = self._zoom(height, x[up[best]], x[down[best] + 1], 0.01)
        if self.is_whole or not len(cuts) or not len(peaks):
            return peaks
        # One that is broad beside its distance to a cut is found from that cut.
        away = peaks - cuts[abs(peaks[:, None] - cuts).argmin(axis=1)]
        sides = np.maximum(height(peaks - away / 4), height(peaks + away / 4))
        return peaks[sides < height(peaks) - 1]

    def _zoom(self, score: Callable[[Any], Any], left: Any, right: Any, flat: float) -> np.ndarray:
        """The place of the highest score in each bracket."""
        best, rows = left, np.arange(len(left))
        for _ in range(_MOST_ZOOMS if len(left) else 0):
            x = left[:, None] + (right - left)[:, None] * _ZOOM
            x = np.round(x) if self.is_whole else x
            scores = np.nan_to_num(score(x), nan=-np.inf)
            best, spacing = x[rows, scores.argmax(axis=1)], (right - left) * _ZOOM[1]
            left, right = np.maximum(left, best - spacing), np.minimum(right, best + spacing)
            if (np.ptp(scores, axis=1) <= flat).all():
                break
        return best


def _by_name(tape: Tape, point: Mapping[Any, Any]) -> np.ndarray:
    """Without the values of parts, whose places are those of the log-density's own tape."""
    return tape({key: value for key, value in point.items() if isinstance(key, str)})[0]


def _smallness(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda x: -abs(function(x))
