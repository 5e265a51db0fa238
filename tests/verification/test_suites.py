import json
import re

import pytest

from twostate.verification.harness.run import checks_in
from twostate.verification.papers import OURS, PAPERS
from twostate.verification.suites import SUITES, built_in


def test_every_built_in_claim_gets_its_expected_verdict(cli, tmp_path):
    status, out, _ = cli("verify", "--json", "--out", tmp_path)
    claims = json.loads(out)["claims"]
    assert [c["id"] for c in claims if c["verdict"] != c["expected"]] == []
    assert status == 0
    assert all(c["title"] and c["source"] for c in claims)
    fits, *papers = (
        [c for c in claims if c["id"].startswith(f"{suite}.")]
        for suite in ("fits", *(paper.suite for paper in PAPERS))
    )
    assert {c["kind"] for c in fits} == {"statistical"}
    for own in papers:
        check_evidence(own)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert cli("report", tmp_path, "--out", tmp_path / "again.html")[0] == 0
    assert (tmp_path / "again.html").read_text(encoding="utf-8") == page
    assert len(page.encode()) < 500_000 * len(PAPERS)
    assert not re.search(r"\{[a-z]+\}", re.sub(r"(?s)<(style|script).*?</\1>", "", page))
    assert page.count("The main results hold") == len(PAPERS)
    assert "Not checked" in page
    assert page.index('class="panel"') < page.index("<nav")


def check_evidence(claims):
    """A paper's claims are of every kind, span several cells, and could not be met by 0."""
    assert {c["kind"] for c in claims} == {"statistical", "symbolic", "numeric"}
    simulated = [
        [cell for cell in c["cells"] if cell["verdict"] == "confirmed"]
        for c in claims
        if (c["kind"], c["verdict"]) == ("statistical", "confirmed")
    ]
    assert sum(len(cells) >= 4 for cells in simulated) >= 0.8 * len(simulated)
    bands = [cell["band"] for cells in simulated for cell in cells if cell["predicted"]]
    assert all(low * high > 0 for low, high in bands)


@pytest.mark.parametrize("name", SUITES)
def test_each_refutation_is_classed_and_no_author_answers_for_a_limit(name):
    for check in checks_in(built_in(name, "full")):
        if check.expected == "refuted":
            assert all([check.finding, check.statement, check.note]), check.id
            assert (check.finding == "limit") == (check.source == OURS), check.id
