"""What photon and trace tables share: labelled groups of rows, and comments that bear on them."""

import re
from collections.abc import Callable

import numpy as np

from twostate.errors import InputError
from twostate.files.reading import line_error, quoted
from twostate.files.table import Table
from twostate.files.units import time_unit

_GROUP_NUMBER = re.compile(r"-?[0-9][0-9.,\s]*")
_ABOUT_TIMES = re.compile(r"(?<![a-z])(time|unit)", re.IGNORECASE)
_NO_GROUP = ("", "nan", "na", "n/a", "#n/a")


def check_no_other_unit(table: Table, *, named: bool) -> None:
    """Seconds are the default, but not under a line such as `# times in ms`."""
    lines = table.layout.preamble
    for number, line in enumerate(lines, 1):
        units = {time_unit(word) for word in re.findall(r"[^\W\d_]+", line)} - {None, "s", "min"}
        if units and not (named and (number == len(lines) or not _ABOUT_TIMES.search(line))):
            cause = f"{quoted(line)} suggests that times may not be in seconds; give --time-unit"
            raise line_error(table.name, number, cause)


def group_offsets(table: Table, column: int, group: str) -> np.ndarray:
    """Where each burst or trace starts, from the column that labels them, and the end."""
    if table.is_numeric(column):
        ids = table.numbers(column)
        faulty = ~np.isfinite(ids)
    else:
        # Groups may have names, but a word among numbers is a damaged cell.
        ids, words = table.words(column)
        numbered = np.array([_GROUP_NUMBER.fullmatch(word) is not None for word in words])
        named = np.array([word.casefold() not in _NO_GROUP for word in words])
        faulty = ~(numbered if numbered.any() else named)[ids]
    return label_offsets(ids, faulty, group, table.error)


def label_offsets(
    ids: np.ndarray, faulty: np.ndarray, group: str, error: Callable[[np.ndarray, str], InputError]
) -> np.ndarray:
    """The same from each row's label. `error` names the place of the first row that is marked."""
    if faulty.any():
        raise error(faulty, f"the {group} is missing, or is not a number like the others")
    starts = np.append(0, np.flatnonzero(ids[1:] != ids[:-1]) + 1)
    labels = ids[starts]
    is_sorted = (labels[1:] > labels[:-1]).all()
    first_starts = starts if is_sorted else starts[np.unique(labels, return_index=True)[1]]
    if len(first_starts) < len(starts):
        raise error(
            np.isin(np.arange(len(ids)), np.setdiff1d(starts, first_starts)),
            f"this {group} began earlier, before other {group}s. Sort the rows by {group} "
            "and then time; if files were joined, give them separately",
        )
    return np.append(starts, len(ids))
