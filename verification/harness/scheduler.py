"""Keeps workers busy. Timing decides how calls are grouped, and nothing else."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from typing import Any

from twostate.verification.child import Fault, Outcome
from twostate.verification.harness.grid import describe
from twostate.verification.harness.pace import SILENCE, Pace
from twostate.verification.harness.resuming import Journal
from twostate.verification.harness.sampling import Sample
from twostate.verification.harness.workers import Workers
from twostate.verification.replicates import Batch

_TASK_SECONDS = 0.1  # long beside a round trip to a worker, short beside a user's patience
_MOST_PIECES = 64
_MOST_DEATHS = 3
"""At the same call. One death may be the machine's doing, and not the experiment's."""

Piece = tuple[Sample, int, int]


class Scheduler:
    def __init__(
        self,
        samples: Sequence[Sample],
        workers: Workers,
        journal: Journal,
        settled: Callable[[int], None],
    ) -> None:
        self._samples = samples
        self._waiting: deque[Sample] = deque()
        self._workers = workers
        self._journal = journal
        self._settled = settled
        self._pace = Pace(samples, workers.count, workers.time_limit)
        self._queue: deque[Piece] = deque()
        self._running: dict[Future[Outcome], list[Piece]] = {}
        self._deaths: Counter[tuple[Sample, int]] = Counter()
        self._cost: dict[Any, float] = {}
        """Seconds a call: by sample, and by experiment for samples not yet timed."""

    def run(self, chore: Callable[[], bool]) -> None:
        """Settle every sample, and fill the waits with `chore`, which says if it found work."""
        self._try_each_experiment()
        is_busy = True
        while True:
            self._fill(self._workers.depth(is_busy))
            if done := [future for future in self._running if future.done()]:
                for future in done:
                    self._collect(future)
                self._journal.commit()
            elif is_busy := chore():
                continue
            elif not self._running:
                return
            elif not wait(self._running, SILENCE, FIRST_COMPLETED).done:
                oldest = list(self._running.values())[: self._workers.count]
                self._pace.silent(pieces[0][0] for pieces in oldest)

    def _try_each_experiment(self) -> None:
        """One call of each goes first, so that workers compile different kernels, not the same."""
        tried: set[Hashable] = set()
        for sample in self._samples:
            if len(tried) < self._workers.depth(True) and sample.experiment not in tried:
                tried.add(sample.experiment)
                self._begin(sample)
            else:
                self._waiting.append(sample)
        calls = [(sample, start, start + 1) for sample, start, _ in self._queue]
        rest = [
            (sample, start + 1, stop) for sample, start, stop in self._queue if start + 1 < stop
        ]
        self._queue = deque(calls + rest)

    def _fill(self, depth: int) -> None:
        while len(self._running) < depth and (pieces := self._next_task()):
            task = [(sample.job, start, stop) for sample, start, stop in pieces]
            self._running[self._workers.submit(task)] = pieces

    def _next_task(self) -> list[Piece]:
        pieces: list[Piece] = []
        seconds = _TASK_SECONDS
        while (self._queue or self._waiting) and len(pieces) < _MOST_PIECES:
            if not self._queue:
                self._begin(self._waiting.popleft())
                continue
            sample, start, stop = self._queue[0]
            cost = self._cost.get(sample) or self._cost.get(sample.experiment, _TASK_SECONDS)
            if pieces and cost > seconds:
                break
            end = min(stop, start + max(int(seconds / cost), 1))
            self._queue.popleft()
            if end < stop:
                self._queue.appendleft((sample, end, stop))
            pieces.append((sample, start, end))
            seconds -= cost * (end - start)
        return pieces

    def _begin(self, sample: Sample) -> None:
        if open_before := len(sample.open):
            self._journal.restore(sample)
            self._settled(open_before - len(sample.open))
            self._enqueue(sample)

    def _enqueue(self, sample: Sample) -> None:
        self._queue.extend((sample, start, stop) for start, stop in sample.missing())

    def _collect(self, future: Future[Outcome]) -> None:
        if future not in self._running:  # a fault has recalled it
            return
        outcome = self._workers.outcome(future)
        if isinstance(outcome, Fault):
            self._recover(self._running[future][outcome.piece], outcome)
            return
        for (sample, start, stop), batch in zip(self._running.pop(future), outcome, strict=True):
            if batch.stop < stop:
                self._queue.appendleft((sample, batch.stop, stop))
            if batch.stop > start:
                cost = max(batch.seconds / (batch.stop - start), 1e-7)
                self._cost[sample] = self._cost[sample.experiment] = cost
                self._accept(sample, batch)

    def _accept(self, sample: Sample, batch: Batch) -> None:
        open_before = len(sample.open)
        if sample.add(batch):
            self._settled(open_before - len(sample.open))
            self._enqueue(sample)
        self._journal.record(sample, batch)
        self._pace.record(sample, batch)

    def _recover(self, piece: Piece, fault: Fault) -> None:
        """Recall every task, since those behind this one may hang or die just as it did."""
        sample, start, _ = piece
        self._deaths[sample, start] += 1
        if not fault.is_death or self._deaths[sample, start] >= _MOST_DEATHS:
            self._abandon(sample, fault.cause)
        self._workers.recall(self._running)
        recalled = [other for task in self._running.values() for other in task if other != piece]
        self._queue = deque(other for other in (piece, *recalled, *self._queue) if other[0].open)
        self._running.clear()

    def _abandon(self, culprit: Sample, cause: str) -> None:
        """End the claims that wait on this sample. Each further cell could cost as much again."""
        claims = {trial.claim for trial in culprit.open}
        elsewhere = f"not run to its end, since at {describe(culprit.job.arguments)} {cause}"
        for sample in self._samples:
            for trial in [trial for trial in sample.open if trial.claim in claims]:
                reason = cause if sample is culprit else elsewhere
                sample.settle(trial, replace(trial.cell, reason=reason))
                self._settled(1)
