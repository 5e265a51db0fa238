"""`twostate verify` by the wall clock: the first time, after that, and on one core."""

import json
import tempfile
from pathlib import Path

from timing import TWOSTATE, Run, conclude, run, seeded_parser


def numbers(done: Run) -> list[tuple[str, str, list]]:
    claims = json.loads(done.output)["claims"]
    return [(claim["id"], claim["verdict"], claim["cells"]) for claim in claims]


def main(seed: int, full: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:

        def verify(name: str, *options: object) -> Run:
            words = "verify", "--seed", seed, "--json", "--out", Path(folder, name), *options
            return run(TWOSTATE, *words, NUMBA_CACHE_DIR=str(Path(folder, "kernels")))

        conclude("`verify`, compilation included", verify("first", "--workers", 2), "120 s")
        two, one = verify("two", "--workers", 2), verify("one", "--workers", 1)
        conclude("`verify`", two, "45 s")
        same = "the same" if numbers(one) == numbers(two) else "DIFFERENT"
        measured = f"{one.seconds / two.seconds:.2f}x; {same} numbers"
        conclude("Two cores against one, on `verify`", measured, "1.7x")
        if full:
            done = verify("full", "--workers", 2, "--effort", "full")
            conclude("`verify --effort full`", done, "1,800 s")


if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("--full", action="store_true", help="also at full effort")
    main(**vars(parser.parse_args()))
