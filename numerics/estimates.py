"""An estimate with its error and 95% interval, and the layout in which fits report them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Z95 = 1.959963984540054
WIDEST = 1.0
"""A rate whose logarithm has a larger error is not given: its interval would span 50-fold."""


class Estimate(NamedTuple):
    value: float | None = None
    error: float | None = None
    interval: list[float] | None = None


WITHHELD = Estimate()
NO_JUMP = Estimate(0.0, 0.0, [0.0, 0.0])


def laid_out(estimates: Mapping[str, Any]) -> dict[str, Any]:
    """The values of these nested lists of estimates, with `errors` and `intervals` shaped alike."""

    def part(nest: Any, index: int) -> Any:
        return nest[index] if isinstance(nest, Estimate) else [part(x, index) for x in nest]

    values, errors, intervals = (
        {key: part(nest, index) for key, nest in estimates.items()} for index in range(3)
    )
    return values | {"errors": errors, "intervals": intervals}
