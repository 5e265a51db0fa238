import json
import subprocess
import sys

import pytest

from twostate import plan

PLAN = "plan --efficiencies 0.3 0.7 --relaxation-rate 1e5 --count-rate 1e5 --burst-photons 1000"


def test_json(cli):
    status, out, _ = cli(*PLAN.split(), "--precision", 0.1, "--json")
    result = json.loads(out)
    assert (status, result["bursts"]) == (0, 40)
    assert result["errors"]["relaxation_rate"] == pytest.approx(1e4, rel=1e-4)


def test_two_rates_stand_for_their_sum_and_the_population(cli):
    rest = "plan --efficiencies 0.3 0.7 --count-rate 1e5 --burst-photons 90 --bursts 500 --json"
    by_rates = cli(*rest.split(), "--rates", 1000, 3000)
    assert by_rates[0] == 0
    assert by_rates == cli(*rest.split(), "--relaxation-rate", 4000, "--population", 0.75)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--rates 1 2 --population 0.5", "the rates set the population"),
        ("--rates 1 2 3", "needs 2 values"),
        ("--rates 0 0", "rate each way must be a positive number"),
    ],
)
def test_bad_rates(cli, options, cause):
    status, _, err = cli("plan", *options.split())
    assert status == 2
    assert cause in err


def test_table_and_report(cli, tmp_path):
    page = tmp_path / "plan.html"
    _, out, _ = cli(*PLAN.split(), "--bursts", 600, "--burst-rate", 2, "--report", page)
    assert "600,000 photons in 600 bursts: 6 s of observation, or 5 minutes" in out
    assert "Relaxation rate is the least precise" in out
    assert "<svg" in page.read_text(encoding="utf-8")


def test_a_missing_size_is_bad_usage(cli):
    status, _, err = cli(*PLAN.split())
    assert status == 2
    assert "exactly one of photons, bursts and precision" in err


def test_planning_loads_nothing_slow():
    script = (
        f"import sys; from twostate.cli import main; main('{PLAN} --bursts 9'.split());"
        "sys.exit(any(name in sys.modules for name in ('numba', 'scipy')))"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_a_fit_carries_its_predicted_errors(cli, tmp_path):
    cli("simulate", "photons", "--bursts", 300, "--out", tmp_path / "photons.csv")
    fit = json.loads(cli("fit", "photons", tmp_path / "photons.csv", "--json")[1])
    measured = fit["errors"]["relaxation_rate"]
    assert fit["predicted_errors"]["relaxation_rate"] == pytest.approx(measured, rel=0.15)


BINDING = "plan", "--scheme", "E <-> ES : kon * c, koff", "--count-rate", 1e5, "--duration", 1e-3


def test_a_scheme_gives_what_python_gives(cli):
    words = "--values", "kon=2e4", "c=1, 3,10", "koff=5e4", "--fix", "koff", "--precision", 0.01
    status, out, _ = cli(*BINDING, *words, "--seed", 2, "--json")
    same = plan(
        scheme=BINDING[2],
        values={"kon": 2e4},
        conditions=[{"c": 1}, {"c": 3}, {"c": 10}],
        fixed={"koff": 5e4},
        count_rate=1e5,
        duration=1e-3,
        precision=0.01,
        seed=2,
    )
    assert status == 0
    assert json.loads(out) | {"settings": None} == same.to_dict() | {"settings": None}


def test_a_schemes_table_and_report(cli, tmp_path):
    scheme, page = tmp_path / "mine.scheme", tmp_path / "plan.html"
    scheme.write_text("E <-> ES : kon * c, koff")
    words = "--values kon=2 c=5 koff=20 --dt 0.01 --noise 0.1 --frames 500 --traces 40"
    _, out, _ = cli("plan", "--scheme", scheme, *words.split(), "--report", page)
    assert "only kon*c is determined. If you know 1 of them, such as c," in out
    assert "40 traces of 500 frames: 200 s of observation" in out
    assert "<svg" in page.read_text(encoding="utf-8")
    _, out, _ = cli(
        "plan", "--scheme", scheme, *words.replace("traces 40", "traces 172800").split()
    )
    assert "10 days of observation" in out


@pytest.mark.parametrize(
    ("values", "cause"),
    [("c=1,000", "a comma makes a list"), ("c=1 c=2", "c twice"), ("c=5nM", "plain numbers")],
)
def test_bad_values(cli, values, cause):
    status, _, err = cli(*BINDING, "--bursts", 9, "--values", "kon=1", "koff=1", values)
    assert (status, cause in err) == (2, True)
