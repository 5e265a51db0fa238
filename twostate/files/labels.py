"""Columns that label rows with their burst or trace."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from twostate.errors import InputError
from twostate.files.reading import are_whole
from twostate.files.spelling import is_absent
from twostate.files.table import Table

Error = Callable[[np.ndarray, str], InputError]
"""Names the place of the first row that is marked."""

_NUMBER = re.compile(r"-?[0-9][0-9.,\s]*")


class RowLabels(NamedTuple):
    codes: np.ndarray
    """Numbers, one for each row. Where there are `words`, they count them."""
    words: list[str] | None = None

    def at(self, rows: np.ndarray) -> np.ndarray:
        """As the file has them: integers, or else text."""
        codes = self.codes[rows]
        if self.words is not None:
            return np.array(self.words, object)[codes]
        whole = are_whole(codes) and abs(codes).max() < 2**63
        return codes.astype(np.int64) if whole else codes.astype(str).astype(object)


def table_labels(table: Table, column: int, group: str) -> RowLabels:
    """A label may stand in each of its rows or, as in a spreadsheet, only in the first."""
    if table.is_numeric(column):
        labels, empty = RowLabels(table.numbers(column)), table.empty(column)
        faulty = np.isinf(labels.codes)
    else:
        codes, words = table.words(column)
        labels, empty = RowLabels(codes, words), np.array([not word for word in words])[codes]
        # Groups may have names, but one word among numbers is a damaged cell.
        numbered = np.array([_NUMBER.fullmatch(word) is not None for word in words])[codes]
        faulty = np.array([is_absent(word) for word in words])[codes]
        faulty |= ~(numbered | empty) & (numbered.any() and (~numbered).sum() == 1)
    if empty.any() and not empty[0]:
        given = labels.codes[~empty]
        if len(np.unique(given)) == len(given):
            labels, empty = labels._replace(codes=given[(~empty).cumsum() - 1]), faulty
    if (faulty := faulty | empty).any():
        raise table.error(faulty, f"the {group} is missing, or is not a number like the others")
    return labels


def combined(columns: list[np.ndarray]) -> np.ndarray:
    """One code for each combination of these columns' codes."""
    codes, *others = columns
    for other in others:
        outer, inner = (np.unique(x, return_inverse=True)[1] for x in (codes, other))
        codes = outer * len(inner) + inner
    return codes


def run_starts(codes: np.ndarray) -> np.ndarray:
    """The first row of each run of equal labels."""
    return np.append(0, np.flatnonzero(codes[1:] != codes[:-1]) + 1)


def returns(codes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Those of the `starts` whose label was there before."""
    labels = codes[starts]
    if (labels[1:] > labels[:-1]).all():
        return starts[:0]
    return np.delete(starts, np.unique(labels, return_index=True)[1])


def gathering(codes: np.ndarray) -> np.ndarray:
    """The order that puts each label's rows together, and keeps them and the labels in turn."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(first[inverse], kind="stable")


def scattered(rows: int, first: int, group: str, error: Error) -> InputError:
    return error(
        np.arange(rows) == first,
        f"this {group} began earlier, before other {group}s. Sort the rows by {group} "
        "and then time; if files were joined, give them separately",
    )
