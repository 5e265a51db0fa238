"""Units of time, as headers and options spell them."""

import re
from functools import lru_cache

from twostate.errors import InputError

PER_SECOND = {"min": 1 / 60, "s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9, "ps": 1e12}

_PREFIXES = {"milli": "m", "micro": "u", "μ": "u", "nano": "n", "pico": "p"}
_SPELLING = re.compile(r"(milli|micro|nano|pico|[muμnp])?s(?:ec(?:ond)?s?)?|(min)(?:ute)?s?")


def time_unit(spelling: str) -> str | None:
    """The key in PER_SECOND of `ms`, `µs`, `Seconds` and so on; None for any other word."""
    match = _SPELLING.fullmatch(spelling.strip().casefold())
    if match is None:
        return None
    prefix = match[1] or ""
    return match[2] or _PREFIXES.get(prefix, prefix) + "s"


def checked_time_unit(spelling: str) -> str:
    if (unit := time_unit(str(spelling))) is None:
        raise InputError(f"--time-unit is one of {', '.join(PER_SECOND)}, not {spelling!r}")
    return unit


@lru_cache(maxsize=1024)  # each heading is tried in every role
def name_and_unit(heading: str) -> tuple[str, str]:
    """`Time (ms)`, `time [ms]`, `time/ms` and `time_ms` all give `time` and `ms`."""
    heading = heading.casefold()
    name, _, unit = re.sub(r"[\[{]", "(", heading).partition("(")
    words = re.findall(r"[^\W_]+", name)
    if not unit and len(words) > 1 and time_unit(words[-1]):
        unit = words.pop()
    return " ".join(word for word in words if word != "in"), unit.strip(" )]}")
