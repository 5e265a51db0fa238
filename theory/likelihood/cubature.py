"""One adaptive rule for a density and every product of its scores, over all of its variables.

Each stretch runs from a cut in the logarithm of the distance to it, so that a peak of any width, a
singularity and a heavy tail are all smooth. The entries of the information share the rule's nodes.
So its inverse is as accurate as they are, however strongly the parameters are correlated.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from numpy.polynomial import legendre

from twostate.errors import InputError
from twostate.theory.likelihood.axes import DataAxis, Point
from twostate.theory.likelihood.tape import Tape, gap

_ORDER = 17  # Lobatto's nodes hold the ends, so no step can hide between two panels
_NODES = np.concatenate([[-1], legendre.Legendre.basis(_ORDER - 1).deriv().roots(), [1]])
_TRANSFORM = np.linalg.inv(legendre.legvander(_NODES, _ORDER - 1))
_WEIGHTS, _LAST_TERMS = 2 * _TRANSFORM[0], _TRANSFORM[-2:]

# In u, where the distance is the cut's width times exp(2 sinh u): from 1e-250 to 1e214 of it.
_EDGES = np.array([-6.35, -3.2, -1, 0.4, 1.3, 3, 5.3, 6.2])
_FIRST = slice(1, 4)  # the panels that a stretch starts with, among several variables
_TOLERANCE = 1e-9  # on the last terms of a panel
_SMOOTH_TOLERANCES = (1e-7, 1e-5)  # for two variables and more; with no kink, errors are far less
_NEGLIGIBLE = 1e-10
_ACCURACY = 1e-6
_MOST_HALVINGS = 40
_MOST_PANELS = 400  # at a time in one row; beyond that the integrand is noise
_SUMMED = (0, 8, 16, 32, 64, 128, 256, 512, 1024, 2048)  # further out a sum is an integral to 1e-8
_DECADES = 40  # from 1; further out, a NaN is only a power that left the range of floats
_MOST_COUPLED = 3  # continuous variables
_MOST_POINTS = 2**24
_CHUNK = 2**14


class Nodes(NamedTuple):
    """For each node: the row that it serves, √weight times (1, scores), and its place."""

    row: np.ndarray
    roots: np.ndarray
    places: np.ndarray

    def take(self, index: Any) -> "Nodes":
        return Nodes(self.row[index], self.roots[:, index], self.places[:, index])

    def sums(self, count: int) -> np.ndarray:
        return np.array([np.bincount(self.row, root**2, count) for root in self.roots])


class Cubature:
    """For one log-density. `limits` holds (variable, low, high), from the outermost in."""

    def __init__(
        self, log_density: sp.Expr, limits: Sequence[tuple[Any, ...]], parameters: Sequence[str]
    ) -> None:
        self._tape = Tape([log_density], parameters)
        plain, variables = Tape([log_density]), [limit[0] for limit in limits]
        self._axes = [
            DataAxis(plain, x, ends, variables[i + 1 :]) for i, (x, *ends) in enumerate(limits)
        ]
        self._names = ", ".join(x.name for x in variables)
        continuous = [x for x in variables if not x.is_integer]
        if len(continuous) > _MOST_COUPLED:
            raise InputError(
                f"{self._names} are coupled, and the most that can be integrated together is "
                f"{_MOST_COUPLED}. For a normal vector, use Likelihood.gaussian"
            )
        gaps = (inner for node in plain.places if (inner := gap(node)) is not None)
        gaps = (inner for inner in gaps if inner.has(*continuous))
        self._moving = [g for g in gaps if {s.name for s in g.free_symbols} & set(parameters)]
        has_kink = log_density.has(sp.Piecewise, sp.Abs, sp.sign, sp.Heaviside, sp.Max, sp.Min)
        is_strict = has_kink or len(continuous) < 2
        self._tolerance = _TOLERANCE if is_strict else _SMOOTH_TOLERANCES[len(continuous) > 2]

    def __call__(self, values: Mapping[str, float]) -> tuple[np.ndarray, float]:
        """The triangular root of the mean products of (1, scores), and ln of the integral."""
        with np.errstate(all="ignore"):
            self._survey(values)
            self._points = 0
            self._undefined: dict[str, float] = {}
            self._totals = np.zeros(1 + len(self._tape.parameters))
            self._doubt = np.zeros_like(self._totals)
            nodes = self._over(0, dict(values), np.ones(1))
            totals = nodes.sums(1)[:, 0]
            if not totals[0] > 0:
                self.refuse_undefined()
                raise InputError(f"the density is nowhere positive along {self._names}")
            self._refuse_jumps(values, nodes)
            is_sure = np.isfinite(totals) & (self._doubt <= _ACCURACY * totals)
        if not is_sure.all():
            self.refuse_undefined()
        if not is_sure[0]:
            raise InputError(
                f"the density's integral over {self._names} does not converge. Is the support "
                "right? Give support=, or make the symbol positive"
            )
        if not is_sure.all():
            names = ", ".join(np.array(self._tape.parameters)[~is_sure[1:]])
            raise InputError(
                f"the information on {names} does not converge, as when a parameter moves the "
                "support or a spike, so there is no Cramér-Rao bound"
            )
        root = np.linalg.qr(nodes.roots.T, "r") / np.sqrt(totals[0])
        return root, float(np.log(totals[0]) + self._level)

    def refuse_undefined(self) -> None:
        """Points without a value count as outside the support, unless something else is amiss."""
        if self._undefined:
            place = ", ".join(f"{name} = {value:g}" for name, value in self._undefined.items())
            raise InputError(
                f"the log-density has no real value at {place}. Check the values and the support. "
                "There is no Cramér-Rao bound when a parameter moves the support"
            )

    def _survey(self, values: Mapping[str, float]) -> None:
        anchor: Point = dict(values)
        for axis in self._axes:
            low, high, *others = axis.cuts(anchor)
            if not (low <= high if axis.is_whole else low < high):
                raise InputError(f"the support of {axis.name} is empty: ({low:g}, {high:g})")
            inside = [*others, (low + high) / 2, low + 1, high - 1, 0]
            place = next((x for x in inside if low < x < high), low)
            anchor[axis.name] = np.round(place) if axis.is_whole else place
        widths = {}

        def line(depth: int, x: Any) -> Point:
            point = anchor | {self._axes[depth].name: x}
            for axis in self._axes[depth + 1 :]:
                point[axis.name] = np.clip(point[axis.name], *axis.cuts(point)[:2])
            return point

        for depth, axis in list(enumerate(self._axes)) * min(len(self._axes), 2):
            place, widths[axis.name] = axis.survey(partial(line, depth))
            anchor = line(depth, place)
        self._height = float(self._tape(anchor)[0][0])
        self._level = self._height + np.log(list(widths.values())).sum()

    def _over(self, depth: int, outer: Point, weights: np.ndarray) -> Nodes:
        """The nodes of the variables from `depth` in, for each row of the outer ones."""
        if depth == len(self._axes):
            return self._evaluate(outer, weights)
        axis = self._axes[depth]
        cuts = axis.cuts(outer).reshape(len(axis.widths), -1)
        cuts = np.broadcast_to(cuts, (len(cuts), len(weights)))
        widths = axis.widths
        if depth and (ridge := axis.ridge(outer, len(weights))) is not None:
            cuts, widths = (
                np.vstack([cuts, np.clip(ridge, *cuts[:2])]),
                np.append(widths, widths[-1]),
            )
        others = cuts[2:]
        order = np.argsort(cuts, axis=0, kind="stable")
        cuts, widths = np.take_along_axis(cuts, order, 0), widths[order]
        origin, far = np.append(cuts[:-1], cuts[1:]), np.append(cuts[1:], cuts[:-1])
        row = np.arange(len(origin)) % len(weights)
        width = np.append(widths[:-1], widths[1:])
        # Nothing happens at an end that is no other cut too, so its neighbour reaches all the way.
        own, theirs = ((others[:, row] == x).any(axis=0) | axis.is_whole for x in (origin, far))
        share = np.where(own == theirs, 0.5, own)
        stretches = np.array([origin, np.sign(far - origin), abs(far - origin) * share, width])
        real = np.isfinite(origin) & (far != origin) & (share > 0)
        row, stretches = row[real], stretches[:, real]

        def inner(rows: Any, origin: Any, offset: Any, weight: Any) -> Nodes:
            point = axis.at(outer, rows, origin, offset)
            return self._over(depth + 1, point, weights[rows] * weight)

        found = []
        if axis.is_whole:
            is_new = np.isfinite(cuts) & (np.diff(cuts, axis=0, prepend=np.nan) != 0)
            rows, ones = np.nonzero(is_new)[1], np.ones(is_new.sum())
            found.append(_serving(inner(rows, cuts[is_new], 0 * ones, ones), rows))
            # A whole number that is midway belongs to the cut below it.
            stretches[2] = np.where(
                stretches[1] > 0, np.floor(stretches[2]), np.ceil(stretches[2]) - 1
            )
            row, stretches = self._sum(inner, row, stretches, found)
        found += self._integrate(inner, row, stretches, len(weights))
        return Nodes(*(np.concatenate(parts, axis=-1) for parts in zip(*found, strict=True)))

    def _sum(self, inner: Any, row: Any, stretches: Any, found: list[Nodes]) -> tuple[Any, Any]:
        """Adds the terms near each cut, and gives the stretches that are left to integrate."""
        for start, stop in pairwise(_SUMMED):
            origin, side, length, _ = stretches
            steps = np.arange(start + 1.0, stop + 1)
            index, step = np.nonzero(steps <= length[:, None])
            if not len(index):
                return row[:0], stretches[:, :0]
            nodes = inner(row[index], origin[index], side[index] * steps[step], np.ones(len(index)))
            found.append(_serving(nodes, row[index]))
            sums = _serving(nodes, index).sums(len(row))
            self._totals = np.fmax(self._totals, sums.sum(axis=1))
            goes_on = (sums > _NEGLIGIBLE**1.5 * self._totals[:, None]).any(axis=0) | (stop < 32)
            last, before = (
                np.bincount(
                    index[nodes.row], nodes.roots[0] ** 2 * (step[nodes.row] == i), len(row)
                )
                for i in (len(steps) - 1, len(steps) - 2)
            )
            goes_on = (goes_on | (last > before)) & (length > stop)
            row, stretches = row[goes_on], stretches[:, goes_on]
        origin, side, length, width = stretches
        reach = _SUMMED[-1]
        return row, np.array([origin + side * (reach + 0.5), side, length - reach, width + reach])

    def _integrate(self, inner: Any, row: Any, stretches: Any, rows: int) -> Iterator[Nodes]:
        origin, side, length, width = stretches
        width = np.minimum(width, length)
        end = np.minimum(np.arcsinh(np.log(length / width) / 2), _EDGES[-1])
        first = _FIRST if len(self._axes) > 1 else slice(None)
        starts, stops = _EDGES[:-1][first], _EDGES[1:][first]
        index = np.repeat(np.arange(len(row)), len(starts))
        start, stop = np.tile(starts, len(row)), np.tile(stops, len(row))
        lowest, highest = np.full(len(row), starts[0]), np.full(len(row), stops[-1])
        kept = np.zeros_like(self._totals)
        for halvings in range(_MOST_HALVINGS + 1):
            stop = np.minimum(stop, end[index])
            index, start, stop = (column[start < stop] for column in (index, start, stop))
            if not len(index):
                return
            half = (stop - start)[:, None] / 2
            u = start[:, None] + half * (1 + _NODES)
            distance = width[index, None] * np.exp(2 * np.sinh(u))
            weight = half * _WEIGHTS * distance * 2 * np.cosh(u)
            each = np.repeat(index, _ORDER)
            nodes = inner(row[each], origin[each], side[each] * distance.ravel(), weight.ravel())
            terms = nodes.sums(len(each)).reshape(len(kept), -1, _ORDER)
            self._totals = np.fmax(self._totals, kept + terms.sum(axis=(1, 2)))
            heights, totals = terms / _WEIGHTS, self._totals[:, None]
            error = abs(heights @ _LAST_TERMS.T).sum(axis=2)
            # The rows' errors add up, but their signs differ.
            split = (error > self._tolerance * totals / np.sqrt(rows)).any(axis=0)
            if halvings == _MOST_HALVINGS or split.sum() > _MOST_PANELS * rows:
                self._doubt += np.sqrt((error[:, split] ** 2).sum(axis=1))
                split[:] = False
            kept += terms[:, ~split].sum(axis=(1, 2))
            yield _serving(nodes.take(~split[nodes.row // _ORDER]), row[each])

            middle = (start + stop) / 2
            panels = [(index[split], start[split], middle[split])]
            panels.append((index[split], middle[split], stop[split]))
            for way, edge, reached in ((-1, start, lowest), (1, stop, highest)):
                rest = heights[:, :, min(-way, 0)] / half.T / np.cosh(edge)
                is_rising = heights[0, :, min(-way, 0)] > heights[0, :, 1 if way < 0 else -2]
                least = np.where(is_rising, _NEGLIGIBLE**2, _NEGLIGIBLE)
                is_open = (edge == reached[index]) & (rest > least * totals).any(axis=0)
                is_last = edge == _EDGES[min(-way, 0)]
                self._doubt += 100 * rest[:, is_open & is_last & ~split].sum(axis=1)
                opened, edge = index[is_open & ~is_last], edge[is_open & ~is_last]
                reached[opened] = _EDGES[np.searchsorted(_EDGES, edge) + way]
                panels.append((opened, *np.sort([edge, reached[opened]], axis=0)))
            index, start, stop = map(np.concatenate, zip(*panels, strict=True))

    def _evaluate(self, point: Point, weights: np.ndarray) -> Nodes:
        self._points += len(weights)
        if self._points > _MOST_POINTS:
            raise InputError(
                f"the integral over {self._names} needs more than {_MOST_POINTS:,} points. "
                "Use Likelihood.gaussian or Likelihood.poisson, or fewer coupled variables"
            )
        roots = np.empty((len(self._totals), len(weights)))
        for first in range(0, len(weights), _CHUNK):
            part = slice(first, first + _CHUNK)
            some = {key: value[part] if np.ndim(value) else value for key, value in point.items()}
            (height,), (scores,) = self._tape(some)
            lost = np.flatnonzero(np.isnan(height))
            for axis in self._axes:
                lost = lost[abs(np.log10(abs(some[axis.name][lost]) + axis.is_whole)) < _DECADES]
            if len(lost) and not self._undefined:
                self._undefined = {axis.name: some[axis.name][lost[0]] for axis in self._axes}
            root = np.exp((height - self._level + np.log(weights[part])) / 2)
            root[~np.isfinite(height) | np.isnan(root)] = 0
            roots[0, part] = root
            roots[1:, part] = np.where(np.isfinite(scores), root * scores, 0)
        places = [point[axis.name] for axis in self._axes if self._moving]
        return Nodes(np.arange(len(weights)), roots, np.reshape(places, (-1, len(weights))))

    def _refuse_jumps(self, values: Mapping[str, float], nodes: Nodes) -> None:
        """The nodes crowd at a jump, so both sides of each switch are compared there."""
        for switch in self._moving:
            places = {axis.name: x for axis, x in zip(self._axes, nodes.places, strict=True)}
            distance = abs(Tape([switch])({**values, **places})[0][0])
            typical = np.nansum(nodes.roots[0] ** 2 * distance) / np.sum(nodes.roots[0] ** 2)
            places = {name: x[distance <= 1e-6 * typical] for name, x in places.items()}
            heights = (
                self._tape({**values, **places, self._tape.places[switch]: side})[0][0]
                for side in (-1e-12 * typical, 1e-12 * typical)
            )
            left, right = (np.nan_to_num(np.exp(height - self._height)) for height in heights)
            if (abs(left - right) > 1e-4 * np.maximum(left + right, 1)).any():
                what = "a jump in the density" if (left * right).any() else "the support"
                raise InputError(
                    f"there is no Cramér-Rao bound when a parameter moves {what}, "
                    f"as at {switch} = 0"
                )


def _serving(nodes: Nodes, rows: np.ndarray) -> Nodes:
    return nodes._replace(row=rows[nodes.row])
