"""Units of time, as headers and options spell them."""

import re
import unicodedata
from functools import lru_cache

from twostate.errors import InputError
from twostate.notices import LONG_UNITS

PER_SECOND = {unit: 1 / length for unit, length in LONG_UNITS.items()}
PER_SECOND |= {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9, "ps": 1e12, "fs": 1e15}

_PREFIXES = {"milli": "m", "micro": "u", "mikro": "u", "μ": "u", "nano": "n", "pico": "p"}
_PREFIXES["femto"] = "f"
_PREFIX = "|".join([*_PREFIXES, "[munpf]"])
_SECONDS = r"s(?:e[ck](?:ond[eo]?s?|unden?|s)?)?"
_SPELLING = re.compile(rf"({_PREFIX})?{_SECONDS}|(min)(?:ute)?[sn]?|(h)(?:(?:ou)?rs?)?|(days?)")
_APART = re.compile(rf"\b({_PREFIX}) (?={_SECONDS}\b)")
_GLUED = re.compile(
    rf"\b(t|\w*?(?:time|timestamps?|zeit))((?:{_PREFIX}){_SECONDS}|sec(?:ond)?s?|min)\b"
)
_SCALED = re.compile(rf"(?:\d[e^]-?\d+|(?<!\d)10+)[ _]?(?:{_PREFIX})?{_SECONDS}\b", re.IGNORECASE)
_BRACKETS = re.compile(r"[(\[{]([^)\]}]*)[)\]}]?")


@lru_cache(maxsize=1024)
def time_unit(spelling: str) -> str | None:
    """The key in PER_SECOND of `ms`, `µs`, `Seconds` and so on; None for any other word."""
    match = _SPELLING.fullmatch(spelling.strip().casefold())
    if match is None:
        return None
    if match[4]:
        return "days"
    prefix = match[1] or ""
    return match[2] or match[3] or _PREFIXES.get(prefix, prefix) + "s"


def checked_time_unit(spelling: str) -> str:
    if (unit := time_unit(str(spelling))) is None:
        raise InputError(f"--time-unit is one of {', '.join(PER_SECOND)}, not {spelling!r}")
    return unit


def words_of(text: str) -> list[str]:
    """In lower case. `TimeMs`, `Tms`, `time_in_mSec` and R's `Time..ms.` each end in a unit."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text)).casefold()
    text = " ".join(re.findall(r"[^\W_]+", text))
    return [word for word in _GLUED.sub(r"\1 \2", _APART.sub(r"\1", text)).split() if word != "in"]


def without_brackets(heading: str) -> str:
    return " ".join(_BRACKETS.sub(" ", heading).split())


@lru_cache(maxsize=1024)  # each heading is tried in every role
def name_and_unit(heading: str) -> tuple[str, str]:
    """`Time (ms)`, `time [ms]`, `time/ms` and `ms_time` all give `time` and `ms`."""
    heading = unicodedata.normalize("NFKC", heading)
    words, unit = words_of(without_brackets(heading)), ""
    for place, word in enumerate(words if len(words) > 1 else ()):
        if time_unit(word) and (place or len(word) > 1):  # `S 1` is a stoichiometry
            unit = words.pop(place)
            break
    for inside in _BRACKETS.findall(heading):
        known = [word for word in words_of(inside) if time_unit(word)]
        if len(known) == 1 and not re.search(r"[\d/]", inside):  # unlike 10 ms, or 1/s
            unit = known[0]
        unit = unit or inside.strip().casefold()
    if scaled := _SCALED.search(heading):  # tens of ms are no known unit
        unit = scaled[0]
    return " ".join(words), unit
