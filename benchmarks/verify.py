"""`twostate verify` by the wall clock: the first time, after that, and on one core."""

import tempfile
from pathlib import Path

from timing import TWOSTATE, Run, conclude, run, seeded_parser


def main(seed: int, full: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:

        def verify(name: str, cores: str, *options: str) -> Run:
            words = "verify", "--seed", seed, "--json", "--out", Path(folder, name), *options
            limits = {"LOKY_MAX_CPU_COUNT": cores, "NUMBA_NUM_THREADS": cores}
            return run(TWOSTATE, *words, NUMBA_CACHE_DIR=str(Path(folder, "kernels")), **limits)

        conclude("`verify`, compilation included", verify("first", "2"), "120 s")
        two, one = verify("two", "2"), verify("one", "1")
        conclude("`verify`", two, "45 s")
        same = "the same" if one.output == two.output else "DIFFERENT"
        measured = f"{one.seconds / two.seconds:.2f}x; {same} numbers"
        conclude("Two cores against one, on `verify`", measured, "1.7x")
        if full:
            done = verify("full", "2", "--effort", "full")
            conclude("`verify --effort full`", done, "1,800 s")


if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("--full", action="store_true", help="also at full effort")
    main(**vars(parser.parse_args()))
