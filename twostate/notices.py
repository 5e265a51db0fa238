"""Remarks to the user while work is under way."""

import logging
from functools import cache

log = logging.getLogger("twostate")
LONG_UNITS = {"days": 86_400, "h": 3600, "min": 60}
"""In seconds."""


@cache
def tell_once(message: str) -> None:
    log.warning(message)


def in_units(seconds: float) -> str:
    unit = next((unit for unit, length in LONG_UNITS.items() if seconds >= 2 * length), "s")
    return f"{seconds / LONG_UNITS.get(unit, 1):,.0f} {unit}"
