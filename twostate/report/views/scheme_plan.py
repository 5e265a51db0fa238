"""A planned experiment on a scheme: its size, its errors, and what it cannot determine."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from twostate.analyses.planning.result import SchemePlan
from twostate.report.blocks import Block, Code, Heading, Tabular, Text, counted, flagged, number
from twostate.report.views.plan import percent, size_text

_HEADER = ["Value", "Error", "Relative"]
_SIZES = np.array([0.01, 100.0])
"""The ends of the chart, in planned sizes."""


def summary(result: SchemePlan) -> Iterator[Block]:
    yield from flagged(result.flags)
    yield Text(_size(result))
    yield Tabular(["Parameter", *_HEADER], [*_parameters(result)])
    if result.limiting_parameter:
        yield Text(f"{result.limiting_parameter} is the least precise of the scheme's parameters.")
    if len(result.sets) > 1:
        yield _series(result)
    method = result.method
    yield Text(
        f"Errors are standard deviations: the Cramér-Rao bound. Its information is the "
        f"{method['name']} ({method['simulated']:,} {_unit(result)}"
        f"{' a data set' * (len(result.sets) > 1)}, seed {result.settings['seed']}). That leaves "
        f"a doubt of up to {number(100 * method['precision'], 2)}% in each error.",
        "quiet",
    )


def page(result: SchemePlan) -> Iterator[Block]:
    yield Heading(f"Plan of a {'photon' if result.photons else 'camera'} experiment", level=1)
    yield Code(result.scheme)
    yield from summary(result)
    if result.limiting_parameter:
        yield Heading("Errors at other sizes")
        yield _chart(result)
    yield Heading("Rates and populations")
    for each in result.sets:
        if each["conditions"]:
            yield Heading(_condition(each), level=3)
        yield Tabular(["Quantity", *_HEADER], [*_kinetics(result.states, each)])
    yield Heading("Assumptions")
    given = {name: x for name, x in result.settings.items() if x is not None and x is not False}
    yield Tabular(["Setting", "Value"], [[n.replace("_", " "), str(x)] for n, x in given.items()])
    yield Text(
        "The molecules are alike and at equilibrium, and their states are equally bright. There "
        f"is no background, blinking or bleaching. Computed by twostate {result.version}."
    )


def _unit(result: SchemePlan) -> str:
    return "photons" if result.photons else "frames"


def _size(result: SchemePlan) -> str:
    if result.traces:
        size = f"{counted(result.traces, 'trace')} of {result.frames:,} frames"
    else:
        size = f"{result.photons:,} photons"
        size += f" in {counted(result.bursts, 'burst')}" if result.bursts else ""
    if len(result.sets) > 1:
        return size_text(result, f"{size} in each of {len(result.sets)} data sets", " for each")
    return size_text(result, size)


def _parameters(result: SchemePlan) -> Iterator[list[str]]:
    for name, value in result.parameters.items():
        yield _row(name, value, result.errors["parameters"][name], name in result.relative_errors)
    for name, each in result.combinations.items():
        yield _row(name, each["value"], each["error"])


def _row(label: str, value: Any, error: float | None, is_relative: bool = True) -> list[str]:
    if not error:
        return [label, number(value), "not determined" if error is None else "fixed", "–"]
    relative = percent(error / abs(value)) if value and is_relative else "–"
    return [label, number(value), number(error, 3), relative]


def _kinetics(states: tuple[str, ...], each: Mapping[str, Any]) -> Iterator[list[str]]:
    errors = each["errors"]
    for i, j in np.argwhere(each["rates"]):
        label = f"Rate {states[i]} → {states[j]} (1/s)"
        yield _row(label, each["rates"][i][j], errors["rates"][i][j])
    for state, value, error in zip(states, each["populations"], errors["populations"], strict=True):
        yield _row(f"Population of {state}", value, error)


def _condition(each: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {number(x)}" for name, x in each["conditions"].items())


def _series(result: SchemePlan) -> Tabular:
    """Each data set's populations, and its levels' errors."""
    keys = [key for key in ("efficiencies", "levels") if key in result.sets[0]]
    header = ["Data set", f"Populations of {', '.join(result.states)}"]
    rows = [
        [
            ", ".join(number(x, 3) for x in numbers)
            for numbers in (each["populations"], *(each["errors"][key] for key in keys))
        ]
        for each in result.sets
    ]
    return Tabular(
        header + [f"Errors of their {key}" for key in keys],
        [[_condition(each), *row] for each, row in zip(result.sets, rows, strict=True)],
    )


def _chart(result: SchemePlan) -> Block:
    from twostate.report import charts
    from twostate.verification.charts import Chart, Panel, Series

    size = float(result.photons or (result.frames or 1) * (result.traces or 1))
    known = {name: 100 * error for name, error in result.relative_errors.items() if error}
    lines = [
        Series((size * _SIZES).tolist(), (error / np.sqrt(_SIZES)).tolist(), name, colour=i)
        for i, (name, error) in enumerate(known.items())
    ]
    planned = Series([size] * len(known), [*known.values()], style="points")
    panel = Panel(
        x_label=f"{_unit(result)} in a data set",
        y_label="relative error (%)",
        series=[*lines, planned],
        log="xy",
    )
    caption = "The points mark this plan. Above about 30%, fits no longer follow the bound."
    return charts.plot(Chart(caption=caption, panels=[panel]))
