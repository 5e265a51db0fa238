"""One claim's result: its verdict, its evidence in words, its chart and its cells."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from twostate.report import charts
from twostate.report.blocks import (
    Block,
    Code,
    Entry,
    Folded,
    Line,
    Math,
    Text,
    Tone,
    counted,
    filled,
    number,
    raised,
    span,
)
from twostate.report.views import claim_chart
from twostate.verification.harness.diagnosis import first_failure, miss, one_in
from twostate.verification.harness.grid import describe
from twostate.verification.harness.outcome import LINE_BREAK, CellResult, ClaimResult

_TONES: dict[str, Tone] = {
    "confirmed": "good",
    "refuted": "bad",
    "inconclusive": "warning",
    "out_of_range": "quiet",
}
_FINDINGS = {
    "misprint": Text("misprint", "warning"),
    "error": Text("error", "warning"),
    "interpretation": Text("interpretation", "quiet"),
    "limit": Text("limit of validity", "quiet"),
}


def verdict(claim: ClaimResult) -> Text:
    if claim.verdict == claim.expected == "refuted":
        return Text("refuted as expected", "warning")
    if claim.is_surprise and claim.verdict == "confirmed":
        return Text("confirmed against expectation", "bad")
    return Text(claim.verdict, _TONES[claim.verdict])


def badge(claim: ClaimResult) -> Text:
    """The verdict, or what an expected refutation shows."""
    is_found = claim.verdict == claim.expected
    return _FINDINGS[claim.finding] if claim.finding and is_found else verdict(claim)


def byline(claim: ClaimResult) -> str:
    """A limit of validity is nobody's fault, so no source heads it."""
    return "" if claim.finding == "limit" else claim.source


def evidence(claim: ClaimResult) -> str:
    if claim.explanation:
        return claim.explanation
    if claim.is_surprise:
        return "It was declared false, but it holds."
    cells = [cell for cell in claim.cells if cell.verdict == "confirmed"]
    if claim.kind == "symbolic":
        each = f", for each of the {len(cells)} expressions" * (len(cells) > 1)
        return f"The two sides are equal{each}."
    where = {1: "one cell", 2: "both cells"}.get(len(cells), f"all {len(cells):,} cells")
    text = f"It holds in {where}."
    if outside := len(claim.cells) - len(cells):
        text += f" The grid has {outside:,} more, outside the claim's range."
    if measured := [cell for cell in cells if cell.measured is not None and not cell.is_bound]:
        text += f" {_gap(max(measured, key=miss))}"
    return text


def _gap(cell: CellResult) -> str:
    predicted, measured = cell.predicted or 0.0, cell.measured or 0.0
    if measured == predicted:
        return "The agreement is exact."
    gaps = abs(measured - predicted), cell.reach
    if predicted:
        found, allowed = (_share(gap / abs(predicted)) for gap in gaps)
    else:
        found, allowed = (number(gap, 2) for gap in gaps)
    return f"At worst the prediction is off by {found}, where {allowed} is allowed."


def _share(share: float) -> str:
    if share >= 1e-5:
        return f"{100 * float(f'{share:.2g}'):g}%"
    lead, power = f"{share:.0e}".split("e")
    return f"{counted(int(lead), 'part')} in 10{raised(-int(power))}"


def remarks(claim: ClaimResult) -> list[str]:
    """One for the claim, since its cells' remarks differ only in a number."""
    return [cell.remark for cell in claim.cells if cell.remark][:1]


def failure(claim: ClaimResult) -> Mapping[str, Any] | None:
    return next(filter(None, (cell.first_failure for cell in claim.cells)), None)


def replay(claim: ClaimResult, failed: Mapping[str, Any]) -> Code:
    if not claim.command:
        call = "replay(claim, cell={cell}, replicate={replicate}, seed={seed})"
        return Code(call.format_map(failed))
    place = " --cell {cell} --replicate {replicate}".format_map(failed)
    return Code(claim.command.replace(" verify ", " replay ", 1) + place)


def entry(claim: ClaimResult, settings: Mapping[str, Any], most_cells: int, is_open: bool) -> Entry:
    blocks = list(_details(claim, settings, most_cells))
    return Entry(claim.title or claim.id, claim.id, badge(claim), byline(claim), blocks, is_open)


def _details(claim: ClaimResult, settings: Mapping[str, Any], most_cells: int) -> Iterator[Block]:
    if claim.statement:
        yield Line([Text("Stated:", "quiet"), claim.statement])
    if claim.note:
        yield Text(claim.note)
    for caption, latex in claim.formulas.items():
        first, *rest = latex.split(LINE_BREAK)
        yield Math(first, caption, rest)
    yield Text(evidence(claim))
    is_sampled, cells = claim.kind == "statistical", _telling(claim.cells, most_cells)
    if (is_sampled or cells[2:]) and (chart := claim_chart.chart(cells, is_sampled=is_sampled)):
        yield charts.plot(chart)
    seen = claim.rarest_event and f"It would have seen an event of {one_in(claim.rarest_event)}."
    about = "" if byline(claim) else claim.source and f"It bears on: {claim.source}."
    method = [claim.method, seen, *remarks(claim), about, f"Id: {claim.id}"]
    yield Text(" ".join(sentence for sentence in method if sentence), "quiet")
    if claim.kind != "symbolic" or claim.verdict != "confirmed":
        label = counted(len(claim.cells), "cell")
        if len(cells) < len(claim.cells):
            label += f", of which the {len(cells)} worst are shown; results.json has all"
        yield Folded(label, list(_cells(cells, is_sampled)))
    call = f"verify(claim, seed={settings['seed']}, effort={settings['effort']!r})"
    yield Code(claim.command or call)
    if failed := failure(claim):
        yield Text("The first replicate that failed, alone:", "quiet")
        yield replay(claim, failed)


def _telling(cells: Sequence[CellResult], most: int) -> list[CellResult]:
    """Those that were not confirmed, and then those that nearly were not, in the grid's order."""
    ranks = {"refuted": 0, "inconclusive": 1, "confirmed": 2, "out_of_range": 3}
    places = sorted(range(len(cells)), key=lambda i: (ranks[cells[i].verdict], -miss(cells[i])))
    return [cells[i] for i in sorted(places[:most])]


def _cells(cells: Sequence[CellResult], is_sampled: bool) -> Iterator[Block]:
    first = cells[0].parameters if cells else {}
    shared = {k: x for k, x in first.items() if all(c.parameters.get(k) == x for c in cells)}
    if shared:
        yield Text(f"With {describe(shared)}.", "quiet")
    digits = 4 if is_sampled else 10
    columns: dict[str, list[Any]] = {
        "Cell": [
            describe({k: x for k, x in c.parameters.items() if k not in shared}) for c in cells
        ],
        "Predicted": [number(cell.predicted, digits) for cell in cells],
        "Found": [number(cell.measured, digits) for cell in cells],
        "99% interval": [span(cell.interval) * is_sampled for cell in cells],
        "Replicates": [f"{cell.replicates:,}" * is_sampled for cell in cells],
        "Failed": [f"{cell.failed:,}" * bool(cell.failed) for cell in cells],
        "Verdict": [_cell_verdict(cell) for cell in cells],
        "Why": [c.reason or (first_failure(x) if (x := c.first_failure) else "") for c in cells],
    }
    yield filled(list(columns), list(zip(*columns.values(), strict=True)))


def _cell_verdict(cell: CellResult) -> str | Text:
    words = cell.verdict.replace("_", " ")
    return (
        Text(words, _TONES[cell.verdict]) if cell.verdict in ("refuted", "inconclusive") else words
    )
