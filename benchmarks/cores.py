"""The default analyses, and one large two-state fit, on two cores and on one, by the wall clock."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from timing import CLOCK, REAL_FILE, best_time, conclude, print_row, seeded_parser, span

# isort: split
import numba
from commands import ten_minutes
from trace_choice import CASES, simulated

from twostate import fit_photons, fit_traces, read_photons, simulate_photons

MOLECULE = {"efficiencies": [0.3, 0.7], "rates": [[0, 500], [500, 0]], "count_rate": 1e5}
SHAPES = {"100,000 bursts of 200": (100_000, 200), "one trajectory of 10 million": (1, 10**7)}

Cases = Iterator[tuple[str, Callable[[], Any]]]


def default_photons(seed: int) -> Cases:
    if REAL_FILE.exists():
        yield REAL_FILE.name, partial(fit_photons, read_photons(REAL_FILE, clock=CLOCK))
    with TemporaryDirectory() as folder:
        ten_minutes(path := Path(folder) / "photons.hdf5", "alternating", seed)
        yield "ten minutes, alternating lasers", partial(fit_photons, read_photons(path))


def default_traces(seed: int) -> Cases:
    for name in (
        "two states",
        "two states, 100 traces",
        "four levels",
        "four states on two levels",
    ):
        yield name, partial(fit_traces, simulated(*CASES[name], seed))


def two_states(seed: int) -> Cases:
    for name, (bursts, length) in SHAPES.items():
        photons = simulate_photons(**MOLECULE, bursts=bursts, burst_photons=length, seed=seed)
        yield name, partial(fit_photons, photons, 2)


WORK = {
    "photons": ("the default photon analysis", default_photons),
    "traces": ("the default fit of 200,000 frames", default_traces),
    "two-states": ("one large two-state fit", two_states),
}


def compare(work: str, cases: Cases) -> None:
    ratios, same = [], True
    for name, fit in cases:
        fit()  # loads or compiles the kernels
        timed = []
        for threads in (1, 2):
            numba.config.NUMBA_NUM_THREADS = threads
            timed.append(best_time(fit, 1, time.perf_counter))
        (one, alone), (two, shared) = timed
        ratios.append(print_row(name, two, one))
        same &= shared.to_dict() == alone.to_dict()
    measured = f"{span(ratios)}; {'the same' if same else 'DIFFERENT'} numbers"
    conclude(f"Two cores against one, on {work}", measured, "1.7x")


if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("--only", choices=WORK)
    options = parser.parse_args()
    print(f"{'':34}{'two cores':>12}{'one':>13}")
    for key, (work, cases) in WORK.items():
        if options.only in (None, key):
            compare(work, cases(options.seed))
