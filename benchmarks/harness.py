"""What the harness costs over a bare loop, how it scales over workers, and its memory.

python benchmarks/harness.py [--quick]
"""

import tempfile
import time
import tracemalloc
from pathlib import Path

from timing import best_time, conclude, seeded_parser  # isort: skip

import numpy as np

from twostate import Claim, Grid, verify


def trivial(rng):
    return rng.normal(1)


def one_millisecond(rng):
    end = time.thread_time() + 0.001
    while time.thread_time() < end:
        pass
    return rng.normal(1)


def batch(rng, size, cell):
    return rng.normal(1, 1, size)


def whole_budget(experiment, replicates, **details):
    """A band too narrow for any verdict, so that every replicate is drawn."""
    return Claim(
        "c", 1, experiment=experiment, tolerance=1e-9, max_replicates=replicates, **details
    )


def overhead(experiment, replicates):
    """Seconds a replicate, with the store and in a bare loop."""
    rng = np.random.default_rng(0)
    bare, _ = best_time(lambda: np.mean([experiment(rng) for _ in range(replicates)]))
    with tempfile.TemporaryDirectory() as folder:
        claim = whole_budget(experiment, replicates)
        ours, _ = best_time(lambda: verify(claim, workers=1, store=Path(folder) / "store"))
    return ours / replicates, bare / replicates


def wall_time(workers, replicates, seed):
    start = time.perf_counter()
    verify(whole_budget(one_millisecond, replicates), workers=workers, seed=seed)
    return time.perf_counter() - start


def peak_memory(replicates):
    claim = whole_budget(
        batch, replicates, min_replicates=replicates, grid=Grid(cell=range(10_000))
    )
    tracemalloc.start()
    verify(claim, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def costs():
    ours, bare = overhead(one_millisecond, 2000)
    print(f"1 ms replicates: {ours / bare - 1:.1%} over a bare loop")
    ours, bare = overhead(trivial, 500_000)
    print(f"trivial replicates: {(ours - bare) * 1e6:.1f} µs each over a bare loop")
    for replicates in (128, 1280, 12_800):
        print(
            f"10,000 cells of {replicates:,} replicates: {peak_memory(replicates):.0f} MB at most"
        )


if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("--quick", action="store_true", help="only two workers against one")
    options = parser.parse_args()
    one, two = (wall_time(workers, 12_000, options.seed) for workers in (1, 2))
    measured = f"{one / two:.2f}x, start-up included"
    conclude("Two workers against one, on 12 s of replicates", measured, "1.7x")
    if not options.quick:
        costs()
