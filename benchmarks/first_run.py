"""A command's first run, from an empty cache of kernels, by the wall clock."""

import tempfile
from contextlib import chdir
from pathlib import Path

from timing import CLOCK, REAL_FILE, TWOSTATE, conclude, run, seeded_parser

ENZYME = "E <-> ES : kon * c, koff; ES <-> EP; EP -> E : kcat; level dark = E; level lit = ES EP"


def main(seed: int) -> None:
    def first(work: str, target: str, *words: object) -> None:
        with tempfile.TemporaryDirectory() as kernels:
            done = run(TWOSTATE, *words, NUMBA_CACHE_DIR=kernels)
        conclude(f"First run of {work}", done, target)

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        run(TWOSTATE, "simulate", "photons", "--seed", seed, "--out", "photons.csv")
        run(TWOSTATE, "simulate", "traces", "--seed", seed, "--out", "traces.csv")
        Path("my.scheme").write_text(ENZYME)
        first("`fit photons`", "20 s", "fit", "photons", "photons.csv")
        if REAL_FILE.exists():
            real = "fit", "photons", REAL_FILE, "--clock", CLOCK
            first("`fit photons` on the real burst file", "20 s", *real)
        first("`fit traces`", "10 s", "fit", "traces", "traces.csv")
        first("`verify my.scheme`", "20 s", "verify", "my.scheme", "--seed", seed)


if __name__ == "__main__":
    main(seeded_parser(__doc__).parse_args().seed)
