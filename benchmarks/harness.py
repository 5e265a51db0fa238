"""What the harness costs over a bare loop, how it scales over workers, and its memory.

python benchmarks/harness.py [--quick | --papers]
"""

import json
import tempfile
import time
import tracemalloc
from pathlib import Path

from timing import TWOSTATE, best_time, conclude, run, seeded_parser  # isort: skip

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


def papers(seed):
    """`twostate verify` and its report, on two cores and on one. Run it once first, to compile."""
    runs = []
    for cores in ("2", "1"):
        with tempfile.TemporaryDirectory() as folder:
            words = "verify", "--json", "--seed", seed, "--out", folder
            runs.append(run(TWOSTATE, *words, LOKY_MAX_CPU_COUNT=cores, NUMBA_NUM_THREADS=cores))
    two, one = runs
    same = "the same" if json.loads(two.output) == json.loads(one.output) else "DIFFERENT"
    conclude("twostate verify, on two cores", f"{two.seconds:.0f} s", "45 s")
    measured = f"{one.seconds / two.seconds:.2f}x; {same} numbers"
    conclude("Two cores against one, on twostate verify", measured, "1.7x")


def workers(seed):
    one, two = (wall_time(count, 12_000, seed) for count in (1, 2))
    measured = f"{one / two:.2f}x, start-up included"
    conclude("Two workers against one, on 12 s of replicates", measured, "1.7x")


if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("--quick", action="store_true", help="only two workers against one")
    parser.add_argument("--papers", action="store_true", help="only the papers' own claims")
    options = parser.parse_args()
    (papers if options.papers else workers)(options.seed)
    if not options.quick and not options.papers:
        costs()
