"""Where experiments run: this process, or a pool of local ones."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cloudpickle
import loky

from twostate.errors import InputError
from twostate.verification.harness.claims import Claim

MAX_WORKERS = 1024
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1"
)


@dataclass(frozen=True)
class Workers:
    submit: Callable[..., Future[Any]]
    depth: int
    """How many tasks to have under way."""


@contextmanager
def start_workers(count: int | None, claims: Iterable[Claim]) -> Iterator[Workers]:
    """`count` processes, or one for each core. A single worker is this process itself."""
    count = loky.cpu_count() if count is None else count
    if not isinstance(count, int) or not 1 <= count <= MAX_WORKERS:
        raise InputError(f"workers must be from 1 to {MAX_WORKERS}, not {count}")
    if count == 1:
        yield Workers(_here, depth=1)
        return
    for claim in claims:
        _make_portable(claim)
    pool = loky.ProcessPoolExecutor(count, env=_ONE_THREAD, initializer=_ignore_interrupts)
    try:
        yield Workers(pool.submit, depth=2 * count)
    finally:
        pool.shutdown(kill_workers=True)


def _make_portable(claim: Claim) -> None:
    """Code that a worker could not import, such as a test module's, travels by value."""
    functions = [claim.experiment, *filter(callable, claim.statistic.outputs)]
    for function in functions:
        name = getattr(function, "__module__", None) or ""
        package = name.partition(".")[0]
        if name in sys.modules and not any(f.find_spec(package, None) for f in sys.meta_path):
            cloudpickle.register_pickle_by_value(sys.modules[name])
    try:
        cloudpickle.dumps(functions)
    except Exception as error:
        raise InputError(
            f"claim {claim.id}: the experiment cannot be sent to a worker ({error}); "
            "run it with one worker"
        ) from error


def _here(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_result(function(*arguments))
    return future


def _ignore_interrupts() -> None:
    """Ctrl-C reaches every process of the terminal; the parent alone answers it."""
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)
