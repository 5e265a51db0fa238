import pickle

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from twostate import InputError, Scheme
from twostate.theory.schemes import as_scheme

ENZYME = """# An enzyme that is dark only when empty
E <-> ES : kon * c, koff      # forward, back; a comment
ES <-> EP
EP -> E : kcat
level dark = E
level lit = ES EP
"""
a, b, c, k = sp.symbols("a b c k", positive=True)


def rate(text, more=""):
    return Scheme(f"A -> B : {text}; {more}").rates["A", "B"]


def test_the_parts_of_a_scheme():
    scheme = Scheme(ENZYME)
    assert scheme.states == ("E", "ES", "EP")
    assert scheme.levels == {"dark": ("E",), "lit": ("ES", "EP")}
    assert scheme.jumps == (("E", "ES"), ("ES", "E"), ("ES", "EP"), ("EP", "ES"), ("EP", "E"))
    assert scheme.parameters == ("kon", "c", "koff", "k_ES_EP", "k_EP_ES", "kcat")
    kon, c, koff, on, back, kcat = scheme.symbols.values()
    rows = [[-kon * c, kon * c, 0], [koff, -koff - on, on], [kcat, back, -kcat - back]]
    assert scheme.generator == sp.Matrix(rows)


def test_a_scheme_is_a_value():
    scheme = Scheme(ENZYME)
    copies = pickle.loads(pickle.dumps(scheme)), Scheme(scheme.text), eval(repr(scheme))
    assert {scheme, *copies} == {scheme}
    assert scheme != Scheme(ENZYME + "real c")
    assert scheme != Scheme(ENZYME + "c = 2")
    scheme.levels.clear()
    assert len(scheme.levels) == 2
    with pytest.raises(AttributeError):
        scheme.text = ""


def test_a_chain_takes_its_rates_arrow_by_arrow():
    scheme = Scheme("1 <-> 2 -> 3 <- E* : a, b, log(c + 1), a")
    assert scheme.rates == {
        ("1", "2"): a,
        ("2", "1"): b,
        ("2", "3"): sp.log(c + 1),
        ("E*", "3"): a,
    }
    assert Scheme("E* <-> M.ADP").parameters == ("k_Estar_M_ADP", "k_M_ADP_Estar")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a^b^c", a ** (b**c)),
        ("1 + -a**2 * -b", 1 + a**2 * b),
        ("a / b / c - a", a / (b * c) - a),
        ("2^-a", 2**-a),
        ("1.5e3 * k + .1", 1500 * k + sp.Rational(1, 10)),
        ("sqrt(a) * exp(-b) * ln(c)", sp.sqrt(a) * sp.exp(-b) * sp.log(c)),
        ("k × 10⁻³ · c² − a", k * c**2 / 1000 - a),
    ],
)
def test_arithmetic(text, expected):
    assert rate(text) == expected


@pytest.mark.parametrize(
    "name",
    [
        "lambda",
        "E",
        "I",
        "S",
        "N",
        "O",
        "Q",
        "gamma",
        "beta",
        "pi",
        "None",
        "in",
        "level",
        "γ",
        "ΔG",
        "__x__",
    ],
)
def test_any_name_is_a_parameter(name):
    assert rate(f"2 * {name}") == 2 * sp.Symbol(name, positive=True)


def test_constants_definitions_and_real_parameters():
    scheme = Scheme("U <-> F : k * exp(F * x / kT), ku; kT = 4.11; ku = 2 * k; real x; unused = 1")
    assert (scheme.parameters, scheme.real) == (("k", "F", "x"), {"x"})
    assert scheme.constants == {"kT": 4.11, "unused": 1}
    assert scheme.rates["F", "U"] == 2 * k
    assert Scheme("A <-> B <-> C; k_B_A = 0; k_A_B = 3").parameters == ("k_B_C", "k_C_B")
    assert Scheme("A <-> B : k, 0; C <-> D").jumps == (("A", "B"), ("C", "D"), ("D", "C"))


@pytest.mark.parametrize(
    ("lines", "order"),
    [
        ("", "ABCD"),
        ("level x = B C", "AxD"),
        ("level x = A, D", "xBC"),
        ("level x = C D; level y = A B", "xy"),
        ("level D = D; level A = A", "DABC"),
    ],
)
def test_the_order_of_levels(lines, order):
    assert "".join(Scheme(f"A <-> B <-> C <-> D; {lines}").levels) == order


@pytest.mark.parametrize("arrow", ["⇌", "↔", "⇄", "<=>", "<-->", "⟷", "↔\ufe0f"])
def test_arrows_and_letters_as_people_type_them(arrow):
    typed = Scheme(f"\ufeffα{arrow}β\u00a0:\tk₁, µ\r\nβ → γ")
    assert typed == Scheme("α <-> β : k1, μ; β -> γ")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["A<->B:µ,k", "# Å and é\nA <-> B : µ × 1, k\n"])
def test_files_as_people_save_them(tmp_path, encoding, text):
    path = tmp_path / "my.scheme"
    path.write_text(text, encoding, newline="\r\n")
    assert {Scheme.read(path), as_scheme(path), as_scheme(str(path))} == {Scheme("A<->B:μ,k")}


def test_bad_files(tmp_path):
    (tmp_path / "bad.scheme").write_text("A <-> B\n\nB -> B")
    with pytest.raises(InputError, match=r"bad.scheme, line 3: B cannot jump"):
        Scheme.read(tmp_path / "bad.scheme")
    for path in str(tmp_path / "absent.scheme"), tmp_path:
        with pytest.raises(InputError, match="cannot read"):
            as_scheme(path)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("B -> A", "B -> A is given twice"),
        ("C -> C", "itself"),
        ("B -> C : expp(k)", "unknown function .did you mean 'exp'"),
        ("B -> C : __import__('os')", "unknown function"),
        ("B -> C : k * e^(-f / kT)", r"write exp\(\.\.\.\)"),
        ("B -> C : k.real", "out of place"),
        ("B -> C : 2k", "write . to multiply"),
        ("B -> C : (k", r"'\)' is missing"),
        ("B -> C : k +", "missing"),
        ("B -> C :", "missing"),
        ("B ->", "name is missing"),
        ("B -> C k", "colon"),
        ("B + S -> C", "one molecule"),
        ("B <-> C <-> D : a, b", "4, not 2"),
        ("B -> C : 1,5", "decimal takes a point"),
        ("B -> C : -k", "negative"),
        ("B -> C : k / (1 - 1)", "divides by zero"),
        ("B -> C : sqrt(-k)", "negative number"),
        ("B -> C : (-8)^(1/3)", "negative number"),
        ("level x = A; level y = A", "two levels"),
        ("level x = A; level x = B", "twice"),
        ("level x = a", "no jump has the state 'a' .did you mean 'A'"),
        ("level A = B", "name of a state"),
        ("level x", "level NAME"),
        ("levle x = A", "did you mean 'level'"),
        ("Real x", "did you mean 'real'"),
        ("real k_AB", "did you mean 'k_A_B'"),
        ("kt = 4; B -> C : exp(1 / kT)", "did you mean 'kT'"),
        ("A = 3", "both a state and a constant"),
        ("x = 1; x = 2", "twice"),
        ("x = y; y = 2 * x", "defined by itself"),
        ("kT = 4.11 pN nm", "operator is missing"),
        ("X_Y -> Z; X -> Y_Z", "two jumps would get"),
        (" -> ".join(f"S{i}" for i in range(99)), "limit is 100"),
        ("B -> C : 9**9**9", "too large"),
        ("B -> C : (2 * k)^1e9", "too large"),
        ("B -> C : exp(1e9 * log(9))", "too large"),
        ("B -> C : exp(exp(exp(exp(9))))", "too large"),
        ("B -> C : (((((9^k)^99)^99)^99)^99)^(99/k)", "too large"),
        ("B -> C : ((1.0000000001^99)^99)^99", "too many digits"),
        ("B -> C : 1e999999999", "too large"),
        ("B -> C : 1e-999999999", "too small"),
        ("B -> C : " + "(" * 400 + "k" + ")" * 400, "too deeply"),
        ("B -> C : " + "-" * 900 + "k", "too deeply"),
        ("B -> C : k" + "+k" * 5000, "too long"),
        (";".join(f"x{i + 1} = x{i} + x{i}" for i in range(60)), "too long"),
    ],
    ids=lambda text: text[:30],
)
def test_an_error_names_the_line_and_the_cause(line, cause):
    with pytest.raises(InputError, match=f"line 3.*{cause}"):
        Scheme(f"A <-> B\n# a comment\n{line}")


@pytest.mark.parametrize(
    "scheme", ["", "# nothing", "A -> B : 0", {}, None, "#" * 300_000], ids=type
)
def test_what_is_no_scheme(scheme):
    with pytest.raises(InputError):
        as_scheme(scheme)


def test_a_scheme_in_sympy_keeps_its_symbols_and_has_a_text():
    odd, kT, x, y = sp.Symbol("k_{+,1}"), sp.Symbol("kT"), sp.Symbol("x", real=True), sp.Dummy("y")
    rates = {("U", "I"): odd * sp.exp(x / kT), ("I", 2): 0.25, (2, "U"): sp.E * sp.sqrt(k) + y}
    scheme = Scheme(rates, levels={"low": ["U", "I"]}, constants={kT: 4}, real=[y])
    assert scheme.rates["U", "I"] == odd * sp.exp(x / 4)
    assert scheme.rates["2", "U"] == rates[2, "U"]
    assert (scheme.real, scheme.levels) == ({"x", "y"}, {"low": ("U", "I"), "2": ("2",)})
    assert Scheme(scheme.text) == scheme
    assert pickle.loads(pickle.dumps(scheme)).symbols == scheme.symbols


@pytest.mark.parametrize(
    ("rates", "cause"),
    [
        ({"AB": k}, "pair of states"),
        ({("A", "B; B -> C"): k}, "cannot name a state"),
        ({("A", "B"): "k; B -> C"}, "out of place"),
        ({("A", "B"): sp.sin(k)}, r"not 'sin\(k\)'"),
        ({("A", "B"): sp.I * k}, "not 'I'"),
        ({("A", "B"): float("nan")}, "not 'nan'"),
        ({("A", "B"): None}, "NoneType"),
        ({("A", "B"): sp.Symbol("a;b")}, "cannot name a parameter"),
        ({("A", "B"): k + sp.Symbol("k")}, "two different symbols"),
    ],
)
def test_an_error_in_sympy_names_the_jump(rates, cause):
    with pytest.raises(InputError, match=f"jump .*{cause}"):
        Scheme(rates)


PIECES = "k x 0 2 .5 1e300 + - * / ^ ( ) ) exp( log( sqrt( , ; : = ` -> level real A C"


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=10))
def test_any_text_is_refused_or_survives_a_trip_through_sympy(pieces):
    try:
        scheme = Scheme("B -> A : x; real x; A -> B : " + " ".join(pieces))
    except InputError:
        return
    assert Scheme(scheme.rates).parameters[0] == "x"


def test_a_parameter_named_e_can_be_raised_to_a_power():
    e, n = sp.symbols("e n", positive=True)
    scheme = Scheme({("A", "B"): e**n, ("B", "A"): e**2})
    assert Scheme(scheme.text).rates == Scheme("A <-> B : `e`^n, e^2").rates == scheme.rates
