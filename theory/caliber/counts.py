"""The counts by name: N_ab for steps from A to B, N_B for frames in B. States are A, B, C..."""

import re
from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray

from twostate.errors import InputError

Counts = NDArray[np.int64]


def increments(count: str, states: int = 2) -> tuple[Counts, Counts]:
    """What a path adds to a count: by its first state, and by each step `[from, to]`."""
    letters = ascii_lowercase[:states]
    if not re.fullmatch(f"N_([{letters}]{{2}}|[{letters.upper()}])", str(count)):
        raise InputError(
            f"{count!r} is not a count of the states A to {letters[-1].upper()}: "
            "write N_ab for the steps from A to B, or N_B for the frames in B"
        )
    *origin, target = (np.eye(states, dtype=np.int64)[letters.index(c)] for c in count[2:].lower())
    if origin:
        return np.zeros_like(target), np.outer(origin[0], target)
    return target, np.tile(target, (states, 1))
