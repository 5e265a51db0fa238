"""A run's own work: exact checks, claims' results and figures, each as soon as it can be done."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from twostate.verification.charts import Chart
from twostate.verification.harness.checks import Check
from twostate.verification.harness.claims import Claim
from twostate.verification.harness.diagnosis import explain
from twostate.verification.harness.exhibits import Exhibit
from twostate.verification.harness.outcome import CellResult, ClaimResult, overall
from twostate.verification.harness.sampling import CellTrial


class Gathering:
    def __init__(
        self,
        checks: Sequence[Check],
        exhibits: Sequence[Exhibit],
        trials: Mapping[Claim, Sequence[CellTrial]],
        settled: Callable[[int], None],
    ) -> None:
        self.results: dict[Check, ClaimResult] = {}
        self.figures: dict[Exhibit, Chart] = {}
        self._left: list[Check | Exhibit] = [*checks, *exhibits]
        self._trials = trials
        self._settled = settled

    def step(self) -> bool:
        """Do the first thing that waits on no replicates; False if there is none."""
        item = next(filter(self._is_ready, self._left), None)
        if item is None:
            return False
        self._left.remove(item)
        if isinstance(item, Exhibit):
            chart = item.draw(*(self.results[claim] for claim in item.claims))
            self.figures[item] = replace(chart, id=item.id)
        elif isinstance(item, Claim):
            self.results[item] = _result(item, [trial.cell for trial in self._trials[item]])
        else:
            self.results[item] = _result(item, tuple(item.cells()))
            self._settled(1)
        return True

    def _is_ready(self, item: Check | Exhibit) -> bool:
        if isinstance(item, Exhibit):
            return all(claim in self.results for claim in item.claims)
        trials = self._trials[item] if isinstance(item, Claim) else ()
        return not any(trial.is_open for trial in reversed(trials))


def _result(check: Check, cells: Sequence[CellResult]) -> ClaimResult:
    verdict = overall(cells)
    deciding = [cell for cell in cells if cell.verdict == verdict]
    return ClaimResult(
        id=check.id,
        title=check.title,
        source=check.source,
        kind=check.kind,
        verdict=verdict,
        expected=check.expected,
        method=check.method,
        note=check.note,
        explanation=explain(cells, check.sides, seeks_slip=check.finding in (None, "misprint")),
        finding=check.finding,
        statement=check.statement,
        formulas={caption: latex for caption, latex in check.formulas().items() if latex},
        cells=tuple(cells),
        rarest_event=max(filter(None, (cell.rarest_event for cell in deciding)), default=None),
    )
