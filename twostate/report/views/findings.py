"""What a run says of its sources: the papers' main results, and the expected refutations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from twostate.report import charts
from twostate.report.blocks import Block, Cards, Heading, Line, Link, Text, counted
from twostate.report.views.claim import byline, evidence
from twostate.verification.harness.outcome import ClaimResult, Finding, Verification
from twostate.verification.papers import EXTRACTED, OURS, PAPERS, Paper, paper_of

Kinds = Sequence[Finding | None]
Evidence = list[ClaimResult]

_NOUNS: dict[Finding | None, tuple[str, str]] = {
    "misprint": ("misprint", "misprints"),
    "error": ("error", "errors"),
    "interpretation": ("interpretation in doubt", "interpretations in doubt"),
    "limit": ("limit of validity", "limits of validity"),
}
_ROUTES = {"symbolic": "algebra", "numeric": "computation", "statistical": "simulation"}


def _findings(claims: Sequence[ClaimResult], kinds: Kinds) -> list[Evidence]:
    """Claims with the same note are evidence for one finding."""
    found: dict[tuple[str | None, ...], Evidence] = {}
    for claim in claims:
        if claim.verdict == claim.expected == "refuted" and claim.finding in kinds:
            key = claim.finding, claim.statement, claim.note or claim.id, byline(claim)
            found.setdefault(key, []).append(claim)
    return list(found.values())


def classes(claims: Sequence[ClaimResult]) -> str:
    """Such as "2 misprints, 1 error"."""
    counts = ((len(_findings(claims, [kind])), nouns) for kind, nouns in _NOUNS.items())
    return ", ".join(f"{count} {nouns[count > 1]}" for count, nouns in counts if count)


def by_paper(claims: Sequence[ClaimResult]) -> dict[Paper, Evidence]:
    own = {paper: [c for c in claims if paper_of(c.id, c.source) is paper] for paper in PAPERS}
    return {paper: found for paper, found in own.items() if found}


def standing(paper: Paper, claims: Evidence) -> Text:
    """The main results are said to hold only if all were run, and confirmed."""
    if unexpected := sum(claim.verdict != claim.expected for claim in claims):
        return Text(f"{counted(unexpected, 'claim')} did not get the expected verdict.", "bad")
    if {claim.id for claim in claims}.issuperset(paper.main_claims):
        return Text("The main results hold.", "good")
    return Text(f"{counted(len(claims), 'claim')} checked, with the expected verdicts.")


def overview(result: Verification) -> Iterator[Block]:
    if papers := by_paper(result.claims):
        yield Cards([list(_paper(paper, claims, result)) for paper, claims in papers.items()])


def _paper(paper: Paper, claims: Evidence, result: Verification) -> Iterator[Block]:
    yield Heading(paper.authors, 4)
    yield Text(paper.title, "quiet")
    verdict = standing(paper, claims)
    yield Line([verdict, paper.main_results * (verdict.tone == "good")])
    for figure in result.figures:
        if figure.id == paper.figure and verdict.tone == "good":
            panels = [panel for panel in figure.panels if panel.title == paper.panel][:1]
            if panels:
                yield charts.plot(replace(figure, panels=panels, caption=paper.caption))


def errors(claims: Sequence[ClaimResult]) -> Iterator[Block]:
    caveat = EXTRACTED * bool(by_paper(claims))
    if found := _findings(claims, ["misprint", "error"]):
        yield from _section("Misprints and errors", caveat, found)
    elif caveat:
        yield Text(caveat, "quiet")


def others(claims: Sequence[ClaimResult]) -> Iterator[Block]:
    yield from _section("Refuted as expected", "", _findings(claims, [None]))
    yield from _section(
        "Interpretations in doubt",
        "The calculations stand. What is questioned is a conclusion drawn from them.",
        _findings(claims, ["interpretation"]),
    )
    yield from _section(
        "Limits of validity",
        "Where a formula or method stops working. These are results of this report, outside what "
        "any source claims, and nobody's fault.",
        _findings(claims, ["limit"]),
    )
    added = [[c] for c in claims if c.verdict == "confirmed" and c.source == OURS and c.note]
    yield from _section("Further results of ours", "", added)


def _section(title: str, lead: str, findings: Sequence[Evidence]) -> Iterator[Block]:
    if findings:
        yield Heading(title)
        yield from [Text(lead, "quiet")] * bool(lead)
        yield Cards([list(_finding(claims)) for claims in findings])


def _finding(claims: Evidence) -> Iterator[Block]:
    first = claims[0]
    if first.verdict == "confirmed":
        yield Heading(first.title, 4)
    elif first.finding != "limit":
        kind = f": {first.finding}" * (first.finding in ("misprint", "error"))
        yield Heading((first.source or first.title or first.id) + kind, 4)
    if first.finding == "limit" or not first.statement:
        yield from [Text(first.note)] * bool(first.note)
        yield from [Text(first.statement, "quiet")] * bool(first.statement)
    else:
        yield Line([Text("Stated:", "quiet"), first.statement])
        yield from [Line([Text("Found:", "quiet"), first.note])] * bool(first.note)
    if not (first.note and first.statement) and first.verdict == "refuted":
        for claim in claims:
            yield Line([Link(f"{claim.title or claim.id}:", claim.id), evidence(claim)])
    else:
        yield Line([Text("Evidence:", "quiet"), *_links(claims)])


def _links(claims: Evidence) -> Iterator[Link]:
    """By their kinds, which are numbered where they repeat."""
    kinds = [_ROUTES.get(claim.kind, claim.kind) for claim in claims]
    for i, (kind, claim) in enumerate(zip(kinds, claims, strict=True), 1):
        number = f" {kinds[:i].count(kind)}" * (kinds.count(kind) > 1)
        yield Link(kind + number + "," * (i < len(claims)), claim.id)
