"""Running a user's experiment. This is all that a worker does.

It lies beside the harness, not in it, so that a worker starts without importing SymPy.
"""

import hashlib
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

from twostate.errors import cache_fault

LONGEST_TASK = 1.0  # seconds; what is left goes back to the queue, and what is done is kept
_CALLS_PER_SIZE = 32
_NOT_REAL = (str, np.complexfloating)  # which `float` would take


@dataclass(frozen=True)
class ComputedColumn:
    """A number made from a replicate's named outputs and its cell's values."""

    function: Callable[..., Any]
    output_names: tuple[str, ...]
    arguments: Mapping[str, Any]

    def __call__(self, output: Any, shape: tuple[int, ...]) -> Any:
        """NaN where an output is NaN: a comparison would turn that failure into an outcome."""
        if len(self.output_names) == 1 and _is_bare(output):
            output = {self.output_names[0]: output}
        named = {name: output[name] for name in self.output_names}
        if not named:  # the same for a whole call
            return np.full(shape, self.function(**self.arguments))
        if not shape:
            has_failed = any(_has_nan(value, None) for value in named.values())
            return math.nan if has_failed else self.function(**named, **self.arguments)
        try:  # in floats, since arrays of whole numbers overflow, and two truths add up to one
            result = self.function(**{n: _floats(x) for n, x in named.items()}, **self.arguments)
        except (TypeError, IndexError):  # it takes them for bits, masks or places
            result = self.function(**named, **self.arguments)
        failed: Any = sum(_has_nan(value, shape[0]) for value in named.values())
        return (
            np.ma.masked_where(failed, result)
            if np.any(failed) and np.shape(result) == shape
            else result
        )


def _floats(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [*map(_floats, value)]
    is_whole = isinstance(value, np.ndarray) and value.dtype.kind in "biu"
    return (
        value.astype(float)
        if is_whole and abs(value.astype(float)).max(initial=0) < 2**53
        else value
    )


def _has_nan(value: Any, size: int | None) -> Any:
    """Whether an output holds a NaN; of a call that returns `size` replicates, for each."""
    if isinstance(value, float):
        return value != value
    if isinstance(value, tuple | list):
        if size and len(value) == size and isinstance(value[0], float):
            return np.isnan(value)
        return sum(_has_nan(part, size) for part in value) > 0
    if not (isinstance(value, np.ndarray | np.floating) and value.dtype.kind == "f"):
        return False
    marks = np.isnan(value)
    if size is None or size not in marks.shape:
        return marks.any()
    return np.moveaxis(marks, marks.shape.index(size), 0).reshape(size, -1).any(axis=1)


def _is_bare(output: Any) -> bool:
    """Whether it has no keys, so that a function of one name gets all of it."""
    if isinstance(output, np.ndarray | np.generic):
        return output.dtype.names is None
    return isinstance(output, int | float | tuple | list)


@dataclass(frozen=True)
class EachStep:
    """An experiment whose replicate holds one of `experiment` for each value of `name`."""

    experiment: Callable[..., Any]
    name: str

    def __call__(self, rng: np.random.Generator, **cell: Any) -> list[Any]:
        return [self.experiment(rng, **cell | {self.name: step}) for step in cell[self.name]]


@dataclass(frozen=True)
class Part:
    """A column of one of the runs of an `EachStep`."""

    place: int
    column: "Column"


Column = str | int | ComputedColumn | Part | None


@dataclass(frozen=True)
class Calls:
    """How many replicates each call returns. The sizes double with the replicates drawn, up to
    the `largest`. So there are always calls enough to compare, and few small ones."""

    first: int = 1
    largest: int = 1

    def size(self, call: int) -> int:
        return self.first << self._doublings(call // _CALLS_PER_SIZE)

    def start(self, call: int) -> int:
        """The number of its first replicate."""
        doublings = self._doublings(call // _CALLS_PER_SIZE)
        return (call - doublings * _CALLS_PER_SIZE) * (self.first << doublings)

    def holding(self, replicate: int) -> int:
        """The call that returns this replicate."""
        doublings = self._doublings((replicate // (self.first * _CALLS_PER_SIZE)).bit_length())
        return replicate // (self.first << doublings) + doublings * _CALLS_PER_SIZE

    def _doublings(self, stage: int) -> int:
        return max(min(stage - 1, (self.largest // self.first).bit_length() - 1), 0)


@dataclass(frozen=True)
class Job:
    """One experiment in one cell, and the numbers that claims want from each replicate."""

    experiment: Callable[..., Any]
    arguments: Mapping[str, Any]
    stream: bytes = b""
    is_vectorised: bool = False
    """Whether the experiment takes `size`."""
    calls: Calls = Calls()
    columns: tuple[Column, ...] = ()

    def run(self, generators: "CallGenerators", call: int) -> Any:
        if self.is_vectorised:
            return self.experiment(
                generators.at(call), size=self.calls.size(call), **self.arguments
            )
        return self.experiment(generators.at(call), **self.arguments)


Task = Sequence[tuple[Job, int, int]]
"""Pieces of work: each a job, its first call, and the call before which it stops."""


@dataclass(frozen=True)
class Batch:
    """The calls from `start` to `stop`: a row per replicate, NaN where one failed."""

    start: int
    stop: int
    values: np.ndarray
    failures: Mapping[int, tuple[int, str]]
    """By column: the first call that raised, and its message."""
    seconds: float
    draws: bool = True
    """Whether the experiment used its `rng`."""
    moves: bool = False
    """Whether it changed the working directory."""


class CallGenerators(ISpawnableSeedSequence):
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

    @property
    def was_used(self) -> bool:
        """Whether a number has been drawn since `at`."""
        return bool(self._bits.state["state"] != self._state["state"])

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        return np.random.SeedSequence(int.from_bytes(self._key)).generate_state(n_words, dtype)

    def spawn(self, n_children: int) -> list[Any]:
        """An experiment's `rng.spawn`, which must not depend on earlier calls either."""
        return np.random.SeedSequence(self._bits.random_raw(2).tolist()).spawn(n_children)


def run_task(task: Task) -> Iterator[Batch]:
    """A batch for each piece. Those that time does not reach end early or empty."""
    deadline = time.perf_counter() + LONGEST_TASK
    for job, start, stop in task:
        home = os.getcwd()  # noqa: PTH109 (a Path costs more than a quick experiment)
        try:
            yield _run(job, start, stop, deadline, home)
        finally:
            _return_to(home)


def _return_to(home: str) -> bool:
    """Whether the working directory had to be put back."""
    with suppress(FileNotFoundError):  # the experiment went to a folder, and then removed it
        if os.getcwd() == home:  # noqa: PTH109
            return False
    os.chdir(home)
    return True


def _run(job: Job, start: int, stop: int, deadline: float, home: str) -> Batch:
    generators = CallGenerators(job.stream)
    readers = [_reader(column, job.is_vectorised) for column in job.columns]
    values: list[list[Any]] = [[] for _ in readers]
    failures: dict[int, tuple[int, str]] = {}
    shape: tuple[int, ...] = ()
    draws, moves = True, False

    def fail(column: int, error: BaseException, context: str = "") -> None:
        values[column].append(np.full(shape, math.nan))
        failures.setdefault(column, (call, f"{context}{type(error).__name__}: {error}"))

    began, call = time.perf_counter(), start
    while call < stop and time.perf_counter() < deadline:
        if job.is_vectorised:
            shape = (job.calls.size(call),)
        try:
            output = job.run(generators, call)
        except (Exception, SystemExit) as error:
            if fault := cache_fault(error):  # not the experiment's doing
                raise fault from error
            for column in range(len(readers)):
                fail(column, error)
        else:
            for column, read in enumerate(readers):
                try:
                    values[column].append(read(output, shape))
                except Exception as error:
                    fail(column, error, "not the output that the statistic reads: ")
        if call == start:
            draws = generators.was_used
        if call == start or moves:  # asking after every call would slow the quickest down
            moves |= _return_to(home)
        call += 1
    seconds = time.perf_counter() - began
    rows = np.array([np.concatenate(own) if shape else own for own in values], float).T
    return Batch(start, call, rows, failures, seconds, draws, _return_to(home) or moves)


def _reader(column: Column, is_vectorised: bool) -> Callable[[Any, tuple[int, ...]], Any]:
    """What takes one column's numbers from the output of a call."""
    convert = _vector if is_vectorised else _number
    if column is None:
        return convert
    if isinstance(column, Part):
        read = _reader(column.column, is_vectorised)
        return lambda output, shape: read(output[column.place], shape)
    if isinstance(column, ComputedColumn):
        return lambda output, shape: convert(column(output, shape), shape)
    if is_vectorised and isinstance(column, int):
        return lambda output, shape: convert(
            (output.T if isinstance(output, np.ndarray) else output)[column], shape
        )
    return lambda output, shape: convert(output[column], shape)


def _number(output: Any, shape: tuple[int, ...]) -> float:
    if isinstance(output, _NOT_REAL):
        raise TypeError(f"{output!r} is not a real number")
    return float(output)


def _vector(output: Any, shape: tuple[int, ...]) -> np.ndarray:
    """A masked entry has failed."""
    vector = np.asarray(output).astype(float, casting="same_kind")
    if vector.shape != shape:
        raise ValueError(f"shape {vector.shape} where {shape} was asked for")
    if isinstance(output, np.ma.MaskedArray):
        vector[np.ma.getmaskarray(output)] = math.nan
    return vector
