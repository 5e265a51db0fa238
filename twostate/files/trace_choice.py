"""What the user said about where the traces lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from twostate.errors import InputError

Column = str | int
Each = Literal["row", "column", "pair"]


@dataclass(frozen=True)
class TraceChoice:
    column: Column | None = None
    donor: Column | None = None
    acceptor: Column | None = None
    half_difference: Sequence[Column] | None = None
    each: Each | None = None
    sheet: str | None = None
    decimal_comma: bool = False
    time_column: Column | None = None
    trace_column: Column | None = None
    acceptor_laser: Column | None = None

    def __post_init__(self) -> None:
        if (self.donor is None) != (self.acceptor is None):
            raise InputError("give --donor and --acceptor together")
        ways = (self.column, self.donor, self.half_difference)
        if sum(way is not None for way in ways) > 1:
            raise InputError(
                "give only one of --column, --donor with --acceptor, and --half-difference"
            )
        pair = self.half_difference
        if pair is not None and (not isinstance(pair, list | tuple) or len(pair) != 2):
            raise InputError("--half-difference takes two columns")
        if self.each not in (None, "row", "column", "pair"):
            raise InputError(f"--each is row, column or pair, not {self.each!r}")

    @cached_property
    def wanted(self) -> dict[str, Column]:
        """Each role's column."""
        if self.half_difference is not None:
            return dict(zip(("half of", "minus half of"), self.half_difference, strict=True))
        roles = {"values": self.column, "donor": self.donor, "acceptor": self.acceptor}
        return {role: column for role, column in roles.items() if column is not None}
