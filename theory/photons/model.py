"""The two-state model and the likelihood of its photons' colours (Gopich, Eqs. 1, 2, 11-13)."""

from collections.abc import Sequence
from functools import cache

import sympy as sp

from twostate.theory.symbols import E1, E2, k, p1, t, x

DONOR, ACCEPTOR = 0, 1

# The exactly solvable model: a photon's colour is the molecule's state.
KNOWN_STATES = {E1: 0, E2: 1}


def equilibrium() -> sp.ImmutableMatrix:
    return sp.ImmutableMatrix([p1, 1 - p1])


def rate_matrix() -> sp.ImmutableMatrix:
    """K of Eq. 2. As in the paper, the entry (i, j) is the rate from j to i."""
    k1, k2 = k * (1 - p1), k * p1
    return sp.ImmutableMatrix([[-k1, k2], [k1, -k2]])


def emission(colour: int) -> sp.ImmutableMatrix:
    """F(c): on the diagonal, the probability of that colour in each state."""
    efficiencies = sp.ImmutableMatrix(sp.diag(E1, E2))
    return efficiencies if colour == ACCEPTOR else sp.eye(2) - efficiencies


@cache
def propagator() -> sp.ImmutableMatrix:
    """G = exp(Kt) of Eq. 12, written in x = exp(-kt)."""
    modes, rates = rate_matrix().diagonalize()
    exponential = modes * (rates * t).exp() * modes.inv()
    return sp.ImmutableMatrix(
        exponential.subs(sp.exp(-k * t), x).applyfunc(lambda entry: sp.collect(sp.cancel(entry), x))
    )


def propagator_after(gap: sp.Expr) -> sp.ImmutableMatrix:
    return propagator().subs(x, sp.exp(-k * gap))


def likelihood(colours: Sequence[int], gaps: Sequence[sp.Expr]) -> sp.Expr:
    """Eq. 1: the probability of a sequence's colours, given the gaps between its photons."""
    state = emission(colours[0]) * equilibrium()
    for colour, gap in zip(colours[1:], gaps, strict=True):
        state = emission(colour) * propagator_after(gap) * state
    return sum(state)


def factorised_likelihood(colours: Sequence[int], gaps: Sequence[sp.Expr]) -> sp.Expr:
    """Eq. 11: for efficiencies 0 and 1, the first photon's population times one G a gap."""
    pairs = zip(colours[1:], colours[:-1], gaps, strict=True)
    steps = (propagator_after(gap)[after, before] for after, before, gap in pairs)
    return equilibrium()[colours[0]] * sp.Mul(*steps)
