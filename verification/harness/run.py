"""`verify`: from claims to verdicts."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from twostate.errors import InputError
from twostate.verification.harness.claims import BUDGETS, Check, Claim, Effort
from twostate.verification.harness.diagnosis import explain
from twostate.verification.harness.exhibits import Exhibit
from twostate.verification.harness.outcome import CellResult, ClaimResult, Verification, overall
from twostate.verification.harness.rule import Rule, looks
from twostate.verification.harness.sampling import Trial, share
from twostate.verification.harness.scheduler import Scheduler
from twostate.verification.harness.workers import start_workers

Item = Check | Exhibit


def verify(
    *claims: Item | Iterable[Item],
    seed: int = 0,
    effort: Effort = "quick",
    workers: int | None = None,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> Verification:
    """Check one claim or several, on all cores unless `workers` says otherwise.

    The numbers depend on the claims and the seed alone. `effort` sets the budget of claims that
    have no `max_replicates`. `progress(done, total)` is called as cells are settled.
    """
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"the seed must be a whole number, 0 or more, not {seed!r}")
    if effort not in BUDGETS:
        raise InputError(f"effort is 'quick' or 'full', not {effort!r}")
    items = list(_flattened(claims))
    checks = checks_in(items)
    statistical = [check for check in checks if isinstance(check, Claim)]
    exact = [check for check in checks if not isinstance(check, Claim)]

    trials = _trials(statistical, effort)
    in_range = [t for own in trials.values() for t in own if t.cell.verdict != "out_of_range"]
    cells: dict[Check, Sequence[CellResult]] = {}
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        progress(done, len(in_range) + len(exact))

    def exact_checks() -> Iterator[Check]:
        for check in exact:
            cells[check] = tuple(check.cells())
            advance(1)
            yield check

    with start_workers(workers, statistical) as pool:
        Scheduler(share(in_range, seed), pool, advance).run(exact_checks())

    cells |= {claim: [trial.cell for trial in own] for claim, own in trials.items()}
    results = {check: _result(check, cells[check]) for check in checks}
    figures = tuple(
        replace(item.draw(*(results[claim] for claim in item.claims)), id=item.id)
        for item in items
        if isinstance(item, Exhibit)
    )
    settings = {"seed": seed, "effort": effort}
    return Verification(claims=tuple(results.values()), figures=figures, settings=settings)


def checks_in(items: Iterable[Item]) -> list[Check]:
    """Each claim once, those of the exhibits included."""
    nested = (item.claims if isinstance(item, Exhibit) else [item] for item in items)
    checks = list(dict.fromkeys(check for group in nested for check in group))
    if not checks and not items:
        raise InputError("there is no claim to verify")
    for claim_id, count in Counter(check.id for check in checks).items():
        if count > 1:
            raise InputError(f"{count} claims have the id {claim_id}")
    return checks


def _flattened(items: Any) -> Iterator[Item]:
    for item in items:
        if isinstance(item, Check | Exhibit):
            yield item
        elif isinstance(item, Iterable) and not isinstance(item, str):
            yield from _flattened(item)
        else:
            raise InputError(f"verify takes claims, not {item!r}")


def _trials(claims: Sequence[Claim], effort: Effort) -> dict[Claim, list[Trial]]:
    cells_in_run = sum(len(claim.grid) for claim in claims)
    trials = {}
    for claim in claims:
        budget = claim.max_replicates or max(BUDGETS[effort], claim.min_replicates)
        rule = Rule(claim.statistic, looks(claim.min_replicates, budget), cells_in_run)
        trials[claim] = [Trial(claim, rule, cell) for cell in claim.predicted_cells()]
    return trials


def _result(check: Check, cells: Sequence[CellResult]) -> ClaimResult:
    return ClaimResult(
        id=check.id,
        title=check.title,
        source=check.source,
        kind=check.kind,
        verdict=overall(cells),
        expected=check.expected,
        method=check.method,
        note=check.note,
        explanation=explain(cells),
        formulas={caption: latex for caption, latex in check.formulas().items() if latex},
        cells=tuple(cells),
    )
