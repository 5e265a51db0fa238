"""One large two-state fit on two cores and on one, by the wall clock."""

import time
from functools import partial

from timing import best_time, conclude, print_row, seeded_parser, span  # isort: skip

import numba

from twostate import fit_photons, simulate_photons

MOLECULE = {"efficiencies": [0.3, 0.7], "rates": [[0, 500], [500, 0]], "count_rate": 1e5}
SHAPES = {"100,000 bursts of 200": (100_000, 200), "one trajectory of 10 million": (1, 10**7)}


def main(seed: int) -> None:
    print(f"{'':34}{'two cores':>12}{'one':>13}")
    ratios, same = [], True
    for name, (bursts, length) in SHAPES.items():
        photons = simulate_photons(**MOLECULE, bursts=bursts, burst_photons=length, seed=seed)
        fit_photons(photons, states=2)  # loads or compiles the kernels
        timed = []
        for threads in (2, 1):
            numba.config.NUMBA_NUM_THREADS = threads
            timed.append(best_time(partial(fit_photons, photons, 2), 1, time.perf_counter))
        (two, shared), (one, alone) = timed
        ratios.append(print_row(name, two, one))
        same &= shared.to_dict() == alone.to_dict()
    measured = f"{span(ratios)}; {'the same' if same else 'DIFFERENT'} numbers"
    conclude("Two cores against one, on one large fit", measured, "1.7x")


if __name__ == "__main__":
    main(seeded_parser(__doc__).parse_args().seed)
