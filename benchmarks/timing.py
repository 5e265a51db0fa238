"""What the benchmarks share: one thread, CPU time, and a table of ratios.

Import this before NumPy, so that the limit on threads takes hold.
"""

import os
import time
from collections.abc import Callable
from typing import TypeVar

for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

Outcome = TypeVar("Outcome")


def best_time(work: Callable[[], Outcome], budget: float = 0.5) -> tuple[float, Outcome]:
    """The least CPU time of as many runs as start within `budget` seconds, and the outcome."""
    times: list[float] = []
    while True:
        start = time.process_time()
        outcome = work()
        times.append(time.process_time() - start)
        if sum(times) >= budget:
            return min(times), outcome


def print_row(case: str, ours: float, peer: float, note: str = "") -> None:
    print(
        f"{case:34}{ours * 1e3:9.1f} ms{peer * 1e3:10.0f} ms{peer / ours:8.0f}x  {note}", flush=True
    )
