"""Populations, fluxes and thermodynamics in the steady state."""

import operator
from functools import reduce
from typing import Any

import sympy as sp

from twostate.errors import InputError
from twostate.theory.formula import Formula, Step
from twostate.theory.later import Later
from twostate.theory.schemes.derivation import Derivation, label
from twostate.theory.schemes.elimination import Elimination, RateNetwork, Value
from twostate.theory.schemes.graph import Cycle, jumps_of

BALANCE = Step(
    "The populations p solve p K = 0. Remove the states one by one, and pass each one's jumps on "
    "to its neighbours. The last state has the weight 1, and the others' follow in reverse order. "
    "Nothing is subtracted, and the result is King and Altman's sum over spanning trees."
)


def occupied(network: RateNetwork, states: list[int]) -> Value:
    return network.add(network.populations[i] for i in states if i in network.populations)


def jump_flux(network: RateNetwork, i: int, j: int) -> Value:
    return occupied(network, [i]) * network.rates.get((i, j), network.of(0))


def _net_flux(network: RateNetwork, i: int, j: int) -> Value:
    return network.add([jump_flux(network, i, j), -jump_flux(network, j, i)])


def population(d: Derivation, state: Any) -> Formula:
    states = d.group(state)
    name = state if isinstance(state, str) else d.called(states, ",")
    return d.formula(
        lambda network: occupied(network, states),
        BALANCE,
        id=f"population.{name}",
        title=f"The population of {name}",
        left=f"p({label(name)})",
    )


def flux(d: Derivation, source: Any, target: Any, net: bool) -> Formula:
    i, j = d.state(source), d.state(target)
    if not (net and (j, i) in d.laws):
        d.jump(source, target)
    a, b = d.states[i], d.states[j]
    less = ", less that of the way back" * net
    return d.formula(
        lambda network: (_net_flux if net else jump_flux)(network, i, j),
        BALANCE,
        Step(f"A jump's flux is its rate times the population that it leaves{less}."),
        id=f"{'net-' * net}flux.{a}-{b}",
        title=f"The {'net ' * net}flux from {a} to {b}, in jumps a second",
        left=rf"{'J' if net else 'j'}({label(a)} \to {label(b)})",
    )


def _cycle(d: Derivation, states: Any) -> Cycle:
    if not isinstance(states, list | tuple):
        raise InputError("A cycle is a list of states, as in ['A', 'B', 'C'].")
    cycle = tuple(map(d.state, states))
    cycle = cycle[:-1] if cycle[:1] == cycle[-1:] else cycle
    if len(set(cycle)) < max(len(cycle), 3):
        raise InputError("A cycle passes through three or more states, and through each once.")
    for i, j in jumps_of(cycle):
        d.jump(d.states[i], d.states[j])
    return cycle


def cycle_flux(d: Derivation, states: Any, net: bool) -> Formula:
    cycle = _cycle(d, states)

    def calculate(network: RateNetwork) -> Value:
        if cycle[0] not in network.populations:
            return network.of(0)
        exits = Elimination(network, d.graph.recurrent, last=cycle[::-1]).exits
        forward, back = (
            reduce(operator.mul, (network.rates.get(jump, network.of(0)) for jump in jumps_of(way)))
            for way in (cycle, cycle[::-1])
        )
        start = network.populations[cycle[0]] * network.add([forward, *[-back] * net])
        return reduce(operator.truediv, (exits[state] for state in cycle[1:]), start)

    return d.formula(
        calculate,
        BALANCE,
        Step(
            "Hill's cycle flux counts the loops that a path closes, each erased as it closes. It "
            "is the first state's population, times the product of the cycle's rates"
            f"{' less that of its reverse' * net}, over the rates at which its other states are "
            "left when they are removed last."
        ),
        id=f"{'' if net else 'one-way-'}cycle-flux.{d.called(cycle, '-')}",
        title=f"The {'net' if net else 'one-way'} flux round {d.called(cycle, ', ')}, in 1/s",
        left=f"{'J' if net else 'j'}({label(d.called(cycle, ','))})",
    )


def _log_ratio(d: Derivation, cycle: Cycle) -> sp.Expr:
    ratio = sp.Mul(*(d.laws[i, j] / d.laws[j, i] for i, j in jumps_of(cycle)))
    powers, rest = sp.sift(sp.Mul.make_args(ratio), lambda f: f.func == sp.exp, binary=True)
    exponents = [power.exp for power in powers]
    total = min(sp.Add(*exponents), sp.Add(*map(sp.expand_mul, exponents)), key=sp.count_ops)
    return total + sp.log(sp.Mul(*rest))


def _require_reversible(d: Derivation, jumps: list[tuple[int, int]], quantity: str) -> None:
    for i, j in jumps:
        if (j, i) not in d.laws:
            raise InputError(
                f"The {quantity} is infinite, since {d.called([i, j], ' -> ')} has no way back. "
                "Give that jump a reverse rate."
            )


def affinity(d: Derivation, states: Any) -> Formula:
    cycle = _cycle(d, states)
    _require_reversible(d, jumps_of(cycle), "affinity")
    forward, back = (
        sp.Mul(*(d.laws[jump] for jump in jumps_of(way))) for way in (cycle, cycle[::-1])
    )
    return d.made(
        _log_ratio(d, cycle),
        id=f"affinity.{d.called(cycle, '-')}",
        title=f"The affinity round {d.called(cycle, ', ')}, in kT",
        left=rf"\mathcal{{A}}({label(d.called(cycle, ','))})",
        regime="any rates",
        steps=(
            Step("The product of the rates round the cycle is", forward),
            Step("That of its reverse is", back),
            Step("The affinity is the logarithm of their ratio. Detailed balance makes it 0."),
        ),
    )


def entropy_production(d: Derivation) -> Formula:
    _require_reversible(d, d.graph.one_way, "entropy production")
    forces = {jump: _log_ratio(d, cycle) for jump, cycle in d.graph.cycles.items()}
    forces = {jump: force for jump, force in forces.items() if force != 0}
    method = Step(
        "Schnakenberg's sum has a term for each jump that closes a cycle on a spanning tree: its "
        "net flux times that cycle's affinity."
    )
    about = {
        "id": "entropy-production",
        "title": "The entropy production, in units of Boltzmann's constant a second",
        "left": r"\sigma",
    }

    def chained() -> sp.Expr:
        named, flux, force = d.chained.named, "The net flux from {} to {}", "The affinity of "
        return sp.Add(
            *(
                named(_net_flux(d.chained, *jump), "J", flux, *jump)
                * named(affinity, "A", force + "the cycle that {} to {} closes", *jump)
                for jump, affinity in forces.items()
            )
        )

    terms = []
    for jump, force in forces.items():
        ratio = d.closed(lambda network, jump=jump: _net_flux(network, *jump), steady=True)  # type: ignore[misc]
        if ratio is None:
            return d.chain_formula(chained(), BALANCE, method, **about)
        terms.append(d.written(ratio) * force)
    steps = Later(lambda: [d.opening, BALANCE, method, *d.working(chained())])
    return d.made(sp.Add(*terms), steps=steps, **about)
