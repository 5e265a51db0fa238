"""What a lumped model accepts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.theory.arguments import not_negative, whole

MAX_HIDDEN_STATES = 100


def rate_matrix(rates: ArrayLike) -> np.ndarray:
    complaint = (
        "The model's rates must be a square matrix of two or more states, "
        "finite and not negative, with a zero diagonal."
    )
    matrix = not_negative(rates, complaint)
    if matrix.ndim != 2 or not 2 <= len(matrix) == matrix.shape[1] or matrix.diagonal().any():
        raise InputError(complaint)
    if len(matrix) > MAX_HIDDEN_STATES:
        raise InputError(f"A model has at most {MAX_HIDDEN_STATES} states, not {len(matrix)}.")
    reached = np.linalg.matrix_power((matrix > 0) | np.eye(len(matrix), dtype=bool), len(matrix))
    if not reached.all():
        origin, target = np.argwhere(~reached)[0]
        raise InputError(
            f"The model's rates give no path from state {origin} to state {target} (counted from "
            "0). Every state must lead to every other."
        )
    return matrix


def lumping(observed: ArrayLike, hidden: int) -> np.ndarray:
    complaint = (
        f"The lumping gives each of the {hidden} hidden states its observed state. "
        "There must be two or more of those, numbered from 0 with none left out."
    )
    labels = not_negative(observed, complaint)
    used = np.unique(labels)
    if labels.shape != (hidden,) or len(used) < 2 or (used != np.arange(len(used))).any():
        raise InputError(complaint)
    labels = labels.astype(int)
    labels.flags.writeable = False
    return labels


def misreading(misread: ArrayLike, states: int) -> np.ndarray:
    complaint = (
        f"Misreading is a probability below 1, or a {states} by {states} matrix of probabilities "
        "[true][read] whose rows sum to 1 and whose diagonal is above 0."
    )
    chances = not_negative(misread, complaint)
    if not chances.ndim:
        evenly = np.where(np.eye(states), 1 - chances, chances / (states - 1))
        chances = not_negative(evenly, complaint)
    is_square = chances.shape == (states, states)
    if not is_square or abs(chances.sum(axis=1) - 1).max() > 1e-12 or not chances.diagonal().all():
        raise InputError(complaint)
    return chances


def times(values: ArrayLike) -> np.ndarray:
    return not_negative(values, "Times must be finite and not negative.")


def since_reset(values: ArrayLike, reset_time: float) -> tuple[np.ndarray, np.ndarray]:
    """The reset time, and the times since it. One that differs by rounding alone is the same."""
    reset, at = times(reset_time), times(values)
    if reset.ndim:
        raise InputError("Give one reset time.")
    since = np.where(np.isclose(at, reset, rtol=1e-14, atol=0), 0, at - reset)
    if (since < 0).any():
        raise InputError(f"The time {at.min():g} s is before the reset time, {reset:g} s.")
    return reset, since


def cycle_rates(rates: np.ndarray, cycle: Sequence[int] | None) -> tuple[np.ndarray, np.ndarray]:
    """The rates round the cycle, and those against it."""
    given = range(len(rates)) if cycle is None else np.ravel(cycle).tolist()
    origins = [whole(state, "a state of the cycle", most=len(rates) - 1) for state in given]
    targets = origins[1:] + origins[:1]
    forward, backward = rates[origins, targets], rates[targets, origins]
    if not origins or not (forward.all() or backward.all()):
        raise InputError(f"The states {origins} form no cycle: a step has no rate.")
    return forward, backward
