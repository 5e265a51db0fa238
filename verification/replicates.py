"""Running a user's experiment. This is all that a worker does.

It lies beside the harness, not in it, so that a worker starts without importing SymPy.
"""

import gc
import hashlib
import math
import operator
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

_LONGEST_TASK = 1.0  # seconds; what is left goes back to the queue, and what is done is kept
_NOT_REAL = (str, np.complexfloating)  # which `float` would take


@dataclass(frozen=True)
class Computed:
    """A number made from a replicate's named outputs and its cell's values."""

    function: Callable[..., Any]
    output_names: tuple[str, ...]
    arguments: Mapping[str, Any]

    def __call__(self, output: Any) -> Any:
        if len(self.output_names) == 1 and _is_bare(output):
            output = {self.output_names[0]: output}
        named = {name: output[name] for name in self.output_names}
        return self.function(**named, **self.arguments)


def _is_bare(output: Any) -> bool:
    """Whether it has no keys, so that a function of one name gets all of it."""
    if isinstance(output, np.ndarray | np.generic):
        return output.dtype.names is None
    return isinstance(output, int | float | tuple | list)


Column = str | int | Computed | None


@dataclass(frozen=True)
class Job:
    """One experiment in one cell, and the numbers that claims want from each replicate."""

    experiment: Callable[..., Any]
    arguments: Mapping[str, Any]
    size: int | None
    """How many replicates a call returns, if the experiment takes `size`."""
    stream: bytes
    columns: tuple[Column, ...]

    def call(self, rng: np.random.Generator) -> Any:
        if self.size is None:
            return self.experiment(rng, **self.arguments)
        return self.experiment(rng, size=self.size, **self.arguments)


@dataclass(frozen=True)
class Batch:
    """The calls from `start` to `stop`: a row per replicate, NaN where one failed."""

    start: int
    stop: int
    values: np.ndarray
    failures: Mapping[int, tuple[int, str]]
    """By column: the first call that raised, and its message."""
    seconds: float


class Stream(ISpawnableSeedSequence):
    """Gives each call its own random numbers, set by the stream's key and the call's number.

    So neither the workers nor the cut into batches can change a result, and any call can be
    repeated alone. One generator is moved about, since making one takes ten times as long.
    """

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._bits = np.random.PCG64DXSM(self)  # type: ignore[arg-type]
        self._rng = np.random.Generator(self._bits)
        self._state: Any = self._bits.state

    def at(self, call: int) -> np.random.Generator:
        digest = hashlib.blake2s(call.to_bytes(8) + self._key, digest_size=16).digest()
        self._state["state"]["state"] = int.from_bytes(digest)
        self._bits.state = self._state
        return self._rng

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        return np.random.SeedSequence(int.from_bytes(self._key)).generate_state(n_words, dtype)

    def spawn(self, n_children: int) -> list[Any]:
        """An experiment's `rng.spawn`, which must not depend on earlier calls either."""
        return np.random.SeedSequence(self._bits.random_raw(2).tolist()).spawn(n_children)


def run_task(pieces: Sequence[tuple[Job, int, int]]) -> list[Batch]:
    """A batch for each (job, start, stop). Those that time does not reach end early or empty."""
    deadline = time.perf_counter() + _LONGEST_TASK
    return [_run(job, start, stop, deadline) for job, start, stop in pieces]


def run_pickled(task: bytes) -> list[Batch]:
    return run_task(pickle.loads(task))


def load(experiments: bytes) -> None:
    """Import their modules, which live as long as the worker: the collector need not visit them."""
    pickle.loads(experiments)
    gc.freeze()


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even by `kill -9`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # what an experiment prints must not land in the parent's JSON
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _run(job: Job, start: int, stop: int, deadline: float) -> Batch:
    stream = Stream(job.stream)
    convert = _number if job.size is None else _vector(job.size)
    missing = math.nan if job.size is None else np.full(job.size, math.nan)
    pickers = [_picker(column, job.size) for column in job.columns]
    values: list[Any] = []
    failures: dict[int, tuple[int, str]] = {}

    def fail(call: int, column: int, error: BaseException, context: str = "") -> None:
        values.append(missing)
        failures.setdefault(column, (call, f"{context}{type(error).__name__}: {error}"))

    began, call = time.perf_counter(), start
    while call < stop and time.perf_counter() < deadline:
        try:
            output = job.call(stream.at(call))
        except (Exception, SystemExit) as error:
            for column in range(len(pickers)):
                fail(call, column, error)
        else:
            for column, pick in enumerate(pickers):
                try:
                    values.append(convert(pick(output)))
                except Exception as error:
                    fail(call, column, error, "not the output that the statistic reads: ")
        call += 1
    table = np.array(values, dtype=float).reshape(call - start, len(pickers), job.size or 1)
    rows = table.transpose(0, 2, 1).reshape(-1, len(pickers))
    return Batch(start, call, rows, failures, time.perf_counter() - began)


def _picker(column: Column, size: int | None) -> Callable[[Any], Any]:
    if column is None:
        return lambda output: output
    if isinstance(column, Computed):
        if size and not column.output_names:  # the same for the whole batch
            return lambda output: np.full(size, column(output))
        return column
    if size and isinstance(column, int):
        return lambda output: (output.T if isinstance(output, np.ndarray) else output)[column]
    return operator.itemgetter(column)


def _number(output: Any) -> float:
    if isinstance(output, _NOT_REAL):
        raise TypeError(f"{output!r} is not a real number")
    return float(output)


def _vector(size: int) -> Callable[[Any], Any]:
    def convert(output: Any) -> np.ndarray:
        vector = np.asarray(output).astype(float, casting="same_kind")
        if vector.shape != (size,):
            raise ValueError(f"shape {vector.shape} where ({size},) was asked for")
        return vector

    return convert
