import json

import pytest


@pytest.fixture(autouse=True)
def scheme_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bind.scheme").write_text("free <-> bound : kon * c, koff\n")


def test_verify_takes_a_scheme_and_lists_of_values(cli):
    target, values = "bind.scheme::*.population.*", ["c=0.5, 2", "kon=3", "koff=4"]
    status, out, _ = cli("verify", target, "--values", *values, "--workers", 1, "--json")
    _, bound = json.loads(out)["claims"]
    assert status == 0
    assert [cell["predicted"] for cell in bound["cells"]] == pytest.approx([1.5 / 5.5, 0.6])
    assert bound["command"].startswith("twostate verify bind.scheme::bind.population.bound ")
    assert bound["command"].endswith("--values 'c=0.5, 2' kon=3 koff=4")


@pytest.mark.parametrize(
    ("target", "first"),
    [
        ("bind.scheme::population", "bind.population.free"),
        ("bind.scheme::bind.population.bound", "bind.population.bound"),
        ("A <-> B::population.A", "scheme.population.A"),
    ],
)
def test_an_id_names_the_same_in_formulas_and_in_claims(cli, target, first):
    formulas, claims = (
        [x["id"] for x in json.loads(cli(command, target, "--json")[1])[command]]
        for command in ("formulas", "claims")
    )
    assert (formulas, claims[0]) == (claims, first)


def test_claims_and_replay_take_a_scheme(cli):
    values = ["--values", "c=1 kon=2 koff=3", "--json"]
    _, out, _ = cli("claims", "bind.scheme", *values)
    assert "bind.detailed-balance" in [claim["id"] for claim in json.loads(out)["claims"]]
    _, out, _ = cli("replay", "bind.scheme::bind.population.free", "--replicate", 2, *values)
    output = json.loads(out)["output"]
    assert 0 < output["time in free"][2] < output["duration"][2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bind.scheme", "--values", "cc=1"], "did you mean 'c'"),
        (["bind.scheme", "--values", "c=1,two"], "not 'two'"),
        (["bind.scheme", "--values", "c=1", "c=2"], "gives c twice"),
        (["bind.scheme", "--values", "c=nan"], "finite"),
        (["--values", "c=1", "bind.scheme"], "name a .scheme file first"),
        (["other.scheme"], "cannot read other.scheme"),
    ],
)
def test_bad_targets_and_values_get_one_message(cli, arguments, message):
    status, out, error = cli("verify", *arguments)
    assert (status, out) == (2, "")
    assert message in error
