"""`verify`: from claims to verdicts."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, get_args

from twostate.errors import InputError
from twostate.theory.arguments import of_type, whole
from twostate.verification.harness.checks import Check
from twostate.verification.harness.claims import BUDGETS, TIME_LIMITS, Claim, Effort
from twostate.verification.harness.exhibits import Exhibit, Unchecked
from twostate.verification.harness.gathering import Gathering
from twostate.verification.harness.outcome import Verification
from twostate.verification.harness.resuming import Journal, StoredJournal
from twostate.verification.harness.rule import REPEATED, Rule, looks
from twostate.verification.harness.sampling import CellTrial, job_for, share
from twostate.verification.harness.scheduler import Scheduler
from twostate.verification.harness.store import open_store
from twostate.verification.harness.workers import start_workers
from twostate.verification.replicates import CallGenerators

Item = Check | Exhibit | Unchecked


def verify(
    *claims: Item | Iterable[Item],
    seed: int = 0,
    effort: Effort = "quick",
    workers: int | None = None,
    executor: Executor | None = None,
    store: str | os.PathLike[str] | None = None,
    runs: int = 1,
    time_limit: float | None = None,
    isolated: bool = False,
    progress: Callable[[float, float], None] = lambda done, total: None,
    annotate: Callable[[Verification], Verification] = lambda result: result,
) -> Verification:
    """Check `claims`, alone or in lists. The numbers depend on them and the `seed` alone.

    `effort` sets the budget of claims that have no `max_replicates`. The work goes to `workers`
    local processes, one for each core by default, or to an `executor` with that many. With a
    `store` file, an interrupted run goes on where it stopped, and the result is kept there as
    `annotate` returns it. `runs` such runs together share the 0.1% risk of a false refutation.
    `progress(done, total)` is called as cells are settled.

    A call of an experiment may take `time_limit` seconds: 60, or 3,600 at full effort. A claim
    whose experiment takes longer, or kills its worker, is inconclusive. `workers=1` is this
    process itself, which a crash would end, unless it is `isolated`.
    """
    seed, runs = whole(seed, "the seed"), whole(runs, "runs", 1)
    if effort not in get_args(Effort):
        raise InputError(f"effort is 'quick' or 'full', not {effort!r}")
    time_limit = TIME_LIMITS[effort] if time_limit is None else time_limit
    if not (isinstance(time_limit, Real) and time_limit > 0):
        raise InputError(f"the time limit must be a positive number of seconds, not {time_limit!r}")
    of_type(progress, Callable, "progress must be a function of (done, total)")
    of_type(store, str | os.PathLike | None, "store must be a file's name")
    items = list(flattened(claims))
    checks = checks_in(items)
    statistical = [check for check in checks if isinstance(check, Claim)]
    exhibits = [item for item in items if isinstance(item, Exhibit)]
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        progress(done, len(in_range) + len(checks) - len(statistical))

    with ExitStack() as stack:
        kept = None if store is None else stack.enter_context(open_store(Path(store)))
        journal = Journal() if kept is None else StoredJournal(kept)
        isolated = isolated or workers is None
        with start_workers(workers, executor, statistical, time_limit, isolated=isolated) as pool:
            trials = _trials(statistical, effort, runs)
            in_range = [trial for own in trials.values() for trial in own if trial.is_open]
            gathering = Gathering(checks, exhibits, trials, advance)
            Scheduler(share(in_range, seed), pool, journal, advance).run(gathering.step)
        repeating = [c for c, own in trials.items() if any(t.cell.reason == REPEATED for t in own)]
        if repeating and len(repeating) == len(checks):  # there is nothing else to report
            raise InputError(f"claim {repeating[0].id}: {REPEATED}")
        result = annotate(
            Verification(
                claims=tuple(gathering.results[check] for check in checks),
                figures=tuple(gathering.figures[exhibit] for exhibit in exhibits),
                unchecked=tuple(vars(item) for item in items if isinstance(item, Unchecked)),
                settings={"seed": seed, "effort": effort},
            )
        )
        journal.finish(result)
    return result


def replay(claim: Claim, *, cell: int, replicate: int, seed: int = 0) -> Any:
    """What one call of a `claim`'s experiment returned in a run; if it raised, it raises again.

    `seed` is that run's. `cell` and `replicate` are counted from 0. A vectorised experiment returns
    the whole batch.
    """
    of_type(claim, Claim, "replay takes a Claim, which has an experiment")
    points = list(claim.points())
    cell = whole(cell, f"claim {claim.id}: the cell", most=len(points) - 1)
    replicate = whole(replicate, "the replicate", most=2**63 - 1)
    job = job_for(claim, points[cell], whole(seed, "the seed"))
    return job.run(CallGenerators(job.stream), job.calls.holding(replicate))


def checks_in(items: Sequence[Item]) -> list[Check]:
    """Each claim once, those of the exhibits included."""
    if not items:
        raise InputError("there is no claim to verify")
    nested = (item.claims if isinstance(item, Exhibit) else [item] for item in items)
    checks = list(dict.fromkeys(c for group in nested for c in group if isinstance(c, Check)))
    for claim_id, count in Counter(check.id for check in checks).items():
        if count > 1:
            raise InputError(f"{count} claims have the id {claim_id}")
    return checks


def flattened(items: Any) -> Iterator[Item]:
    for item in items:
        if isinstance(item, Item):
            yield item
        elif isinstance(item, Iterable) and not isinstance(item, str):
            yield from flattened(item)
        else:
            raise InputError(f"verify takes claims, not {item!r}")


def _trials(claims: Sequence[Claim], effort: Effort, runs: int) -> dict[Claim, list[CellTrial]]:
    cells = {claim: list(claim.predicted_cells()) for claim in claims}
    cells_in_run = runs * sum(map(len, cells.values()))
    trials = {}
    for claim in claims:
        budget = claim.max_replicates or max(BUDGETS[effort], claim.first_look)
        rule = partial(
            Rule,
            looks=looks(claim.first_look, budget),
            cells_in_run=cells_in_run,
            drops_failures=claim.unrelated_failures,
        )
        trials[claim] = [
            CellTrial(
                claim,
                index,
                rule(claim.statistic_at(cell.parameters) if cell.band else claim.statistic),
                cell,
            )
            for index, cell in enumerate(cells[claim])
        ]
    return trials
