import math

import numpy as np
import pytest
import sympy as sp

from twostate import (
    Claim,
    ConvergenceOrder,
    Grid,
    Identity,
    InputError,
    Likelihood,
    Limit,
    Mean,
    Quantile,
    estimator_claims,
    get_formula,
    log_range,
    plan,
    replay,
    testing,
    verify,
    with_predicted_errors,
)

k, t = sp.symbols("k t", positive=True)
DENSITY = sp.log(k) - k * t
PLAN = {"efficiencies": (0.3, 0.7), "relaxation_rate": 1, "count_rate": 1, "photons": 1000}


def claim(**changes):
    return Claim("a", 0.5, **{"experiment": lambda rng: rng.random(), "tolerance": 0.1} | changes)


def estimator(**changes):
    usual = {
        "likelihood": Likelihood(DENSITY, t, k),
        "simulate": lambda rng, n, k: rng.exponential(1 / k, n),
        "estimate": lambda waits: 1 / waits.mean(),
        "grid": Grid(k=1, n=400),
    }
    return estimator_claims("e", **usual | changes)


def precise(digits, k):
    return get_formula("photons.exact.rate-variance").precise(digits, k=k, n=1, N=1)


SLIPS = {
    "no formula 3": lambda: get_formula(3),
    "k must be one number": lambda: precise(20, [1, 2]),
    "digits must be a whole number": lambda: precise(10.5, 1),
    "must be a SymPy expression, not str": lambda: Likelihood("log(k) - k*t", t, k),
    "must be SymPy symbols, not str": lambda: Likelihood(DENSITY, "t", k),
    "its two ends": lambda: Likelihood(DENSITY, t, k, support=5),
    "a list of dicts": lambda: Grid.of({"k": 1}),
    "the rule for T must be a function": lambda: Grid(k=1).derive(T=50 / k),
    "multiplied by a Grid, not dict": lambda: Grid(k=1) * {"n": 1},
    "positive ends, not 1 and inf": lambda: log_range(1, math.inf, 3),
    "count must be a whole number": lambda: log_range(1, 10, 2.5),
    "must be text": lambda: claim(source=3),
    "arguments have names": lambda: claim(statistic=Mean(math.log)),
    "such as 0.5, not str": lambda: Quantile("median"),
    "growth must be a number": lambda: ConvergenceOrder(0, 1, growth=None),
    "simplify must be a function": lambda: Identity("a", k, equals=k, simplify=True),
    "as text": lambda: Limit("a", k, reference=k, grid=Grid(k=[1, 2]), along=k, tolerance=0.1),
    "progress must be a function": lambda: verify(claim(), progress=True),
    "must be a concurrent.futures.Executor": lambda: verify(claim(), executor=4),
    "takes a Claim": lambda: replay(Identity("a", k, equals=k), cell=0, replicate=0),
    "seed must be a whole number": lambda: replay(claim(), cell=0, replicate=0, seed=-1),
    "give a Likelihood": lambda: estimator(likelihood=DENSITY),
    "must be a Grid, not dict": lambda: estimator(grid={"k": 1, "n": 400}),
    "whole number of photons": lambda: plan(**PLAN, burst_photons="100"),
    "the result of fit_photons": lambda: with_predicted_errors(None, None),
    "positive ends, not 0 and 1": lambda: testing.log_uniform(0, 1),
}


@pytest.mark.parametrize("cause", SLIPS)
def test_a_slip_is_named(cause):
    with pytest.raises(InputError, match=cause):
        SLIPS[cause]()


@pytest.mark.parametrize("number", [np.int64, float])
def test_a_whole_number_of_any_type_replays_the_same_replicate(number):
    plain = replay(claim(), cell=0, replicate=3, seed=1)
    assert replay(claim(), cell=number(0), replicate=number(3), seed=number(1)) == plain


def test_sample_sizes_can_be_floats():
    bias = estimator(grid=Grid(k=1, n=log_range(400, 4000, 2)))[1]
    assert verify(bias, workers=1).exit_status == 0


@pytest.mark.parametrize("key", [k, "k"])
def test_an_identity_is_tested_where_asked(key):
    (result,) = verify(Identity("a", sp.Abs(k - 1), equals=1 - k, at={key: 3}), workers=1)
    assert (result.verdict, result.cells[0].parameters) == ("refuted", {"k": 3})
