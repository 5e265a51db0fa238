"""Reading a clean table, against pandas.read_csv: `python benchmarks/tables.py`."""

import tempfile
from functools import partial
from pathlib import Path

from timing import best_time, conclude, seeded_parser  # isort: skip

import numpy as np
import pandas as pd

from twostate import read_photons, read_traces
from twostate.files.reading import decode, read_bytes
from twostate.files.table import parse_table


def tables(rows: int, seed: int) -> dict[str, pd.DataFrame]:
    rng, frames = np.random.default_rng(seed), np.arange(rows)
    times = rng.exponential(2e-5, rows).cumsum().round(9)
    photons = {"burst": frames // 100, "time": times, "colour": rng.integers(2, size=rows)}
    trace = {"time": frames / 100, "signal": rng.normal(size=rows).round(4)}
    return {"photons": pd.DataFrame(photons), "trace": pd.DataFrame(trace)}


def main(seed: int) -> None:
    ratios = []
    print("Time over pandas': the table alone, and with its hash, checks and data type.")
    print(f"{'':26}{'pandas':>11}{'table':>8}{'all':>8}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows in (1000, 30_000, 1_000_000):
            for subject, frame in tables(rows, seed).items():
                frame.to_csv(path, index=False)
                peer, _ = best_time(partial(pd.read_csv, path))
                table, _ = best_time(
                    lambda: parse_table(decode(read_bytes(path), "table"), "table")
                )
                whole, _ = best_time(
                    partial(read_traces if subject == "trace" else read_photons, path)
                )
                case = f"{subject}, {rows:,} rows"
                print(f"{case:26}{peer * 1e3:8.1f} ms{table / peer:8.2f}{whole / peer:8.2f}")
                ratios.append(table / peer)
    measured = f"{min(ratios):.2f} to {max(ratios):.2f} of its time"
    conclude("Reading text tables, against pandas.read_csv", measured, "1.5")


if __name__ == "__main__":
    main(seeded_parser(__doc__).parse_args().seed)
