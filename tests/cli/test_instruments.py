import json
import subprocess
import sys

import pandas as pd
import pytest

from twostate import read_photons
from twostate.files.burst_tables import _as_text


def as_json(cli, *arguments):
    status, out, err = cli(*arguments, "--json")
    assert (status, err) == (0, "")
    return json.loads(out)


def test_from_a_simulated_measurement_to_its_truth(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    leakage, gamma, truth = 0.06, 1.4, [0.2, 0.7]
    raw = [1 - (1 - e) / (gamma * e + (1 + leakage) * (1 - e)) for e in truth]
    sample = "--rates 700 1400 --bursts 200 --alternation 1e-4 --donor-only 0.2 --background 3000"
    yields = [gamma * e + (1 + leakage) * (1 - e) for e in truth]
    sample += f" --brightness {yields[0] / yields[1]} 1"
    names, recorded = ["=1+1.hdf5", "b.hdf5"], 0
    for seed, name in enumerate(names):
        options = [*sample.split(), "--count-rate", 1e5, "--efficiencies", *raw, "--seed", seed]
        written = as_json(cli, "simulate", "photons", *options, "--out", name)
        assert as_json(cli, "inspect", name)["photons"] == written["photons"]
        recorded += written["photons"]

    outputs = ["--report", "fit.html", "--burst-table", "bursts.csv", "--dwell-table", "dwells.csv"]
    outputs += ["--tables", "numbers", "--stoichiometry-gate", 0.1, 0.95]
    factors = ["--leakage", leakage, "--gamma", gamma]
    fit = as_json(cli, "fit", "photons", *names, "--states", 2, *factors, *outputs)
    for i, j, rate in ((0, 1, 700), (1, 0, 1400)):
        assert fit["rates"][i][j] == pytest.approx(rate, abs=4.5 * fit["errors"]["rates"][i][j])
    assert fit["corrected"]["efficiencies"] == pytest.approx(truth, abs=0.025)
    selection = fit["selection"]
    removed = sum(step["photons"] for step in selection["removed"].values())
    assert selection["recorded"] == recorded == removed + selection["kept"]["photons"]
    assert 50 < selection["removed"]["too_few_acceptor_photons"]["bursts"] < 110

    bursts, dwells = pd.read_csv("bursts.csv"), pd.read_csv("dwells.csv")
    assert len(bursts) == fit["bursts"] == dwells.starts_burst.sum() == dwells.ends_burst.sum()
    assert bursts.file.unique().tolist() == [_as_text(names[0]), names[1]]
    assert bursts.file[0].startswith(".")
    assert bursts.stoichiometry.median() == pytest.approx(0.5, abs=0.03)
    assert bursts.dwells.sum() == len(dwells)
    counts = ["donor_photons", "acceptor_photons"]
    assert (dwells.groupby("burst")[counts].sum().to_numpy() == bursts[counts].to_numpy()).all()
    totals = dwells.groupby("state")[counts].sum()
    assert (totals.acceptor_photons / totals.sum(axis=1)).tolist() == pytest.approx(raw, abs=0.05)

    page = (tmp_path / "fit.html").read_text(encoding="utf-8")
    assert (page.count("<figure>"), page.count('<figure class="scheme">')) == (5, 1)
    tables = {path.stem.removeprefix("photon_fit_") for path in (tmp_path / "numbers").iterdir()}
    assert {"burst_variance", "dwell_histograms"} < tables
    assert any("stoichiometry" in name for name in tables)
    for words in ("Corrected efficiency 2", "6 times the background", "gamma (1.4)", "Δ criterion"):
        assert words in page


@pytest.mark.parametrize(
    ("name", "cause"),
    [("hydraharp_t2.ptu", "one_detector"), ("smfbox_6A1_usalex.hdf5", "no_acceptor")],
)
def test_real_files_that_give_no_rate_say_why(cli, shared, tmp_path, name, cause):
    outputs = ["--report", tmp_path / "fit.html", "--dwell-table", tmp_path / "dwells.csv"]
    fit = as_json(cli, "fit", "photons", shared(f"data/photons/{name}"), *outputs)
    assert fit["rates"] == [[0, None], [None, 0]]
    assert [flag["name"] for flag in fit["flags"]] == [cause, "table_not_written"]
    assert cause in (tmp_path / "fit.html").read_text(encoding="utf-8")
    assert not (tmp_path / "dwells.csv").exists()


def test_detectors_are_asked_for_with_their_counts_and_then_merged(cli, shared):
    path = shared("data/photons/dna_mfd_spc132.spc")
    status, _, err = cli("fit", "photons", path)
    assert status == 2
    assert "detector 8: 71,009" in err
    options = "--donor 0 8 --acceptor 1 9 --min-rate 0 --min-photons 200000"
    fit = as_json(cli, "fit", "photons", path, *options.split())
    assert fit["flags"][0]["name"] == "no_bursts"
    assert fit["selection"]["removed"]["too_few_photons"] == {"photons": 174438, "bursts": 1}
    whole = read_photons(path, donor=[0, 8], acceptor=[1, 9], min_rate=0)
    assert whole.acceptors == 25863 + 28635


def test_inspect_shows_the_detectors_and_the_lasers(cli, shared):
    _, out, _ = cli("inspect", shared("data/photons/smfbox_6A1_usalex.hdf5"))
    for words in ("977,363 photons", "901.9 s", "678,751", "5000 to 9500", "In the cycle (ticks)"):
        assert words in out


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from twostate.cli import main; main(['fit', 'photons', '--help']); "
        "sys.exit(bool({'numpy', 'numba', 'h5py', 'sympy', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
