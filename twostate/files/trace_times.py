"""From a time column to a time step, and to each row's frame."""

from math import isclose
from typing import Any

import numpy as np

from twostate.errors import InputError, quoted
from twostate.files.headings import meaning
from twostate.files.reading import are_whole
from twostate.files.sheets import Sheet
from twostate.files.statements import check_no_other_unit, noted_step, noted_unit
from twostate.files.trace_columns import Roles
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
    roles: Roles, times: np.ndarray, starts: np.ndarray, beside: int, *, dt_given: bool
) -> tuple[float | None, np.ndarray | None]:
    """The time step in the column's unit, and the frames from each row to the next, unless
    each row is a frame. `beside` counts the traces that share these times.

    With a step given, times that are uneven are put aside, and each row is a frame.
    """
    sheet = roles.sheet
    if not (finite := abs(times) < LARGEST).all():
        raise sheet.error(~finite, "the time is empty, NaN or infinite")
    within = np.ones(len(times) - 1, bool)
    within[starts[1:] - 1] = False
    if times.dtype.kind in "iu" and times[0] > 2**53:
        times = times - times.min()  # a double would round nanoseconds since 1970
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
        raise fault(backwards, ", backwards. If traces are stacked, give --trace-column C")
    uneven = within & (steps == 0)
    if uneven.any():
        _check_one_row_a_time(roles, uneven)
    else:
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
        raise fault(
            uneven,
            ": the steps are uneven. If each row is one frame, give --dt SECONDS. "
            "If each is a photon, use `twostate fit photons`",
        )
    if multiples.sum() > MAX_GAP_FRAMES / beside + 10 * len(times):
        cause = f", a gap of {multiples.max():.3g} frames. Split the file there"
        raise fault(multiples == multiples.max(), cause)
    return step, multiples.round().astype(np.int64)


def frame_length(
    sheet: Sheet,
    time: int | None,
    used: list[int],
    step: float | None,
    dt: float | None,
    unit: str | None,
) -> dict[str, Any]:
    """`dt` in seconds, and where it came from. `step` is in the time column's unit."""
    origin, stated = "given", {sheet.stated_dt(column) for column in used} - {None}
    if dt is not None:
        unit = None
    elif len(stated) > 1:
        raise InputError(f"{sheet.name}: {sheet.listing(used)} have different sample rates")
    elif stated:
        dt, origin, unit = stated.pop(), "as the file states", None
    elif time is not None and step is not None:
        dt, origin, unit = _from_times(sheet, time, step, unit)
        dt = float(f"{dt:.10g}")
    else:
        dt, origin, unit = noted_step(sheet.notes(used[0])), "as the file states", None
    if dt is None:
        cause = "it gives no time step; give a frame's length, as --dt SECONDS"
    elif not 1e-18 <= dt <= 1e9:
        cause = f"a frame cannot last {dt:g} s; give its length, as --dt SECONDS"
    else:
        return {"dt": dt, "dt_source": origin, "time_unit": unit}
    raise InputError(f"{sheet.name}: {cause}")


def _from_times(
    sheet: Sheet, column: int, step: float, option: str | None
) -> tuple[float, str, str | None]:
    """A frame's length, its origin, and the column's unit as a key of PER_SECOND."""
    name, spelling = name_and_unit(sheet.header[column])
    spelling = sheet.stated_unit(column) or spelling
    stated, label = time_unit(spelling or name), quoted(sheet.label(column))
    if stated and option and stated != option:
        raise InputError(
            f"{sheet.name}: its header says that times are in {stated}, which contradicts "
            f"--time-unit {option}"
        )
    words = [sheet.meanings[column], *map(meaning, [spelling, *name.split()[1:]])]
    counts_frames = "frame" in words and are_whole(sheet.numbers(column))
    unit = stated or option
    if not unit and not counts_frames:
        unit = noted_unit(sheet.notes(column))
    if (
        not unit
        and not counts_frames
        and (noted := noted_step(sheet.notes(column), or_exposure=True))
    ):
        unit = next(
            (k for k, x in PER_SECOND.items() if isclose(step / x, noted, rel_tol=0.1)), None
        )
    if unit:
        return step / PER_SECOND[unit], f"from times in {unit}", unit
    if (counts_frames or step == 1) and (noted := noted_step(sheet.notes(column))):
        return step * noted, "as the file states", None
    options = f"Give --dt SECONDS, or --time-unit ({', '.join(PER_SECOND)})"
    if counts_frames:
        cause = f"{label} counts frames: give a frame's length, as --dt SECONDS"
    elif spelling:
        cause = f"the unit in {label} is not known; give --time-unit or --dt SECONDS"
    elif are_whole(sheet.numbers(column)):
        cause = (
            f"its times ({label}) are whole numbers with no unit, so they may be milliseconds or "
            f"frames. {options}"
        )
    elif step >= 1:
        cause = f"its times ({label}) have no unit, and steps of {step:.4g} may be ms. {options}"
    else:
        check_no_other_unit(sheet.notes(column), sheet.name, named=bool(name))
        return step, "from times with no unit, taken as s", "s"
    raise InputError(f"{sheet.name}: {cause}")


def _check_one_row_a_time(roles: Roles, repeats: np.ndarray) -> None:
    """Times repeat if they are rounded, but also if each has a row for each molecule or dye."""
    sheet = roles.sheet
    for column in range(0 if sheet.has_paths else len(sheet.header)):
        if any(column in group.values() for group in roles.groups):
            continue
        try:
            codes = sheet.labels(column).codes[: len(repeats) + 1]
        except InputError:
            continue
        if len(codes) <= len(repeats) or len(np.unique(codes)) > len(codes) / 2:
            continue
        if (codes[1:] != codes[:-1])[repeats].all():
            raise sheet.error(
                np.append(False, repeats),
                f"each time has a row for each {quoted(sheet.label(column))}. If those are traces, "
                f"give --trace-column {column + 1}; if they are dyes, put them side by side",
            )
