"""What a run found. Reports are drawn from these values alone."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from twostate.errors import InputError
from twostate.results import Result
from twostate.verification.charts import Chart

Verdict = Literal["confirmed", "refuted", "inconclusive"]
Finding = Literal["misprint", "error", "interpretation", "limit"]
Interval = tuple[float, float]
LINE_BREAK = " \\\\\n"
"""Between the lines of a long formula."""


@dataclass(frozen=True, kw_only=True)
class CellResult:
    """The `verdict` at one point of a claim's grid, whose values are the `parameters`.

    `predicted` is the formula's value. `measured` is what the experiment or the reference gave.
    `replicates` counts the replicates, and `failed` those that raised or were NaN. If the cell is
    inconclusive, `replicates_needed` is about how many a verdict would take.
    """

    parameters: Mapping[str, Any]
    predicted: float | None = None
    measured: float | None = None
    interval: Interval | None = None
    """The Monte Carlo interval that confirmation rests on: 99% over all looks."""
    band: Interval | None = None
    """For a bound, one end is infinite: None in JSON."""
    replicates: int = 0
    failed: int = 0
    verdict: Verdict | Literal["out_of_range"]
    reason: str = ""
    """Why the cell is inconclusive, or how a limit's error shrinks."""
    resolution: float | None = None
    """If inconclusive: the smallest error of the prediction that this run could have refuted."""
    replicates_needed: int | None = None
    first_failure: Mapping[str, Any] | None = None
    """Its `seed`, `cell` and `replicate`, as `replay` takes them, and its `message`."""
    rarest_event: float | None = None
    """The chance of the rarest event that 999 such runs in 1,000 would have seen."""
    remark: str = ""
    """What the experiment did that was allowed for."""

    @property
    def reach(self) -> float:
        """From the prediction to the nearer edge of its band."""
        ends = [end for end in self.band or () if end is not None]
        return min((abs(end - (self.predicted or 0.0)) for end in ends), default=0.0)

    @property
    def is_bound(self) -> bool:
        """Whether the band is open on one side."""
        return any(end is None or math.isinf(end) for end in self.band or ())

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "CellResult":
        """From a cell's `data` in a result's JSON."""
        pairs = {key: tuple(data[key]) for key in ("interval", "band") if data[key] is not None}
        return cls(**{**data, **pairs})


@dataclass(frozen=True, kw_only=True)
class ClaimResult:
    """One claim's `verdict`, beside the `expected` one, with its `cells` as evidence.

    `id`, `title`, `source` and `note` are the claim's own. `kind` is "statistical", "numeric" or
    "symbolic", and `method` says in a sentence how it was checked.
    """

    id: str
    title: str
    source: str
    kind: str
    verdict: Verdict
    expected: Verdict
    method: str
    note: str
    explanation: str
    """Where and how the claim failed, if it was not confirmed."""
    formulas: Mapping[str, str]
    """LaTeX, by caption."""
    cells: tuple[CellResult, ...]
    command: str = ""
    """The command line that repeats it, if it was run from one."""
    rarest_event: float | None = None
    """The chance of the rarest event that the verdict would have seen, in every cell."""
    finding: Finding | None = None
    """What kind of fault an expected refutation shows."""
    statement: str = ""
    """What the source says, and for which regime."""

    @property
    def is_surprise(self) -> bool:
        """Whether the verdict is the opposite of the expected one."""
        return self.verdict not in (self.expected, "inconclusive")


@dataclass(frozen=True, kw_only=True, repr=False)
class Verification(Result):
    """The verdicts of a run. `result[id]` is one of its `claims`.

    `figures` are the report's charts. `unchecked` lists what could not be checked, with the reason.
    """

    claims: tuple[ClaimResult, ...]
    figures: tuple[Chart, ...] = ()
    unchecked: tuple[Mapping[str, str], ...] = ()

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Verification":
        """From the `data` that `to_dict` gave."""
        if data["format_version"] > cls.format_version:
            raise InputError("it was written by a newer twostate; upgrade to read it")
        claims = tuple(
            ClaimResult(**{**claim, "cells": tuple(map(CellResult.from_dict, claim["cells"]))})
            for claim in data["claims"]
        )
        figures = tuple(map(Chart.from_dict, data["figures"]))
        return cls(**{**data, "claims": claims, "figures": figures})

    def __getitem__(self, claim_id: str) -> ClaimResult:
        return {claim.id: claim for claim in self.claims}[claim_id]

    def __iter__(self) -> Any:
        return iter(self.claims)

    @property
    def exit_status(self) -> int:
        """1 if a verdict is not the expected one; else 3 if one is inconclusive; else 0."""
        if any(claim.is_surprise for claim in self.claims):
            return 1
        return 3 if any(claim.verdict == "inconclusive" for claim in self.claims) else 0


def overall(cells: Iterable[CellResult]) -> Verdict:
    """One refuted cell refutes; confirmation takes every cell in range, and at least one."""
    verdicts = {cell.verdict for cell in cells} - {"out_of_range"}
    if "refuted" in verdicts:
        return "refuted"
    return "confirmed" if verdicts == {"confirmed"} else "inconclusive"
