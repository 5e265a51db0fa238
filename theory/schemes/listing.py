"""The formulas that a report shows, and that `verify` checks."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from twostate.errors import InputError
from twostate.theory.formula import Formula
from twostate.theory.schemes.derivation import MAX_SIZE, Derivation
from twostate.theory.schemes.graph import jumps_of
from twostate.theory.schemes.passages import is_certain
from twostate.theory.schemes.signals import entrances

MOST_OF_A_KIND = 24
"""Fluxes, cycles, levels or ends, as the scheme is written. The methods give any other."""


class ListedFormula(NamedTuple):
    """A formula, with the name and the arguments of the method of `Scheme` that gave it."""

    formula: Formula
    method: str
    arguments: tuple[Any, ...]


def usual_current(d: Derivation) -> dict[tuple[str, str], int]:
    graph = d.graph
    steady = [(i, j) for i, j in graph.jumps if i in graph.recurrent]
    if not steady:
        raise InputError("No jump happens in the long run, so there is nothing to count.")
    i, j = next(iter(graph.cycles or steady))
    a, b = d.states[i], d.states[j]
    return {(a, b): 1, (b, a): -1} if graph.cycles and (j, i) in graph.jumps else {(a, b): 1}


def entries(d: Derivation) -> list[ListedFormula]:
    found: dict[str, ListedFormula] = {}
    for method, *arguments in _requests(d):
        with suppress(InputError):  # the scheme has no such quantity
            formula = getattr(d.scheme, method)(*arguments)
            found.setdefault(formula.id, ListedFormula(formula, method, tuple(arguments)))
    return list(found.values())


def _requests(d: Derivation) -> Iterator[tuple[Any, ...]]:
    is_steady = d.graph.is_steady
    if is_steady:
        yield from _steady(d)
    yield from _passages(d)
    for name, states in list(d.levels.items())[:MOST_OF_A_KIND]:
        firsts = entrances(d, states)
        is_mixed = is_steady and set(firsts) <= set(d.graph.recurrent)
        for start in [None] if is_mixed or len(firsts) == 1 else [d.states[i] for i in firsts]:
            yield "dwell_density", name, start
            yield from [("dwell_transform", name, start)] * (len(states) > 1)
    if is_steady:
        yield ("autocorrelation",)
        yield from [("autocorrelation_transform",)] * (len(d.graph.recurrent) > 2)
        if any(len(set(states) & set(d.graph.recurrent)) > 1 for states in d.levels.values()):
            yield "divergence", None


def _steady(d: Derivation) -> Iterator[tuple[Any, ...]]:
    graph, names = d.graph, d.states
    yield from (("population", names[i]) for i in graph.recurrent)
    jumps = [(i, j) for i, j in graph.jumps if i in graph.recurrent]
    yield from (("flux", names[i], names[j]) for i, j in jumps[:MOST_OF_A_KIND])
    closing = [(i, j) for i, j in graph.cycles if (j, i) in graph.jumps]
    yield from (("net_flux", names[i], names[j]) for i, j in closing[:MOST_OF_A_KIND])
    most = min(MOST_OF_A_KIND, MAX_SIZE // d.size)  # each takes an elimination of its own
    for cycle in list(dict.fromkeys(graph.cycles.values()))[:most]:
        yield "cycle_flux", [names[i] for i in cycle]
        yield "affinity", [names[i] for i in cycle]
    yield ("entropy_production",)
    current = usual_current(d)
    if graph.cycles:
        yield "velocity", current
        yield "diffusion_constant", current
    else:
        yield "cumulant", 2, current
    if any(is_driven(d, cycle) for cycle in graph.cycles.values()) or not graph.cycles:
        yield "randomness", current
    # The time in the highest level, or else in the last state.
    groups = [[i for i in states if i in graph.recurrent] for states in d.levels.values()]
    groups = [group for group in groups if 0 < len(group) < len(graph.recurrent)]
    time = {names[i]: 1 for i in (groups[-1] if groups else graph.recurrent[-1:])}
    yield "cumulant", 2, time
    yield "covariance", current, time


def is_driven(d: Derivation, cycle: tuple[int, ...]) -> bool:
    """Unless the rate laws themselves balance it."""
    if any((j, i) not in d.laws for i, j in jumps_of(cycle)):
        return True
    return d.scheme.affinity([d.states[i] for i in cycle]).expression != 0


def _passages(d: Derivation) -> Iterator[tuple[Any, ...]]:
    """From the first state of each part of the scheme: to its ends, or else to its last state."""
    graph, names, seen = d.graph, d.states, set[int]()
    starts = []
    for start in graph.after:
        if start not in seen and graph.after[start]:
            starts.append(start)
            seen |= graph.reached([start])
    for start in starts[:MOST_OF_A_KIND]:
        ahead = graph.reached([start])
        ends = [trap for trap in graph.traps if trap[0] in ahead and start not in trap]
        for end in ends[:MOST_OF_A_KIND] or [[max(ahead - {start})]]:
            target = [names[i] for i in end]
            if not is_certain(d, start, end):
                yield "splitting_probability", names[start], target, []
            yield from (("first_passage", names[start], target, m, True) for m in (1, 2))
        forks = [i for i in sorted(ahead) if len(graph.after[i]) > 1]
        if len(ends) < 2 and forks:
            # Where a path has a choice: onward to the last state, or to another neighbour first.
            fork = next((i for i in forks if i != start), start)
            last = max(graph.reached([fork]) - {fork})
            rival = min(set(graph.after[fork]) - {last})
            if last in graph.reached([fork], [rival]):
                yield "splitting_probability", names[fork], [names[last]], [names[rival]]
