"""The equations as Gopich prints them in "Accuracy of maximum likelihood estimates of a two-state
model in single-molecule FRET", misprints included. Nothing is derived from these.
"""

import sympy as sp

from twostate.theory.symbols import M, N, k, n, p1, t, z

p2 = 1 - p1


def eq3() -> sp.Expr:
    return 1 / N * (4 * k / n) / sp.zeta(3, 1 + n / (2 * k))


def eq3_slow() -> sp.Expr:
    return 2 * n / (k * N)


def eq3_fast() -> sp.Expr:
    return 4 * k / (N * n * sp.zeta(3))


def eq3_optimal_rate() -> sp.Expr:
    return sp.Float("0.756") * n


def eq4() -> sp.Expr:
    digammas = sp.polygamma(0, 1 + n / (2 * k)) - sp.polygamma(0, n / (2 * k))
    return (k / n) / (N * (digammas - k / n) + M * k / n)


def eq4_slow() -> sp.Expr:
    return 1 / (N * k / (2 * n) + M)


def eq4_fast() -> sp.Expr:
    return 1 / N


def eq12() -> sp.ImmutableMatrix:
    p = (p1, p2)
    return sp.ImmutableMatrix(
        2, 2, lambda i, j: p[i] + (sp.KroneckerDelta(i, j) - p[i]) * sp.exp(-k * t)
    )


def _over_z(integrand: sp.Expr) -> sp.Integral:
    return sp.Integral(integrand, (z, 0, sp.oo))


def eq19a() -> sp.Expr:
    e = sp.exp(-z)
    poles = p2 / (p1 + p2 * e) + p1 / (p2 + p1 * e) + 2 / (1 - e)
    return N * n / k * p1 * p2 * _over_z(z**2 * poles * sp.exp(-(2 + n / k) * z))


def eq19b() -> sp.Expr:
    e = sp.exp(-z)
    poles = p1 / (p1 + p2 * e) + p2 / (p2 + p1 * e)
    integral = _over_z((1 - e) ** 2 * poles * sp.exp(-n * z / k))
    return N * n / k * integral + N * k * (p1**2 + p2**2) / ((k + n) * p1 * p2) + M / (p1 * p2)


def eq19c() -> sp.Expr:
    e = sp.exp(-z)
    poles = 1 / (p2 + p1 * e) - 1 / (p1 + p2 * e)
    integral = _over_z(z * (1 - e) * poles * sp.exp(-(1 + n / k) * z))
    return N * n / k * p1 * p2 * integral + N * k * n * (p2 - p1) / (k + n) ** 2
