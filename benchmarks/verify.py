"""`twostate verify` by the wall clock: the first time, after that, and on one core."""

import tempfile
from pathlib import Path

import psutil
from timing import TWOSTATE, Run, conclude, run, seeded_parser


def main(seed: int, full: bool) -> None:
    available = psutil.Process().cpu_affinity()
    with tempfile.TemporaryDirectory() as folder:

        def verify(name: str, cores: int, *options: str) -> Run:
            # One worker is not one core: the main process derives and judges beside it.
            psutil.Process().cpu_affinity(available[:cores])
            words = "verify", "--seed", seed, "--json", "--out", Path(folder, name), *options
            return run(TWOSTATE, *words, NUMBA_CACHE_DIR=str(Path(folder, "kernels")))

        conclude("First run of `verify`", verify("first", 2), "75 s")
        two, one = verify("two", 2), verify("one", 1)
        conclude("`verify`", two)
        same = "the same" if one.output == two.output else "DIFFERENT"
        measured = f"{one.seconds / two.seconds:.2f}x; {same} numbers"
        conclude("Two cores against one, on `verify`", measured, "1.7x")
        if full:
            conclude("`verify --effort full`", verify("full", 2, "--effort", "full"), "1,800 s")


if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("--full", action="store_true", help="also at full effort")
    main(**vars(parser.parse_args()))
