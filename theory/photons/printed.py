"""The equations as Gopich prints them in "Accuracy of maximum likelihood estimates of a two-state
model in single-molecule FRET", misprints included. Nothing is derived from these.
"""

import sympy as sp

from twostate.theory.quotation import Quotation
from twostate.theory.symbols import (
    E1,
    E2,
    Delta,
    Ebar,
    N,
    k,
    n,
    p1,
    polylog,
    sigma2,
    t,
    x1,
    x2,
    xA,
)

p2 = 1 - p1

EQ3 = Quotation("(1/N) * ((4*k//n) / zeta(3, 1 + n//(2*k)))")
EQ3_SLOW = Quotation("2*n // (k*N)")
EQ3_FAST = Quotation("4*k // (N*n*zeta(3))")
EQ3_OPTIMAL_RATE = Quotation("0.756*n")
EQ4 = Quotation("(k//n) / (N*(psi(1 + n/(2*k)) - psi(n/(2*k)) - k/n) + M*k//n)")
EQ4_SLOW = Quotation("1 // (N*k//(2*n) + M)")
EQ4_FAST = Quotation("1 // N")
EQ5 = (Quotation("E1*(1 - E1) / (p1*N)"), Quotation("E2*(1 - E2) / (p2*N)"))
EQ6A = Quotation("(p1**2 + p2**2 + M//(k*T)) / (p1*p2*(k*T + 2*M))")
EQ6B = Quotation("2*p1*p2 / (k*T + 2*M)")
EQ6C = Quotation("(p1 - p2) / (k*T + 2*M)")
EQ7 = (Quotation("1 / (2*p1*p2*k*T)"), Quotation("p1*p2 / M"))
"""The relative variance of k, and the variance of p1."""
EQ8 = (
    Quotation("(1/N) * (k**2/n**2) * (4*Ebar**3*(1 - Ebar)**3 / (p1**2*(E2 - E1)**4))"),
    Quotation("(1/N) * (k**2/n**2) * (4*Ebar**3*(1 - Ebar)**3 / (p2**2*(E2 - E1)**4))"),
    Quotation("(1/N) * (k**2/n**2) * (16*Ebar**3*(1 - Ebar)**3 / (E2 - E1)**6)"),
    Quotation("(1/N) * (k/n) * (8*Ebar**2*(1 - Ebar)**2 / (p1**2*p2**2*(E2 - E1)**4))"),
)
EQ9A = Quotation("(1/N) * (k**2/n**2) * (1 / (4*Delta**2*F(Delta**-2 - 1)))")
EQ9B = Quotation("(1/N) * (k**2/n**2) * (1 / (4*Delta**4*F(Delta**-2 - 1)))")
EQ9C = Quotation(
    "(1/N) * (k/n) * (4/Li3(Delta**4))"
    " * (1 + Li2(Delta**4)**2 / (2*ln(1 - Delta**4)*Li3(Delta**4)))**-1"
)
EQ10 = Quotation("(p1*p2*(E2 - E1)**2 / (2*Ebar*(1 - Ebar))) * sqrt((p1**2 + p2**2) / (2*p1*p2))")
"""The ratio k/n."""
EQ19A = Quotation(
    "N*(n/k)*p1*p2*integral(z**2"
    " * (p2/(p1 + p2*exp(-z)) + p1/(p2 + p1*exp(-z)) + 2/(1 - exp(-z))) * exp(-(2 + n//k)*z))"
)
EQ19B = Quotation(
    "N*(n/k)*integral((1 - exp(-z))**2"
    " * (p1/(p1 + p2*exp(-z)) + p2/(p2 + p1*exp(-z))) * exp(-n*z//k))"
    " + N*(k*(p1**2 + p2**2) / ((k + n)*p1*p2)) + M/(p1*p2)"
)
EQ19C = Quotation(
    "N*(n/k)*p1*p2*integral(z*(1 - exp(-z))"
    " * (1/(p2 + p1*exp(-z)) - 1/(p1 + p2*exp(-z))) * exp(-(1 + n//k)*z))"
    " + N*(k*n*(p2 - p1) / (k + n)**2)"
)


def eq12() -> sp.ImmutableMatrix:
    p = (p1, p2)
    return sp.ImmutableMatrix(
        2, 2, lambda i, j: p[i] + (sp.KroneckerDelta(i, j) - p[i]) * sp.exp(-k * t)
    )


def eq32(colours: tuple[int, ...]) -> sp.Expr:
    """Two or three colours (1 for the acceptor), with x1 and x2 for the gaps' exponentials."""
    g = [Ebar if colour else 1 - Ebar for colour in colours]
    S = [1 if colour else -1 for colour in colours]
    pair = g[0] * g[1] + S[0] * S[1] * sigma2 * x1
    if len(colours) == 2:
        return pair
    middle = xA if colours[1] else 1 - xA
    return pair * g[2] + (g[0] * S[1] * S[2] * x2 + S[0] * middle * S[2] * x1 * x2) * sigma2


def eq34() -> sp.ImmutableMatrix:
    d = E2 - E1
    spread = [-2 * p1 * p2 * d, 2 * p1 * p2 * d, (1 - 2 * p1) * d**2, 0]
    return sp.ImmutableMatrix([[p1, p2, -d, 0], [0, 0, 0, 1], spread, [p2, p1, d, 0]])


def eq36() -> sp.Expr:
    return N / (Ebar * (1 - Ebar))


def eq39(F2: sp.Expr, F3: sp.Expr, z1: sp.Expr, z2: sp.Expr) -> list[sp.Expr]:
    """The integrands of H_22, H_33, H_23 and H_44, with their prefactors."""
    decay = sp.exp(-(2 + n / k) * z1)
    return [
        n / k * N * sigma2**2 / k**2 * z1**2 * F2 * decay,
        N * n / k * F2 * decay,
        -n / k * N * sigma2 / k * z1 * F2 * decay,
        n**2 / k**2 * N * sigma2**2 * F3 * sp.exp(-(2 + n / k) * (z1 + z2)),
    ]


def eq40() -> sp.Expr:
    """With x1 for exp(-z)."""
    s = sigma2 * x1
    return 1 / (Ebar**2 + s) + 1 / ((1 - Ebar) ** 2 + s) + 2 / (Ebar * (1 - Ebar) - s)


def eq41(H22: sp.Expr, H33: sp.Expr, H23: sp.Expr, H44: sp.Expr) -> list[sp.Expr]:
    population = 4 * p1**3 * p2**3 / (sigma2 * H44)
    return [p2**2 / H44, p1**2 / H44, population, H33 / (H22 * H33 - H23**2)]


def eq42() -> list[sp.Expr]:
    """H_22, H_33, H_23 and H_44."""
    V = Ebar * (1 - Ebar)
    return [
        n / (4 * k**3) * N * sigma2**2 / V**2,
        n / (2 * k) * N / V**2,
        -n / (4 * k**2) * N * sigma2 / V**2,
        n**2 / (4 * k**2) * N * sigma2**2 / V**3,
    ]


def eq43(m: int) -> sp.Expr:
    return sp.Integer(2) ** (3 - m) * sp.factorial(m) * Delta**-4 * polylog(m + 1, Delta**4)
