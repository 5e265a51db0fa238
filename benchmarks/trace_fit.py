"""Times the trace fit, with its errors, against hmmlearn's two-state Gaussian model without.

hmmlearn runs twice: as it comes, and tuned with a start near the answer and its faster ("scaling")
implementation. A large gain in log-likelihood means that it ended in a wrong optimum.
"""

from timing import best_time, print_row  # isort: skip

import sys
from functools import partial

import numpy as np
from hmmlearn.hmm import GaussianHMM

from twostate import Traces, fit_traces, simulate_traces

PLAIN = {
    "exposure": 0.0,
    "molecules_differ": False,
    "cut_bleached": False,
    "outliers": False,
    "correlated_noise": False,
}
CASES = {
    "1 × 216,000 frames": {"frames": 216_000},
    "100 × 2,000, averaged": {"frames": 2000, "traces": 100, "exposure": 1.0},
    "3,000 × 50": {"frames": 50, "traces": 3000},
    "20 × 10,000, noise 0.5 step": {"frames": 10_000, "traces": 20, "noise": 0.2},
    "20 × 10,000, rate × frame 0.3": {"frames": 10_000, "traces": 20, "dt": 0.1},
    "10 × 216,000": {"frames": 216_000, "traces": 10},
    "1 × 5,000": {"frames": 5000},
}


def peer(traces: Traces, own_start: bool) -> float:
    data = traces.values[:, None], np.diff(traces.offsets)
    if own_start:
        return GaussianHMM(2, n_iter=500, random_state=0).fit(*data).monitor_.history[-1]
    model = GaussianHMM(2, n_iter=500, init_params="", implementation="scaling", covars_prior=0)
    model.startprob_, model.transmat_ = [0.5, 0.5], [[0.95, 0.05], [0.05, 0.95]]
    model.means_, model.covars_ = [[0.25], [0.75]], [[0.01], [0.01]]
    return model.fit(*data).monitor_.history[-1]


def main(seed: int) -> None:
    usual = {"levels": [0.3, 0.7], "rates": [[0, 2], [3, 0]], "dt": 0.01, "noise": 0.1}
    fit_traces(simulate_traces(**usual, frames=1000))  # compiles
    print(f"{'':34}{'twostate':>12}{'hmmlearn':>13}{'ratio':>9}")
    for name, case in CASES.items():
        traces = simulate_traces(**usual | case, seed=seed)
        theirs, reached = best_time(partial(peer, traces, own_start=True))
        tuned, height = best_time(partial(peer, traces, own_start=False))
        for label, options in (("plain", PLAIN), ("default", {})):
            ours, fit = best_time(partial(fit_traces, traces, **options))
            note = f"{label}; {tuned / ours:.1f}x its tuned call"
            if options:
                note += f"; log-likelihood {fit.log_likelihood - reached:+.1f} and "
                note += f"{fit.log_likelihood - height:+.1f} against the two"
            print_row(name, ours, theirs, note)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
