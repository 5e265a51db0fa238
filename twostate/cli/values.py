"""Values as they are typed: NAME=VALUE, one by one or together in quotes, and rates in rows."""

import re
from collections.abc import Iterable, Sequence

from twostate.errors import InputError

# A bare number goes on with the entry before it, as in c=1, 3, 10.
_BETWEEN_ENTRIES = re.compile(r"[\s,;]+(?![\s,;]*[-+.\d][^\s,;=]*(?:[\s,;]|$))")


def entries(words: Sequence[str]) -> list[str]:
    text = re.sub(r"\s*=\s*", "=", " ".join(words)).replace("−", "-")
    return [*filter(None, _BETWEEN_ENTRIES.split(text))]


def assigned(pairs: Iterable[str], option: str) -> dict[str, str]:
    """Each name's value, still as text."""
    texts: dict[str, str] = {}
    for pair in pairs:
        name, _, text = (part.strip() for part in pair.rpartition("="))
        if not name:
            raise InputError(f"{option} takes NAME=VALUE, as in k=1.5e3, not {pair!r}")
        if name in texts:
            raise InputError(f"{option} gives {name} twice")
        texts[name] = text
    return texts


def named_values(words: Sequence[str], option: str = "--values") -> dict[str, float]:
    texts = assigned(entries(words), option)
    return {name: _number(text, f"{name}={text}", option) for name, text in texts.items()}


def value_lists(words: Sequence[str]) -> dict[str, list[float]]:
    """From NAME=VALUE,VALUE,..."""
    lists = {}
    for name, text in assigned(entries(words), "--values").items():
        entry = f"{name}={text}"
        if re.search(r",0\d", text):
            raise InputError(f"--values {entry}: a comma makes a list; write 1000, not 1,000")
        lists[name] = [_number(part, entry, "--values") for part in re.split(r"[\s,;]+", text)]
    return lists


def _number(text: str, entry: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(
            f"{option} takes NAME=VALUE with plain numbers, as in k=1.5e3, not {entry!r}"
        ) from None


def rate_matrix(rates: tuple[float, ...], states: int, default: float) -> list[list[float]]:
    """From rates that are given row by row without the diagonal, or not at all."""
    needed = states * (states - 1)
    if rates and len(rates) != needed:
        raise InputError(
            f"--rates needs {needed} values for {states} states, row by row "
            f"without the diagonal, not {len(rates)}"
        )
    remaining = iter(rates or [default] * needed)
    return [[0.0 if i == j else next(remaining) for j in range(states)] for i in range(states)]
