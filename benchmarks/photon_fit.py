"""The two-state fit, errors included, beside H2MM_C's, which gives none. One thread each.

python benchmarks/photon_fit.py [--shapes] [--seed N] [--file BURSTS.txt]
"""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from timing import CLOCK, REAL_FILE, Ratio, best_time, conclude, print_row, seeded_parser, span

# isort: split
import H2MM_C
import numpy as np

from twostate import Photons, fit_photons, read_photons, simulate_photons

COUNT_RATE = 1e5
PATIENCE = 12.0
"""The seconds after which H2MM_C is stopped."""
SMALLEST = 10_000
"""Fits of fewer photons are printed, but have no target."""


def cases(shapes: bool, seed: int, file: Path) -> Iterator[tuple[str, Photons]]:
    rng = np.random.default_rng(seed)

    def simulate(speed: float, lengths: list[int], levels=(0.3, 0.7), p1=0.5) -> Photons:
        """One trajectory on the clock's ticks, cut into bursts of these lengths."""
        rate = speed * COUNT_RATE
        whole = simulate_photons(
            efficiencies=levels,
            rates=[[0, rate * (1 - p1)], [rate * p1, 0]],
            count_rate=COUNT_RATE,
            bursts=1,
            burst_photons=sum(lengths),
            seed=rng,
        )
        return Photons(
            np.rint(whole.times / CLOCK) * CLOCK, whole.colours, np.cumsum([0, *lengths])
        )

    usual = [1000] * 200
    for speed in (0.01, 0.1, 1):
        yield f"200,000 photons, k/n = {speed}", simulate(speed, usual)
    if file.exists():
        yield file.name, read_photons(file, clock=CLOCK)
    if shapes:
        yield "1,000 photons", simulate(0.1, [100] * 10)
        yield "10,000 photons", simulate(0.1, [100] * 100)
        yield "10,000, slow and clear", simulate(0.01, [1000] * 10, levels=(0.1, 0.9))
        yield "efficiencies 0.1 and 0.9", simulate(0.01, usual, levels=(0.1, 0.9))
        yield "efficiencies 0.4 and 0.6", simulate(0.01, usual, levels=(0.4, 0.6))
        yield "populations 0.9 and 0.1", simulate(0.01, usual, p1=0.9)
        yield "very unequal lengths", simulate(0.01, [100_000, 30_000, *rng.integers(5, 200, 700)])
        yield "one trajectory of 200,000", simulate(0.01, [200_000], levels=(0.1, 0.9))
        yield "100,000 bursts of 20", simulate(0.01, [20] * 100_000)
        yield "one trajectory of 10 million", simulate(0.01, [10_000_000])


def peer_fit(photons: Photons, states: int, limit: float) -> tuple[float, H2MM_C.h2mm_model, bool]:
    """H2MM_C's time and model, and whether it was stopped at `limit` seconds."""
    ticks = np.split(np.rint(photons.times / CLOCK).astype(np.uint64), photons.offsets[1:-1])
    colours = np.split(photons.colours.astype(np.uint32), photons.offsets[1:-1])
    options = {"squarem": True, "converged_min": 1e-4, "num_cores": 1, "print_func": None}
    start = H2MM_C.factory_h2mm_model(states, 2)
    seconds, model = best_time(
        lambda: H2MM_C.EM_H2MM_C(start, colours, ticks, max_time=limit, **options)
    )
    return seconds, model, seconds >= limit


def compare(name: str, photons: Photons) -> Ratio:
    """Prints both times, and the largest gap between the estimates in units of our errors."""
    peer_time, peer, stopped = peer_fit(photons, 2, PATIENCE)
    fit_photons(photons, states=2)  # loads or compiles the kernels
    our_time, fit = best_time(lambda: fit_photons(photons, states=2), 0.2)

    low, high = np.argsort(peer.obs[:, 1])
    theirs = [*peer.obs[[low, high], 1], *peer.trans[[low, high], [high, low]] / CLOCK]
    ours, errors = (
        np.array([*table["efficiencies"], table["rates"][0][1], table["rates"][1][0]])
        for table in (fit.to_dict(), fit.errors)
    )
    note = f"within {max(abs(ours - theirs) / errors):.2f} errors"
    return print_row(name, our_time, peer_time, note, stopped)


if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("--shapes", action="store_true", help="add awkward shapes of data")
    parser.add_argument("--file", type=Path, default=REAL_FILE, help="bursts on a 50 ns clock")
    print(f"{'':34}{'twostate':>12}{'H2MM_C':>13}")
    rows = [(len(case[1]), compare(*case)) for case in cases(**vars(parser.parse_args()))]
    ratios = [ratio for size, ratio in rows if size >= SMALLEST]
    values, stopped = zip(*ratios, strict=True)
    conclude(
        f"Two states with errors, against H2MM_C, from {SMALLEST:,} photons up",
        f"{span(ratios)}; geometric mean {Ratio(geometric_mean(values), any(stopped))}",
        "40x each; 200x in the mean",
    )
