import pytest
import sympy as sp

from twostate import Claim, Grid, Identity, InputError, mutate

shape, rate = sp.symbols("shape rate", positive=True)


def gamma_mean(formula, **grid):
    def draw(rng, size, shape, rate):
        return rng.gamma(shape, 1 / rate, size)

    return Claim("gamma", formula, experiment=draw, grid=Grid(**grid), tolerance=0.1)


def test_a_good_grid_catches_every_kind_of_error():
    result = mutate(gamma_mean(shape / rate, shape=3, rate=[0.5, 2]), workers=1)
    changes = ["times 2", "the sign", "an exponent", "rate and shape swapped"]
    assert [(m.change, m.caught_by) for m in result.mutants] == [(c, "gamma") for c in changes]


def test_a_blind_grid_has_survivors_until_another_claim_covers_the_formula():
    blind = gamma_mean(shape / rate, shape=1, rate=1)
    result = mutate(blind, workers=1)
    assert [m.change for m in result.survivors] == ["an exponent", "rate and shape swapped"]
    assert "predicts the same in every cell" in str(result)
    identity = Identity("algebra", shape / rate, equals=(shape**2 + shape) / (shape + 1) / rate)
    assert mutate(blind, identity, workers=1).survivors == []


def test_a_plain_function_is_scaled():
    result = mutate(gamma_mean(lambda rate: 3 / rate, shape=3, rate=2), workers=1)
    assert (len(result.mutants), result.survivors) == (2, [])


def test_a_claim_that_already_fails_proves_nothing():
    with pytest.raises(InputError, match="even without a planted error: gamma"):
        mutate(gamma_mean(rate, shape=1, rate=3), workers=1)
