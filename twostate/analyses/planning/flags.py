"""The reasons to doubt a plan, in words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from twostate.analyses.planning.result import SchemePlan
from twostate.errors import InputError
from twostate.results import Flag
from twostate.suggestions import listed

_LARGE = 0.3
"""An error this large a part of its scale is past a quadratic log-likelihood."""
_CROWDED = 0.1
"""The share of the time in bursts, which is about the share of bursts that hold two molecules."""
_ROUGH = 0.05
"""A simulation that leaves more doubt than this in an error is worth a flag."""


def not_gaussian(relative_errors: Mapping[str, float | None]) -> Iterator[Flag]:
    if large := [name for name, error in relative_errors.items() if (error or 0) > _LARGE]:
        yield Flag(
            "not_gaussian",
            f"The error is over {_LARGE:.0%} for {listed(large)}. Fits will be biased and skewed, "
            "or find no value, so these errors are only a rough guide.",
        )


def near_boundary(efficiencies: Iterable[tuple[np.ndarray, np.ndarray]]) -> Iterator[Flag]:
    """Each data set's values, with their errors."""
    if any((np.minimum(x, 1 - x) <= 2 * e).any() for x, e in efficiencies):
        yield Flag(
            "near_boundary",
            "An efficiency is within two errors of 0 or 1, so its estimates will not be Gaussian.",
        )


def crowding(burst_rate: float | None, duration: float) -> Iterator[Flag]:
    if burst_rate is None:
        return
    if (share := burst_rate * duration) > 1:
        raise InputError(f"{burst_rate:g} bursts of {duration:g} s do not fit into a second")
    if share > _CROWDED:
        yield Flag(
            "bursts_overlap",
            f"Bursts fill {share:.0%} of the time. If molecules arrive at random, many bursts "
            "will hold two, which this model leaves out.",
        )


def unidentifiable(group: Mapping[str, Any]) -> Flag:
    names, count, named = group["parameters"], group["determined"], group["combinations"]
    if not count:
        return Flag("not_identifiable", f"No amount of data says anything of {listed(names)}.")
    if len(named) == count:
        known = f"only {listed(named)} {'is' if count == 1 else 'are'} determined"
    else:
        known = f"the data fix {count} combination{'s' * (count > 1)} of these {len(names)}"
        known += f", among them {listed(named)}" * bool(named)
    return Flag(
        "not_identifiable",
        f"No amount of data tells {listed(names)} apart: {known}. If you know "
        f"{len(group['fix'])} of them, such as {listed(group['fix'])}, say so with --fix (in "
        "Python, fixed=). Or add a condition that tells them apart.",
    )


def doubts(
    plan: SchemePlan, special: Sequence[str], weak: Sequence[str], fastest: float, shares: bool
) -> Iterator[Flag]:
    """`fastest` is the fit's highest rate, and `shares` whether the levels lie from 0 to 1."""
    if special:
        yield Flag(
            "special_values",
            f"At exactly these values a small change in {listed(special)} can leave the data the "
            "same, as when two hidden steps have one rate. Their errors fall more slowly than the "
            "root of the size. Plan with values that lie apart, or tie the rates that are equal.",
        )
    if weak:
        yield Flag(
            "too_weak",
            f"The scheme determines {listed(weak)}, but this measurement says too little for an "
            "error to be computed. Its bursts or traces are too short, or its time scale is wrong.",
        )
    levels = [*_levels(plan)]
    shifts = [(np.maximum(e[1:], e[:-1]) / np.diff(x)).tolist() for x, e in levels]
    widest = max((x for each in shifts for x in each if x > 0), default=None)
    yield from not_gaussian(
        {**plan.relative_errors, "a level (against its distance from the next)": widest}
    )
    if shares:
        yield from near_boundary((x[e > 0], e[e > 0]) for x, e in levels)  # not the fixed ones
    if (highest := max(np.max(each["rates"]) for each in plan.sets)) > fastest:
        yield Flag(
            "too_fast", f"A rate of {highest:.3g} /s is past the fit's limit of {fastest:.3g} /s."
        )
    if plan.method["precision"] > _ROUGH:
        yield Flag(
            "rough",
            "The simulation saw too little of what tells the states apart, so some errors may be "
            f"off by {min(plan.method['precision'], 1):.0%} or more.",
        )


def _levels(plan: SchemePlan) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each data set's distinct ones, rising, with their errors."""
    for each in plan.sets:
        for key in each.keys() & {"efficiencies", "levels"}:
            levels, firsts = np.unique(each[key], return_index=True)
            yield levels, np.array(each["errors"][key], float)[firsts]
