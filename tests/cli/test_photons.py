import json

import pytest
from numpy.testing import assert_array_equal

from twostate import read_photons, simulate_photons


@pytest.fixture
def data(cli, tmp_path):
    path = tmp_path / "photons.csv"
    cli("simulate", "photons", "--rates", 1000, 3000, "--bursts", 200, "--out", path)
    return path


def fitted(cli, *arguments):
    status, out, err = cli("fit", "photons", *arguments, "--json")
    assert (status, err) == (0, "")
    return json.loads(out)


def test_the_real_bursts_give_the_values_of_an_independent_fit(cli, shared):
    path = shared("data/photons/h2mm_bursts_2colour.txt")
    fit = fitted(cli, path, "--clock", "50e-9", "--states", 2)
    assert fit["efficiencies"] == pytest.approx([0.1449, 0.6657], abs=5e-5)
    for values, expected in [(fit["rates"], [143.1, 429.9]), (fit["errors"]["rates"], [4.9, 14.0])]:
        assert [values[0][1], values[1][0]] == pytest.approx(expected, abs=0.05)
    assert fit["log_likelihood"] == pytest.approx(-120422.16, abs=0.005)
    assert (fit["photons"], fit["bursts"]) == (239701, 4468)
    assert fit["inputs"][0]["sha256"].startswith("3ed2ed4b617d63cf")


def test_a_fit_finds_what_was_simulated(cli, data):
    fit = fitted(cli, data)
    assert fit["rates"][0][1] == pytest.approx(1000, abs=5 * fit["errors"]["rates"][0][1])
    assert fit["rates"][1][0] == pytest.approx(3000, abs=5 * fit["errors"]["rates"][1][0])
    assert fit["rates"][1][0] > 1.5 * fit["rates"][0][1]


def test_parameters_can_be_held(cli, data):
    fit = fitted(cli, data, "--fix", "efficiency-1=0.31", "relaxation-rate=4100")
    assert [fit["efficiencies"][0], fit["relaxation_rate"]] == pytest.approx([0.31, 4100])
    fit = fitted(cli, data, "--fix", "efficiency-2=0.69", "--fix", "population=0.74")
    assert [fit["efficiencies"][1], fit["populations"][0]] == pytest.approx([0.69, 0.74])


def test_a_held_rate_and_a_third_colour_get_no_predicted_error(cli, tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "time,colour\n"
        + "".join(f"{i / 1e4},{[i // 50 % 2, 2, i % 2][i % 3]}\n" for i in range(600))
    )
    for options in (["--fix", "rate-1-2=200"], ["--states", 2, "--all-colours"]):
        assert fitted(cli, path, *options)["predicted_errors"] is None


def test_terms_and_constraints_reach_the_model(cli, tmp_path):
    path, molecule = tmp_path / "a.csv", "--efficiencies .2 .5 .9 --rates 900 0 900 900 0 900"
    cli(
        "simulate", "photons", *molecule.split(), "--donor-only", 0.2, "--bursts", 80, "--out", path
    )
    model = "--states 3 --terms donor-only --forbid 1-3 --detailed-balance --fix rate-2-3=900"
    held = ["efficiency-1=.2", "efficiency-2=.5", "efficiency-3=.9", "donor-only-efficiency=0.05"]
    fit = fitted(cli, path, *model.split(), *held)
    assert fit["model"] == "three-state + donor-only"
    assert [fit["rates"][0][2], fit["rates"][2][0], fit["rates"][1][2]] == [
        0,
        0,
        pytest.approx(900),
    ]
    assert fit["donor_only_efficiency"] == pytest.approx(0.05)


def test_the_summary_and_the_report(cli, data, tmp_path):
    status, out, _ = cli(
        "fit", "photons", data, "--states", 2, "--report", report := tmp_path / "fit.html"
    )
    assert status == 0
    assert "Rate 1 → 2 (1/s)" in out
    assert "times in s" in out
    assert read_photons(data).inputs[0]["sha256"] in report.read_text(encoding="utf-8")


def test_a_simulated_file_holds_what_python_gives_for_its_recorded_settings(cli, tmp_path):
    options = "--efficiencies .1 .5 .9 --rates 1 2 3 4 5 6 --bursts 3 --burst-photons 9 --seed 5"
    _, out, _ = cli("simulate", "photons", *options.split(), "--out", tmp_path / "a", "--json")
    settings = json.loads(out)["settings"]
    assert settings["rates"] == [[0, 1, 2], [3, 0, 4], [5, 6, 0]]
    assert_array_equal(read_photons(tmp_path / "a").times, simulate_photons(**settings).times)
    assert "# seed: 5\n" in (tmp_path / "a").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit photons DATA --report DATA", "it is the input"),
        ("fit photons DATA --clock 50e-9", "contradicts --clock"),
        ("fit photons DATA --time-unit ms", "contradicts --time-unit ms"),
        ("fit photons DATA DATA", "same contents"),
        ("fit photons DATA --burst-table DATA", "it is the input"),
        ("fit photons DATA --dwell-table DATA", "it is the input"),
        ("fit photons DATA --burst-table x.csv --dwell-table ./x.csv", "different files"),
        ("fit photons DATA --forbid 1-3", "from 1 to 2"),
        ("fit photons DATA --fix efficiency-3=0.5", "states are 1 to 2"),
        ("fit photons DATA --fix population", "NAME=VALUE"),
        ("fit photons DATA --fix colour=1", "keys among"),
        ("fit photons DATA --gamma 0", "gamma must be"),
        ("fit photons DATA --donor 0", "holds bursts already"),
        ("simulate photons --out DATA --alternation 1e-4", "name the output .hdf5"),
        ("fit photons absent.csv", "cannot read absent.csv"),
        ("simulate photons --out DATA --rates 5", "--rates needs 2 values"),
        ("simulate photons --out DATA --efficiencies 0.5 --rates 5", "--rates needs 0 values"),
        ("simulate photons --out DATA --duration 1 --burst-photons 5", "either"),
    ],
)
def test_bad_input_gets_one_message_and_harms_nothing(cli, data, command, message):
    before = data.read_bytes()
    status, out, err = cli(*(data if word == "DATA" else word for word in command.split()))
    assert (status, out) == (2, "")
    assert message in err
    assert data.read_bytes() == before
