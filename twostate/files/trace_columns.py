"""Which of a file's columns hold the traces."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from twostate.errors import InputError
from twostate.files.sheets import Sheet
from twostate.files.spelling import is_number
from twostate.files.units import name_and_unit

Column = str | int
Each = Literal["row", "column", "pair"]

SIGNAL = (
    r"signal|e|(apparent )?(e ?)?fret( ?e| efficiency)?|efficiency|current|position|force|extension"
)
STATE = r"states?"
FRAME = r"frames?( (number|index|no|nr))?|index|idx|samples?|steps?"
TIME = r"t|times?|time ?stamps?|seconds"
_TRACE = r"(trace|molecule|mol|trajectory|particle)( ?(id|index|idx|number|no|nr|name))?|id"
_AMOUNT = r"( (counts?|intensity|photons|signal|channel))?"
_DONOR = rf"(donor|d|dd|i ?dd|i ?don(or)?|i d|n ?d|cy3){_AMOUNT}"
_ACCEPTOR = rf"(acceptor|a|da|i ?da|i ?acc(eptor)?|i ?a|n ?a|cy5){_AMOUNT}"
_NUMBERING = re.compile(r"(mol(ecule)?|trace|particle|spot)? ?(?<!cy)\d+")


@dataclass(frozen=True)
class Choice:
    """What the user said about where the traces lie."""

    column: Column | None = None
    donor: Column | None = None
    acceptor: Column | None = None
    half_difference: Sequence[Column] | None = None
    each: Each | None = None
    sheet: str | None = None
    decimal_comma: bool = False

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

    @property
    def wanted(self) -> dict[str, Column]:
        """Each role's column."""
        if self.half_difference is not None:
            return dict(zip(("half of", "minus half of"), self.half_difference, strict=True))
        roles = {"values": self.column, "donor": self.donor, "acceptor": self.acceptor}
        return {role: column for role, column in roles.items() if column is not None}


@dataclass(frozen=True)
class Roles:
    time: int | None
    trace: int | None
    """The column that tells stacked traces apart."""
    groups: list[dict[str, int]]
    """Each role's column; several groups where traces lie side by side."""


@lru_cache(maxsize=1024)  # a folder's files share their headings
def is_named(heading: str, pattern: str) -> bool:
    """Whatever number it carries: `Donor 2`, `D2`, `donor.1` and `mol 2 donor` are donors."""
    name = name_and_unit(heading)[0]
    bare = " ".join(_NUMBERING.sub(" ", name).split())
    return any(re.fullmatch(pattern, spelling) for spelling in (name, bare))


def roles_of(sheet: Sheet, choice: Choice) -> Roles:
    group = {role: sheet.resolve(column) for role, column in choice.wanted.items()}
    if len(set(group.values())) < len(group):
        raise InputError(f"{sheet.name}: the same column is given twice")
    if group and (sheet.side_by_side or choice.each):
        raise InputError(f"{sheet.name}: choose columns or give --each, not both")
    free = [column for column in range(len(sheet.header)) if column not in group.values()]
    time, frame, trace = (
        column if column in free and len(sheet.header) > 1 else None
        for column in map(sheet.find, (TIME, FRAME, _TRACE))
    )
    counters = [c for c in free if len(sheet.header) > 1 and c != trace and _rises(sheet, c)]
    if time is None:
        time = next((c for c in counters if is_named(sheet.header[c], TIME)), None)
    if time is None:  # of a row number and a time, the time is the one that does not step by 1
        time = min(counters, default=frame, key=lambda c: np.ptp(sheet.numbers(c)[:2] * 1.0) == 1)
    taken = {time, frame, trace, *counters}
    free = [column for column in free if column not in taken]
    if group:
        return Roles(time, trace, [group])
    if not free:
        raise InputError(f"{sheet.name}: found no column beside the time; give --column")
    free = [column for column in free if _has_numbers(sheet, column)] or free
    if choice.each == "pair":
        return Roles(time, trace, _named_pairs(sheet, free) or _plain_pairs(sheet, free))
    if sheet.side_by_side or choice.each:
        return Roles(time, trace, [{"values": column} for column in free])
    return Roles(time, trace, _named_pairs(sheet, free) or [_plain_choice(sheet, free)])


def _named_pairs(sheet: Sheet, free: list[int]) -> list[dict[str, int]]:
    """Donors and acceptors that carry the same number, in turn or in two runs."""
    groups = [[c for c in free if is_named(sheet.header[c], dye)] for dye in (_DONOR, _ACCEPTOR)]
    donors, acceptors = (sorted(group, key=lambda c: _numbers(sheet, c)) for group in groups)
    if [_numbers(sheet, c) for c in donors] != [_numbers(sheet, c) for c in acceptors]:
        return []
    # `donor` beside `Idd` is one molecule twice, and not two.
    for group in groups:
        if len({_NUMBERING.sub("", sheet.header[c].casefold()).strip(" ._") for c in group}) > 1:
            return []
    return [{"donor": d, "acceptor": a} for d, a in zip(donors, acceptors, strict=True)]


def _numbers(sheet: Sheet, column: int) -> list[str]:
    name = name_and_unit(sheet.header[column])[0]
    return [digits.zfill(9) for digits in re.findall(r"(?<!cy)\d+", name)]


def _plain_pairs(sheet: Sheet, free: list[int]) -> list[dict[str, int]]:
    if len(free) % 2:
        raise InputError(f"{sheet.name}: the columns {sheet.listing(free)} do not make pairs")
    return [{"donor": d, "acceptor": a} for d, a in zip(free[::2], free[1::2], strict=True)]


def _rises(sheet: Sheet, column: int) -> bool:
    """Nearly always, so that a fault in a time column is reported as one."""
    if sheet.format == "HDF5":
        return False
    try:
        start = sheet.numbers(column)[:1000]
    except InputError:  # words
        return False
    if start.ndim != 1 or len(start) < 3:
        return False
    return int(np.count_nonzero(start[1:] > start[:-1])) / (len(start) - 1) > 0.8


def _has_numbers(sheet: Sheet, column: int) -> bool:
    """A column of remarks does not, nor a spacer."""
    if (table := sheet.table) is None:
        return True
    if table.is_numeric(column):
        return bool(sheet.header[column] or not table.empty(column).all())
    return any(map(is_number, table.words(column)[1]))


def _plain_choice(sheet: Sheet, free: list[int]) -> dict[str, int]:
    if len(free) == 1:
        return {"values": free[0]}
    donor, acceptor = sheet.find(_DONOR), sheet.find(_ACCEPTOR)
    if donor is not None and acceptor is not None:
        return {"donor": donor, "acceptor": acceptor}
    try:
        if (signal := sheet.find(SIGNAL)) is not None:
            return {"values": signal}
    except InputError:  # several, such as a force and an extension
        pass
    raise InputError(
        f"{sheet.name}: cannot tell which of the columns {sheet.listing(free)} to read. Give "
        "--column C, or --donor C --acceptor C, or --half-difference C C, or --each column if "
        "each is a trace, or --each pair if donors and acceptors take turns"
    )
