"""Each feature that takes data, on small, usual and tenfold inputs, and how its cost grows.

A call in Python has its CPU time and the memory that it allocates. A command has its wall time and
its process's peak, start-up included.
"""

from timing import TWOSTATE, best_time, conclude, run, seeded_parser  # isort: skip

import tempfile
import tracemalloc
from collections.abc import Callable
from contextlib import chdir
from functools import partial

import twostate as ts

SIZES = (5_000, 50_000, 500_000)
"""Photons or frames."""
BURST, TRACE = 100, 2500
SERIES = {"scheme": "A <-> B : kon * c, koff", "conditions": [{"c": 1}, {"c": 1}]}
COMMANDS = (
    f"simulate photons --bursts {{bursts}} --burst-photons {BURST} --seed {{seed}} --out p.csv",
    "inspect p.csv",
    "fit photons p.csv --states 2",
    "fit photons p.csv --report p.html",
    "fit photons p.csv --scheme A<->B",
    f"simulate traces --traces {{traces}} --frames {TRACE} --seed {{seed}} --out t.csv",
    "simulate bead --frames {size} --seed {seed} --out b.csv",
    "fit traces t.csv",
    "fit traces t.csv --scheme A<->B",
    "caliber t.csv",
    "memory t.csv",
)


def calls(size: int, seed: int) -> dict[str, Callable[[], object]]:
    """The files are those that `COMMANDS` write."""
    bursts = {"count_rate": 5e4, "bursts": size // BURST, "burst_photons": BURST, "seed": seed}
    three = ts.simulate_photons(
        efficiencies=[0.15, 0.5, 0.85], rates=[[0, 500, 0], [500, 0, 500], [0, 500, 0]], **bursts
    )
    two = {"efficiencies": [0.3, 0.7], "rates": [[0, 1000], [1000, 0]]}
    camera = {"levels": [0.3, 0.7], "rates": [[0, 2], [2, 0]], "dt": 0.01, "noise": 0.08}
    photons, traces = ts.read_photons("p.csv"), ts.read_traces("t.csv")
    return {
        "simulate_photons": partial(ts.simulate_photons, **two, **bursts),
        "read_photons": partial(ts.read_photons, "p.csv"),
        "fit_photons, 2 states": partial(ts.fit_photons, photons, 2),
        "fit_photons, 3 states": partial(ts.fit_photons, three, 3),
        "fit_photons, model chosen": partial(ts.fit_photons, photons),
        "fit_photons, a series": partial(ts.fit_photons, [photons, photons], **SERIES),
        "simulate_traces": partial(
            ts.simulate_traces, **camera, frames=TRACE, traces=size // TRACE, seed=seed
        ),
        "simulate_bead": partial(ts.simulate_bead, frames=size, seed=seed),
        "read_traces": partial(ts.read_traces, "t.csv"),
        "fit_traces": partial(ts.fit_traces, traces),
        "fit_traces, a series": partial(ts.fit_traces, [traces, traces], **SERIES),
        "caliber": partial(ts.caliber, traces),
        "memory": partial(ts.memory, traces),
    }


def cost(call: Callable[[], object]) -> tuple[float, float]:
    """Seconds and megabytes, from separate runs because tracing slows the call."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return best_time(call, 0.1)[0], peak / 1e6


def main(seed: int) -> None:
    costs: dict[str, list[tuple[float, float]]] = {}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            shape = {"size": size, "bursts": size // BURST, "traces": size // TRACE, "seed": seed}
            for command in COMMANDS:
                done = run(TWOSTATE, *command.format(**shape).split())
                name = "twostate " + (command.split(" --")[0] if "{" in command else command)
                costs.setdefault(name, []).append(done[:2])
            for name, call in calls(size, seed).items():
                if size == SIZES[0]:
                    call()  # loads the modules and kernels
                costs.setdefault(f"{name}()", []).append(cost(call))

    print(f"{'':44}", *(f"{size:>21,}" for size in SIZES), "  growth: time, memory")
    slower, larger = {}, {}
    for name, row in costs.items():
        slower[name], larger[name] = (ten / one for one, ten in zip(*row[-2:], strict=True))
        cells = (f"{seconds:9.4f} s{megabytes:7.1f} MB" for seconds, megabytes in row)
        print(f"{name:44}", *cells, f"{slower[name]:8.1f}x{larger[name]:6.1f}x")
    for what, growth, target in (("time", slower, "12x"), ("memory", larger, "10x")):
        worst = max(growth, key=growth.__getitem__)
        conclude(f"Ten times the data: {what}", f"at most {growth[worst]:.1f}x ({worst})", target)


if __name__ == "__main__":
    main(seeded_parser(__doc__).parse_args().seed)
