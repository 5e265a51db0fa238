"""The fast limit by algebra (Gopich, Sec. II D and Sec. VI)."""

from collections.abc import Callable, Iterator
from functools import partial

import sympy as sp

from twostate.theory.photons import expansion, fast, fast_symmetric, model, printed, table, triples
from twostate.theory.photons.expansion import PAIR_ELEMENTS, H
from twostate.theory.photons.parameters import PARAMETERS
from twostate.theory.photons.triples import MEAN, RATE, SWAPPED, probabilities, sequences
from twostate.theory.symbols import Delta, Ebar, N, k, n, p1, polylog, sigma2, x, x1, x2, xA, z1, z2
from twostate.verification.forms import printed_identity
from twostate.verification.harness import Identity, Item

ELEMENTS = (*PAIR_ELEMENTS, (SWAPPED, SWAPPED))

Pairs = list[tuple[sp.Expr, sp.Expr]]


def cancelled(difference: sp.Expr) -> sp.Expr:
    """Like `sp.cancel`, but term by term, which is far quicker on sums of fractions."""
    atoms = sorted(difference.atoms(sp.Symbol, sp.Function), key=sp.default_sort_key)
    return sp.field(atoms, sp.QQ)[0].from_expr(difference).as_expr() if atoms else difference


def _equal(name: str, pairs: Callable[[], Pairs], title: str, source: str) -> Identity:
    """The claim that each derived expression equals the printed one that it is paired with."""
    return printed_identity(
        f"photons.{name}",
        lambda: [derived for derived, _ in pairs()],
        lambda: [paper for _, paper in pairs()],
        simplify=cancelled,
        title=title,
        source=f"Gopich, {source}",
    )


def _with_printed(*derivations: Callable) -> Pairs:
    return [(derive(), derive().as_printed()) for derive in derivations]


def _independent_colours() -> Pairs:
    single = {model.DONOR: 1 - Ebar, model.ACCEPTOR: Ebar}
    products = [
        (g.xreplace({x1: 0, x2: 0}), sp.Mul(*map(single.get, colours)))
        for colours, g in (probabilities(1) | probabilities(3)).items()
    ]
    curvatures = (triples.score_product(1, MEAN, MEAN), expansion.after_long_gaps(MEAN, MEAN))
    return products + [(N * curvature, printed.eq36()) for curvature in curvatures]


def _known_states(colours: tuple[int, ...]) -> sp.Expr:
    g = probabilities(len(colours))[colours]
    return expansion.in_parameters(g).xreplace(model.KNOWN_STATES)


def _ratio(earlier: int, later: int) -> sp.Expr:
    """A factor of Eq. 26, for efficiencies 0 and 1."""
    return _known_states((earlier, later)) / _known_states((later,))


def _pair_product() -> Pairs:
    return [
        (_known_states((a, b, c)), _ratio(a, b) * _ratio(b, c).subs(x1, x2) * _known_states((c,)))
        for a, b, c in sequences(3)
    ]


def _colours() -> Pairs:
    return [(g, printed.eq32(c)) for c, g in (probabilities(2) | probabilities(3)).items()]


def _change_of_variables() -> Pairs:
    """Eq. 34, and the chain rule through it that Eq. 33 applies on both sides."""
    g = probabilities(3)[sequences(3)[-1]].xreplace({x1: sp.exp(-k)})
    direct = sp.Matrix([expansion.in_parameters(g)]).jacobian(PARAMETERS)
    natural = expansion.in_parameters(sp.Matrix([g]).jacobian([Ebar, k, sigma2, xA]))
    chained = zip(direct, natural * printed.eq34(), strict=True)
    return [*zip(triples.jacobian(), printed.eq34(), strict=True), *chained]


def _triples_as_pairs() -> Pairs:
    one, two = probabilities(1), probabilities(2)
    factorised = [
        (g.subs(long, 0), (two[a, b] * two[b, c].subs(x1, x2) / one[b,]).subs(long, 0))
        for (a, b, c), g in probabilities(3).items()
        for long in (x1, x2)
    ]
    return factorised + [
        (expansion.after_one_long_gap(*e), triples.score_product(2, *e)) for e in PAIR_ELEMENTS
    ]


def _in_k(element: tuple[int, int], value: sp.Expr) -> sp.Expr:
    """The paper differentiates in k, and the derivation in ln k."""
    return value / k ** element.count(RATE)


def _integrands() -> Pairs:
    F = dict(zip((2, 3), sp.symbols("F_2 F_3", positive=True), strict=True))

    def derived(element: tuple[int, int]) -> sp.Expr:
        length = 3 if SWAPPED in element else 2
        weight = expansion.weight(length, *element).subs({x1: sp.exp(-z1), x2: sp.exp(-z2)})
        density = sp.Mul(*(n / k * sp.exp(-n / k * z) for z in (z1, z2)[: length - 1]))
        return sp.expand(_in_k(element, N * weight * F[length] * density))

    papers = map(sp.expand, printed.eq39(F[2], F[3], z1, z2))
    elements = zip(map(derived, ELEMENTS), papers, strict=True)
    return [*elements, (expansion.reciprocals(2), printed.eq40())]


def _inverse() -> Pairs:
    *others, rate = printed.eq41(*(_in_k(e, H[e]) for e in ELEMENTS))
    papers = [paper.subs(sigma2, p1 * (1 - p1) * Delta**2) for paper in (*others, rate / k**2)]
    return list(zip(expansion.variances(), papers, strict=True))


def _weak_elements() -> Pairs:
    derived = (_in_k(e, fast.weak_elements()[H[e]]) for e in ELEMENTS)
    return list(zip(derived, printed.eq42(), strict=True))


def _polylogarithms() -> Pairs:
    first_order = {polylog(1, Delta**4): -sp.log(1 - Delta**4)}
    moments = [
        (fast_symmetric.pair_moment(m), printed.eq43(m).xreplace(first_order)) for m in range(3)
    ]
    return moments + _with_printed(fast_symmetric.triple_function)


def _rectangle() -> sp.Expr:
    """The mixed derivative of the table integral behind F."""
    a, b, c = table.a, table.b, table.c

    class Li2(sp.Function):
        def fdiff(self, argindex: int = 1) -> sp.Expr:
            return -sp.log(1 - self.args[0]) / self.args[0]

    return table.rectangle(sp.log(1 + a * b / c), Li2(-a * b / c)).diff(a, b)


def _scalings() -> Pairs:
    """The powers of k, Δ and n in the standard deviations of E1, E2, p1 and ln k, at fixed T."""
    papers = [(1, -2, "-3/2"), (1, -2, "-3/2"), (1, -3, "-3/2"), ("1/2", -2, -1)]
    return [
        (sp.S(fast.weak_variance(i).subs(N, n).as_powers_dict()[symbol]) / 2, sp.Rational(power))
        for i, powers in enumerate(papers)
        for symbol, power in zip((k, Delta, n), powers, strict=True)
    ]


def _crossover() -> Pairs:
    """Squares, since both sides are positive roots."""
    return [(fast.crossover().expression ** 2, printed.EQ10.expression**2)]


def _symmetric_states() -> Pairs:
    rate = fast_symmetric.rate_variance()
    limit = rate.limit("full-contrast")
    at_one = rate.with_expression(limit.expression), rate.with_expression(limit.quotation)
    return [*_with_printed(*fast_symmetric.IN_ORDER[1:]), at_one]


_IDENTITIES = (
    (
        "eq8.printed",
        partial(_with_printed, *fast.IN_ORDER),
        "Eqs. 8a-d as printed equal the derived variances at weak contrast",
        "Eq. 8",
    ),
    (
        "eq9.printed",
        _symmetric_states,
        "Eqs. 9a-c as printed, and Eq. 9c at Δ = 1, equal the derived variances",
        "Eq. 9",
    ),
    ("eq10.printed", _crossover, "Eq. 10 as printed equals the derived crossover", "Eq. 10"),
    ("scalings", _scalings, "The fast errors have the stated powers of k, Δ and n", "Sec. III"),
    (
        "eq24",
        _independent_colours,
        "After long gaps the colours are independent, and fix their mean as coin tosses do",
        "Eqs. 24, 25 and 36",
    ),
    (
        "eq26",
        _pair_product,
        "With its last photon's factor, the product over pairs is exact for efficiencies 0 and 1",
        "Eqs. 26 and 27",
    ),
    ("eq32.printed", _colours, "Eq. 32 gives all 4 pairs and 8 triples of colours", "Eq. 32"),
    ("eq34.printed", _change_of_variables, "Eq. 34 is the change of variables", "Eqs. 33 and 34"),
    ("eq37", _triples_as_pairs, "With one long gap, triples reduce to pairs", "Eqs. 37 and 38"),
    ("eq39.printed", _integrands, "Eq. 39 has the derived integrands", "Eqs. 39 and 40"),
    ("eq41.printed", _inverse, "Eq. 41 is the leading term of the inverse curvature", "Eq. 41"),
    ("eq42.printed", _weak_elements, "Eq. 42 is the curvature at weak contrast", "Eq. 42"),
    (
        "eq43-44.printed",
        _polylogarithms,
        "The polylogarithm integrals and F as printed equal the derived ones",
        "Eqs. 43 and 44",
    ),
)


def claims() -> Iterator[Item]:
    yield from (_equal(*identity) for identity in _IDENTITIES)
    yield Identity(
        "photons.eq44.antiderivative",
        _rectangle,
        equals=table.RECTANGLE_INTEGRAND,
        simplify=cancelled,
        title="The table integral behind F differentiates back to its integrand",
        source="Gopich, Eq. 44",
    )
    yield printed_identity(
        "photons.eq27.text",
        lambda: _ratio(model.DONOR, model.ACCEPTOR).subs(x1, x),
        lambda: model.propagator()[model.ACCEPTOR, model.DONOR],
        captions=("The propagator", "The factor"),
        at={"p1": 0.3, "x": sp.exp(-1)},
        expected="refuted",
        title="For efficiencies 0 and 1, each factor of Eq. 26 is the forward propagator",
        source="Gopich, text after Eq. 27",
        finding="misprint",
        statement="For efficiencies 0 and 1, each factor of Eq. 26 is the propagator of Eq. 12.",
        note="The two colours are swapped, which shows at unequal populations. The whole "
        "products agree, so nothing rests on it.",
    )
