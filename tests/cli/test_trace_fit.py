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


def test_a_scheme_with_a_hidden_state_and_a_fixed_rate(cli, table, tmp_path):
    scheme = "O <-> C <-> D : a, b, c, d; level shut = C D; level open = O"
    path = table("--scheme", scheme, "--values", "a=4", "b=8", "c=2", "d=0.5")
    report = tmp_path / "fit.html"
    options = "--scheme", scheme, "--fix", "c=2", "level_open=0.7", "--report", report
    status, out, _ = cli("fit", "traces", path, *options)
    assert status == 0
    assert "Rate C → D (1/s)" in out
    assert "Rate O → D" not in out
    assert out.count("(fixed)") == 3
    assert "Dwell times" in report.read_text(encoding="utf-8")
    status, _, error = cli("fit", "traces", path, "--scheme", scheme, "--states", 2)
    assert (status, "leave out --states" in error) == (2, True)


def test_a_series_is_one_command(cli, tmp_path):
    scheme, paths = "E <-> ES : kon * c, koff", [tmp_path / f"{c}.csv" for c in (1, 4)]
    for path in paths:
        values = "--values", "kon=2", "koff=3", f"c={path.stem}"
        cli("simulate", "traces", "--scheme", scheme, *values, "--frames", 1000, "--out", path)
    conditions, report = tmp_path / "c.csv", tmp_path / "fit.html"
    conditions.write_text("file,c (nM)\n1.csv,1\n4.csv,4\n", encoding="utf-8")
    options = "--scheme", scheme, "--conditions", conditions, "--shared-levels", "--report", report
    status, out, _ = cli("fit", "traces", *paths, *options, "--json")
    truth = {"level_E": 0.3, "level_ES": 0.7, "kon": 2, "koff": 3}
    assert (status, json.loads(out)["parameters"]) == (0, pytest.approx(truth, rel=0.25))
    page = report.read_text(encoding="utf-8")
    assert all(text in page for text in ("Rates against the condition", "c (nM)", "c = 4 nM"))
