import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

CLAIMS = """
import sympy as sp
from twostate import Claim, Grid
from theory import wait

k = sp.Symbol("k", positive=True)
common = dict(experiment=lambda rng, k: wait(rng, k), grid=Grid(k=[1, 100]), tolerance=0.1)
print("chatter")
true = Claim("true", 1 / k, title="<script>alert(1)</script>", **common)
others = [Claim("false", 2 / k, **common), Claim("starved", 1 / k, max_replicates=20, **common)]
"""


@pytest.fixture
def claims_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "theory.py").write_text("def wait(rng, k):\n    return rng.exponential(1 / k)\n")
    (tmp_path / "mine.py").write_text(CLAIMS)
    return "mine.py"


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))


def test_verify_writes_json_and_an_offline_report(cli, claims_file, tmp_path):
    status, out, _ = cli("verify", claims_file, "--json", "--seed", 5, "--workers", 2)
    result = json.loads(out)
    assert status == 1
    assert result == json.loads((tmp_path / "twostate-results/results.json").read_text())
    assert [c["verdict"] for c in result["claims"]] == ["confirmed", "refuted", "inconclusive"]
    assert result["claims"][0]["command"] == "twostate verify mine.py::true --seed 5 --effort quick"
    keys = {"parameters", "predicted", "measured", "interval", "replicates", "failed", "verdict"}
    assert keys <= result["claims"][0]["cells"][0].keys()

    page = (tmp_path / "twostate-results/report.html").read_text(encoding="utf-8")
    tags = Tags(page).tags
    names = [name for name, _ in tags]
    assert (names.count("math"), names.count("figure")) == (3, 3)
    assert "<script>alert" not in page
    addresses = [a[key] for _, a in tags for key in ("src", "href") if key in a]
    assert all(address.startswith(("data:", "#")) for address in addresses)
    assert page.index("constant factor") < page.index(">Claims</h2>")


def test_the_terminal_names_only_the_unexpected_unless_asked(cli, claims_file):
    out = cli("verify", claims_file, "--workers", 1)[1]
    assert [line.partition(":")[0] for line in out.splitlines()[:2]] == ["false", "starved"]
    assert "true" not in out
    assert re.search(r"true +statistical +confirmed", cli("report", "--all")[1])


@pytest.mark.parametrize(("claim", "status"), [("true", 0), ("false", 1), ("starved", 3)])
def test_exit_status(cli, claims_file, claim, status):
    assert cli("verify", f"{claims_file}::{claim}", "--workers", 1)[0] == status


def test_claims_lists_without_running(cli):
    status, out, _ = cli("claims", "photons.eq4*", "--json")
    assert status == 0
    assert {claim["expected"] for claim in json.loads(out)["claims"]} == {"confirmed", "refuted"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["photon"], "nearest are photons"),
        (["absent.py"], "no such file"),
        (["theory.py"], "no claim at its top level"),
        (["broken.py"], "broken.py, line 2: ZeroDivisionError"),
        (["mine.py", "--out", "theory.py"], "cannot make the folder"),
        (["mine.py", "--workers", "0"], "workers must be"),
        (["--effort", "huge"], "huge"),
    ],
)
def test_bad_usage_gets_one_message(cli, claims_file, tmp_path, arguments, message):
    (tmp_path / "broken.py").write_text("x = 1\n1 / 0\n")
    status, out, err = cli("verify", *arguments)
    assert (status, out) == (2, "")
    assert message in err


def test_junit_has_a_case_for_each_claim(cli, claims_file, tmp_path):
    cli("verify", claims_file, "--workers", 1, "--junit", "junit.xml")
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    cases = {case.get("name"): [child.tag for child in case] for case in suite}
    assert cases == {"true": [], "false": ["failure"], "starved": ["error"]}
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]


def test_report_renders_any_stored_run_again(cli, claims_file, tmp_path):
    folder = tmp_path / "twostate-results"
    cli("verify", claims_file, "--workers", 1)
    first = (folder / "report.html").read_bytes()
    assert cli("report", folder / "results.json", "--out", "again.html")[0] == 0
    assert (tmp_path / "again.html").read_bytes() == first
    cli("verify", f"{claims_file}::true", "--workers", 1)
    assert cli("report", "--run", 1)[0] == 0
    assert (folder / "report-1.html").read_bytes() == first
    assert "no run 3" in cli("report", "--run", 3)[2]
    assert "does not hold the results" in cli("report", claims_file)[2]


def test_a_failure_prints_the_command_that_replays_it(cli, claims_file, tmp_path):
    (tmp_path / "fragile.py").write_text(
        "from twostate import Claim\n"
        "c = Claim('c', 1, experiment=lambda rng: 1 / int(rng.integers(9)), tolerance=0.1)\n"
    )
    out = cli("verify", "fragile.py", "--workers", 1, "--seed", 4)[1]
    (command,) = [line for line in out.splitlines() if line.startswith("twostate replay")]
    assert "ZeroDivisionError" in cli(*command.split()[1:])[1]


def test_mutate_counts_planted_errors(cli, claims_file):
    status, out, _ = cli("verify", f"{claims_file}::true", "--mutate", "--workers", 1)
    assert (status, out.strip()) == (0, "3 of 3 planted errors were caught.")
