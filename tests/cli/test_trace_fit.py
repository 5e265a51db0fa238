import json

import pytest


@pytest.fixture
def table(cli, tmp_path):
    def write(*options):
        path = tmp_path / "traces.csv"
        assert cli("simulate", "traces", "--frames", 2000, "--out", path, *options)[0] == 0
        return path

    return write


def test_json_has_the_rates_with_intervals(cli, table):
    status, out, _ = cli("fit", "traces", table("--rates", 2, 3), "--states", "auto", "--json")
    result = json.loads(out)
    assert (status, result["model"], result["frames"], result["traces"]) == (
        0,
        "two-state",
        20_000,
        10,
    )
    assert result["rates"][1][0] == pytest.approx(3, rel=0.25)
    assert result["errors"].keys() == result["intervals"].keys() >= {"levels", "rates"}
    assert result["inputs"][0]["sha256"]


@pytest.mark.parametrize("options", [(), ("--noise", 0), ("--count-rate", 500)])
def test_the_report_draws_traces_and_dwells(cli, table, tmp_path, options):
    status, out, _ = cli("fit", "traces", table(*options), "--report", tmp_path / "fit.html")
    assert status == 0
    assert "Rate 1 → 2 (1/s)" in out
    assert "Dwell times" in (tmp_path / "fit.html").read_text(encoding="utf-8")


def test_one_state_is_withheld_with_the_cause(cli, table, tmp_path):
    path = table("--levels", 0.5, 0.5)
    status, out, _ = cli("fit", "traces", path, "--report", tmp_path / "fit.html")
    assert status == 0
    assert "no_dynamics" in out
    assert "Dwell times" not in (tmp_path / "fit.html").read_text(encoding="utf-8")


def test_a_bad_exposure_is_refused(cli, table):
    status, _, error = cli("fit", "traces", table(), "--exposure", 10)
    assert status == 2
    assert "from 0 to 1" in error
