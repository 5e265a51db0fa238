"""The relaxation rate of diffusing molecules over a background: its bias, and how often the 95%
interval holds it, in the bare two-state fit and in the default analysis."""

from dataclasses import replace

import numpy as np
from timing import seeded_parser

from twostate import analyse_photons, fit_photons
from twostate.numerics.bursts.search import Search, find_bursts
from twostate.numerics.bursts.simulate import simulate_stream

GRAZING = {"miss": 1.0, "bursts": 8000, "burst_rate": 10}
INSTRUMENTS = [
    {"count_rate": 2e5, "duration": 3e-4, "background": 2000},
    {"count_rate": 5e4, "duration": 2e-3, "background": 1000},
    {"count_rate": 5e4, "duration": 2e-3, "background": 1000, "alternation": 1e-4},
    {"count_rate": 1.2e5, "duration": 8e-4, "background": 3000, **GRAZING},
    {"count_rate": 2.5e5, "duration": 6e-4, "background": 1500, "alternation": 5e-5, **GRAZING},
]


def outcome(fits: list, truth: float) -> str:
    given = [fit for fit in fits if fit.relaxation_rate]
    ratios = np.array([fit.relaxation_rate for fit in given]) / truth
    ends = [fit.intervals["relaxation_rate"] for fit in given]
    others = [(x.model, x.flags and x.flags[0].name) for x in fits if not x.relaxation_rate]
    return (
        f"{ratios.mean():.3f} ± {ratios.std(ddof=1) / len(given) ** 0.5:.3f}; covered "
        f"{sum(low <= truth <= high for low, high in ends)} of {len(given)}; no rate: {others}"
    )


def main(measurements: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    for instrument in INSTRUMENTS:
        for rate in (100, 1000):
            molecule = {"efficiencies": [0.25, 0.75], "rates": [[0, rate], [rate, 0]]}
            fits = {"bare": [], "default": []}
            for _ in range(measurements):
                stream = simulate_stream(**molecule, **{"bursts": 2000} | instrument, seed=rng)
                photons, _ = find_bursts(stream, stream.routing, Search())
                fits["bare"].append(fit_photons(replace(photons, surroundings=None), states=2))
                fits["default"].append(analyse_photons(photons))
            print(f"{instrument}, {rate}/s")
            for name, each in fits.items():
                print(f"  {name}: {outcome(each, 2 * rate)}", flush=True)


if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("--measurements", type=int, default=20, help="for each setting")
    options = parser.parse_args()
    main(options.measurements, options.seed)
