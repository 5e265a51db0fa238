"""Every timing, from a fresh seed: python benchmarks/all.py [--seed N] [NAME...]

Each part runs in a process of its own, and the table at the end gathers their conclusions.
It needs the `peers` dependency group and a quiet machine.
"""

import secrets
import subprocess
import sys
from pathlib import Path

from timing import CONCLUSION, run, seeded_parser

PARTS = {
    "photon_fit": ["--shapes"],
    "photon_states": ["--shapes"],
    "hairpin": [],
    "trace_fit": [],
    "trace_choice": [],
    "chain": [],
    "schemes": [],
    "memory": ["--only", "curves"],
    "table_reading": [],
    "cores": [],
    "harness": ["--quick"],
    "features": [],
    "large_file": [],
    "commands": [],
    "first_run": [],
    "verify": [],
}


def main(names: list[str], seed: int) -> bool:
    """Whether every part ran to its end."""
    print(f"Seed {seed}")
    rows, total, complete = [], 0.0, True
    for name in names:
        print(f"\n# {name}", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        try:
            part = run(sys.executable, script, "--seed", seed, *PARTS[name], PYTHONUTF8="1")
        except subprocess.CalledProcessError as failure:
            print(failure.output)
            rows.append(f"| {name} | FAILED | | |")
            complete = False
            continue
        print(f"{part.output}({part})")
        total += part.seconds
        lines = [line for line in part.output.splitlines() if line.startswith(CONCLUSION)]
        for line in lines or [f"{name} | see its rows above | "]:
            rows.append(f"| {line.removeprefix(CONCLUSION)} | {part.megabytes:,.0f} MB |")
    print("\n| Work | Measured | Target | Peak of the script, with its peer |\n|---|---|---|---|")
    print(*rows, f"\nSeed {seed}; {total:.0f} s in all", sep="\n")
    return complete


if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.set_defaults(seed=secrets.randbelow(10**6))
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(PARTS))
    options = parser.parse_args()
    if unknown := set(options.names) - set(PARTS):
        parser.error(f"{min(unknown)} is not one of {', '.join(PARTS)}")
    sys.exit(not main(options.names or list(PARTS), options.seed))
