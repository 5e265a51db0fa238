"""Remarks to the user while work is under way."""

import logging
from functools import cache

log = logging.getLogger("twostate")


@cache
def tell_once(message: str) -> None:
    log.warning(message)
