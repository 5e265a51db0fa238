"""Keeps workers busy. Timing decides how calls are grouped, and nothing else."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from twostate.errors import InputError
from twostate.verification.harness.resuming import Journal
from twostate.verification.harness.sampling import Sample
from twostate.verification.harness.signatures import hashable
from twostate.verification.harness.workers import Workers
from twostate.verification.replicates import Batch

_TASK_SECONDS = 0.1  # long beside a round trip to a worker, short beside a user's patience
_MOST_PIECES = 64

Piece = tuple[Sample, int, int]


class Scheduler:
    def __init__(
        self,
        samples: Iterable[Sample],
        workers: Workers,
        journal: Journal,
        settled: Callable[[int], None],
    ) -> None:
        self._waiting = deque(samples)
        self._workers = workers
        self._journal = journal
        self._settled = settled
        self._queue: deque[Piece] = deque()
        self._running: dict[Future[list[Batch]], list[Piece]] = {}
        self._cost: dict[Any, float] = {}
        """Seconds a call: by sample, and by experiment for samples not yet timed."""

    def run(self, chore: Callable[[], bool]) -> None:
        """Settle every sample, and fill the waits with `chore`, which says if it found work."""
        is_busy = True
        while True:
            self._fill(self._workers.depth(is_busy))
            done = [future for future in self._running if future.done()]
            if not done and (is_busy := chore()):
                continue
            if not self._running:
                return
            for future in done or wait(self._running, return_when=FIRST_COMPLETED).done:
                self._collect(future)
            self._journal.commit()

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
            cost = self._cost.get(sample) or self._cost.get(
                hashable(sample.job.experiment), _TASK_SECONDS
            )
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
        self._journal.restore(sample)
        self._settled(len(sample.trials) - len(sample.open))
        self._enqueue(sample)

    def _enqueue(self, sample: Sample) -> None:
        self._queue.extend((sample, start, stop) for start, stop in sample.missing())

    def _collect(self, future: Future[list[Batch]]) -> None:
        pieces = self._running.pop(future)
        if (error := future.exception()) is not None:
            if not self._workers.recovers(error):
                claims = dict.fromkeys(sample.trials[0].claim.id for sample, _, _ in pieces)
                cause = f"{type(error).__name__}: {error}".partition("\n")[0]
                raise InputError(f"a worker failed while running {', '.join(claims)}: {cause}")
            self._queue.extend(pieces)
            return
        for (sample, start, stop), batch in zip(pieces, future.result(), strict=True):
            if batch.stop < stop:
                self._queue.appendleft((sample, batch.stop, stop))
            if batch.stop > start:
                cost = max(batch.seconds / (batch.stop - start), 1e-7)
                self._cost[sample] = self._cost[hashable(sample.job.experiment)] = cost
                self._accept(sample, batch)

    def _accept(self, sample: Sample, batch: Batch) -> None:
        open_before = len(sample.open)
        if sample.add(batch):
            self._settled(open_before - len(sample.open))
            self._enqueue(sample)
        self._journal.record(sample, batch)
