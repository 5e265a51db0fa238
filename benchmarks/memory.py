"""The memory curves against deeptime's counts at the same lags, and the whole analysis.

The data are 100 traces of 216,000 frames. deeptime's time is linear in the traces, so it counts
`--peer-traces` of them (2 by default) and its time is scaled up.
"""

from timing import best_time, conclude, print_row, seeded_parser, span  # isort: skip

import time
import tracemalloc
from functools import partial

import numpy as np

from twostate import Traces, memory, simulate_chain, simulate_traces
from twostate.numerics.memory import Lags, chosen_lags, lagged_counts, log_lags, memory_curves
from twostate.theory.memory.reconstructions import RECONSTRUCTIONS

SIZE = {"frames": 216_000, "traces": 100}


def curves(states: Traces, lags: Lags) -> list:
    found = memory_curves(states, lags.resets, lags.delays)
    return [found.correlation.error, found.divergence.error]


def deeptime_counts(traces: list[np.ndarray], lags: np.ndarray) -> np.ndarray:
    from deeptime.markov import TransitionCountEstimator

    counters = (TransitionCountEstimator(int(lag), "sliding") for lag in lags)
    return np.array([counter.fit_fetch(traces).count_matrix for counter in counters])


def against_deeptime(peer_traces: int, seed: int) -> None:
    ratios = []
    print(f"{'':34}{'twostate':>12}{'deeptime':>13}{'ratio':>9}")
    for bins, jump in ((2, 0.001), (2, 0.4), (4, 0.4), (12, 0.001), (12, 0.4), (16, 0.4)):
        weights = np.full((bins, bins), jump / (bins - 1))
        np.fill_diagonal(weights, 1 - jump)
        states = simulate_chain(weights, **SIZE, seed=seed)
        lags = Lags(np.array([10, 25, 50]), log_lags(3000))
        chosen_lags(states)  # loads the kernel
        ours, _ = best_time(partial(curves, states, lags), 0.1)
        some = [trace.astype(np.int32) for trace in list(states)[:peer_traces]]
        deeptime_counts(some, lags.needed[1:2])
        peer, counts = best_time(partial(deeptime_counts, some, lags.needed[1:]), 0.1)
        same = np.array_equal(
            counts, lagged_counts(Traces.from_arrays(some, 1), lags.needed[1:])[0]
        )
        note = f"{len(lags.needed) - 1} lags; {'equal' if same else 'DIFFERENT'} counts"
        scaled = peer * len(states) / len(some)
        ratios.append(print_row(f"{bins} bins, jumps {jump} a frame", ours, scaled, note))
    conclude("Lag counts, against deeptime", span(ratios), "20x")


def whole_analysis(seed: int) -> None:
    model = {"levels": [0.1, 0.1, 0.9, 0.9], "rates": RECONSTRUCTIONS["balanced"].rates, "dt": 0.1}
    for name, noise in (("states", 0), ("a noisy signal", 0.24)):
        memory(simulate_traces(**model, noise=noise, frames=20_000))  # loads the kernels
        traces = simulate_traces(**model, noise=noise, **SIZE, seed=seed)
        tracemalloc.start()
        start = time.process_time()
        result = memory(traces)
        spent, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"The whole analysis of {name}: {spent:.1f} s, and {peak / 1e6:.0f} MB beyond the "
            f"data's {traces.values.nbytes / 1e6:.0f}; p = {result.beyond_noise.p_value:.2g}",
            flush=True,
        )


if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("--peer-traces", type=int, default=2)
    parser.add_argument("--only", choices=["curves", "whole"])
    options = parser.parse_args()
    if options.only != "whole":
        against_deeptime(options.peer_traces, options.seed)
    if options.only != "curves":
        whole_analysis(options.seed)
