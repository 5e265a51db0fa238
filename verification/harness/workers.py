"""Where experiments run: this process, local ones, or any Executor."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager

import cloudpickle
import loky

from twostate.errors import InputError
from twostate.theory.arguments import whole
from twostate.verification.harness.claims import Claim
from twostate.verification.harness.fingerprint import own_modules
from twostate.verification.replicates import Batch, Job, follow_parent, load, run_pickled, run_task

MAX_WORKERS = 10_000
_MOST_DEATHS = 4
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1"
)

Task = Sequence[tuple[Job, int, int]]


class Workers:
    """This process alone."""

    def submit(self, task: Task) -> Future[list[Batch]]:
        future: Future[list[Batch]] = Future()
        future.set_result(run_task(task))
        return future

    def depth(self, is_busy: bool) -> int:
        """How many tasks to have under way; more while this process has its own work."""
        return 1

    def recovers(self, error: BaseException) -> bool:
        """Whether a task that failed in this way is worth sending again."""
        return False


class _Remote(Workers):
    def __init__(self, executor: Executor, count: int) -> None:
        self.executor, self._count = executor, count

    def submit(self, task: Task) -> Future[list[Batch]]:
        # Pickled here, since the standard library's pools cannot send a lambda.
        return self.executor.submit(run_pickled, cloudpickle.dumps(task))

    def depth(self, is_busy: bool) -> int:
        return self._count * (16 if is_busy else 2)


class _Local(_Remote):
    """A pool that is started anew when one of its processes dies."""

    def __init__(self, count: int) -> None:
        super().__init__(_pool(count), count)
        self._deaths = 0

    def submit(self, task: Task) -> Future[list[Batch]]:
        try:
            return super().submit(task)
        except BrokenExecutor:
            self._deaths += 1
            self.executor = _pool(self._count)
            return super().submit(task)

    def prepare(self, claims: Sequence[Claim]) -> None:
        """Start up and import the experiments, while this process derives the predictions."""
        experiments = cloudpickle.dumps([claim.experiment for claim in claims])
        for _ in range(self._count if claims else 0):
            self.executor.submit(load, experiments)

    def recovers(self, error: BaseException) -> bool:
        return isinstance(error, BrokenExecutor) and self._deaths < _MOST_DEATHS


@contextmanager
def start_workers(
    count: int | None, executor: Executor | None, claims: Sequence[Claim]
) -> Iterator[Workers]:
    """`count` workers, or one for each core. A single local worker is this process itself."""
    count = whole(loky.cpu_count() if count is None else count, "workers", 1, MAX_WORKERS)
    if executor is not None:
        if not hasattr(executor, "submit"):
            raise InputError(f"executor must be a concurrent.futures.Executor, not {executor!r}")
        with _portable(claims, is_local=False):
            yield _Remote(executor, count)
    elif count == 1:
        yield Workers()
    else:
        with _portable(claims, is_local=True):
            workers = _Local(min(count, 4 * loky.cpu_count()))
            try:
                workers.prepare(claims)
                yield workers
            finally:
                workers.executor.shutdown(kill_workers=True)  # type: ignore[call-arg]


@contextmanager
def _portable(claims: Iterable[Claim], *, is_local: bool) -> Iterator[None]:
    """The user's modules that a worker might fail to import travel by value."""
    modules = {
        module
        for name, module in own_modules().items()
        if sys.modules.get(module.__name__) is module and not (is_local and _is_importable(name))
    }
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        for claim in claims:
            _check_portable(claim)
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _is_importable(name: str) -> bool:
    package = name.partition(".")[0]
    return any(finder.find_spec(package, None) for finder in sys.meta_path)


def _check_portable(claim: Claim) -> None:
    try:
        cloudpickle.dumps((claim.experiment, claim.statistic.outputs))
    except Exception as error:
        raise InputError(
            f"claim {claim.id}: the experiment cannot be sent to a worker ({error}); "
            "run it with one worker"
        ) from error


def _pool(count: int) -> Executor:
    return loky.ProcessPoolExecutor(count, env=_ONE_THREAD, initializer=follow_parent)
