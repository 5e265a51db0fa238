"""A fit's estimates, errors and intervals as rows of a table."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import permutations
from operator import getitem
from typing import Any

from twostate.report.blocks import Text, number

HEADER = ("Parameter", "Value ± error", "95% interval")


def parameters(count: int, label: str, key: str) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """Each row's label, and the keys that lead to its value, its error and its interval.

    `label` and `key` name what tells the `count` states apart.
    """
    states = range(count)
    yield from ((f"{label} {i + 1}", (key, i)) for i in states)
    if len(states) > 1:
        yield from ((f"Population {i + 1}", ("populations", i)) for i in states)
    for i, j in permutations(states, 2):
        yield f"Rate {i + 1} → {j + 1} (1/s)", ("rates", i, j)
    if len(states) == 2:
        yield "Relaxation rate (1/s)", ("relaxation_rate",)


def estimate_row(result: Any, label: str, place: tuple[Any, ...]) -> list[str | Text]:
    tables: list[Any] = [vars(result), result.errors, result.intervals]
    value, error, interval = (reduce(getitem, place, table) for table in tables)
    if value is None:
        return [label, Text("withheld", "warning"), _interval(interval, None)]
    if error == 0:
        return [label, f"{number(value, 6)} (fixed)", ""]
    if error is None:
        return [label, f"{number(value)} (error withheld)", _interval(interval, None)]
    return [
        label,
        f"{rounded(value, error)} ± {rounded(error, error)}",
        _interval(interval, error),
    ]


def _interval(ends: Sequence[float | None] | None, error: float | None) -> str:
    low, high = (None if end is None else rounded(end, error) for end in ends or (None, None))
    if low and high:
        return f"{low} to {high}"
    return f"above {low}" if low else f"below {high}" if high else "–"


def rounded(value: float, error: float | None) -> str:
    """To the error's second digit, unless that would turn the value into 0."""
    if error is None or not 1e-9 < error < 1e9 or abs(value) > 1e12:
        return number(value)
    places = 1 - math.floor(math.log10(error))
    if value and not round(value, places):
        return number(value, 2)
    return f"{round(value, places):,.{max(places, 0)}f}"
