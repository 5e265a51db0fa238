"""The report of a user's own formulas, schemes and likelihoods."""

import json
import random
import re
import shutil
import subprocess
from html.parser import HTMLParser
from itertools import combinations

import pytest
import sympy as sp

import twostate
from twostate import Formula, InputError, Scheme, Step
from twostate.report import tex
from twostate.report.blocks import Math
from twostate.report.diagram import drawn
from twostate.report.views import formulas as view
from twostate.report.views.scheme import diagram
from twostate.theory.layout import LineBreaker
from twostate.theory.lettering import lettered, typed

MINE = """
import sympy as sp
from twostate import Formula, Likelihood, Scheme, Step

k, x, rate = sp.symbols("k x lambda", positive=True)
mean = Formula(id="mine", title="Mean dwell", expression=1 / k, steps=[Step("Integrate", k)])
again = [mean]
others = {"fano": Formula(expression=rate + k), "pair": [Formula(expression=sp.Matrix([[k, 2]]))]}
fast, slow = Scheme("A <-> B : a, b"), Scheme("A <-> B : a / 10, b")
decay = Likelihood(sp.log(k) - k * x, x, k)
print("chatter")
"""
TEXTS = [
    *["<script>alert(1)</script>", r"\input{secret}", "^^5cinput{secret}", "$", "50%", "_", "}"],
    *[
        "αΩς ΔG 中",
        "a\n\n$$\n# b",
        "```",
        "[a](javascript:b)",
        "x_1_2^3^4",
        "k'_1",
        r"\frac{a}",
        r"a_\hat{b}",
    ],
    *[r"\text{<img src=x>}", r"\href{javascript:a}{b}", "<img/src=x>", '"]-->&amp;|~#\1'],
]
needs_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is absent")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "mm.scheme").write_text("E <-> ES : kon * c, koff\nES -> P : kcat\nP -> E : kp")
    return tmp_path


@pytest.fixture(scope="module")
def awkward():
    def formula(text):
        value = sp.Symbol(text) ** 2 + sp.Function(text)(1)
        words = dict.fromkeys(["id", "title", "source", "regime", "left"], text)
        return Formula(**words, expression=value, assumptions=[text], steps=[Step(text, value)])

    scheme = Scheme("α_1* <-> E'.2 : `<script>`, `\\input{secret}$%_}`; E'.2 -> _ : `}`; _ -> α_1*")
    wide = Formula(expression=sp.ones(1, 12))
    return [list(map(formula, TEXTS)), {TEXTS[1]: scheme}, wide]


def compiled(path):
    (path.parent / "secret.tex").write_text(r"\errmessage{it was read}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", path.name]
    run = subprocess.run(command, cwd=path.parent, capture_output=True, check=False)
    assert run.returncode == 0, run.stdout.decode("latin-1")[-1500:]


def test_a_file_gives_all_that_is_at_its_top_level(cli, folder):
    listing = json.loads(cli("formulas", "mine.py", "--json")[1])
    ids = [entry["id"] for entry in listing["formulas"]]
    assert ids[:3] == ["mine", "others.fano", "others.pair.0"]
    assert {"fast.population.A", "slow.population.A", "likelihood.bound"} < set(ids)
    assert len(set(ids)) == len(ids)
    assert listing == twostate.formulas(folder / "mine.py").to_dict()


def test_a_scheme_is_its_file_its_text_or_itself(cli, folder):
    scheme = Scheme.read("mm.scheme")
    listing = json.loads(cli("formulas", "mm.scheme", "--json")[1])
    assert [entry["latex"] for entry in listing["formulas"]] == [f.latex for f in scheme.formulas()]
    assert twostate.formulas(scheme).to_dict() == twostate.formulas(scheme.text).to_dict()


def test_a_constant_is_shown_as_it_was_typed(cli):
    target = "A <-> B : exp(-f / kT), b; kT = 4.11::first-passage.A-B"
    assert "exp(f/4.11)" in cli("formula", target)[1]
    assert r"\frac{f}{4.11}" in json.loads(cli("formula", target, "--json")[1])["latex"]


def test_the_terminal_writes_out_a_schemes_formulas(cli, folder):
    lines = cli("formulas", "mm.scheme::dwell-density.P")[1].splitlines()
    assert lines == ["mm.dwell-density.P: The density of dwell times in P", "  kp*exp(-kp*t)"]


@pytest.mark.parametrize(
    ("name", "mark"), [("r.html", "<svg"), ("r.tex", r"\begin{picture}"), ("r.md", "```mermaid")]
)
def test_each_format_has_the_diagram_and_can_be_written_again(cli, folder, name, mark):
    assert cli("formulas", "mm.scheme::population.*", "--out", name)[0] == 0
    text = (folder / name).read_text("utf-8")
    assert mark in text
    assert "The population of ES" in text
    assert "flux" not in text
    twostate.formulas("mm.scheme::population.*", out=name)
    assert (folder / name).read_text("utf-8") == text


@pytest.mark.parametrize(
    ("arguments", "value"),
    [
        ("mine.py::mine k=4", 0.25),
        ("mine.py::others.fano k=1 lambda=2", 3),
        ("mine.py::others.pair.0 k=3", [[3, 2]]),
        ("mm.scheme::dwell-density.P t=0 kon=1 c=1 koff=1 kcat=1 kp=3", 3),
        ("mm.scheme::population.E kon=1 c=1 koff=1 kcat=1 kp=1", 0.5),
    ],
)
def test_one_formula_is_evaluated(cli, folder, arguments, value):
    assert json.loads(cli("formula", *arguments.split(), "--json")[1])["value"] == value


def test_one_formula_is_shown_and_exported(cli, folder):
    card = cli("formula", "mine.py::mine")[1]
    assert "0 < k < inf" in card
    assert not re.search(r"relaxation|Regime|\(\)", card)
    namespace = {}
    exec(cli("formula", "mine.py::mine", "--export", "python")[1], namespace)
    assert namespace["mine"](k=4) == 0.25


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("formulas absent.py", "no such file"),
        ("formulas absent.scheme", "cannot read"),
        ("formulas empty.py", "has no Formula, Likelihood or Scheme"),
        ("formulas bad.py", "bad.py, line 1: ZeroDivisionError"),
        ("formulas notes.md", "ends in .scheme or .py"),
        ("formulas mm.scheme --out notes.md", "it exists"),
        ("formulas mm.scheme::populaton.E", "the nearest are mm.population.E"),
        ("formula mm.scheme::population", "is 3 formulas"),
        ("formula mm.scheme::dwell-density.P t=0 kp=3 kx=1", "but not kx"),
        ("formula mine.py::mine k=-1", "0 < k < inf"),
    ],
)
def test_bad_input_is_named(cli, folder, arguments, message):
    for name, text in {"empty.py": "", "bad.py": "1 / 0", "notes.md": "Mine"}.items():
        (folder / name).write_text(text)
    status, out, error = cli(*arguments.split())
    assert (status, out) == (2, "")
    assert message in error


def test_python_refuses_what_is_no_target():
    with pytest.raises(InputError, match="give a Formula"):
        twostate.formulas(sp.Symbol("k"))


def test_text_stays_text_in_html(awkward, tmp_path):
    tags, words = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = words.append
    twostate.formulas(awkward, out=tmp_path / "r.html")
    parser.feed((tmp_path / "r.html").read_text("utf-8"))
    assert not {"script", "img", "code"} & {tag for tag, _ in tags}
    assert all(attributes.get("href", "#")[0] == "#" for _, attributes in tags)
    assert set(TEXTS[:8]) < set(words)


def test_text_stays_text_in_markdown(awkward, tmp_path):
    twostate.formulas(awkward, out=tmp_path / "r.md")
    text = (tmp_path / "r.md").read_text("utf-8")
    assert not re.search(r"(?<!\\)(<(script|img)|\]\(javascript)|\n# b", text)
    fences = re.findall("^```(.*)", text, re.MULTILINE)
    assert set(fences[::2]) == {"math", "mermaid"}
    assert set(fences[1::2]) == {""}


@needs_pdflatex
def test_text_stays_text_in_latex(awkward, tmp_path):
    twostate.formulas(awkward, out=tmp_path / "r.tex")
    compiled(tmp_path / "r.tex")


@needs_pdflatex
def test_any_name_compiles(tmp_path):
    pieces = [*"ab1λ_^{}{}'( ", r"\frac", r"\hat", r"\left(", r"\right)", r"\text{a\_}", r"\sum "]
    pieces += [r"\rm ", r"\,", r"\mathrm{a}", r"\alpha ", r"\sqrt", "[", r"\prime"]
    rng = random.Random(0)
    names = {"".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(3000)}
    assert sum(typed(name) == name for name in names) > 200
    rows = (f"{typed(name)} = 1" for name in names)
    powers = (LineBreaker().lines(sp.Symbol(name) ** 2)[0] for name in names)
    (tmp_path / "r.tex").write_text(tex.page(map(Math, [*rows, *powers])), "utf-8")
    compiled(tmp_path / "r.tex")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("lambda2", r"\lambda_{2}"),
        ("k_E_ES", "k_{E,ES}"),
        ("kcal", r"\mathrm{kcal}"),
        (r"\hat\tau_\text{a}", r"\hat\tau_\text{a}"),
        (r"k_{\rm on}", r"{k_{\rm on}{}}"),
        ("Ebar", r"\bar{E}"),
        (r"\Delta G^{\ddagger}", r"\Delta G^{\ddagger}"),
        (r"k_{\mathrm{on}}", r"k_{\mathrm{on}}"),
    ],
)
def test_names_are_typeset_as_one_writes_them(name, shown):
    assert lettered(name) == shown


def test_a_schemes_results_share_a_long_denominator():
    ring = Scheme("Open <-> Bound <-> Closed <-> Spent <-> Open")
    report = twostate.formulas(ring)
    maths = [b for b in view.page([], report.sections) if isinstance(b, Math)]
    lines = [line for math in maths for line in (math.latex, *math.continued)]
    assert sum(line.startswith(r"\mathcal{A}_{1} =") for line in lines) == 1
    assert sum(line.endswith(r"{\mathcal{A}_{1}}") for line in lines) >= 4


def test_a_wide_sum_of_matrices_is_never_named_as_a_number():
    total = sp.MatAdd(*(sp.MatrixSymbol(f"M_{i}", 2, 2) for i in range(40)))
    assert "M_{39}" in "".join(
        LineBreaker().lines(sp.Trace(total) / 2) + LineBreaker().lines(total)
    )


def joined(pairs):
    return Scheme("\n".join(f"s{a} <-> s{b}" for a, b in pairs))


def crossings(strokes):
    def straddles(s, t):
        sides = [((end - s.start) / (s.end - s.start)).imag for end in (t.start, t.end)]
        return sides[0] * sides[1] < -1e-9

    return sum(straddles(s, t) and straddles(t, s) for s, t in combinations(strokes, 2))


@pytest.mark.parametrize(
    "pairs",
    [
        [(0, 1)],
        [(0, 1), (2, 3)],
        [(i, i + 1) for i in range(14)],
        [(2 * i % 15, (2 * i + 2) % 15) for i in (*range(0, 15, 2), *range(1, 15, 2))],
        [(i, i | bit) for i in range(8) for bit in (1, 2, 4) if not i & bit],
        [(i, i + 2) for i in range(8)] + [(i, i + 1) for i in range(0, 10, 2)],
        list(combinations(range(4), 2)),
    ],
    ids=["two", "apart", "chain", "ring", "cube", "ladder", "tetrahedron"],
)
def test_a_diagram_has_every_rate_and_no_crossing(pairs):
    scheme = joined(pairs)
    drawing = drawn(diagram(scheme))
    assert len(drawing.labels) == len(scheme.states) + len(scheme.jumps)
    assert crossings(drawing.strokes[: len(scheme.jumps)]) == 0
    assert min(abs(a.centre - b.centre) for a, b in combinations(drawing.labels, 2)) > 10


def test_a_crowded_diagram_keeps_its_states_and_arrows():
    drawing = drawn(diagram(joined(combinations(range(12), 2))))
    assert (len(drawing.labels), len(drawing.strokes)) == (12, 2 * 12 * 11)
    assert "no room" in drawing.caption


def test_a_bound_with_no_closed_form_has_numbers(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(twostate.Likelihood, "_closed_information", None)
    (tmp_path / "mine.py").write_text(MINE)
    for name, value in (("bound", 9), ("information", 1 / 9)):
        output = cli("formula", f"{tmp_path / 'mine.py'}::decay.{name}", "k=3", "--json")[1]
        assert json.loads(output)["value"] == [[pytest.approx(value)]]
