"""Keeps workers busy. Timing decides how calls are grouped, and nothing else."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from twostate.verification.harness.replicates import Batch, run_task
from twostate.verification.harness.sampling import Sample
from twostate.verification.harness.workers import Workers

_TASK_SECONDS = 0.1  # long beside a round trip to a worker, short beside a user's patience
_MOST_PIECES = 64

Piece = tuple[Sample, int, int]


class Scheduler:
    def __init__(
        self, samples: Iterable[Sample], workers: Workers, settled: Callable[[int], None]
    ) -> None:
        self._waiting = deque(samples)
        self._workers = workers
        self._settled = settled
        self._queue: deque[Piece] = deque()
        self._running: dict[Future[list[Batch]], list[Piece]] = {}
        self._cost: dict[Any, float] = {}
        """Seconds a call: by sample, and by experiment for samples not yet timed."""

    def run(self, chores: Iterator[Any]) -> None:
        """Settle every sample, and use the waits to run through `chores` in this process."""
        has_chores = True
        while True:
            # A chore can take seconds, so leave the workers more to get on with.
            self._fill(self._workers.depth * (8 if has_chores else 1))
            if not self._running:
                break
            done = [future for future in self._running if future.done()]
            if not done and has_chores:
                has_chores = next(chores, None) is not None
                continue
            for future in done or wait(self._running, return_when=FIRST_COMPLETED).done:
                self._collect(future)
        deque(chores, maxlen=0)

    def _fill(self, depth: int) -> None:
        while len(self._running) < depth and (pieces := self._next_task()):
            task = [(sample.job, start, stop) for sample, start, stop in pieces]
            self._running[self._workers.submit(run_task, task)] = pieces

    def _next_task(self) -> list[Piece]:
        pieces: list[Piece] = []
        seconds = _TASK_SECONDS
        while (self._queue or self._waiting) and len(pieces) < _MOST_PIECES:
            if not self._queue:
                self._enqueue(self._waiting.popleft())
            sample, start, stop = self._queue[0]
            cost = self._cost.get(sample) or self._cost.get(sample.job.experiment, _TASK_SECONDS)
            if pieces and cost > seconds:
                break
            end = min(stop, start + max(int(seconds / cost), 1))
            self._queue.popleft()
            if end < stop:
                self._queue.appendleft((sample, end, stop))
            pieces.append((sample, start, end))
            seconds -= cost * (end - start)
        return pieces

    def _enqueue(self, sample: Sample) -> None:
        self._queue.append((sample, *sample.next_calls()))

    def _collect(self, future: Future[list[Batch]]) -> None:
        pieces = self._running.pop(future)
        for (sample, start, stop), batch in zip(pieces, future.result(), strict=True):
            if batch.stop < stop:
                self._queue.appendleft((sample, batch.stop, stop))
            if batch.stop > start:
                cost = max(batch.seconds / (batch.stop - start), 1e-7)
                self._cost[sample] = self._cost[sample.job.experiment] = cost
                self._accept(sample, batch)

    def _accept(self, sample: Sample, batch: Batch) -> None:
        open_before = len(sample.open)
        if sample.add(batch):
            self._settled(open_before - len(sample.open))
            if sample.open:
                self._enqueue(sample)
