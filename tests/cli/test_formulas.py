import json

import pytest

import twostate

RATE = "photons.exact.rate-variance"
POPULATION = "photons.exact.population-variance"


def test_the_listing_has_the_catalogue_or_a_part_of_it(cli):
    def listed(*patterns):
        return json.loads(cli("formulas", *patterns, "--json")[1])["formulas"]

    assert [entry["id"] for entry in listed()] == [
        formula.id for formula in twostate.all_formulas()
    ]
    assert len(listed("photons.exact.hessian-*", "photons.exact.hessian-rate")) == 3
    (entry,) = listed(RATE)
    assert (entry["source"], entry["symbols"]) == ("Gopich, Eq. 3", ["k", "n", "N"])
    assert {"latex", "regime"} < set(entry)
    assert RATE in cli("formulas", "photons")[1]


@pytest.mark.parametrize(
    ("name", "mark"), [("f.html", "<math"), ("f.TEX", r"\end{document}"), ("f.md", "\n$$\n")]
)
def test_the_suffix_chooses_the_format(cli, tmp_path, name, mark):
    assert cli("formulas", RATE, "--out", tmp_path / name)[0] == 0
    assert mark in (tmp_path / name).read_text("utf-8")


def test_a_value_is_the_one_that_python_gives(cli):
    result = json.loads(cli("formula", RATE, "k=1/2", "n=2.5e0", "N=1000", "--json")[1])
    assert result["value"] == pytest.approx(
        twostate.get_formula(RATE)(k=0.5, n=2.5, N=1000), rel=1e-11
    )


def test_digits_take_the_values_exactly(cli):
    # As printed, Eq. 4 is 1/(N + M).
    point = ["k=0.1", "n=7", "N=0.1", "M=0.2"]
    result = json.loads(cli("formula", POPULATION, *point, "--printed", "--digits=40", "--json")[1])
    assert (result["value"], result["decimal"]) == (10 / 3, "3." + "3" * 39)


def test_a_zero_by_symmetry_is_exact(cli):
    point = ["k=1", "n=3", "p1=0.5", "N=100", "M=1"]
    output = cli("formula", "photons.exact.covariance-mixed", *point, "--json")[1]
    assert json.loads(output)["value"] == 0


def test_without_values_the_symbols_are_explained(cli):
    assert "photon count rate" in cli("formula", RATE)[1]


def test_the_printed_export_runs(cli):
    namespace = {}
    exec(cli("formula", POPULATION, "--printed", "--export", "python")[1], namespace)
    assert namespace["photons_exact_population_variance"](1, 2, 3, 5) == pytest.approx(1 / 8)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"formula {RATE} k=-1 n=1 N=1", "0 < k < inf, but is -1"),
        (f"formula {RATE} k=1", "no value for n, N"),
        (f"formula {RATE} k=1 n=1 N=1 q=2", "but not q"),
        (f"formula {RATE} k=1 k=2", "gives k twice"),
        (f"formula {RATE} k=2**3", "k must be a number"),
        (f"formula {RATE} k=1/0", "divides by zero"),
        (f"formula {RATE} k=1e999", "size of k"),
        (f"formula {RATE} 3", "takes NAME=VALUE"),
        (f"formula {RATE} k=1 n=1 N=1 --digits 101", "from 1 to 100"),
        (f"formula {RATE} k=1 --export c", "takes no values"),
        ("formula photons.exact.optimal-rate n=1 --digits 50", "only 28 digits"),
        ("formula photons.exact.covariance-rate --printed", "no printed form"),
        ("formula photons.exact.hessian-rate --export c", "GSL has lerchphi"),
        ("formulas photons.exact.rate", "the nearest are"),
        ("formulas --out report.pdf", ".html, .tex, .md"),
    ],
)
def test_bad_input_is_named(cli, arguments, message):
    status, out, error = cli(*arguments.split())
    assert (status, out) == (2, "")
    assert message in error
