"""Which of a file's columns hold the traces, their times and their labels."""

import re
from bisect import bisect
from dataclasses import dataclass

import numpy as np

from twostate.errors import InputError
from twostate.files.headings import LASER, meaning, numbering, unnumbered
from twostate.files.sheets import Sheet
from twostate.files.trace_choice import TraceChoice
from twostate.files.trace_stacks import gathered, named_labels, rises, unnamed_label

Group = dict[str, int]
"""The column of each role of one trace: its `time`, and its `values` or `donor` and so on."""

_FEWEST_VALUES = 3
"""A column with fewer numbers than this, in a longer table, is a note such as a mean."""


@dataclass(frozen=True)
class Roles:
    sheet: Sheet
    """With each trace's rows together."""
    labels: list[int]
    """The columns that tell stacked traces apart."""
    groups: list[Group]
    """Several where traces lie side by side."""

    @property
    def unused(self) -> list[int]:
        used = {*self.labels, *(column for group in self.groups for column in group.values())}
        table, columns = self.sheet.table, range(len(self.sheet.header))
        return [c for c in columns if c not in used and (table is None or table.count_numbers(c))]


def roles_of(sheet: Sheet, choice: TraceChoice) -> Roles:
    asked = {"time": choice.time_column, "label": choice.trace_column, **choice.wanted}
    asked[LASER] = choice.acceptor_laser
    given = _given(sheet, {role: column for role, column in asked.items() if column is not None})
    if len({column for group in given for column in group.values()}) < sum(map(len, given)):
        raise InputError(f"{sheet.name}: the same column is given twice")
    each = choice.each or sheet.each
    if choice.wanted and each:
        raise InputError(f"{sheet.name}: choose columns or give --each, not both")
    taken = {column for group in given for column in group.values()}
    free = [column for column in range(len(sheet.header)) if column not in taken]
    clocks = _named(sheet, free, "time", "frame") if len(sheet.header) > 1 else []
    spare = len(free) - len(clocks) > (not choice.wanted)

    labels = [given[0].pop("label")] if "label" in given[0] else named_labels(sheet, free, spare)
    sheet, scattered = gathered(sheet, labels)
    free = [column for column in free if column not in labels]
    times = [group.pop("time") for group in given if "time" in group]
    lasers = [group.pop(LASER) for group in given if LASER in group]
    signals = set(_named(sheet, free, "efficiency", "signal", "state", "molecule"))
    counters = [c for c in free if len(sheet.header) > 1 and c not in signals and rises(sheet, c)]
    times = times or _times(sheet, clocks, counters)
    if scattered and not times:
        raise scattered
    free = sorted(set(free) - {*clocks, *counters})
    if not labels and len(free) > (not choice.wanted):
        labels = unnamed_label(sheet, free, times, side_by_side=bool(each))
        free = [column for column in free if column not in labels]
    groups = given if choice.wanted else _chosen(sheet, free, each)
    lit = _with_lasers(sheet, groups, lasers or _named(sheet, free, LASER))
    if lasers and LASER not in lit[0]:
        raise InputError(
            f"{sheet.name}: --acceptor-laser needs donor and acceptor counts, and a column of "
            "numbers beside each such pair"
        )
    return Roles(sheet, labels, _timed(sheet, lit, times))


def _given(sheet: Sheet, asked: dict[str, str | int]) -> list[Group]:
    """Where the same few headings repeat from a time column on, a choice holds in each set.
    So it does in each of an HDF5 file's groups, if they are numbered molecules."""
    if not asked:
        return [{}]
    edges = [c for c, role in enumerate(sheet.meanings) if role == "time"]
    if len(edges) > 1 and edges[0] == 0 and "label" not in asked and not sheet.has_paths:
        sets = np.split(np.array(sheet.header, object), edges[1:])
        if len({tuple(filter(None, map(unnumbered, names))) for names in sets}) == 1:
            first = Sheet(sheet.name, sheet.format, tuple(sets[0]), sheet.numbers)
            try:
                group = {role: first.resolve(column) for role, column in asked.items()}
            except InputError:  # a later set's own column
                pass
            else:
                # `FRET 1` is one molecule's name, unlike `FRET`.
                if not any(numbering(str(x)) and not str(x).isdigit() for x in asked.values()):
                    last = len(sheet.header) - 1
                    return [{k: min(c + at, last) for k, c in group.items()} for at in edges]
    if sheet.has_paths and asked.keys() <= {"values", "donor", "acceptor", LASER}:
        found = [sheet.matches(column) for column in asked.values()]
        groups = {tuple(sheet.header[c].rpartition("/")[0] for c in x) for x in found}
        if len(groups) == 1 and _are_numbered_molecules(groups.pop()):
            return [dict(zip(asked, x, strict=True)) for x in zip(*found, strict=True)]
    return [{role: sheet.resolve(column) for role, column in asked.items()}]


def _are_numbered_molecules(groups: tuple[str, ...]) -> bool:
    """Not `trap 1` and `trap 2`, which hold one."""
    names = [group.rpartition("/")[2] for group in groups]
    return len(set(groups)) == len(groups) and all(
        x.isdigit() or meaning(x) == "molecule" for x in names
    )


def _times(sheet: Sheet, clocks: list[int], counters: list[int]) -> list[int]:
    """By name, or else by rising. Beside a time, a column that steps by 1 numbers the rows."""
    named = [column for column in clocks if sheet.meanings[column] == "time"]
    if named:
        return [column for column in named if column in counters] or named
    uneven = [c for c in counters if np.ptp(sheet.numbers(c)[:2] * 1.0) != 1]
    frames = [column for column in counters if column in clocks]
    # Traces side by side may each have times of their own, which then start alike.
    found = uneven or frames or counters or clocks
    if len(found) < 2 or sheet.has_paths:
        return found
    first = sheet.numbers(found[0])[:2]
    return [c for c in found if np.array_equal(sheet.numbers(c)[:2], first)] or found[:1]


def _timed(sheet: Sheet, groups: list[Group], times: list[int]) -> list[Group]:
    """With the nearest time column to the left; for a data set, in the nearest group above."""
    in_group = {sheet.header[c].rpartition("/")[0]: c for c in reversed(times)}

    def nearest(column: int) -> int | None:
        if not sheet.has_paths:
            return times[max(bisect(times, column) - 1, 0)]
        path = sheet.header[column]
        while path and path not in in_group:
            path = path.rpartition("/")[0]
        return in_group.get(path)

    found = ((nearest(min(group.values())) if times else None, group) for group in groups)
    return [group if time is None else {"time": time} | group for time, group in found]


def _with_lasers(sheet: Sheet, groups: list[Group], lasers: list[int]) -> list[Group]:
    """If each pair of donor and acceptor has its own column under the acceptor's laser."""

    def molecule(column: int) -> list[int]:
        return numbering(sheet.header[column])

    def fits(column: int, donor: int) -> bool:
        try:
            return sheet.numbers(column).shape == sheet.numbers(donor).shape
        except InputError:  # words
            return False

    donors = [group["donor"] for group in groups if "donor" in group]
    if len(lasers) > len(donors):  # some molecules were chosen
        lasers = [column for column in lasers if molecule(column) in map(molecule, donors)]
    if not donors or len(lasers) != len(donors):
        return groups
    of = dict(zip(sorted(donors, key=molecule), sorted(lasers, key=molecule), strict=True))
    if not all(fits(column, donor) for donor, column in of.items()):
        return groups
    return [group | {LASER: of[group["donor"]]} for group in groups]


def _chosen(sheet: Sheet, free: list[int], each: str | None) -> list[Group]:
    if not free:
        raise InputError(f"{sheet.name}: found no column beside the time; give --column")
    if (table := sheet.table) is not None:
        fewest = _FEWEST_VALUES if len(table) > _FEWEST_VALUES**2 else 1
        # A dye whose values are all missing is a fault, and no reason to read the other alone.
        dyes = _named(sheet, free, "donor", "acceptor")
        free = [c for c in free if table.count_numbers(c) >= fewest or c in dyes] or free
    if each == "pair":
        return _named_pairs(sheet, free) or _plain_pairs(sheet, free)
    if each or len(free) == 1:
        return [{"values": column} for column in free]
    if groups := _named_pairs(sheet, free) or _named_signals(sheet, free):
        return groups
    raise InputError(
        f"{sheet.name}: cannot tell which of the columns {sheet.listing(free)} to read. Give "
        "--column C, or --donor C --acceptor C, or --half-difference C C, or --each column if "
        "each is a trace, or --each pair if donors and acceptors take turns"
    )


def _named(sheet: Sheet, free: list[int], *meanings: str) -> list[int]:
    return [column for column in free if sheet.meanings[column] in meanings]


def _are_molecules(sheet: Sheet, columns: list[int]) -> bool:
    """Names that differ only in a number. `donor` beside `Idd` is one molecule twice."""
    return len({unnumbered(sheet.header[column]) for column in columns}) == 1


def _named_pairs(sheet: Sheet, free: list[int]) -> list[Group]:
    """Donors and acceptors that carry the same number, in turn or in two runs."""

    def number(column: int) -> list[int]:
        return numbering(sheet.header[column])

    donors, acceptors = (sorted(_named(sheet, free, x), key=number) for x in ("donor", "acceptor"))
    if list(map(number, donors)) != list(map(number, acceptors)):
        return []
    if not (_are_molecules(sheet, donors) and _are_molecules(sheet, acceptors)):
        return []
    return [{"donor": d, "acceptor": a} for d, a in zip(donors, acceptors, strict=True)]


def _named_signals(sheet: Sheet, free: list[int]) -> list[Group]:
    """One, or a molecule in each. `Force 1` and `Force 2` may be two traps on one molecule, and
    `FRET_1>2` and `FRET_1>3` two pairs of its dyes."""
    columns = _named(sheet, free, "efficiency", "signal", "molecule")
    if not columns and len(_named(sheet, free, "state")) == len(free):
        columns = free
    names = [sheet.header[column] for column in columns]
    repeated = len({re.sub(r"\.\d+$", "", name) for name in names}) == 1  # as pandas numbers them
    numbered = not _named(sheet, columns, "signal") and not any(">" in name for name in names)
    if repeated or (numbered and _are_molecules(sheet, columns)):
        return [{"values": column} for column in columns]
    return []


def _plain_pairs(sheet: Sheet, free: list[int]) -> list[Group]:
    if len(free) % 2:
        raise InputError(f"{sheet.name}: the columns {sheet.listing(free)} do not make pairs")
    return [{"donor": d, "acceptor": a} for d, a in zip(free[::2], free[1::2], strict=True)]
