"""A trace fit's numbers: what its wirings share, its rates, its cycles and its terms of noise."""

import math
from collections.abc import Iterator
from itertools import permutations
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

from twostate.report.blocks import Block, Code, Diagram, Node, Tabular, Text, number
from twostate.report.views.estimates import HEADER, estimate_row, p_value, parameters, rate_arrows

if TYPE_CHECKING:
    from twostate.analyses.traces.result import TraceFit

_DRIVEN = 0.01
"""The p-value up to which a cycle is called driven."""
_MOST_WIRINGS, _MOST_WITH_ABSENT = 6, 5
"""The wirings that are listed, and the most states whose absent jumps get rows, for one screen."""
Row = tuple[str, tuple[Any, ...]]


def estimates(result: "TraceFit") -> Iterator[Block]:
    """Hidden states lead with what the levels show, which no choice of wiring changes."""
    rows = list(parameters(result, "Level", "levels"))
    if result.scheme and not any(result.populations):  # it has no equilibrium
        rows = _without(rows, "populations", "relaxation_rate")
    if len(result.levels) > _MOST_WITH_ABSENT:  # the JSON has their bounds
        rows = [x for x in rows if x[1][0] != "rates" or result.rates[x[1][1]][x[1][2]] != 0]
    is_labelled, share = result.emission == "exact", "block" if result.block > 1 else "frame"
    exposure = [(f"Exposure (share of a {share})", ("exposure",))] * (len(result.levels) > 1)
    if result.states and not result.scheme:
        yield _table(result, list(_shared(result)), is_labelled)
        yield from _wirings(result)
        rows = _without(rows, "levels")
    yield _table(result, rows + exposure, is_labelled)
    yield from _cycles(result)


def _without(rows: list[Row], *keys: str) -> list[Row]:
    return [row for row in rows if row[1][0] not in keys]


def _table(result: "TraceFit", rows: list[Row], is_labelled: bool) -> Tabular:
    rows = _without(rows, "levels", "exposure") if is_labelled else rows
    return Tabular(HEADER, [estimate_row(result, label, place) for label, place in rows])


def _shared(result: "TraceFit") -> Iterator[Row]:
    level_of, times = result.fitted.level_of.tolist(), result.dwell_times or []
    levels = [*enumerate(ascii_uppercase[: len(times)])]
    yield from ((f"Level {name}", ("levels", level_of.index(a))) for a, name in levels)
    yield from ((f"Population {name}", ("level_populations", a)) for a, name in levels)
    for (a, source), (b, target) in permutations(levels, 2):
        yield f"Exchange {source} → {target} (1/s)", ("exchange_rates", a, b)
    for a, name in levels:
        for i in range(len(times[a])):
            yield f"Dwell time {i + 1} of level {name} (s)", ("dwell_times", a, i)


def _wirings(result: "TraceFit") -> Iterator[Block]:
    if (count := len(result.wirings)) > 1:
        yield Text(f"{count} wirings fit equally well. The rates below are those of the first:")
    else:
        yield Text("The wiring, as --scheme takes it:")
    yield Code("\n".join(result.wirings[:_MOST_WIRINGS]))


def _names(result: "TraceFit") -> list[str]:
    return [*(result.states or map(str, range(1, len(result.levels) + 1)))]


def _cycles(result: "TraceFit") -> Iterator[Block]:
    names, rows = _names(result), []
    for cycle in result.cycles:
        low, high = (number(end, 3) if math.isfinite(end) else "" for end in cycle["interval"])
        ends = f"{low} to {high}" if low and high else f"above {low}" if low else "–"
        if (chance := cycle["p_value"]) is None:
            ends, verdict = "", "set by the scheme"
        else:  # many cycles would give one by chance
            is_driven = chance * len(result.cycles) <= _DRIVEN
            verdict = f"{'broken: driven' if is_driven else 'not rejected'} ({p_value(chance)})"
        path = " → ".join(names[state] for state in [*cycle["states"], cycle["states"][0]])
        is_finite = math.isfinite(cycle["affinity"])
        rows.append([path, number(cycle["affinity"], 3) if is_finite else "one way", ends, verdict])
    if rows:
        yield Tabular(["Cycle", "Affinity (kT)", "95% interval", "Detailed balance"], rows)


def terms(result: "TraceFit") -> Iterator[Text]:
    found = []
    if wander := result.wander:
        size, time = number(wander["size"], 2), number(wander["time"], 2)
        found.append(f"a baseline that wanders by {size} over {time} s")
    if blinks := result.blinking:
        level, rate, time = (number(blinks[key], 2) for key in ("level", "rate", "duration"))
        found.append(f"blinks to {level}, at {rate} /s and for {time} s")
    if result.brightness:
        found.append(f"unequal brightness ({', '.join(f'{x:.2f}' for x in result.brightness)})")
    if result.skewness:
        found.append(f"skewed noise ({', '.join(f'{x:z.2f}' for x in result.skewness)})")
    if round(result.tails, 2):
        found.append(f"heavy tails (of weight {result.tails:.2f})")
    if limits := [number(limit) for limit in result.clipped if limit is not None]:
        found.append(f"clipping at {' and '.join(limits)}")
    if found:
        yield Text(f"The fit allows for {'; '.join(found)}.")


def diagram(result: "TraceFit") -> Diagram:
    level_of = result.fitted.level_of.tolist()
    shared = len({*level_of}) < len(level_of)
    nodes = [Node([name], a * shared) for name, a in zip(_names(result), level_of, strict=True)]
    caption = "Rates in 1/s." + " States of one colour share a level." * shared
    return Diagram(nodes, rate_arrows(result), caption)
