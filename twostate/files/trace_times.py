"""From a time column to a time step, and to each row's frame."""

import re

import numpy as np

from twostate.errors import InputError
from twostate.files.reading import are_whole, quoted
from twostate.files.sheets import Sheet
from twostate.files.table_checks import check_no_other_unit
from twostate.files.trace_columns import FRAME
from twostate.files.units import PER_SECOND, name_and_unit, time_unit
from twostate.numerics.checks import LARGEST

MAX_GAP_FRAMES = 10_000_000
"""In one file, beyond nine for each of its rows."""
_JITTER = 0.35
"""In frames. Times are often printed with few digits."""
_DRIFT = 0.002
_PAUSE = 10
"""A gap of more frames than this need not be a whole number of them."""


def frame_steps(
    sheet: Sheet, column: int, starts: np.ndarray, *, dt_given: bool
) -> tuple[float | None, np.ndarray | None]:
    """The time step in the column's unit, and the frames from each row to the next, unless
    each row is a frame.

    With a step given, times that are uneven are put aside, and each row is a frame.
    """
    times = sheet.numbers(column)
    if not (finite := abs(times) < LARGEST).all():
        raise sheet.error(~finite, "the time is empty, NaN or infinite")
    within = np.ones(len(times) - 1, bool)
    within[starts[1:] - 1] = False
    steps = np.subtract(times[1:], times[:-1], dtype=float)
    inner = steps[within] if len(starts) > 1 else steps
    if not len(inner):
        return None, None
    if inner.max() < (1 + _DRIFT) * inner.min():  # too even to fail any check below
        return float(inner.mean()), None

    def fault(faulty: np.ndarray, cause: str) -> InputError:
        before, after = times[faulty.argmax() :][:2]
        return sheet.error(
            np.append(False, faulty), f"the time goes from {before} to {after}{cause}"
        )

    if (backwards := within & (steps < 0)).any():
        raise fault(backwards, ", backwards. If traces are stacked, add a column named trace")
    uneven = within & (steps == 0)
    if not uneven.any():
        single = within & (steps < 1.6 * np.quantile(inner, 0.1))
        step = float(steps[single].mean())
        multiples = np.where(within, steps / step, 1)
        excess = multiples - np.maximum(multiples.round(), 1)
        uneven = (abs(excess) > _JITTER) & (multiples < _PAUSE)
        drift = abs((excess * single).cumsum())
        if not uneven.any() and drift.max() > 2 * _JITTER + _DRIFT * len(steps):
            uneven[min(drift.argmax() + 1, len(steps) - 1)] = True
    if uneven.any() and dt_given:
        return None, None
    if uneven.any():
        raise fault(uneven, ": the steps are uneven. If each row is one frame, give --dt SECONDS")
    if multiples.sum() > MAX_GAP_FRAMES + 10 * len(times):
        cause = f", a gap of {multiples.max():.3g} frames. Split the file there"
        raise fault(multiples == multiples.max(), cause)
    return step, multiples.round().astype(np.int64)


def settled_unit(sheet: Sheet, column: int, option: str | None) -> str:
    """The time column's unit, as a key of PER_SECOND."""
    name, spelling = name_and_unit(sheet.header[column])
    stated, label = time_unit(spelling or name), quoted(sheet.label(column))
    if stated and option and stated != option:
        cause = (
            f"its header says that times are in {stated}, which contradicts --time-unit {option}"
        )
    elif unit := stated or option:
        return unit
    elif re.fullmatch(FRAME, name) or re.fullmatch(FRAME, spelling):
        cause = f"{label} counts frames: give a frame's length, as --dt SECONDS"
    elif spelling:
        cause = f"the unit in {label} is not known; give --time-unit or --dt SECONDS"
    elif are_whole(sheet.numbers(column)):
        cause = (
            f"its times ({label}) are whole numbers with no unit, so they may be milliseconds or "
            f"frames. Give --dt SECONDS, or --time-unit ({', '.join(PER_SECOND)})"
        )
    else:
        if sheet.table is not None:
            check_no_other_unit(sheet.table, named=bool(name))
        return "s"
    raise InputError(f"{sheet.name}: {cause}")
