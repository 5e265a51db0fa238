"""Files that show different samples: each group of them gets a fit of its own."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from twostate.analyses.photons.result import FileGroup, PhotonFit, blank_fit
from twostate.numerics.photons.agreement import APART
from twostate.numerics.photons.choice import BLUR
from twostate.numerics.photons.data import Photons
from twostate.results import Flag

_NAMED = 3


def disagreement(photons: Photons, groups: Sequence[Sequence[int]], outcome: str) -> Flag:
    def listed(group: Sequence[int]) -> str:
        more = f" and {len(group) - _NAMED} more" * (len(group) > _NAMED)
        return ", ".join(photons.inputs[i]["name"] for i in group[:_NAMED]) + more

    return Flag(
        "files_disagree",
        f"The files disagree, {outcome}. These differ in their efficiencies or rates: "
        f"{'; '.join(map(listed, groups))}. If their conditions differ, list those in a table, "
        "and fit them together with --scheme and --conditions.",
    )


def told_apart(
    photons: Photons, groups: Sequence[Sequence[int]], fits: Sequence[PhotonFit]
) -> PhotonFit | None:
    """A result that holds each group's fit, unless those agree after all."""
    if not any(_differ(*pair) for pair in combinations(fits, 2)):
        return None
    flag = disagreement(photons, groups, "so they are fitted apart")
    names = ([photons.inputs[i]["name"] for i in group] for group in groups)
    return replace(
        blank_fit(photons.inputs, fits[0].settings),
        photons=sum(fit.photons for fit in fits),
        bursts=sum(fit.bursts for fit in fits),
        groups=tuple(map(FileGroup, names, fits)),
        flags=(flag,),
        choice=flag.message,
    )


def _differ(first: PhotonFit, second: PhotonFit) -> bool:
    if len(first.efficiencies) != len(second.efficiencies):
        return True
    levels, errors = (
        np.array([table["efficiencies"] for table in tables], float)
        for tables in ((vars(first), vars(second)), (first.errors, second.errors))
    )
    if (abs(levels[0] - levels[1]) > np.maximum(APART * np.hypot(*errors), BLUR / 2)).any():
        return True
    ours, theirs = ([x for row in fit.intervals["rates"] for x in row] for fit in (first, second))
    pairs = ((a, b) for a, b in zip(ours, theirs, strict=True) if a and b)
    return any(a[1] < b[0] or b[1] < a[0] for a, b in pairs)
