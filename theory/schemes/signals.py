"""What a scheme's levels show in time: dwells, the autocorrelation and the memory."""

from typing import Any

import sympy as sp

from twostate.errors import InputError
from twostate.theory.formula import Formula, Step
from twostate.theory.schemes.derivation import Derivation, label
from twostate.theory.schemes.elimination import RateNetwork, Vector
from twostate.theory.schemes.inversion import Relaxation, evolved
from twostate.theory.schemes.steady import BALANCE, jump_flux, occupied


def entrances(d: Derivation, level: list[int]) -> list[int]:
    """Where a dwell can begin: in the steady state if there is one there, else on a first visit."""
    recurrent = d.graph.traps[0] if len(d.graph.traps) == 1 else []
    for sources in (recurrent, d.graph.after):
        if found := [j for j in level if (set(d.graph.before[j]) - set(level)) & set(sources)]:
            return found
    return [min(level)]


def dwell(d: Derivation, level: Any, start: Any, *, transform: bool) -> Formula:
    states = d.group(level, level_first=True)
    name = level if isinstance(level, str) else d.called(states, ",")
    if not states:
        raise InputError("Name a level, or one or more states.")
    firsts = entrances(d, states) if start is None else [d.state(start)]
    if firsts[0] not in states:
        raise InputError(f"{start} is not in {name}, so no dwell there begins in it.")
    outside = set(d.graph.after) - set(states)
    kept = d.graph.reached(firsts, outside) & d.graph.leading_to(outside)
    if not kept:
        raise InputError(f"A dwell in {name} never ends, since no jump leaves it.")
    is_steady = len(firsts) > 1
    if is_steady and not (
        len(d.graph.traps) == 1
        and outside & set(d.graph.recurrent)
        and set(firsts) <= set(d.graph.recurrent)
    ):
        raise InputError(
            f"A dwell in {name} can begin in {d.called(firsts)}, and no steady state says how "
            "often in each. Pass one of them as start."
        )

    def vectors(network: RateNetwork) -> tuple[Vector, Vector]:
        exits = network.into(outside, kept)
        exits = {
            i: network.named(k, "e", "The rate of leaving from {}", i) for i, k in exits.items()
        }
        if not is_steady:
            return {firsts[0]: network.of(1)}, exits
        inflows = {
            j: network.add(jump_flux(network, i, j) for i in d.graph.before[j] if i in outside)
            for j in firsts
        }
        total = network.named(network.add(inflows.values()), "j", "The flux into the level")
        meaning = "The share of dwells that begin in {}"
        return {j: network.named(inflows[j] / total, "a", meaning, j) for j in firsts}, exits

    method = Step(
        "The density is a exp(K t) b, with K kept to the level's states. The row a says where a "
        "dwell begins, and the column b holds each state's rate of leaving the level."
    )
    relaxation = Relaxation(d, kept, vectors, (*[BALANCE] * is_steady, method), is_steady)
    regime = "the steady state" if is_steady else f"dwells that begin in {d.called(firsts)}"
    place = name if start is None else f"{name}.from-{d.called(firsts)}"
    if transform:
        return relaxation.transform(
            id=f"dwell-transform.{place}",
            title=f"The Laplace transform of the density of dwell times in {name}",
            left=rf"\hat{{f}}_{{{label(name)}}}({sp.latex(d.symbol('s'))})",
            regime=regime,
        )
    return relaxation.in_time(
        id=f"dwell-density.{place}",
        title=f"The density of dwell times in {name}",
        left=f"f_{{{label(name)}}}({sp.latex(d.symbol('t'))})",
        regime=regime,
    )


def steady_levels(d: Derivation) -> dict[int, list[int]]:
    """The states of the steady state, by the number of their level."""
    kept = set(d.graph.recurrent)
    levels = {n: [i for i in states if i in kept] for n, states in enumerate(d.levels.values())}
    levels = {n: states for n, states in levels.items() if states}
    if len(levels) < 2:
        raise InputError("In the steady state the signal never changes: it has only one level.")
    return levels


def autocorrelation(d: Derivation, *, transform: bool) -> Formula:
    signal = {i: n for n, states in steady_levels(d).items() for i in states}

    def vectors(network: RateNetwork) -> tuple[Vector, Vector]:
        p, of, named = network.populations, network.of, network.named
        centred = {
            i: named(
                network.dot(p, {j: of(n - m) for j, m in signal.items()}),
                "y",
                "The signal in {}, less its mean",
                i,
            )
            for i, n in signal.items()
        }
        weighted = {i: p[i] * centred[i] for i in p}
        variance = named(network.dot(weighted, centred), "V", "The variance of the signal")
        meaning = "The signal's share in {}"
        return {i: named(w / variance, "a", meaning, i) for i, w in weighted.items()}, centred

    method = Step(
        "The signal is the number of the level, from 0. Its autocorrelation is a exp(K t) b, where "
        "b is the signal less its mean, and a is b times the populations, over the variance."
    )
    relaxation = Relaxation(d, d.graph.recurrent, vectors, (BALANCE, method), True)
    if transform:
        return relaxation.transform(
            id="autocorrelation-transform",
            title="The Laplace transform of the autocorrelation",
            left=rf"\hat{{c}}({sp.latex(d.symbol('s'))})",
        )
    return relaxation.in_time(
        id="autocorrelation",
        title="The autocorrelation of the level's number, over its variance",
        left=f"c({sp.latex(d.symbol('t'))})",
    )


def divergence(d: Derivation, level: Any) -> Formula:
    levels, titles = steady_levels(d), list(d.levels)
    named = None if level is None else d.group(level, level_first=True)
    matches = [n for n in levels if named in (None, d.levels[titles[n]])]
    if not matches:
        raise InputError(f"{level} is not a level that the steady state visits.")
    first, name = matches[0], titles[matches[0]]
    network, t, tau = d.chained, d.symbol("t"), d.symbol("tau")
    p, states = network.populations, d.graph.recurrent
    about = {
        "id": f"divergence.{name}",
        "title": f"The divergence from the Chapman-Kolmogorov construction, starting in {name}",
        "left": rf"\mathcal{{D}}_{{{sp.latex(tau)},{label(name)}}}({sp.latex(t)})",
        "source": "Vollmar et al., Eq. 5, for the scheme",
        "regime": f"the steady state; {t} ≥ {tau}",
    }
    if len(levels) == len(states):
        markov = Step("No two states share a level, so the signal is a Markov process.")
        return d.made(sp.S.Zero, steps=(markov,), **about)
    within = {
        i: network.named(p[i] / occupied(network, group), "f", "The share of {} in its level", i)
        for group in levels.values()
        for i in group
    }

    def chances(start: Vector, time: sp.Expr, letter: str, when: str) -> dict[int, sp.Expr]:
        return {
            n: d.names.named(
                evolved(network, states, time, start, dict.fromkeys(group, 1)),
                f"{letter}_{n}",
                f"The chance of being in {titles[n]} {when}",
            )
            for n, group in levels.items()
        }

    start = {i: within[i] for i in levels[first]}
    true, reset = chances(start, t, "G", "at the end"), chances(start, tau, "R", "at the reset")
    forgotten = {i: reset[n] * within[i] for n, group in levels.items() for i in group}
    built = chances(forgotten, t - tau, "C", "at the end, after a reset")
    method = Step(
        "Follow the level from its steady mixture of states, with exp(K t). Follow it again with a "
        "reset, at which each level's states are mixed anew. The divergence is the relative "
        "entropy of the two results."
    )
    result = sp.Add(*(true[n] * sp.log(true[n] / built[n]) for n in levels))
    return d.chain_formula(result, BALANCE, method, **about)
