"""A planned experiment: its size, its errors beside the paper's, and the chevron plot."""

from collections.abc import Iterator

import numpy as np

from twostate.analyses.planning.result import Plan, SchemePlan
from twostate.notices import in_units
from twostate.report.blocks import Block, Heading, Tabular, Text, counted, flagged, number

_LONG = 36_000
"""Seconds. From ten hours on, whole hours or days say it better."""
_LABELS = {
    "efficiency_1": "Efficiency 1",
    "efficiency_2": "Efficiency 2",
    "population": "Population 1",
    "relaxation_rate": "Relaxation rate (1/s)",
}


def summary(result: Plan) -> Iterator[Block]:
    yield from flagged(result.flags)
    yield Text(_size(result))
    yield Tabular(
        ["Parameter", "Value", "Error", "Relative", "Slow limit", "Fast limit"], list(_rows(result))
    )
    limiting = _LABELS[result.limiting_parameter].removesuffix(" (1/s)")
    yield Text(f"{limiting} is the least precise of the four parameters.")
    yield Text(
        f"Errors are standard deviations: the exact bound at k/n = {number(result.k_over_n)}. "
        "The limits are Gopich's Eqs. 5 and 6 (slow) and Eq. 8 (fast).",
        "quiet",
    )


def page(result: Plan) -> Iterator[Block]:
    from twostate.report import charts
    from twostate.verification.photons.chevron import chevron

    yield Heading("Plan of a photon experiment", level=1)
    yield from summary(result)
    yield Heading("Errors at other rates")
    yield charts.plot(chevron(result))
    yield Heading("Assumptions")
    length = float(np.mean(result.settings["burst_photons"]))
    bursts = f"bursts of {number(length)} photons" if result.bursts else "one long trajectory"
    yield Text(
        f"Two equally bright states at equilibrium; {number(result.settings['count_rate'])} "
        f"photons a second; {bursts}; no background; all four parameters fitted. The limits are "
        "from Gopich, “Accuracy of maximum likelihood estimates of a two-state model in "
        f"single-molecule FRET”. Computed by twostate {result.version}."
    )


def _size(result: Plan) -> str:
    size = f"{result.photons:,} photons"
    if result.bursts:
        size += f" in {counted(result.bursts, 'burst')}"
    return size_text(result, size)


def size_text(result: Plan | SchemePlan, size: str, each: str = "") -> str:
    """The `size`, with the precision that asked for it and the time that `each` takes."""
    if precision := result.settings["precision"]:
        size = f"A precision of {percent(precision)} takes {size}"
    seconds = result.observation_time
    size += f": {in_units(seconds) if seconds >= _LONG else f'{number(seconds, 3)} s'}"
    size += f" of observation{each}"
    if result.minutes is None:
        return f"{size}."
    rate = number(result.settings["burst_rate"])
    return f"{size}, or {number(result.minutes, 3)} minutes at {rate} bursts a second."


def _rows(result: Plan) -> Iterator[list[str]]:
    given, errors = result.settings, result.errors
    p1, k = given["population"], given["relaxation_rate"]
    values = [*given["efficiencies"], p1, k]
    spreads = [*errors["efficiencies"], errors["populations"][0], errors["relaxation_rate"]]
    for (name, label), value, error in zip(_LABELS.items(), values, spreads, strict=True):
        yield _row(label, value, error, result.paper["slow"][name], result.paper["fast"][name])
    yield _row("Rate 1 → 2 (1/s)", k * (1 - p1), errors["rates"][0][1], None, None)
    yield _row("Rate 2 → 1 (1/s)", k * p1, errors["rates"][1][0], None, None)


def _row(label: str, value: float, error: float, *limits: float | None) -> list[str]:
    relative = percent(error / value) if value else "–"
    return [label, number(value), number(error, 3), relative, *(number(x, 3) for x in limits)]


def percent(share: float) -> str:
    return f"{number(100 * share, 3)}%"
