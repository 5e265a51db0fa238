"""What the benchmarks share: one thread, CPU time, processes of their own, and rows of ratios.

Import this before NumPy, so that the limit on threads takes hold.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import psutil

_USERS_ENVIRONMENT = dict(os.environ)
for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

CLOCK = 50e-9
REAL_FILE = Path(__file__).parents[2] / "shared/data/photons/h2mm_bursts_2colour.txt"
TWOSTATE = Path(sys.executable).with_name("twostate")
CONCLUSION = "=> "

Outcome = TypeVar("Outcome")


class Run(NamedTuple):
    seconds: float
    """By the wall clock, start-up included."""
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def seeded_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=0)
    return parser


def best_time(
    work: Callable[[], Outcome], budget: float = 0.5, clock: Callable[[], float] = time.process_time
) -> tuple[float, Outcome]:
    """The least time of as many runs as start within `budget` seconds, and the outcome."""
    times: list[float] = []
    while True:
        start = clock()
        outcome = work()
        times.append(clock() - start)
        if sum(times) >= budget:
            return min(times), outcome


def run(*words: object, **environment: str) -> Run:
    """A process of its own, free to use every core. Its memory is read 100 times a second."""
    command, start, peak = [str(word) for word in words], time.perf_counter(), 0
    variables = _USERS_ENVIRONMENT | environment
    with (
        psutil.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=variables) as process,
        ThreadPoolExecutor(1) as reader,
    ):
        reading = reader.submit(process.communicate)
        while wait([reading], 0.01).not_done:
            with suppress(psutil.Error):  # it has just ended
                peak = max(peak, process.memory_info().rss)
        seconds, output = time.perf_counter() - start, reading.result()[0]
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command, output)
    return Run(seconds, peak / 1e6, output)


class Ratio(NamedTuple):
    """The peer's time over ours. If the peer was `stopped`, the true ratio is larger."""

    value: float
    stopped: bool = False

    def __str__(self) -> str:
        return "more than " * self.stopped + f"{self.value:.{int(self.value < 20)}f}x"


def print_row(case: str, ours: float, peer: float, note: str = "", stopped: bool = False) -> Ratio:
    ratio = Ratio(peer / ours, stopped)
    print(f"{case:34}{ours * 1e3:9.1f} ms{peer * 1e3:10.0f} ms{ratio!s:>9}  {note}", flush=True)
    return ratio


def span(ratios: Sequence[Ratio]) -> str:
    return f"{min(ratios)} to {max(ratios)}"


def conclude(work: str, measured: object, target: str = "none") -> None:
    """A row of the table that all.py gathers."""
    print(f"{CONCLUSION}{work} | {measured} | {target}", flush=True)
