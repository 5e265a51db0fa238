"""The equations as Gopich prints them in "Accuracy of maximum likelihood estimates of a two-state
model in single-molecule FRET", misprints included. Nothing is derived from these.
"""

import sympy as sp

from twostate.theory.symbols import (
    E1,
    E2,
    Delta,
    Ebar,
    M,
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
    z,
)

p2 = 1 - p1
T = N / n
E = p1 * E1 + p2 * E2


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


def eq5(state: int) -> sp.Expr:
    efficiency, population = {1: (E1, p1), 2: (E2, p2)}[state]
    return efficiency * (1 - efficiency) / (population * N)


def eq6a() -> sp.Expr:
    return (p1**2 + p2**2 + M / (k * T)) / (p1 * p2 * (k * T + 2 * M))


def eq6b() -> sp.Expr:
    return 2 * p1 * p2 / (k * T + 2 * M)


def eq6c() -> sp.Expr:
    return (p1 - p2) / (k * T + 2 * M)


def eq7() -> tuple[sp.Expr, sp.Expr]:
    """The relative variance of k, and the variance of p1."""
    return 1 / (2 * p1 * p2 * k * T), p1 * p2 / M


def eq8a() -> sp.Expr:
    return 1 / N * k**2 / n**2 * 4 * E**3 * (1 - E) ** 3 / (p1**2 * (E2 - E1) ** 4)


def eq8b() -> sp.Expr:
    return 1 / N * k**2 / n**2 * 4 * E**3 * (1 - E) ** 3 / (p2**2 * (E2 - E1) ** 4)


def eq8c() -> sp.Expr:
    return 1 / N * k**2 / n**2 * 16 * E**3 * (1 - E) ** 3 / (E2 - E1) ** 6


def eq8d() -> sp.Expr:
    return 1 / N * k / n * 8 * E**2 * (1 - E) ** 2 / (p1**2 * p2**2 * (E2 - E1) ** 4)


def F(z: sp.Expr) -> sp.Expr:
    logs = 3 * z * sp.log(z) - 8 * (1 + z) * sp.log(1 + z)
    logs += 6 * (2 + z) * sp.log(2 + z) - (4 + z) * sp.log(4 + z)
    return logs + (z - 1) * (polylog(2, -4 / z) - 4 * polylog(2, -2 / z) + 4 * polylog(2, -1 / z))


def eq9a() -> sp.Expr:
    return 1 / N * k**2 / n**2 / (4 * Delta**2 * F(Delta**-2 - 1))


def eq9b() -> sp.Expr:
    return 1 / N * k**2 / n**2 / (4 * Delta**4 * F(Delta**-2 - 1))


def eq9c() -> sp.Expr:
    li2, li3 = polylog(2, Delta**4), polylog(3, Delta**4)
    return 1 / N * k / n * 4 / li3 / (1 + li2**2 / (2 * sp.log(1 - Delta**4) * li3))


def eq10() -> sp.Expr:
    """The ratio k/n."""
    return p1 * p2 * (E2 - E1) ** 2 / (2 * E * (1 - E)) * sp.sqrt((p1**2 + p2**2) / (2 * p1 * p2))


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
