from dataclasses import replace

from twostate import with_corrections
from twostate.analyses.photons.result import PhotonFit
from twostate.report.render import as_page
from twostate.results import Flag

FIT = PhotonFit(
    model="two-state",
    efficiencies=[0.144912, 0.7],
    populations=[0.75, 0.25],
    rates=[[0, 143.14], [42987.6, 0]],
    relaxation_rate=None,
    errors={
        "efficiencies": [0.00123, 0],
        "populations": [None, 0.1],
        "rates": [[0, 4.93], [1404, 0]],
        "relaxation_rate": None,
    },
    intervals={
        "efficiencies": [[0.14251, 0.14733], [0.7, 0.7]],
        "populations": [[None, None], [0.0001, 0.5]],
        "rates": [[[0, 0], [133.81, 153.12]], [[40321, 45832], [0, 0]]],
        "relaxation_rate": [None, 12.5],
    },
    parameters={"a": 1, "b": 2, "c": None},
    free=3,
    covariance=[[4, -3, None], [-3, 9, None], [None, None, None]],
    log_likelihood=-120422.158,
    photons=239701,
    bursts=1,
    flags=(Flag("not_identifiable", "Too few jumps."),),
    settings={"states": 2},
    inputs=(
        {
            "name": "<b>[red]x.csv",
            "sha256": "abc123",
            "format": "photon table",
            "rows": 239701,
            "columns": {"time": "T", "colour": "Color"},
            "time_unit": "ticks",
            "clock": 5e-8,
        },
    ),
)


def lines(fit):
    return [" ".join(line.split()) for line in repr(fit).splitlines()]


def test_the_answer_comes_first_and_digits_follow_the_error():
    assert lines(FIT)[:3] == [
        "Two conformations, at efficiency 0.14 (75%) and 0.7 (25%).",
        "Rates in 1/s (95% interval): "
        "1 → 2: 143.1 (133.8 to 153.1); 2 → 1: 43,000 (40,300 to 45,800).",
        "",
    ]
    assert {
        "not_identifiable: Too few jumps.",
        "Efficiency 1 0.1449 ± 0.0012 0.1425 to 0.1473",
        "Efficiency 2 0.7 (fixed)",
        "Population 1 0.75 (error withheld) –",
        "Population 2 0.25 ± 0.10 0.0001 to 0.50",
        "Rate 1 → 2 (1/s) 143.1 ± 4.9 133.8 to 153.1",
        "Rate 2 → 1 (1/s) 43,000 ± 1,400 40,300 to 45,800",
        "Relaxation rate (1/s) withheld below 12.5",
        "Two-state model; 239,701 photons in 1 burst; log-likelihood -120422.16.",
    } <= set(lines(FIT))


def test_it_says_what_was_read():
    read = lines(FIT)[-1]
    for fact in ("<b>[red]x.csv", "239,701 rows", "time = “T”", "one trajectory", "of 5e-08 s"):
        assert fact in read


def test_one_state_has_no_rows_for_rates():
    text = repr(replace(FIT, model="one-state", efficiencies=[0.3]))
    assert "Efficiency 1" in text
    assert "(1/s)" not in text


def test_the_page_adds_correlations_settings_and_hashes_as_text():
    page = as_page(FIT)
    for cell in ("-0.50", "states", "abc123", "&lt;b&gt;[red]x.csv"):
        assert f"<td>{cell}" in page
    assert "<b>" not in page


def test_a_fit_without_rates_opens_with_the_cause_and_keeps_its_reasons_for_the_page():
    flags = (Flag("no_exchange", "Static."), Flag("blinking", "Dark."))
    fit = replace(FIT, rates=[[0, None], [None, 0]], choice="Nine were tried.", flags=flags)
    assert lines(fit)[1:4] == [
        "No rate: any exchange is too slow to show within the bursts.",
        "Allowed for: blinking.",
        "",
    ]
    assert "Nine were tried." not in repr(fit)
    assert "Nine were tried." in as_page(fit)


def test_terms_and_corrected_efficiencies_get_rows():
    fit = replace(
        FIT,
        spread=0.05,
        errors={**FIT.errors, "spread": 0.01},
        intervals={**FIT.intervals, "spread": [0.03, 0.07]},
    )
    assert {
        "Spread of efficiency 0.050 ± 0.010 0.030 to 0.070",
        "Raw efficiency 1 0.1449 ± 0.0012 0.1425 to 0.1473",
        "Corrected efficiency 1 0.07812 ± 0.00071 0.07672 to 0.07952",
    } <= set(lines(with_corrections(fit, gamma=2)))
