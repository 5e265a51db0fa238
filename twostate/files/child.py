"""A child process for libraries that can crash, hang or exhaust the memory on a damaged file.

One child serves every call, so that a folder of files pays for its start once. It is a plain
subprocess, since the workers of a user's own pool may not start a pool.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from twostate.errors import InputError

SECONDS, BYTES_PER_SECOND = 20.0, 5e6
"""A call's time limit is the first, plus the file's size over the second."""

_T = TypeVar("_T")
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def in_child(size: int, function: Callable[..., _T], *arguments: Any) -> _T:
    """What the function returns or raises. `size` is the bytes of the file that it reads.

    A ChildProcessError says how the child ended, if it gave no answer.
    """
    return _child(os.getpid()).call(SECONDS + size / BYTES_PER_SECOND, function, arguments)


@contextmanager
def memory_limit(more: int) -> Iterator[None]:
    """Within the block, taking more bytes than this is a MemoryError. Only Linux enforces it."""
    if sys.platform != "linux":
        yield
        return
    import resource

    before = soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    limit = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + more
    resource.setrlimit(resource.RLIMIT_AS, (limit if soft < 0 else min(limit, soft), hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def serve() -> None:
    """The child's loop. It ends with an EOFError when the parent does."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # libraries print
    while True:
        pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), answers, protocol=5)
        answers.flush()


def _answer(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, Any]:
    try:
        return function(*arguments), None
    except (InputError, MemoryError) as error:
        return None, error.with_traceback(None)
    except Exception as error:  # a damaged file raises many kinds, and not all can be pickled
        return None, ChildProcessError(str(error)[:200] or type(error).__name__)


class _Reader:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: Any = None
        atexit.register(self._stop)

    def call(self, seconds: float, function: Callable[..., _T], arguments: tuple[Any, ...]) -> _T:
        with self._turn:
            if self._process is None or self._process.poll() is not None:
                self._start()
            timer = threading.Timer(seconds, self._process.kill)
            timer.start()
            try:
                pickle.dump((function, arguments), self._process.stdin, protocol=5)
                self._process.stdin.flush()
                value, error = pickle.load(self._process.stdout)
            except BaseException as failure:  # after any, the pipes are out of step
                self._stop()
                if not isinstance(failure, EOFError | OSError | pickle.UnpicklingError):
                    raise
                late = timer.finished.is_set()
                cause = f"did not finish in {seconds:.0f} s" if late else "crashed"
                raise ChildProcessError(f"its reader {cause}") from None
            finally:
                timer.cancel()
        if error:
            raise error
        return value

    def _start(self) -> None:
        self._stop()
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )

    def _stop(self) -> None:
        if self._process is not None:
            with suppress(OSError), self._process:
                self._process.kill()
            self._process = None


@cache
def _child(parent: int) -> _Reader:
    """A forked process must not share its parent's."""
    return _Reader()
