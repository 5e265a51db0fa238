"""Every claim of the memory paper."""

from collections.abc import Iterator

from twostate.verification.harness import Effort, Item
from twostate.verification.memory import (
    algebra,
    artefacts,
    calibration,
    curves,
    quoted,
    time_scales,
)


def claims(effort: Effort) -> Iterator[Item]:
    yield from algebra.claims()
    yield from time_scales.claims()
    yield from quoted.claims()
    yield from curves.claims(effort)
    yield from artefacts.claims(effort)
    if effort == "full":
        yield from calibration.claims()
