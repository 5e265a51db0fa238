import threading

import numba
import numpy as np
import pytest

from twostate.analyses.photons.fit import fit_photons
from twostate.numerics.photons import TwoState, observed_information, simulate_photons, threads
from twostate.numerics.photons.hidden import likelihood, usual
from twostate.numerics.photons.lanes import pack
from twostate.numerics.threads import for_each_block

MOLECULE = {"efficiencies": [0.3, 0.7], "rates": [[0, 2e3], [3e3, 0]], "count_rate": 1e5}


@pytest.fixture(params=[(1, 40_000), (7, 5_000), (2_000, 20)], ids=str)
def photons(request):
    bursts, length = request.param
    return simulate_photons(**MOLECULE, bursts=bursts, burst_photons=length, seed=1)


def test_blocks_change_the_likelihood_and_the_fit_only_by_rounding(photons, monkeypatch):
    model = TwoState((0.25, 0.8), 0.4, 4e3)
    whole, fit = observed_information(photons, model), fit_photons(photons, 2)
    monkeypatch.setattr(threads, "SHARED", 500)
    assert pack(photons).blocks == 8
    np.testing.assert_allclose(observed_information(photons, model), whole, rtol=1e-9)
    assert fit_photons(photons, 2).relaxation_rate == pytest.approx(fit.relaxation_rate, rel=1e-5)


def test_every_number_of_threads_gives_the_same_bits(photons, monkeypatch):
    monkeypatch.setattr(threads, "SHARED", 500)
    fits = []
    for count in (1, 2, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", count)
        fits.append(fit_photons(photons, 2).to_dict())
    assert fits[0] == fits[1] == fits[2]


def test_a_scheme_gives_the_same_bits_on_two_threads(monkeypatch):
    photons = simulate_photons(**MOLECULE, bursts=200, burst_photons=100, seed=1)
    monkeypatch.setattr(likelihood, "SHARED", 500)
    fits = []
    for count in (1, 2):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", count)
        fits.append(fit_photons(photons, 2, terms=["brightness"]).to_dict())
    assert fits[0] == fits[1]


def test_the_default_and_its_check_give_the_same_bits_on_two_threads(monkeypatch):
    photons = simulate_photons(**MOLECULE, bursts=40, burst_photons=100, spread=0.08, seed=1)
    monkeypatch.setattr(threads, "SHARED", 20_000)
    monkeypatch.setattr(usual, "_FIRST_SAMPLE", 1500)
    fits = []
    for count in (1, 2):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", count)
        fits.append(fit_photons(photons).to_dict())
    assert fits[0] == fits[1]


@pytest.mark.parametrize("allowed", [1, 2])
def test_the_limit_on_threads_holds(allowed, monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", allowed)
    seen = {}
    for_each_block(lambda block: seen.update({block: threading.get_ident()}), 4)
    assert sorted(seen) == [0, 1, 2, 3]
    assert len(set(seen.values())) == allowed


def test_work_within_work_takes_no_core_that_is_busy(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    seen, both = set(), threading.Barrier(2, timeout=60)

    def outer(_):
        for_each_block(lambda _: seen.add(threading.get_ident()), 4)
        both.wait()

    for_each_block(outer, 2)
    assert len(seen) == 2
