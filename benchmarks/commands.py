"""What a user waits for at the command line, by the wall clock, once the kernels are compiled."""

import tempfile
from pathlib import Path

import numpy as np
from timing import CLOCK, REAL_FILE, TWOSTATE, conclude, run, seeded_parser

from twostate import simulate_traces
from twostate.files.photon_hdf5 import write_photon_hdf5
from twostate.numerics.bursts.brownian import simulate_solution

PLAN = """plan --efficiencies 0.3 0.7 --population 0.5 --relaxation-rate 1e5 --count-rate 1e5
    --burst-photons 1000 --precision 0.1"""
PLAN_SERIES = """plan --scheme A<->B:kon*c,koff --values kon=2 c=1,10,30 koff=20 --levels 0.3 0.7
    --noise 0.1 --dt 0.01 --frames 1000 --precision 0.02"""
FILES = 3000


def short_files(folder: Path, seed: int) -> None:
    model = {"levels": [0.3, 0.7], "rates": [[0, 2], [3, 0]], "dt": 0.01, "noise": 0.1}
    for number, trace in enumerate(simulate_traces(**model, frames=100, traces=FILES, seed=seed)):
        rows = np.column_stack([np.arange(len(trace)) * model["dt"], trace])
        np.savetxt(folder / f"{number}.csv", rows, "%.4f", ",", header="time,FRET", comments="")


def ten_minutes(path: Path, lasers: str, seed: int) -> None:
    """Ten bursts a second, of molecules that blink, spread and differ in brightness."""
    molecule = {"efficiencies": [0.25, 0.75], "rates": [[0, 1000], [1000, 0]]}
    artefacts = {"brightness": [1, 0.7], "spread": 0.04, "blinking": (1500, 3e-4)}
    rng = np.random.default_rng(seed)
    stream = simulate_solution(rng, **molecule, **artefacts, lasers=lasers, seconds=600)
    write_photon_hdf5(path, stream, {"seed": seed})


def main(seed: int) -> None:
    def time(work: str, target: str, *words: object, runs: int = 2) -> None:
        conclude(work, min(run(TWOSTATE, *words) for _ in range(runs)), target)

    time("`--help`", "0.4 s", "--help", runs=3)
    time("`plan`", "1.5 s", *PLAN.split())
    time("`plan --scheme`, a series of traces", "none", *PLAN_SERIES.split())
    time("`formulas` of a three-state scheme", "none", "formulas", "E <-> ES <-> EP; EP -> E")
    time("`formulas`", "none", "formulas", runs=1)
    if REAL_FILE.exists():
        fit = "fit", "photons", REAL_FILE, "--clock", CLOCK, "--seed", seed
        time("`fit photons --states 2` on the real burst file", "4 s", *fit, "--states", 2)
        time("`fit photons` on the real burst file", "5 s", *fit)
        three = REAL_FILE.with_name("h2mm_bursts_3stream.txt")
        time("`fit photons` on the same with three streams", "5 s", *fit[:2], three, *fit[3:])
    with tempfile.TemporaryDirectory() as folder:
        for lasers in ("one", "alternating"):
            ten_minutes(path := Path(folder, f"{lasers}.hdf5"), lasers, seed)
            time(f"`fit photons` on ten minutes; lasers: {lasers}", "15 s", "fit", "photons", path)
    with tempfile.TemporaryDirectory() as folder:
        short_files(Path(folder), seed)
        work = f"`fit traces` on {FILES:,} files of 100 frames"
        time(work, "none", "fit", "traces", folder, runs=1)


if __name__ == "__main__":
    main(seeded_parser(__doc__).parse_args().seed)
