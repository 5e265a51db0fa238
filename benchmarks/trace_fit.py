"""Times the trace fit, with its errors, against hmmlearn's Gaussian model without.

hmmlearn has its best settings: a start near the answer, and its faster ("scaling") implementation.
"Plain" is the same model, and "default" adds our allowances for real data.
"""

from timing import best_time, conclude, print_row, seeded_parser, span  # isort: skip

import time
from collections.abc import Sequence
from functools import partial

import numpy as np
from hmmlearn.base import ConvergenceMonitor
from hmmlearn.hmm import GaussianHMM

from twostate import Traces, fit_traces, simulate_traces

PLAIN = {
    "exposure": 0.0,
    "molecules_differ": False,
    "cut_bleached": False,
    "outliers": False,
    "correlated_noise": False,
}
PATIENCE = 30
"""hmmlearn is stopped after this many times our default fit's time, but never within 2 s."""
LARGE = 100_000
"""The fewest frames for which there is a target."""
USUAL = {"levels": [0.3, 0.7], "rates": [[0, 2], [3, 0]], "dt": 0.01, "noise": 0.1}
THREE = {"levels": [0.1, 0.5, 0.9], "rates": [[0, 2, 1], [3, 0, 4], [1, 2, 0]]}
CASES = {
    "1 × 216,000 frames": {"frames": 216_000},
    "100 × 2,000, averaged": {"frames": 2000, "traces": 100, "exposure": 1.0},
    "3,000 × 50": {"frames": 50, "traces": 3000},
    "20 × 10,000, noise 0.5 step": {"frames": 10_000, "traces": 20, "noise": 0.2},
    "20 × 10,000, rate × frame 0.3": {"frames": 10_000, "traces": 20, "dt": 0.1},
    "10 × 216,000": {"frames": 216_000, "traces": 10},
    "1 × 150,000 and 500 × 100": {"frames": 200_000, "cuts": range(100, 50_001, 100)},
    "1 × 5,000": {"frames": 5000},
    "1 × 1,000": {"frames": 1000},
    "1 × 5,000, noise 0.5 step": {"frames": 5000, "noise": 0.2},
    "1 × 5,000, 3 states": {"frames": 5000, **THREE},
    "1 × 5,000, 3 states, noise 0.4": {"frames": 5000, **THREE, "noise": 0.16},
    "20 × 10,000, 3 states": {"frames": 10_000, "traces": 20, **THREE},
}


class Impatient(ConvergenceMonitor):
    """Stops hmmlearn after `limit` seconds."""

    def __init__(self, tolerance: float, limit: float) -> None:
        super().__init__(tolerance, n_iter=500, verbose=False)
        self.deadline, self.stopped = time.process_time() + limit, False

    @property
    def converged(self) -> bool:
        self.stopped = not super().converged and time.process_time() > self.deadline
        return self.stopped or super().converged


def peer(traces: Traces, levels: np.ndarray, limit: float) -> Impatient:
    states = len(levels)
    model = GaussianHMM(
        states, n_iter=500, init_params="", implementation="scaling", covars_prior=0
    )
    model.startprob_ = np.full(states, 1 / states)
    model.transmat_ = 0.9 * np.eye(states) + 0.1 / states
    model.means_ = (levels + np.linspace(-0.05, 0.05, states))[:, None]
    model.covars_ = np.full((states, 1), 0.01)
    model.monitor_ = Impatient(model.tol, limit)
    return model.fit(traces.values[:, None], np.diff(traces.offsets)).monitor_


def simulated(cuts: Sequence[int] = (), **settings: object) -> Traces:
    traces = simulate_traces(**settings)
    return Traces.from_arrays(np.split(traces.values, cuts), traces.dt) if cuts else traces


def main(seed: int) -> None:
    for states in (1, 2, 3):
        fit_traces(simulated(**USUAL, frames=1000), states)  # compiles
    print(f"{'':34}{'twostate':>12}{'hmmlearn':>13}{'ratio':>9}")
    large = []
    for name, case in CASES.items():
        traces, levels = simulated(**USUAL | case, seed=seed), np.array((USUAL | case)["levels"])
        plain, fit = best_time(partial(fit_traces, traces, len(levels), **PLAIN), 0.2)
        default, _ = best_time(partial(fit_traces, traces, len(levels)), 0.2)
        theirs, end = best_time(partial(peer, traces, levels, max(PATIENCE * default, 2)), 0.2)
        note = f"plain; log-likelihood {fit.log_likelihood - end.history[-1]:+.1f}"
        ratios = [
            print_row(name, ours, theirs, note, end.stopped)
            for ours, note in ((plain, note), (default, "default"))
        ]
        large += [ratios] * (traces.frames >= LARGE)
    same, ours = map(span, zip(*large, strict=True))
    conclude(f"Traces of {LARGE:,} frames or more, against hmmlearn: its model", same, "10x")
    conclude("The same, with our default's allowances", ours)


if __name__ == "__main__":
    main(seeded_parser(__doc__).parse_args().seed)
