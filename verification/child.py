"""A child process for experiments, so that one which hangs or crashes costs nothing else.

A process pool will not do: it cannot say which task killed it, and dask's workers cannot start one.
The child writes a mark for each piece that it ends and each notice that it logs, and then either
its pickled outcome or, at the time limit, faulthandler's account of where it stood.
"""

import faulthandler
import gc
import logging
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from twostate.errors import InputError, cache_fault
from twostate.notices import log, tell_once
from twostate.verification.replicates import LONGEST_TASK, Batch, run_task

_PIECE, _NOTICE, _OUTCOME = b".", b"?", b"!"
_LOADING = 120.0  # seconds that the imports may take, however short the time limit
_START = f"import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; import {__name__} as c; "


@dataclass(frozen=True)
class Fault:
    """What ended a task early, and in which of its pieces."""

    piece: int
    cause: str
    is_death: bool = False


Outcome = list[Batch] | Fault


def overdue(piece: int, time_limit: float, place: str = "") -> Fault:
    return Fault(
        piece,
        f"a call of the experiment passed the time limit of {time_limit:g} s{place}. "
        "If it is slow and not stuck, raise --time-limit (time_limit in Python), or lower "
        "min_replicates for smaller calls",
    )


class Children:
    """The children of a pool's threads, one for each. A child ends with its thread."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._own = threading.local()
        self._all: weakref.WeakSet[_Child] = weakref.WeakSet()
        self._lock = threading.Lock()
        self._is_over = False

    def adopt_thread(self) -> None:
        _thread.children = self

    def own(self) -> "_Child":
        with self._lock:
            if self._is_over:
                raise RuntimeError("the run is over")
            if not hasattr(self._own, "child") or not self._own.child.end.alive:
                self._own.child = _Child(self._environment)
                self._all.add(self._own.child)
            return self._own.child

    def kill(self) -> None:
        with self._lock:
            self._is_over = True
            for child in list(self._all):
                _kill(child.process)


_thread = threading.local()
_UNOWNED = Children({})


def run_in_child(task: bytes, time_limit: float) -> Outcome | InputError:
    """What an executor is asked to do. An error of the machine comes back as a value."""
    return getattr(_thread, "children", _UNOWNED).own().run(task, time_limit)


class _Child:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-u", "-c", f"{_START}c.serve()", *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict(environment),
            start_new_session=True,  # so Ctrl-C is the parent's, and its own children end with it
        )
        self.end = weakref.finalize(self, _end, self.process)

    def run(self, task: bytes, time_limit: float) -> Outcome | InputError:
        requests, replies = self.process.stdin, self.process.stdout
        assert requests
        assert replies
        piece, account = 0, b""
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            _send((task, time_limit), requests)
            while (mark := replies.read(1)) in (_PIECE, _NOTICE):
                if mark == _PIECE:
                    piece += 1
                else:
                    tell_once(pickle.load(replies))
            if mark == _OUTCOME:
                return pickle.load(replies)
            account = replies.read()
        status = self.end()
        if account:
            # The main thread is listed last, and its innermost call first.
            stack = os.fsdecode(account).rpartition("Thread ")[2]
            found = re.search(r'File "(.*)", line (\d+) in (.*)', stack)
            place = f", in line {found[2]} of {_named(found[1], found[3])}" if found else ""
            return overdue(piece, time_limit, place)
        how = f"signal {-status}" if status and status < 0 else f"exit status {status}"
        cause = f"the experiment kept ending its worker ({how}). It must return or raise"
        return Fault(piece, cause, is_death=True)


def _named(file: str, function: str) -> str:
    """Code that travelled by value has lost its file's name."""
    return f"the function {function}" if file.startswith("<") else Path(file).name


def _send(message: object, stream: IO[bytes]) -> None:
    pickle.dump(message, stream)
    stream.flush()


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()


def _end(process: subprocess.Popen[bytes]) -> int:
    _kill(process)
    with suppress(OSError), process:  # closes its pipes, and waits
        pass
    return process.returncode


def serve() -> None:
    """The child's life: a task at a time, until the parent has gone."""

    def pass_on(record: logging.LogRecord) -> bool:
        """The parent speaks for all its children."""
        os.write(replies.fileno(), _NOTICE + pickle.dumps(record.getMessage()))
        return False

    requests, replies = (os.fdopen(os.dup(number), mode) for number, mode in [(0, "rb"), (1, "wb")])
    log.addFilter(pass_on)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)  # what an experiment prints must not land among the replies
    if os.name == "posix":  # or an experiment's own processes would hold the pipe open
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, replies.fileno()))
    threading.Thread(target=_follow, args=[os.getppid()], daemon=True).start()
    with suppress(EOFError, BrokenPipeError):
        while True:
            task, time_limit = pickle.load(requests)
            try:
                outcome: Outcome | InputError = _attempt(task, time_limit, replies)
            except InputError as error:
                outcome = error
            faulthandler.cancel_dump_traceback_later()
            replies.write(_OUTCOME)
            _send(outcome, replies)
    os._exit(0)


def _attempt(pickled: bytes, time_limit: float, replies: IO[bytes]) -> Outcome:
    def allow(seconds: float) -> None:
        # Its watchdog needs no interpreter lock, so it also ends a loop in compiled code.
        faulthandler.dump_traceback_later(min(seconds, 1e9), file=replies, exit=True)

    allow(max(time_limit, _LOADING))
    modules = len(sys.modules)
    try:
        task = pickle.loads(pickled)
    except Exception as error:
        if fault := cache_fault(error):
            raise fault from error
        cause = f"a worker could not load the experiment ({type(error).__name__}: {error})"
        return Fault(0, f"{cause}. Install what it imports there, or run it with workers=1")
    if len(sys.modules) > modules:
        gc.freeze()  # the imports live as long as the child, so the collector need not visit them
    allow(time_limit + LONGEST_TASK)
    batches = []
    for batch in run_task(task):
        batches.append(batch)
        if len(batches) < len(task):
            os.write(replies.fileno(), _PIECE)
    return batches


def _follow(parent: int) -> None:
    """End when the parent does, even by `kill -9`."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
