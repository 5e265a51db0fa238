"""The papers that the built-in claims cite, and what a report says of each at its top."""

from collections.abc import Iterable
from dataclasses import dataclass

OURS = "Our result"
"""The source of a claim that goes beyond a paper. Its authors are not answerable for it."""
EXTRACTED = (
    "We worked from extracted text without figures, so a misprint may be the transcription's. "
    "No measurement is checked."
)


@dataclass(frozen=True, kw_only=True)
class Paper:
    """A source begins with `authors`, and a claim's id with `suite`."""

    authors: str
    title: str
    suite: str
    subject: str
    main_results: str
    main_claims: tuple[str, ...]
    """What `main_results` rests on."""
    figure: str
    panel: str
    """The title of the figure's panel that stands for the paper."""
    caption: str


PAPERS = (
    Paper(
        authors="Gopich",
        title="Accuracy of maximum likelihood estimates of a two-state model in single-molecule "
        "FRET",
        suite="photons",
        subject="Photon sequences",
        main_results="The errors of a photon fit follow the exactly solvable model and the slow "
        "and fast limits, in algebra and in simulation.",
        main_claims=(
            *("photons.eq3.printed", "photons.eq3.scatter", "photons.eq4.scatter"),
            *(f"photons.eq{number}.printed" for number in ("5-7", 8, 9)),
            *(f"photons.eq{number}.simulated" for number in ("5", "6a", "6b", "8c", "8d", "9c")),
            "photons.fig2.curvature",
        ),
        figure="photons.fig2",
        panel="(a) Relaxation rate",
        caption="Lines: theory. Points: simulated photons.",
    ),
    Paper(
        authors="Wu et al.",
        title="A trajectory approach to two-state kinetics of single particles on sculpted energy "
        "landscapes",
        suite="caliber",
        subject="Maximum Caliber",
        main_results="Mean counts predict the higher cumulants and the distribution of paths, in "
        "simulated chains and beads.",
        main_claims=(
            *("caliber.eq3", "caliber.eq4", "caliber.eq5", "caliber.bead.ratio"),
            *(f"caliber.bead.{name}" for name in ("var-NB", "var-Nba", "cov-NB-Nab", "k3-Nba")),
        ),
        figure="caliber.fig2",
        panel="The variance of N_ba",
        caption="Each point is a simulated bead's landscape.",
    ),
    Paper(
        authors="Vollmar et al.",
        title="Model-free inference of memory in conformational dynamics of a multi-domain protein",
        suite="memory",
        subject="Memory",
        main_results="The divergence D finds memory in simulated traces that have it, and none in "
        "Markov ones. The Hsp90 data are not checked.",
        main_claims=(
            *("memory.eq3", "memory.eq5.markov", "memory.eq6"),
            *(f"memory.{model}.divergence.plug-in" for model in ("uniform", "balanced", "driven")),
        ),
        figure="memory.fig3",
        panel="balanced, τ = 1 s",
        caption="A model with two hidden states in each level.",
    ),
)


def paper_of(claim_id: str, source: str) -> Paper | None:
    """The paper whose suite holds this claim. A user's claim may cite one, and belongs to none."""
    for paper in PAPERS:
        is_cited = source.partition(",")[0] in (paper.authors, OURS, "twostate")
        if is_cited and claim_id.startswith(f"{paper.suite}."):
            return paper
    return None


def papers_cited(sources: Iterable[str]) -> list[str]:
    names = {source.partition(",")[0] for source in sources}
    return [f"{paper.authors}: “{paper.title}”" for paper in PAPERS if paper.authors in names]
