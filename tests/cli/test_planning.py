import json
import subprocess
import sys

import pytest

PLAN = "plan --efficiencies 0.3 0.7 --relaxation-rate 1e5 --count-rate 1e5 --burst-photons 1000"


def test_json(cli):
    status, out, _ = cli(*PLAN.split(), "--precision", 0.1, "--json")
    result = json.loads(out)
    assert (status, result["bursts"]) == (0, 40)
    assert result["errors"]["relaxation_rate"] == pytest.approx(1e4, rel=1e-4)


def test_table_and_report(cli, tmp_path):
    page = tmp_path / "plan.html"
    _, out, _ = cli(*PLAN.split(), "--bursts", 600, "--burst-rate", 2, "--report", page)
    assert "600,000 photons in 600 bursts: 6 s of observation, or 5 minutes" in out
    assert "Relaxation rate is the least precise" in out
    assert "image/svg" in page.read_text(encoding="utf-8")


def test_a_missing_size_is_bad_usage(cli):
    status, _, err = cli(*PLAN.split())
    assert status == 2
    assert "exactly one of photons, bursts and precision" in err


def test_planning_loads_nothing_slow():
    script = (
        f"import sys; from twostate.cli import main; main('{PLAN} --bursts 9'.split());"
        "sys.exit(any(name in sys.modules for name in ('numba', 'scipy', 'matplotlib')))"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_a_fit_carries_its_predicted_errors(cli, tmp_path):
    cli("simulate", "photons", "--bursts", 300, "--out", tmp_path / "photons.csv")
    fit = json.loads(cli("fit", "photons", tmp_path / "photons.csv", "--json")[1])
    measured = fit["errors"]["relaxation_rate"]
    assert fit["predicted_errors"]["relaxation_rate"] == pytest.approx(measured, rel=0.15)
