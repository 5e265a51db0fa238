"""Where and how a claim failed, in words."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from twostate.verification.harness.grid import describe
from twostate.verification.harness.outcome import CellResult, overall

_POWERS = (1, -1, 2, -2, 0.5, -0.5, 3, -3, 1.5, -1.5, 4, -4)


def explain(cells: Sequence[CellResult], sides: tuple[str, str], *, seeks_slip: bool) -> str:
    """With `seeks_slip`, also what would mend a refuted formula."""
    judged = [cell for cell in cells if cell.verdict != "out_of_range"]
    if not judged:
        return "No cell of the grid is in the claim's range."
    verdict = overall(judged)
    if verdict == "confirmed":
        return ""
    bad = [cell for cell in judged if cell.verdict == verdict]
    share = f" in {len(bad)} of {len(judged)} cells" if len(judged) > 1 else ""
    if verdict == "inconclusive":
        return f"Inconclusive{share}{_shortfall(bad)}"
    worst = max(bad, key=miss)
    text = f"Refuted{share}{_refutation(worst, sides, len(bad) > 1)}"
    if not seeks_slip or worst.reason or worst.is_bound:
        return text
    return text + (_vanishing(judged) or _repair(judged))


def _shortfall(cells: Sequence[CellResult]) -> str:
    cell = max(
        cells, key=lambda cell: (cell.failed, cell.replicates_needed or 0, -len(cell.reason))
    )
    text = _placed("At", cell, f"{cell.reason}.")
    if cell.resolution is not None:
        size = f"{cell.resolution / abs(cell.predicted):.0%}" if cell.predicted else ""
        text += (
            f" The smallest error that it could have shown is {size or f'{cell.resolution:.2g}'}."
        )
    if cell.replicates_needed:
        text += f" A verdict would take about {cell.replicates_needed:,} replicates"
        text += f" (it had {cell.replicates:,})."
    if failure := cell.first_failure:
        text += f" {first_failure(failure)}"
    return text


def one_in(chance: float | None) -> str:
    """A rare event's odds, rounded down to two digits."""
    if not chance:
        return ""
    odds = int(1 / chance)
    return f"1 in {odds - odds % 10 ** max(len(str(odds)) - 2, 0):,}"


def first_failure(failure: Mapping[str, Any]) -> str:
    place = "replicate {replicate} of cell {cell}, seed {seed}".format_map(failure)
    return f"The first to fail was {place}: {failure['message']}"


def _refutation(worst: CellResult, sides: tuple[str, str], is_one_of_several: bool) -> str:
    if worst.measured is None:
        return _placed("At", worst, f"{worst.reason}.")
    predicted, measured = worst.predicted or 0.0, worst.measured
    claimed, found = _apart(predicted, measured)
    text = f"{sides[0]} {claimed}"
    if worst.is_bound:
        text = f"the bound is {claimed} or {'more' if measured < predicted else 'less'}"
    if not predicted and worst.reach:
        text += f" within ±{worst.reach:g}"
    text += f", but {sides[1]} {found}"
    are_counts = all(abs(x) < 10 and x % 1 == 0 for x in (predicted, measured))
    if predicted and not are_counts and 1e-3 < (ratio := measured / predicted) < math.inf:
        text += f", a ratio of {_apart(1, ratio, 3)[1]}"
    text += f"; {worst.reason}." if worst.reason else "."
    return _placed("The worst is at" if is_one_of_several else "At", worst, text)


def _apart(first: float, second: float, fewest: int = 4) -> tuple[str, str]:
    """Both, with digits enough to tell them apart."""
    digits = next((n for n in range(fewest, 16) if f"{first:.{n}g}" != f"{second:.{n}g}"), fewest)
    one, other = (
        f"{x:,.0f}" if 10**digits <= abs(x) < 1e7 else f"{x:.{digits}g}" for x in (first, second)
    )
    return one, other


def _placed(lead: str, cell: CellResult, sentence: str) -> str:
    """It follows the verdict."""
    return (
        f". {lead} {describe(cell.parameters)}: {sentence}" if cell.parameters else f": {sentence}"
    )


def miss(cell: CellResult) -> float:
    """How far from the prediction, in units of what the tolerance allows."""
    predicted = cell.predicted or 0.0
    reach = cell.reach or abs(predicted) or 1.0
    return abs((cell.measured or 0.0) - predicted) / reach


def _vanishing(cells: Sequence[CellResult]) -> str:
    """An error that falls as a power of one parameter, along every path through the grid."""
    if not all(c.band and c.measured is not None and np.isfinite(c.measured) for c in cells):
        return ""
    fits = []
    for name in cells[0].parameters:
        if all(isinstance(x := c.parameters[name], int | float) and x > 0 for c in cells):
            paths: dict[str, list[CellResult]] = {}
            for cell in cells:
                paths.setdefault(repr({**cell.parameters, name: None}), []).append(cell)
            for power in (*_POWERS, 0.25, -0.25):
                fits.append(
                    (max(_misfit(path, name, power) for path in paths.values()), name, power)
                )
    misfit, name, power = min(fits, default=(np.inf, "", 0))
    if misfit > 1:
        return ""
    law = name + f"^{power:g}" * (power != 1)
    if power < 0:
        return f" The error vanishes as {name} grows, about as {law}. valid_when can say so."
    return (
        f" The error vanishes as {name} goes to 0, about as {law}. If the formula is that limit, "
        f"give extrapolate={name!r}."
    )


def _misfit(path: Sequence[CellResult], name: str, power: float) -> float:
    """The worst miss of that power law, over what the errors and a next term could explain."""
    rows = [
        (c.parameters[name], c.predicted, c.measured, *(c.interval or [c.measured] * 2))
        for c in path
    ]
    values, predicted, measured, low, high = np.array(rows, dtype=float).T
    scale = abs(predicted) if predicted.all() else 1.0
    errors, noise = (measured - predicted) / scale, (high - low) / 2 / scale
    law = np.exp(np.clip(power * np.log(values / values[0]), -300, 300))
    least, most = law.argmin(), law.argmax()
    is_falling = abs(errors[most]) - noise[most] > 1.5 * (abs(errors[least]) + noise[least] / 3)
    if not (is_falling and np.isfinite(noise).all()) or (
        predicted.all() and abs(errors[least]) > 0.5
    ):
        return np.inf
    errors, noise, law = errors / errors[most], noise / abs(errors[most]), law / law[most]
    allowed = noise + 0.15 * abs(errors) + 1e-9
    size = np.sum(errors * law / allowed**2) / np.sum(law**2 / allowed**2)
    return float(np.max(abs(errors - size * law) / allowed))


def _repair(cells: Sequence[CellResult]) -> str:
    """The simplest factor, a constant times a power of one parameter, that mends every cell."""
    rows = [
        (c.predicted, c.measured, *c.band, *(c.interval or [c.measured] * 2))
        for c in cells
        if c.band
    ]
    table = np.array(rows, dtype=float).reshape(-1, 6)
    if len(table) < 2 or not np.isfinite(table).all() or not table[:, :2].all():
        return ""
    predicted, measured, band_low, band_high, low, high = table.T
    ratio = measured / predicted
    allowed = (band_high - band_low) / 2 / abs(predicted) + (high - low) / 2 / abs(measured)

    def constant(scale: np.ndarray | float) -> tuple[float, float]:
        """The best constant beside `scale`, and the worst miss that it leaves."""
        factors = ratio / scale
        factor = float(np.median(factors))
        return factor, float(np.max(abs(factors - factor) / abs(factors) / allowed))

    factor, miss = constant(1.0)
    if miss <= 1:
        return f" A constant factor of {factor:.3g} would explain it."
    candidates = []
    for name in cells[0].parameters:
        values = [cell.parameters[name] for cell in cells]
        if all(isinstance(value, int | float) and value > 0 for value in values):
            for power in _POWERS:
                factor, miss = constant(np.array(values, dtype=float) ** power)
                candidates.append((miss, f"{factor:.3g} × {name}" + f"^{power:g}" * (power != 1)))
    miss, term = min(candidates, default=(np.inf, ""))
    if miss <= 1:
        return f" A factor of {term} would explain it."
    return " Neither a constant factor nor a power of one parameter would explain it."
