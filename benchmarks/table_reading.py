"""Reading a clean table, against pandas.read_csv: `python benchmarks/table_reading.py`."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from timing import best_time, conclude, seeded_parser  # isort: skip

import numpy as np
import pandas as pd

from twostate import read_photons, read_traces
from twostate.files.blocks import parse_tables
from twostate.files.reading import decode, read_bytes

FILES = 3000


def tables(rows: int, seed: int) -> dict[str, pd.DataFrame]:
    rng, frames = np.random.default_rng(seed), np.arange(rows)
    times = rng.exponential(2e-5, rows).cumsum().round(9)
    photons = {"burst": frames // 100, "time": times, "colour": rng.integers(2, size=rows)}
    trace = {"time": frames / 100, "signal": rng.normal(size=rows).round(4)}
    return {"photons": pd.DataFrame(photons), "trace": pd.DataFrame(trace)}


def as_table(path: Path) -> object:
    return parse_tables(decode(read_bytes(path), "table"), "table", [])


def compare(case: str, paths: list[Path], read: Callable[[], object]) -> tuple[float, float]:
    """Our time over pandas': for the tables alone, and for the whole read."""
    peer, _ = best_time(lambda: [pd.read_csv(path) for path in paths])
    table, _ = best_time(lambda: [as_table(path) for path in paths])
    whole, _ = best_time(read)
    print(f"{case:26}{peer * 1e3:8.1f} ms{table / peer:8.2f}{whole / peer:8.2f}", flush=True)
    return table / peer, whole / peer


def main(seed: int) -> None:
    ratios = []
    print("Time over pandas': the table alone, and with its hash, checks and data type.")
    print(f"{'':26}{'pandas':>11}{'table':>8}{'whole':>8}")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{index}.csv" for index in range(FILES)]
        for rows in (1000, 30_000, 1_000_000):
            for subject, frame in tables(rows, seed).items():
                frame.to_csv(paths[0], index=False)
                read = partial(read_traces if subject == "trace" else read_photons, paths[0])
                ratios.append(compare(f"{subject}, {rows:,} rows", paths[:1], read))
        for index, path in enumerate(paths):
            tables(100, seed + index)["trace"].to_csv(path, index=False)
        ratios.append(compare(f"{FILES:,} traces of 100 rows", paths, partial(read_traces, folder)))
    table, whole = (f"{min(each):.2f} to {max(each):.2f}" for each in zip(*ratios, strict=True))
    measured = f"{whole} of its time for the whole read; {table} for the table alone"
    conclude("Reading text tables, against pandas.read_csv", measured, "1.5")


if __name__ == "__main__":
    main(seeded_parser(__doc__).parse_args().seed)
