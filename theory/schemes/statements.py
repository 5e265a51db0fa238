"""A scheme's text, sorted into jumps, levels, definitions and real parameters."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from twostate.errors import InputError, quoted
from twostate.suggestions import did_you_mean
from twostate.theory.schemes.arithmetic import NAME

MAX_STATES = 100
MAX_CHARACTERS = 200_000

_STATE = re.compile(r"\w[\w.*']*")
_ARROW = re.compile(r"(<[-=]{1,3}>|[-=]{1,3}>|<-{1,3})")
_SPELLINGS = {
    "<->": "↔⟷⇌⇋⇄⇆⇔⟺",
    "->": "→⟶⇒⟹➔",
    "<-": "←⟵",
    "-": "−–—‐‑",
    "*": "×·⋅∙∗",
    "/": "÷⁄∕",
    "'": "′’",
    "": "\ufeff\u200b\ufe0e\ufe0f",
}
_PLAIN = {ord(mark): plain for plain, marks in _SPELLINGS.items() for mark in marks}
_IN_A_NAME = str.maketrans({"*": "star", "'": "prime", ".": "_"})


class Said(NamedTuple):
    """Some text, and where an error in it is to be found."""

    place: str
    text: str


def plain(text: str) -> str:
    """With ASCII signs, and with names as Python reads them in a call: k₁ is k1."""
    text = re.sub("⁻?[⁰¹²³⁴-⁹]+", r"^\g<0>", text)
    return unicodedata.normalize("NFKC", text).translate(_PLAIN)


def lines_of(text: str, source: str) -> Iterator[Said]:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{source}: it is over the limit of {MAX_CHARACTERS:,} characters")
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        parts = [part.strip() for part in plain(line).partition("#")[0].split(";")]
        for part in filter(None, parts):
            which = f" ({quoted(part)})" if parts[1:] else ""
            yield Said(f"{source}, line {number}{which}", part)


def checked_name(text: str, kind: str) -> str:
    """Of a state or a level."""
    if _STATE.fullmatch(text):
        return text
    if not text:
        raise InputError(f"a {kind}'s name is missing")
    advice = "use letters, digits and _ . * '"
    if kind == "state" and "+" in text:
        advice = "a scheme follows one molecule, so put a ligand in the rate: E -> ES : kon * c"
    elif kind == "state" and re.search(r"[\s,=]", text):
        advice = "states are joined by -> or <->, and a colon comes before the rates"
    raise InputError(f"{quoted(text)} cannot name a {kind}; {advice}")


@dataclass
class Statements:
    states: dict[str, None] = field(default_factory=dict)
    jumps: dict[tuple[str, str], Said] = field(default_factory=dict)
    levels: dict[str, Said] = field(default_factory=dict)
    definitions: dict[str, Said] = field(default_factory=dict)
    real: dict[str, str] = field(default_factory=dict)
    """Each name, with its place."""
    _automatic: dict[str, tuple[str, str]] = field(default_factory=dict)

    def add(self, line: Said) -> None:
        place, text = line
        keyword, rest = [*text.split(maxsplit=1), ""][:2]
        name, equals, value = (part.strip() for part in text.partition("="))
        if _ARROW.search(text.partition(":")[0]):
            self._chain(line)
        elif equals and re.fullmatch(NAME, name):
            _enter(self.definitions, name.strip("`"), Said(place, value), "constant")
        elif keyword == "level":
            name, equals, members = rest.partition("=")
            if not equals or not words(members):
                raise InputError("a level is written as: level NAME = STATE STATE ...")
            _enter(self.levels, checked_name(name.strip(), "level"), Said(place, members), "level")
        elif keyword == "real":
            if not (names := re.findall(NAME, rest)) or words(re.sub(NAME, "", rest)):
                raise InputError("parameters that may be negative are listed as: real NAME ...")
            self.real.update({name.strip("`"): place for name in names})
        else:
            raise InputError(
                f"cannot read {quoted(text)}{did_you_mean(keyword, ['level', 'real'])}; a line is "
                "'A <-> B : RATE, RATE', 'level NAME = STATES', 'NAME = VALUE' or 'real NAME'"
            )

    def _chain(self, line: Said) -> None:
        chain, colon, laws = line.text.partition(":")
        parts = _ARROW.split(chain)
        states = [checked_name(part.strip(), "state") for part in parts[::2]]
        self.states.update(dict.fromkeys(states))
        if len(self.states) > MAX_STATES:
            raise InputError(f"there are too many states; the limit is {MAX_STATES}")
        jumps = []
        for left, arrow, right in zip(states, parts[1::2], states[1:], strict=False):
            if left == right:
                raise InputError(f"{left} cannot jump to itself")
            jumps += [(left, right)] * (">" in arrow) + [(right, left)] * ("<" in arrow)
        rates = _split(laws) if colon else [self._rate_name(*jump) for jump in jumps]
        if len(rates) != len(jumps):
            wanted = ", ".join(map(" -> ".join, jumps[:6])) + ", …" * (len(jumps) > 6)
            raise InputError(
                f"give one rate for each jump ({wanted}): {len(jumps)}, not {len(rates)}"
                + "; a decimal takes a point" * bool(re.search(r"\d,\d", laws))
            )
        for jump, rate in zip(jumps, rates, strict=True):
            if jump in self.jumps:
                raise InputError(
                    f"the jump {' -> '.join(jump)} is given twice. Add the two rates or, to count "
                    "one route alone, lead it through a state of its own"
                )
            self.jumps[jump] = Said(line.place, rate)

    def _rate_name(self, source: str, target: str) -> str:
        name = f"k_{source}_{target}".translate(_IN_A_NAME)
        if self._automatic.setdefault(name, (source, target)) != (source, target):
            raise InputError(f"two jumps would get the rate {name}; name one after a colon")
        return name


def words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _split(laws: str) -> list[str]:
    """At the commas outside brackets and quoted names."""
    rates, depth = [""], 0
    for piece in re.findall(r"`[^`]*`|[^`(),]+|.", laws):
        depth += (piece == "(") - (piece == ")")
        if piece == "," and not depth:
            rates.append("")
        else:
            rates[-1] += piece
    if depth:
        raise InputError(f"a {')' if depth > 0 else '('!r} is missing")
    return rates


def _enter(table: dict[str, Said], name: str, value: Said, kind: str) -> None:
    if name in table:
        raise InputError(f"the {kind} {name!r} is given twice")
    table[name] = value
