"""Joint cumulants of any order as derivatives of ln Q, taken before the weights are normalised.

Differentiating the eigenvalue's square root swamps SymPy. Here a quantity is known by its
derivatives in the log weights, at weights that are probabilities, and Leibniz's rule carries them
through products, quotients and the characteristic equation. All of them are polynomials.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from math import comb, prod

import numpy as np
import sympy as sp
from sympy.polys.rings import PolyElement

from twostate.errors import InputError
from twostate.theory.caliber.counts import increments
from twostate.theory.caliber.partition import CHARACTERISTIC, START, G, by_enumeration, xi
from twostate.theory.symbols import frames, omega_f, omega_r

Names = tuple[str, ...]
Derivatives = Callable[[Names], PolyElement]

HIGHEST_ORDER = 10
HIGHEST_FINITE_ORDER = 6

s, decay = sp.symbols("s mu")
ABBREVIATIONS = {s: omega_f + omega_r, decay: 1 - omega_f - omega_r}

# With μ = 1 - s and n = N - 1 steps: s, ω_r - ω_f, ω_f ω_r, 1/s, 1/μ, n and μ^n.
_RING, _s, _d, _m, _over_s, _over_decay, _n, _decayed = sp.ring("s d m u v n y", sp.QQ)
_f, _r = (_s - _d) / 2, (_s + _d) / 2
_FREE = (*G.T, *START)
_AT = (1 - _f, _f, _r, 1 - _r, _r * _over_s, _f * _over_s)


def cumulant_per_step(*counts: str) -> sp.Expr:
    """What a step adds to a joint cumulant in a long path, such as ("N_B", "N_ab")."""
    return per_step(counts).xreplace(ABBREVIATIONS)


def exact_cumulant(*counts: str) -> sp.Expr:
    """A joint cumulant for a path of `frames` frames that starts from equilibrium."""
    return finite(counts).xreplace(ABBREVIATIONS)


@cache
def per_step(counts: Names) -> sp.Expr:
    """In the `ABBREVIATIONS`, as is `finite`."""
    rate = _readable(_reduced(_log_xi(_checked(counts, HIGHEST_ORDER))))
    if len(counts) > 1:
        return rate
    return sp.factor(sp.expand(rate * s).xreplace(ABBREVIATIONS)) / s


@cache
def finite(counts: Names) -> sp.Expr:
    ends = _log_ends(_checked(counts, HIGHEST_FINITE_ORDER))
    whole = (frames - 1) * per_step(counts) + _in_frames(ends, len(counts))
    return whole if len(counts) > 1 else sp.factor(whole.subs(ABBREVIATIONS))


def of_eigenvalue(counts: Names) -> sp.Expr:
    """A derivative of ξ."""
    return _readable(_reduced(_xi(counts)))


def of_ends(counts: Names) -> sp.Expr:
    """A derivative of Q / ξ^(N - 1)."""
    return _in_frames(_ends(counts), len(counts))


def _in_frames(polynomial: PolyElement, order: int) -> sp.Expr:
    # Each power of n and of μ^n has its own coefficient, here times (μ s²)^order.
    parts: dict[tuple[int, int], PolyElement] = defaultdict(lambda: _RING.zero)
    for (*rest, inverses, n, y), c in polynomial.items():
        parts[y, n] += _RING({(*rest, 0, 0, 0): c}) * (1 - _s) ** (order - inverses)
    terms = []
    for (y, n), whole in parts.items():
        part, power = _reduced(whole * _s ** (2 * order)), y * (frames - 1) - order
        while part and not part.rem(1 - _s):
            part, power = part.quo(1 - _s), power + 1
        coefficient = _readable(_cancelled(part * _over_s ** (2 * order)))
        terms.append((frames - 1) ** n * decay**power * coefficient)
    return sp.Add(*terms)


def _checked(counts: Names, highest: int) -> Names:
    if not 1 <= len(counts) <= highest:
        raise InputError(f"this closed form takes 1 to {highest} counts, not {len(counts)}")
    return tuple(sorted(counts))


def _splits(counts: Names) -> Iterator[tuple[int, Names, Names]]:
    """Leibniz's rule: each way to share derivatives between two factors, and its multiplicity."""
    tally = Counter(counts)
    for taken in product(*(range(times + 1) for times in tally.values())):
        left = Counter(dict(zip(tally, taken, strict=True)))
        ways = prod(map(comb, tally.values(), taken))
        yield ways, tuple(left.elements()), tuple((tally - left).elements())


def _leibniz(
    a: Derivatives, b: Derivatives, counts: Names, skip: tuple[Names, ...] = ()
) -> PolyElement:
    """A derivative of ab, less the terms in which a's derivative is one to `skip`."""
    terms = (ways * a(left) * b(right) for ways, left, right in _splits(counts) if left not in skip)
    return _cancelled(sum(terms, _RING.zero))


def _cancelled(polynomial: PolyElement) -> PolyElement:
    """With s times 1/s taken to 1."""
    terms: Counter = Counter()
    for (ups, d, m, downs, *rest), c in polynomial.items():
        terms[max(ups - downs, 0), d, m, max(downs - ups, 0), *rest] += c
    return _RING(terms)


def _of_weights(polynomial: sp.Expr) -> Derivatives:
    """A derivative multiplies each term by what its weights add to the count."""
    terms = [
        (np.array(powers), int(c) * prod(at**power for at, power in zip(_AT, powers, strict=True)))
        for powers, c in sp.Poly(polynomial, *_FREE).terms()
    ]

    @cache
    def derivative(counts: Names) -> PolyElement:
        slopes = [np.append(step, first) for first, step in map(increments, counts)]
        return _cancelled(sum(prod(int(x @ powers) for x in slopes) * at for powers, at in terms))

    return derivative


def _quotient(a: Derivatives, b: Derivatives, over_b: PolyElement) -> Derivatives:
    @cache
    def derivative(counts: Names) -> PolyElement:
        return _cancelled((a(counts) - _leibniz(derivative, b, counts, (counts,))) * over_b)

    return derivative


def _log(a: Derivatives, over_a: PolyElement) -> Derivatives:
    @cache
    def slope(first: str) -> Derivatives:
        return _quotient(lambda rest: a((first, *rest)), a, over_a)

    return lambda counts: slope(counts[0])(counts[1:])


_trace = _of_weights(-CHARACTERISTIC.coeff(xi, 1))
_determinant = _of_weights(CHARACTERISTIC.coeff(xi, 0))
_one_frame, _two_frames = (_of_weights(by_enumeration(length)) for length in (1, 2))


@cache
def _xi(counts: Names) -> PolyElement:
    """From ξ times the other eigenvalue = det G. For probabilities they are 1 and 1 - s."""
    if not counts:
        return _RING.one
    known = _trace(counts) + _leibniz(_xi, _other, counts, ((), counts))
    return _cancelled((known - _determinant(counts)) * _over_s)


def _other(counts: Names) -> PolyElement:
    return _trace(counts) - _xi(counts)


_log_xi = _log(_xi, _RING.one)
_log_other = _log(_other, _over_decay)

# Q = ξ^n [Q_1 + A (ρ^n - 1)], with ρ the ratio of the eigenvalues and A the smaller's amplitude.
_amplitude = _quotient(
    lambda counts: _leibniz(_xi, _one_frame, counts) - _two_frames(counts),
    lambda counts: _xi(counts) - _other(counts),
    _over_s,
)


@cache
def _ratio_power(counts: Names) -> PolyElement:
    def slope(rest: Names) -> PolyElement:
        return _n * (_log_other(counts[:1] + rest) - _log_xi(counts[:1] + rest))

    return _leibniz(slope, _ratio_power, counts[1:]) if counts else _decayed


@cache
def _ends(counts: Names) -> PolyElement:
    # At equilibrium A itself is zero, which spares the highest derivative of ρ^n.
    return (
        _one_frame(counts) - _amplitude(counts) + _leibniz(_amplitude, _ratio_power, counts, ((),))
    )


_log_ends = _log(_ends, _RING.one)


def _reduced(polynomial: PolyElement) -> PolyElement:
    """With d² = s² - 4m, so that d appears to the first power at most."""
    terms = (
        _RING({(ups, d % 2, *rest): c}) * (_s**2 - 4 * _m) ** (d // 2)
        for (ups, d, *rest), c in polynomial.items()
    )
    return _cancelled(sum(terms, _RING.zero))


def _readable(polynomial: PolyElement) -> sp.Expr:
    """By powers of ω_f ω_r and of ω_r - ω_f, over one power of s."""
    groups: dict[tuple[int, int], sp.Expr] = {}
    for (ups, d, m, downs, *_), c in polynomial.terms():
        groups[d, m] = groups.get((d, m), 0) + sp.Rational(c) * s ** (ups - downs)
    terms = [
        (omega_r - omega_f) ** d * (omega_f * omega_r) ** m * sp.factor(in_s)
        for (d, m), in_s in groups.items()
    ]
    return sp.factor_terms(sp.Add(*terms), fraction=True)
