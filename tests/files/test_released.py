"""What release 0.1.0 wrote opens whole, and is known as twostate's own.

The files are that release's outputs, so never write them anew. `claims.py` is what it verified.
Of report.html and the formulas only the first lines are kept.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import twostate
from twostate.files import kinds

RELEASED = Path(__file__).with_name("release_0.1.0")
KINDS = {
    "bursts.csv": {"BURST_TABLE"},
    "dwells.csv": {"DWELL_TABLE"},
    "photons.csv": {"PHOTON_TABLE"},
    "traces.csv": {"TRACE_TABLE", "SIMULATED_TRACES"},
    "claims.py": set(),
    "formulas.md": {"MARKDOWN_REPORT"},
    "formulas.tex": {"TEX_REPORT"},
    "junit.xml": {"JUNIT"},
    "mutants.html": {"REPORT"},
    "mutants.json": {"MUTANTS"},
    "report.html": {"REPORT"},
    "results.json": {"RESULTS"},
    "store.sqlite": {"STORE"},
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "released"))


def holds(new, old):
    """Later releases may add keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], item) for key, item in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("name", KINDS)
def test_each_file_is_of_its_own_kind_alone(name):
    every = {key: kind for key, kind in vars(kinds).items() if isinstance(kind, kinds.FileKind)}
    assert {key for key, kind in every.items() if kind.recognises(Path(name))} == KINDS[name]


@pytest.mark.parametrize("source", [".", "results.json"])
def test_a_run_opens_whole(cli, source):
    status, out, _ = cli("report", source, "--json")
    stored = json.loads((RELEASED / "results.json").read_text())
    assert status == 0
    assert holds(json.loads(out), stored)
    verdicts = [claim["verdict"] for claim in stored["claims"]]
    assert verdicts == ["confirmed", "refuted", "inconclusive", "inconclusive", "confirmed"]
    page = Path("report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("The mean wait τ", "constant factor", "ZeroDivision"))


def test_a_new_run_joins_the_store(cli):
    assert cli("verify", "claims.py::square", "--out", ".", "--junit", "junit.xml")[0] == 0
    runs = [json.loads(cli("report", ".", "--run", n, "--json")[1]) for n in (1, 2)]
    assert [len(run["claims"]) for run in runs] == [5, 1]


def test_photons_and_traces_open_whole():
    rows = pd.read_csv("photons.csv", comment="#")
    photons = twostate.read_photons("photons.csv")
    assert photons.offsets.tolist() == list(range(0, 481, 40))
    assert photons.times == pytest.approx(rows["time (s)"].to_numpy(), rel=1e-14, abs=0)
    assert photons.colours.tolist() == rows["colour"].tolist()

    rows = pd.read_csv("traces.csv", comment="#")
    traces = twostate.read_traces("traces.csv")
    assert (len(traces), traces.kind, traces.dt) == (2, "counts", pytest.approx(0.01))
    assert np.array_equal(np.concatenate(list(traces)), rows[["donor", "acceptor"]])


def test_burst_and_dwell_tables_keep_their_columns_and_meaning(cli):
    tables = ["--burst-table", "bursts.csv", "--dwell-table", "dwells.csv"]
    assert cli("fit", "photons", "photons.csv", "--states", 2, *tables)[0] == 0
    counts = ["donor_photons", "acceptor_photons"]
    for name in tables[1::2]:
        old, new = pd.read_csv(RELEASED / name), pd.read_csv(name)
        assert set(old) <= set(new)
        totals = [table.groupby(["file", "burst"])[counts].sum() for table in (old, new)]
        assert totals[0].equals(totals[1])
