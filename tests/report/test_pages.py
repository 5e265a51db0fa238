import re
from base64 import b64decode
from dataclasses import replace
from io import BytesIO

import pytest
import sympy as sp
from fontTools.ttLib import TTFont
from latex2mathml.converter import convert
from markupsafe import Markup

from twostate import Claim, Grid, Identity, InputError, Mean, Numeric, verify
from twostate.report import html, mathml
from twostate.report.blocks import Heading, Math
from twostate.report.render import as_page, as_text
from twostate.report.views.claim_chart import at_a_glance, chart
from twostate.theory.typeset import latex
from twostate.verification.harness import Verification
from twostate.verification.papers import PAPERS

x = sp.Symbol("x", positive=True)
TRUE = Numeric("true", x, reference=1.01 * x, grid=Grid(x=[1, 2, 3]), tolerance=0.05)
FALSE = replace(TRUE, id="false", formula=2 * x, expected="refuted", source="Smith, Eq. 2")


def run(*claims):
    return verify(claims, workers=1)


def test_a_finding_is_stored_and_must_class_an_expected_refutation():
    result = run(TRUE, replace(FALSE, finding="error", statement="It doubles."))
    stored = result.to_dict()
    assert [claim["finding"] for claim in stored["claims"]] == [None, "error"]
    assert Verification.from_dict(stored)["false"].statement == "It doubles."
    with pytest.raises(InputError, match="expected='refuted'"):
        replace(TRUE, finding="limit")
    with pytest.raises(InputError, match="'misprint', 'error'"):
        replace(FALSE, finding="typo")


def test_errors_come_before_the_contents_and_no_source_heads_a_limit():
    error, limit = (as_page(run(TRUE, replace(FALSE, finding=kind))) for kind in ("error", "limit"))
    assert error.index("<h4>Smith, Eq. 2: error") < error.index("<nav")
    assert "Limits of validity" in limit
    assert not re.search("<(h4|small)>Smith", limit)


def test_the_overview_sets_each_claims_worst_cell_against_its_tolerance():
    claims = [replace(TRUE, id=f"{i}", reference=x + i * x**2 / 100) for i in range(4)]
    _, held, failed = at_a_glance(run(*claims).claims).panels[0].series
    assert (held.x, failed.x) == ((1, 2), (3, 4))
    assert [*held.y, *failed.y] == pytest.approx([0, 0.6, 1.2, 1.8])


def test_evidence_is_in_words():
    result = run(TRUE, FALSE, Identity("same", 2 * x, equals=x, at={x: 30}, captions=("A", "B")))
    assert "off by 1%, where 5% is allowed" in as_page(result)
    assert "the claim gives 2, but an independent computation gives 1.01" in (
        run(replace(FALSE, grid=Grid(x=1)))["false"].explanation
    )
    assert (
        "the side “A” is 60, but the side “B” is 30, a ratio of 0.5" in result["same"].explanation
    )


def test_a_key_that_the_cell_fills_is_not_shown_as_a_template():
    claim = Claim("c", 1, experiment=lambda rng: 1, statistic=Mean("lag {j}"), tolerance=0.1)
    assert "the mean of lag (for each j)" in claim.method


def test_main_results_are_said_to_hold_only_if_all_of_them_were_confirmed():
    paper = PAPERS[0]
    main = [replace(TRUE, id=id, source=paper.authors) for id in paper.main_claims]
    for show in (as_text, as_page):
        assert "main results hold" in show(run(*main))
        assert "main results" not in show(run(*main[1:]))
        assert "main results" not in show(run(replace(main[0], formula=2 * x), *main[1:]))
    assert as_page(run(*main)).count("without figures") == 1
    assert paper.title not in as_page(run(replace(TRUE, source=paper.authors)))


def test_a_page_of_many_large_claims_stays_small_and_keeps_the_worst_cells():
    (claim,) = (result := run(replace(TRUE, grid=Grid(x=range(1, 301))))).claims
    worst = replace(claim.cells[-1], verdict="refuted", measured=123456.0)
    claim = replace(claim, cells=(*claim.cells[:-1], worst))
    page = as_page(replace(result, claims=tuple(replace(claim, id=str(i)) for i in range(120))))
    assert page.count("<tr>") < 10_000
    assert page.count("<td>123456</td>") == 120


def test_a_page_brings_the_maths_font_that_it_needs():
    page = html.page([Heading("a"), Math(latex(sp.zeta(x) * sp.sqrt(1 + x)))])
    font = TTFont(BytesIO(b64decode(re.search(r"font/woff;base64,([^)]+)", page)[1])))
    assert {*map(ord, "𝑥𝜁(√+1")} <= font.getBestCmap().keys()
    growing = font["MATH"].table.MathVariants.VertGlyphCoverage.glyphs
    assert font.getBestCmap()[ord("(")] in growing
    assert "font-face" not in html.page([Heading("a")])


@pytest.mark.parametrize("below", [1, 7 + x, sp.expand((2 + x) ** 9)])
def test_a_wide_sum_can_wrap_and_loses_nothing(below):
    wide = latex(sp.expand((1 + x) ** 12) / below)
    shown = mathml.typeset(wide)
    assert shown.width < 20
    assert shown.pieces.striptags() == Markup(convert(wide)).striptags()


def test_the_ratios_band_spans_every_curve():
    grid = Grid(x=[1, 2], y=1) + Grid(x=[5, 9], y=2) + Grid(x=2, y=2)
    (claim,) = run(replace(TRUE, grid=grid))
    band, *_ = chart(claim.cells, is_sampled=True).panels[1].series
    assert (band.x, band.low, band.high) == ([1, 9], [0.95] * 2, [1.05] * 2)
