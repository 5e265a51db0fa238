from dataclasses import replace

import numpy as np
import pytest
from scipy.special import gammaln

from twostate import verify
from twostate.theory.memory import artefacts
from twostate.verification.harness import Combined, Grid, Mean, Unchecked
from twostate.verification.memory.artefacts import InStandardErrors, misread_by_shot_noise
from twostate.verification.memory.calibration import alarm, markov_data
from twostate.verification.suites import built_in, suite


@pytest.mark.parametrize(
    ("claim_id", "wrong"),
    [
        ("memory.eq6", lambda t_corr: t_corr),
        ("memory.fig5.ratio", lambda pi0: (1 - pi0) / pi0),
        ("memory.misread.amplitude", lambda misread: (1 - 2 * misread) ** 2),
        ("memory.driven.divergence.plug-in", 0),
        ("memory.fitted.memory-time", lambda t_corr: t_corr),
        (
            "memory.noise.false-memory",
            lambda pi0, t_corr, tau, since, misread: artefacts.false_memory()(
                pi0=pi0, t_corr=t_corr, tau=tau, since=since, misread=misread / 4
            ),
        ),
    ],
)
def test_a_wrong_prediction_is_refuted(claim_id, wrong):
    (claim,) = built_in(claim_id, "quick")
    changes = {"formula": wrong}
    if claim.kind == "statistical":
        changes |= {"max_replicates": 32, "grid": Grid.of(list(claim.grid)[:12])}
    assert verify(replace(claim, **changes), workers=1)[claim_id].verdict == "refuted"


@pytest.mark.parametrize("photons", [0.5, 2, 10])
def test_the_misread_share_is_the_sum_over_both_counts(photons):
    counts = np.arange(80)
    acceptor, donor = (
        np.exp(counts * np.log(mean) - mean - gammaln(counts + 1))
        for mean in (0.1 * photons, 0.9 * photons)
    )
    misread = (np.sign(counts[:, None] - counts) + 1) / 2
    assert misread_by_shot_noise(photons) == pytest.approx(acceptor @ misread @ donor)


def test_the_interval_of_an_error_bars_ratio_covers_it():
    rng, statistic = np.random.default_rng(0), InStandardErrors("error", "estimate")
    samples = rng.normal([1.5, 7], [0.3, 3], (400, 200, 2))
    low, high = np.transpose([statistic.estimate(sample, 0).interval(0.2) for sample in samples])
    assert 0.72 < np.mean((low < 0.5) & (high > 0.5)) < 0.92


def test_the_jackknife_claim_fails_without_the_correction():
    (claim,) = built_in("memory.bias.jackknife", "quick")
    uncorrected = Combined(claim.statistic.function, Mean("D from pooled counts {tau}"))
    changes = {"statistic": uncorrected, "grid": Grid.of(list(claim.grid)[:1])}
    assert verify(replace(claim, **changes), workers=1)[claim.id].verdict == "refuted"


def test_the_recordings_are_listed_as_not_checked():
    listed = [item for item in suite("memory", "quick") if "hsp90" in item.id]
    assert listed
    assert all(isinstance(item, Unchecked) and "twostate memory" in item.reason for item in listed)


def test_a_test_without_power_still_counts_towards_the_false_alarms():
    rng = np.random.default_rng(0)
    # These traces have 50 frames each, so the answer is nearly always "cannot tell".
    assert sum(alarm(rng, markov_data(rng, "rates differ", 5000)) for _ in range(4)) <= 2


def test_a_test_that_was_not_run_is_a_failed_replicate():
    rng = np.random.default_rng(0)
    assert np.isnan(alarm(rng, markov_data(rng, "clean", 40)))
