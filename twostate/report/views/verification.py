"""A verification run: what holds and what was unexpected, then the findings, then every claim."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from twostate.report import charts
from twostate.report.blocks import (
    Block,
    Cards,
    Contents,
    Filter,
    Heading,
    Line,
    Link,
    Tabular,
    Text,
    Tone,
    counted,
    filled,
)
from twostate.report.views import claim as claim_view
from twostate.report.views import findings
from twostate.report.views.claim import badge, evidence, failure, remarks, replay, verdict
from twostate.report.views.claim_chart import at_a_glance
from twostate.report.views.provenance import provenance
from twostate.verification.harness.diagnosis import first_failure, one_in
from twostate.verification.harness.outcome import ClaimResult, Verification
from twostate.verification.papers import paper_of

_FEW = 6  # claims, which a page shows unfolded
_MOST_NAMED = 12  # unexpected verdicts on the first screen
_CELLS_IN_A_PAGE, _CELLS_OF_A_CLAIM = 10_000, (300, 100, 30, 10)
"""A claim shows the most of these cells with which the page stays small."""
_RULE = (
    "A statistical claim is confirmed when, in every cell, the 99% Monte Carlo interval lies "
    "inside the tolerance band around the prediction. It is refuted when a much wider interval "
    "lies wholly outside the band in some cell; a whole run of true claims is refuted in this way "
    "at most once in a thousand. Anything else is inconclusive, so a noisy run confirms nothing. "
    "No run can speak for events that are rarer than the rarest that it would have seen."
)


def summary(result: Verification) -> Iterator[Block]:
    for paper, claims in findings.by_paper(result.claims).items():
        standing, found = findings.standing(paper, claims), findings.classes(claims)
        text = f"{paper.authors} ({paper.suite}): {standing.text}"
        yield Text(text + f" Also found: {found}." * bool(found), standing.tone)
    for claim in result.claims:
        if claim.verdict != claim.expected:
            yield Text(f"{claim.id}: {evidence(claim)}", verdict(claim).tone)
        for remark in remarks(claim):
            yield Text(f"{claim.id}: {remark}", "warning")
        if failed := failure(claim):
            if first_failure(failed) not in claim.explanation:
                count = counted(sum(cell.failed for cell in claim.cells), "replicate")
                yield Text(f"{claim.id}: {count} failed. {first_failure(failed)}", "warning")
            yield replay(claim, failed)
    chances = (claim.rarest_event for claim in result.claims if claim.verdict == "confirmed")
    if not findings.by_paper(result.claims) and (
        rarest := max(filter(None, chances), default=None)
    ):
        yield Text(
            f"Every confirmed simulation would have seen an event of {one_in(rarest)}. "
            "Rarer events could have gone unseen.",
            "quiet",
        )
    if result.unchecked:
        count = counted(len(result.unchecked), "statement")
        yield Text(f"{count} could not be checked. The report says why.", "quiet")
    yield _tally(result)


def verdicts(claims: Sequence[ClaimResult]) -> Tabular:
    rows = [
        (c.id, c.source, c.kind, verdict(c), c.finding or "", one_in(c.rarest_event))
        for c in claims
    ]
    return filled(("Claim", "Source", "Kind", "Verdict", "Finding", "Sees events as rare as"), rows)


def page(result: Verification) -> Iterator[Block]:
    claims = result.claims
    names = ", ".join(file["name"] for file in result.inputs[:3])
    yield Heading("Theory against simulation" + f": {names}" * bool(names), level=1)
    if not findings.by_paper(claims) or result.exit_status:
        yield _tally(result)
    yield from findings.overview(result)
    yield from _unexpected([claim for claim in claims if claim.verdict != claim.expected])
    if not findings.by_paper(claims) and (chart := at_a_glance(claims)):
        yield charts.plot(chart)
    yield from findings.errors(claims)
    yield Contents()
    yield from findings.others(claims)

    if result.unchecked:
        yield Heading("Not checked")
        rows = [(item["title"], item["source"], item["reason"]) for item in result.unchecked]
        yield Tabular(("Statement", "Source", "Why not"), rows)

    if result.figures:
        yield Heading("Figures")
    for figure in result.figures:
        yield Heading(figure.title, level=3, anchor=figure.id)
        if figure.networks:
            yield Cards([[charts.diagram(network)] for network in figure.networks])
        yield charts.plot(figure)

    yield Heading("Claims")
    yield from _entries(result)
    yield Heading("How a verdict is reached")
    yield Text(_RULE)
    yield from provenance(result)


def _tally(result: Verification) -> Text:
    counts = Counter(verdict(claim).text for claim in result.claims)
    parts = ", ".join(f"{count:,} {words}" for words, count in counts.most_common())
    tones: dict[int, Tone] = {0: "good", 1: "bad", 3: "warning"}
    return Text(f"{counted(len(result.claims), 'claim')}: {parts}.", tones[result.exit_status])


def _unexpected(claims: Sequence[ClaimResult]) -> Iterator[Block]:
    if claims:
        yield Heading("Unexpected verdicts")
    for claim in sorted(claims, key=lambda claim: not claim.is_surprise)[:_MOST_NAMED]:
        first, _, rest = evidence(claim).partition(". ")
        name = Link(f"{claim.title or claim.id}:", claim.id)
        yield Line([name, Text(first + "." * bool(rest), verdict(claim).tone), rest])
    if more := claims[_MOST_NAMED:]:
        yield Text(f"And {len(more):,} more, which the filter under Claims finds.", "quiet")


def _entries(result: Verification) -> Iterator[Block]:
    claims = result.claims
    most_cells = next(
        (
            n
            for n in _CELLS_OF_A_CLAIM
            if sum(min(len(c.cells), n) for c in claims) <= _CELLS_IN_A_PAGE
        ),
        _CELLS_OF_A_CLAIM[-1],
    )
    is_few, has_papers = len(claims) <= _FEW, any(map(_group, claims))
    if has_papers:
        yield _tally(result)
    yield Filter(dict(Counter(badge(claim).text for claim in claims).most_common()))
    for group, members in groupby(claims, _group):
        if has_papers:
            yield Heading(group or "Other claims", 3)
        for claim in members:
            yield claim_view.entry(claim, result.settings, most_cells, is_few)


def _group(claim: ClaimResult) -> str:
    paper = paper_of(claim.id, claim.source)
    return paper.subject if paper else ""
