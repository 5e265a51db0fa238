"""Times the default trace fit, which chooses the scheme, on 200,000 frames."""

from timing import best_time, conclude, seeded_parser  # isort: skip

from functools import partial

import numpy as np
from scipy.signal import lfilter

from twostate import Traces, fit_traces, simulate_traces

FRAMES = 200_000
TWO = {"levels": [0, 1], "rates": [[0, 3], [5, 0]]}
CHAIN = {"levels": [0, 1, 2, 3], "rates": 2 * np.eye(4, k=1) + 3 * np.eye(4, k=-1)}
HIDDEN = {
    "scheme": "A <-> B <-> C <-> D <-> A : a, b, c, c, b, a, d, d; level x = A B; level y = C D",
    "values": {"a": 0.3, "b": 1, "c": 15, "d": 0.5},
    "levels": [0, 1],
}
CASES = {
    "two states": (TWO, 1, 0.0),
    "two states, 100 traces": (TWO, 100, 0.0),
    "two states, wander": (TWO, 1, 0.04),
    "four levels": (CHAIN, 1, 0.0),
    "four levels, 100 traces": (CHAIN, 100, 0.0),
    "four states on two levels": (HIDDEN, 1, 0.0),
    "four states on two levels, wander": (HIDDEN, 1, 0.04),
}


def simulated(molecule: dict, traces: int, wander: float, seed: int) -> Traces:
    camera = {"dt": 0.01, "frames": FRAMES // traces, "traces": traces, "exposure": 1}
    data = simulate_traces(**molecule, **camera, noise=0.2, seed=seed)
    baseline = lfilter([wander], [1, -0.9], np.random.default_rng(seed + 1).normal(size=FRAMES))
    return data.with_values("signal", data.values + baseline)


def main(seed: int) -> None:
    times: dict[str, list[float]] = {"two": [], "four": []}
    for name, case in CASES.items():
        work = partial(fit_traces, simulated(*case, seed))
        work()  # compiles
        seconds, fit = best_time(work, 0.1)
        times[name.split()[0]].append(seconds)
        print(f"{name:36}{seconds:6.2f} s   {fit.model}")
    spans = (f"{min(each):.1f} to {max(each):.1f} s" for each in times.values())
    conclude("Default trace fit of 200,000 frames: two states; four", "; ".join(spans), "3 s; 15 s")


if __name__ == "__main__":
    main(seeded_parser(__doc__).parse_args().seed)
