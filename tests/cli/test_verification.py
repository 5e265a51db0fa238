import json
from html.parser import HTMLParser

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
    assert (names.count("math"), names.count("img"), names.count("script")) == (3, 3, 0)
    addresses = [a[key] for _, a in tags for key in ("src", "href") if key in a]
    assert all(address.startswith(("data:", "#")) for address in addresses)
    assert page.index("constant factor") < page.index("<h2>Verdicts")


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
