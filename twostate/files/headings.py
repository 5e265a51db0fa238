"""What a column's name says that it holds."""

import re
from functools import lru_cache

from twostate.files.units import name_and_unit

_ID = r"( ?(id|index|idx|number|num|no|nr|name))?"
_MOLECULE = r"trace|molecule|mol|trajectory|traj|track|particle|spot|roi|aoi|pair|sweep"
_AMOUNT = r"( (counts?|intensity|photons|signal|channel|noise|dexc))?"
_EXCITED = r"(direct )?(acceptor|red) (laser|excitation|exc?)|acceptor direct|direct acceptor"
LASER = "acceptor laser"
"""The acceptor's light under its own laser."""
_MEANINGS = {
    "time": r"(elapsed )?(t|times?|time ?stamps?|zeit)|seconds",
    "frame": rf"frames?{_ID}|index|idx|samples?|steps?|unnamed",
    "label": rf"({_MOLECULE}|bursts?|movie|video|file){_ID}|id",
    "donor": rf"(donor|d|dem|([ifn] ?)?(d ?d|dexc? ?dem)|i ?don(or)?|i d|n ?d|cy3|green){_AMOUNT}",
    "acceptor": r"(acceptor|aem|([ifn] ?)?(d ?a|dexc? ?aem)|i ?acc(eptor)?|([in] ?)?a|cy5|red)"
    + _AMOUNT,
    LASER: rf"([ifn] ?)?(a ?a|aexc? ?aem|(aem|a|acceptor) ?aexc?|{_EXCITED}){_AMOUNT}",
    "efficiency": r"e|(apparent )?(e ?)?fret( ?e| efficiency)?|efficiency",
    "signal": r"signal|current|position|force|extension",
    "state": r"states?",
}
_NUMBERING = re.compile(rf"\bat \d+ ?nm|(\b({_MOLECULE}))? ?(?<!cy)\d+")
_ONE_OF_MANY = re.compile(rf"({_MOLECULE}|arr) ?\d+")


@lru_cache(maxsize=1024)  # a folder's files share their headings
def meaning(heading: str) -> str | None:
    """Whatever number it carries: `Donor 2`, `D2`, `donor.1` and `mol 2 donor` are donors.
    `mol 2` by itself is a `molecule`."""
    name = name_and_unit(heading)[0]
    if _ONE_OF_MANY.fullmatch(name):
        return "molecule"
    bare = " ".join(_NUMBERING.sub(" ", name).split())
    return next((key for key, names in _MEANINGS.items() if re.fullmatch(names, bare)), None)


def numbering(heading: str) -> list[int]:
    """The numbers that tell a molecule's columns from the others'."""
    return [int(digits) for digits in re.findall(r"(?<!cy)\d{1,18}", name_and_unit(heading)[0])]


@lru_cache(maxsize=1024)
def unnumbered(heading: str) -> str:
    """The same for the headings of different molecules, and not for `E (raw)` and `E (fit)`."""
    return re.sub(r"[\W\d_]", "", heading.casefold())
