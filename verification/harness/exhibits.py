"""A figure that goes with some claims, such as one of a paper's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from twostate.verification.charts import Chart
from twostate.verification.harness.claims import Check


@dataclass(frozen=True, eq=False)
class Exhibit:
    """`draw` gets the results of `claims`, in their order. Verifying an exhibit runs them."""

    id: str
    draw: Callable[..., Chart]
    claims: Sequence[Check] = ()
