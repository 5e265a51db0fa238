import shutil
import subprocess
from dataclasses import replace

import pytest
import sympy as sp

from twostate.report import html, markdown, tex
from twostate.report.blocks import Heading, Tabular, Text
from twostate.report.views import formulas as view
from twostate.theory.catalogue import all_formulas
from twostate.theory.layout import LineBreaker
from twostate.theory.photons.exact import population_variance, rate_variance
from twostate.theory.symbols import k, n, p1
from twostate.theory.typeset import latex

AWKWARD = r"[50%] of $x_1^2$ & \input{a} <b>*#~| ≪ ζ Φ Λ − k² p₁ é 中"
LONG = sp.expand((k + 2 * n - p1) ** 7) / sp.expand((k + n) ** 12)


@pytest.fixture(scope="module")
def blocks():
    later = replace(rate_variance(), id="later.long", expression=LONG, difference=AWKWARD)
    return list(view.page([*all_formulas(), later]))


def test_every_formula_has_a_section_and_differences_come_first(blocks):
    headings = [block for block in blocks if isinstance(block, Heading)]
    assert {formula.id for formula in all_formulas()} < {heading.anchor for heading in headings}
    first_table = next(block for block in blocks if isinstance(block, Tabular))
    assert population_variance().difference in [row[-1] for row in first_table.rows]


def test_shared_steps_and_assumptions_are_written_once():
    family = [formula for formula in all_formulas() if formula.id.startswith("photons.exact.")]
    text = markdown.page(view.page(family))
    assert text.count("The rate matrix K") == text.count("Photons arrive as a Poisson") == 1
    assert "Steps 1–3. As steps 1–3 of 1.1." in text


def test_a_long_fraction_is_broken_and_loses_no_term():
    shown = LineBreaker().lines(LONG, "y")
    assert shown[0] == r"y = \frac{\mathcal{A}_{1}}{\mathcal{A}_{2}}"
    assert max(map(len, shown)) < 200
    for term in (*sp.numer(LONG).args, *sp.denom(LONG).args):
        assert latex(term) in " ".join(shown)


def test_text_stays_text():
    assert "<b>" not in html.page([Heading(AWKWARD)])
    assert r"\$x\_1^2\$ \& \\input{a} \<b\>\*\#\~\|" in markdown.page([Text(AWKWARD)])
    assert r"\textbackslash{}input\{a\}" in tex.page([Text(AWKWARD)])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is absent")
def test_the_latex_compiles_and_stays_on_the_page(blocks, tmp_path):
    (tmp_path / "f.tex").write_text(tex.page(blocks), "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "f.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    log = run.stdout.decode("latin-1")
    assert run.returncode == 0, log
    assert "Overfull" not in log
