from itertools import product

import pytest
import sympy as sp

from twostate.theory.photons import model, printed
from twostate.theory.symbols import E1, E2, k, p1, t


def test_the_propagator_is_eq_12():
    assert (model.propagator_after(t) - printed.eq12()).expand().is_zero_matrix


def test_the_likelihood_matches_the_sum_over_paths(reference):
    for inputs, values in reference("gopich_loglik"):
        likelihood = model.likelihood(inputs["colours"], [sp.Float(g, 30) for g in inputs["gaps"]])
        point = {symbol: sp.Float(inputs[symbol.name], 30) for symbol in (E1, E2, k, p1)}
        found = float(sp.log(likelihood.xreplace(point)))
        assert found == pytest.approx(float(values["loglik"]), rel=1e-12)


@pytest.mark.parametrize("colours", list(product([0, 1], repeat=3)))
def test_the_likelihood_factorises_for_efficiencies_0_and_1(colours):
    gaps = sp.symbols("a b", positive=True)
    matrices = model.likelihood(colours, gaps).subs(model.KNOWN_STATES)
    assert sp.expand(matrices - model.factorised_likelihood(colours, gaps)) == 0
