"""The parameter values at which a claim is checked."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.theory.arguments import of_type, whole
from twostate.verification.harness.signatures import by_name

MAX_CELLS = 100_000

Point = dict[str, Any]


class Grid:
    """Every combination of the given values: `Grid(k=[1, 10], T=[5, 50], n=100)` has four cells.

    `a * b` combines each cell of one grid with each of another; `a + b` joins their cells. Each of
    the `axes` is a name, with one value or a list.
    """

    def __init__(self, **axes: Any) -> None:
        lists = {
            name: values if _is_sequence(values) else [values] for name, values in axes.items()
        }
        values = [_limited(axis) for axis in lists.values()]
        combinations = itertools.product(*values)
        self._points = _checked(dict(zip(lists, row, strict=True)) for row in combinations)

    @classmethod
    def of(cls, points: Iterable[Mapping[str, Any]]) -> "Grid":
        """A cell for each of these `points`: `Grid.of([{"k": 1, "T": 50}, {"k": 10, "T": 5}])`."""
        of_type(points, Iterable, "Grid.of takes a list of dicts")
        grid = cls()
        grid._points = _checked(points)
        return grid

    def derive(self, **rules: Callable[..., Any]) -> "Grid":
        """Add names that `rules` compute from the others: `grid.derive(T=lambda k: 50 / k)`."""
        grid = self
        for name, rule in rules.items():
            compute = by_name(rule, grid.names, f"the rule for {name}")
            grid = Grid.of(point | {name: compute(point)} for point in grid)
        return grid

    @property
    def names(self) -> tuple[str, ...]:
        """The names that each cell has."""
        return tuple(self._points[0])

    def __mul__(self, other: "Grid") -> "Grid":
        of_type(other, Grid, "a grid is multiplied by a Grid")
        if shared := set(self.names) & set(other.names):
            raise InputError(f"both grids give values for {', '.join(sorted(shared))}")
        return Grid.of(first | second for first in self for second in other)

    def __add__(self, other: "Grid") -> "Grid":
        of_type(other, Grid, "a grid is added to a Grid")
        return Grid.of([*self, *other])

    def __iter__(self) -> Iterator[Point]:
        return iter(self._points)

    def __len__(self) -> int:
        return len(self._points)

    def __repr__(self) -> str:
        return f"Grid({len(self)} cells over {', '.join(self.names) or 'nothing'})"


def log_range(first: float, last: float, count: int) -> list[float]:
    """`count` values from `first` to `last`, evenly spaced in the logarithm."""
    if not all(isinstance(end, Real) and 0 < end < math.inf for end in (first, last)):
        raise InputError(f"log_range needs positive ends, not {first!r} and {last!r}")
    count = whole(count, "log_range's count", 1, MAX_CELLS)
    # Rounded, because a cell's values seed its random numbers and must not vary with the CPU.
    return [float(f"{value:.12g}") for value in np.geomspace(first, last, count)]


def describe(point: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name} = {value:.6g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in point.items()
    )


def _is_sequence(values: Any) -> bool:
    return isinstance(values, Iterable) and not isinstance(values, str | Mapping)


def _limited(items: Iterable[Any]) -> list[Any]:
    kept = list(itertools.islice(items, MAX_CELLS + 1))
    if len(kept) > MAX_CELLS:
        raise InputError(f"a grid can have at most {MAX_CELLS:,} cells")
    return kept


def _checked(points: Iterable[Mapping[str, Any]]) -> list[Point]:
    cells = []
    for point in _limited(points):
        of_type(point, Mapping, "a grid's cells are a list of dicts, so each must be a dict")
        cells.append({name: _plain(name, value) for name, value in point.items()})
    if not cells:
        raise InputError("a grid needs at least one cell, and a value for each name")
    for cell in cells:
        if cell.keys() != cells[0].keys():
            raise InputError(f"a grid's cells must share their names: {cells[0]} and {cell} differ")
    return cells


def _plain(name: str, value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple(_plain(name, item) for item in value)
    if isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise InputError(f"{name} = {value!r}: a grid holds finite numbers, text and lists of them")
