"""The replicates of one experiment in one cell, and the claims that wait on them."""

import hashlib
import inspect
import json
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.results import jsonable
from twostate.verification.harness.claims import Claim
from twostate.verification.harness.extrapolation import AtStep
from twostate.verification.harness.outcome import CellResult
from twostate.verification.harness.rule import Rule
from twostate.verification.harness.signatures import hashable
from twostate.verification.harness.statistics import Output
from twostate.verification.replicates import Batch, Column, ComputedColumn, Job, Part

_MOVED = "The experiment changed the working directory, which was put back."


@dataclass(eq=False)
class CellTrial:
    """One cell of one claim, on its way to a verdict."""

    claim: Claim
    index: int
    rule: Rule
    cell: CellResult
    look: int = 0
    is_settled: bool = False

    @property
    def is_open(self) -> bool:
        return not self.is_settled and self.cell.verdict != "out_of_range"

    @property
    def replicates_wanted(self) -> int:
        return self.rule.stops[self.look]


@dataclass(eq=False)
class Sample:
    """Holds replicates only while one of its trials is open."""

    seed: int
    trials: list[CellTrial]
    _batches: list[Batch] = field(default_factory=list)
    _received: int = 0

    @cached_property
    def job(self) -> Job:
        columns = tuple(
            _column(output, trial.cell.parameters)
            for trial in self.trials
            for output in trial.rule.statistic.outputs
        )
        first = self.trials[0]
        return replace(job_for(first.claim, first.cell.parameters, self.seed), columns=columns)

    @cached_property
    def open(self) -> dict[CellTrial, range]:
        """The trials without a verdict, each with its columns."""
        ends = np.cumsum([len(trial.rule.statistic.outputs) for trial in self.trials]).tolist()
        return dict(zip(self.trials, map(range, [0, *ends], ends), strict=False))

    @cached_property
    def experiment(self) -> Hashable:
        return hashable(self.job.experiment)

    def replicates_left(self) -> tuple[int, int]:
        """Before the next verdict could come, and before the budget ends."""
        drawn = self.job.calls.start(self._received)
        soonest = max(max(t.replicates_wanted, t.rule.looks[0]) for t in self.open)
        return soonest - drawn, max(t.rule.looks[-1] for t in self.open) - drawn

    def missing(self) -> list[tuple[int, int]]:
        """The ranges of calls that the next look still lacks."""
        if not self.open:
            return []
        ranges = sorted((batch.start, batch.stop) for batch in self._batches)
        starts = [0, *(stop for _, stop in ranges)]
        stops = [*(start for start, _ in ranges), self._calls_wanted]
        return [(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop]

    def restore(self, batches: Iterable[Batch]) -> None:
        """Take stored batches, in order, as far as they lead."""
        reached = 0
        for batch in batches:
            # Two runs at once can have stored the same calls, cut differently.
            if self.open and reached <= batch.start and batch.stop <= self._calls_wanted:
                self.add(batch)
                reached = batch.stop

    def add(self, batch: Batch) -> bool:
        """Keep a batch. If it completes a look, judge the trials that are due, and say so."""
        self._batches.append(batch)
        self._received += batch.stop - batch.start
        if self._received < self._calls_wanted:
            return False
        self._batches.sort(key=lambda batch: batch.start)
        values = np.concatenate([batch.values for batch in self._batches])
        for trial in list(self.open):
            while trial in self.open and trial.replicates_wanted <= len(values):
                self._look(trial, values)
        del self._calls_wanted
        return True

    def settle(self, trial: CellTrial, cell: CellResult) -> None:
        trial.cell, trial.is_settled = cell, True
        self.open.pop(trial, None)
        if not self.open:
            self._batches.clear()

    @cached_property
    def _calls_wanted(self) -> int:
        """For the look under way, even if the trial that asked for it has been given up."""
        return self.job.calls.holding(min(t.replicates_wanted for t in self.open) - 1) + 1

    def _look(self, trial: CellTrial, values: np.ndarray) -> None:
        columns = self.open[trial]
        own = values[: trial.replicates_wanted, columns.start : columns.stop]
        size = self.job.calls.size(self.job.calls.holding(len(own) - 1))
        draws = all(batch.draws for batch in self._batches)
        try:
            cell, is_settled = trial.rule.judge(trial.cell, own, size=size, draws=draws)
        except InputError as error:
            raise InputError(f"claim {trial.claim.id}: {error}") from error
        trial.look += 1
        if is_settled:
            if cell.failed:
                place = {"seed": self.seed, "cell": trial.index}
                cell = replace(cell, first_failure=place | self._first_failure(own, columns))
            if any(batch.moves for batch in self._batches):
                cell = replace(cell, remark=f"{cell.remark} {_MOVED}".strip())
            self.settle(trial, cell)

    def _first_failure(self, values: np.ndarray, columns: range) -> dict[str, Any]:
        replicate, offset = np.argwhere(np.isnan(values))[0].tolist()
        raised = dict(
            batch.failures[columns[offset]]
            for batch in self._batches
            if columns[offset] in batch.failures
        )
        message = raised.get(self.job.calls.holding(replicate), "it returned nan")
        return {"replicate": replicate, "message": message}


def share(trials: Iterable[CellTrial], seed: int) -> list[Sample]:
    """Trials that call the same experiment in the same way draw on one sample."""
    samples: dict[Any, Sample] = {}
    for trial in trials:
        job = job_for(trial.claim, trial.cell.parameters, seed)
        key = (hashable(job.experiment), job.stream, job.calls)
        samples.setdefault(key, Sample(seed, [])).trials.append(trial)
    return list(samples.values())


def job_for(claim: Claim, point: Mapping[str, Any], seed: int) -> Job:
    experiment, arguments = claim.call_at(point)
    # Keyed by the experiment's name and not the claim's, so that sharing changes no number.
    # Those with one name, such as lambdas, share a stream: the rule needs no independent cells.
    name = getattr(claim.experiment, "__name__", type(claim.experiment).__name__)
    key = json.dumps([seed, name, jsonable(arguments)], sort_keys=True)
    stream = hashlib.sha256(key.encode()).digest()
    return Job(experiment, arguments, stream, claim.is_vectorised, claim.calls)


def _column(output: Output | AtStep, point: Mapping[str, Any]) -> Column:
    if isinstance(output, AtStep):
        return Part(output.place, _column(output.output, {**point, **output.setting}))
    if isinstance(output, str):
        return re.sub(r"\{(\w+)\}", lambda name: str(point.get(name[1], name[0])), output)
    if not callable(output):
        return output
    parameters = inspect.signature(output).parameters.values()
    names = [p.name for p in parameters if p.default is p.empty]
    from_cell = {name: point[name] for name in names if name in point}
    return ComputedColumn(output, tuple(name for name in names if name not in point), from_cell)
