"""What background does to the rates of diffusing molecules, with and without trimmed edges."""

import numpy as np

from twostate import fit_photons
from twostate.numerics.bursts.search import Search, find_bursts
from twostate.numerics.bursts.simulate import simulate_stream

SEEDS, MOLECULES = 10, 2000
INSTRUMENTS = [
    {"count_rate": 2e5, "duration": 3e-4, "background": 2000},
    {"count_rate": 5e4, "duration": 2e-3, "background": 1000},
    {"count_rate": 5e4, "duration": 2e-3, "background": 1000, "alternation": 1e-4},
]


def main() -> None:
    for instrument in INSTRUMENTS:
        for rate in (100, 1000):
            molecule = {"efficiencies": [0.25, 0.75], "rates": [[0, rate], [rate, 0]]}
            ratios, covered = np.empty((2, 2, SEEDS))
            for seed in range(SEEDS):
                stream = simulate_stream(**molecule, **instrument, bursts=MOLECULES, seed=seed)
                for row, search in enumerate([Search(keep_edges=True), Search()]):
                    fit = fit_photons(find_bursts(stream, stream.routing, search)[0], states=2)
                    low, high = fit.intervals["relaxation_rate"]
                    ratios[row, seed] = fit.relaxation_rate / (2 * rate)
                    covered[row, seed] = low <= 2 * rate <= high
            print(f"{instrument}, {rate}/s")
            for name, ratio, hits in zip(["whole", "trimmed"], ratios, covered, strict=True):
                error = ratio.std(ddof=1) / SEEDS**0.5
                print(f"  {name}: {ratio.mean():.3f} ± {error:.3f}; covered {hits.mean():.0%}")


if __name__ == "__main__":
    main()
