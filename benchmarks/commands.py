"""What a user waits for at the command line, by the wall clock, once the kernels are compiled."""

import tempfile
from pathlib import Path

import numpy as np
from timing import CLOCK, REAL_FILE, TWOSTATE, conclude, run, seeded_parser

from twostate import simulate_traces

PLAN = """plan --efficiencies 0.3 0.7 --population 0.5 --relaxation-rate 1e5 --count-rate 1e5
    --burst-photons 1000 --precision 0.1"""
FILES = 3000


def short_files(folder: Path, seed: int) -> None:
    model = {"levels": [0.3, 0.7], "rates": [[0, 2], [3, 0]], "dt": 0.01, "noise": 0.1}
    for number, trace in enumerate(simulate_traces(**model, frames=100, traces=FILES, seed=seed)):
        rows = np.column_stack([np.arange(len(trace)) * model["dt"], trace])
        np.savetxt(folder / f"{number}.csv", rows, "%.4f", ",", header="time,FRET", comments="")


def main(seed: int) -> None:
    def time(work: str, target: str, *words: object, runs: int = 2) -> None:
        conclude(work, min(run(TWOSTATE, *words) for _ in range(runs)), target)

    time("`--help`", "0.4 s", "--help", runs=3)
    time("`plan`", "1.5 s", *PLAN.split())
    time("`formulas`", "none", "formulas", runs=1)
    if REAL_FILE.exists():
        fit = "fit", "photons", REAL_FILE, "--clock", CLOCK, "--seed", seed
        time("`fit photons --states 2` on the real burst file", "4 s", *fit, "--states", 2)
        time("`fit photons` on the real burst file", "none", *fit, runs=1)
    with tempfile.TemporaryDirectory() as folder:
        short_files(Path(folder), seed)
        work = f"`fit traces` on {FILES:,} files of 100 frames"
        time(work, "none", "fit", "traces", folder, runs=1)


if __name__ == "__main__":
    main(seeded_parser(__doc__).parse_args().seed)
