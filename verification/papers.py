"""The papers that the built-in claims cite, by the name that their sources begin with."""

from collections.abc import Iterable

TITLES = {
    "Gopich": (
        "Accuracy of maximum likelihood estimates of a two-state model in single-molecule FRET"
    ),
    "Wu et al.": (
        "A trajectory approach to two-state kinetics of single particles on sculpted energy "
        "landscapes"
    ),
    "Vollmar et al.": (
        "Model-free inference of memory in conformational dynamics of a multi-domain protein"
    ),
}


def papers_cited(sources: Iterable[str]) -> list[str]:
    names = {source.partition(",")[0] for source in sources}
    return [f"{name}: “{title}”" for name, title in TITLES.items() if name in names]
