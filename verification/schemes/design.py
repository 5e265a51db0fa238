"""From a formula and its experiment to claims that a simulation of modest cost can settle.

A pilot run shows how sharply each cell can be measured. The prediction only chooses between a
relative and an absolute tolerance: no error in it can excuse a cell.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from twostate.theory.formula import Formula
from twostate.verification.harness import Claim, Grid, Item, Unchecked
from twostate.verification.harness.claims import FIRST_LOOK
from twostate.verification.harness.statistics import Statistic
from twostate.verification.schemes.experiments import Cell, Outputs, SchemeExperiment

TOLERANCE = 0.05
MOST_JUMPS = 30_000
"""In one replicate: a few seconds for a cell's first look."""
_JUMPS_OF_A_CELL, _MOST_REPLICATES = 5e7, 2**17  # that a verdict is planned to take
_FAINT = 2
"""A faint cell always takes the whole plan, so it gets this much more room, for 1/4 of the cost."""
_PILOT, _CALL = 1024, 256
_RISK = 1e-3
_UNREACHED = "its rates are too far apart, or its events too rare, for a simulation to measure it"


@dataclass
class Designer:
    name: str
    seed: int
    _pilots: dict[Any, Outputs] = field(default_factory=dict)

    def claims(
        self,
        formula: Formula,
        experiment: SchemeExperiment,
        statistic: Statistic,
        cells: Sequence[Cell],
        **about: Any,
    ) -> Iterator[Item]:
        """One to within the tolerance, and one for the cells whose value is too faint for that."""
        about = {"id": formula.id.removeprefix("scheme."), "title": formula.title} | about
        about |= {"id": f"{self.name}.{about['id']}", "source": formula.source}
        sharp, faint, reach = [], [], 0.0
        for cell in cells:
            if (found := self._resolution(experiment, statistic, cell)) is None:
                continue
            (measured, resolution), predicted = found, formula.at(cell)
            room = max(predicted - measured, 0) / 2 if "bound" in about else 0
            if resolution <= TOLERANCE * abs(predicted) + room:
                sharp.append(cell)
            else:
                faint.append(cell)
                reach = max(reach, float(f"{_FAINT * resolution:.2g}"))
        if not (sharp or faint):
            reason = f"At these values, {_UNREACHED}."
            yield Unchecked(**{key: about[key] for key in ("id", "title", "source")}, reason=reason)
            return
        about |= {"formula": formula, "experiment": experiment, "statistic": statistic}
        unreached = [cell for cell in cells if cell not in sharp + faint]
        note = f"A cell is out of range where {_UNREACHED}." * bool(unreached)
        if sharp:
            yield Claim(**about, **_over(sharp, unreached), tolerance=TOLERANCE, note=note)
            about["id"], unreached, note = f"{about['id']}.faint", [], ""
        if faint:
            note += f" The value is too near 0 to be measured to {TOLERANCE:.0%}."
            widths: dict[str, Any] = {"tolerance": TOLERANCE, "absolute_tolerance": reach}
            yield Claim(**about, **_over(faint, unreached), **widths, note=note.strip())

    def _resolution(
        self, experiment: SchemeExperiment, statistic: Statistic, cell: Cell
    ) -> tuple[float, float] | None:
        """The pilot's estimate, and the least tolerance that a run is nearly sure to meet."""
        if not (jumps := experiment.jumps(cell)) <= MOST_JUMPS:
            return None
        planned = min(max(_JUMPS_OF_A_CELL / jumps, FIRST_LOOK), _MOST_REPLICATES)
        for size in (_PILOT, FIRST_LOOK):
            outputs = self._pilot(experiment, cell, size)
            values = np.column_stack([outputs[str(name)] for name in statistic.outputs])
            if not experiment.can_measure(values):
                return None
            measured = statistic.at(cell).estimate(values.astype(float), 0)
            low, high = measured.interval(_RISK)
            if math.isfinite(high - low):
                return measured.value, (high - low) * math.sqrt(size / planned)
        return None

    def _pilot(self, experiment: SchemeExperiment, cell: Cell, size: int) -> Outputs:
        if (key := (experiment, tuple(cell.items()), size)) not in self._pilots:
            rng = np.random.default_rng([self.seed, size])
            calls = [experiment(rng, _CALL, **cell) for _ in range(size // _CALL)]
            self._pilots[key] = {k: np.concatenate([call[k] for call in calls]) for k in calls[0]}
        return self._pilots[key]


def _over(cells: list[Cell], unreached: list[Cell]) -> dict[str, Any]:
    def is_reached(**cell: Any) -> bool:
        return cell not in unreached

    return {"grid": Grid.of(cells + unreached), "valid_when": is_reached if unreached else True}
