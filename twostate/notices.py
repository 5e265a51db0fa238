"""Remarks to the user while work is under way."""

import logging
from functools import cache

log = logging.getLogger("twostate")


@cache
def tell_once(message: str) -> None:
    log.warning(message)


def in_units(seconds: float) -> str:
    units = {"days": 86_400, "h": 3600, "min": 60}
    unit = next((unit for unit, length in units.items() if seconds >= 2 * length), "s")
    return f"{seconds / units.get(unit, 1):,.0f} {unit}"
