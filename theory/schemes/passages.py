"""When a path first reaches some states, and which of them it reaches."""

from typing import Any

from twostate.errors import InputError
from twostate.theory.formula import Formula, Step
from twostate.theory.schemes.derivation import Derivation, label
from twostate.theory.schemes.elimination import Elimination, RateNetwork, Value

_ARRIVAL = Step(
    "Keep the states from which the target can still be reached, and count each other jump as a "
    "loss. The chances of arriving solve −K x = the rates into the target. Solve that by "
    "removing the states one by one, which subtracts nothing."
)
_MOMENTS = Step("The moments T of order m of the time to arrive solve −K T(m) = m T(m − 1).")
_REGIME = "any rates"


def _on_the_way(d: Derivation, start: int, ends: list[int], rivals: list[int]) -> set[int]:
    stops = {*ends, *rivals}
    ahead = d.graph.reached([start], stops)
    last = [i for i in ahead if set(d.graph.after[i]) & set(ends)]
    return ahead & (d.graph.leading_to(set(last) - stops, stops) | {start}) if last else set()


def is_certain(d: Derivation, start: int, ends: list[int]) -> bool:
    return _on_the_way(d, start, ends, []) == d.graph.reached([start], ends)


def first_passage(d: Derivation, start: Any, target: Any, moment: int, given: bool) -> Formula:
    origin, ends = d.state(start), d.group(target)
    a, b = d.states[origin], d.called(ends)
    if not (states := _on_the_way(d, origin, ends, [])):
        raise InputError(f"No path leads from {a} to {b or 'an empty list of states'}.")
    is_sure = is_certain(d, origin, ends)
    if not (is_sure or given):
        raise InputError(
            f"The mean time from {a} to {b} is infinite, since a path may never arrive. Pass "
            "conditional=True for the paths that do."
        )

    def calculate(network: RateNetwork) -> Value:
        system = Elimination(network, states, stops=ends)
        if is_sure:
            moments = chances = dict.fromkeys(states, network.of(1))
        else:
            moments = chances = _chances(network, system, ends)
        for m in range(1, moment + 1):
            sources = {i: network.of(m) * value for i, value in moments.items()}
            moments = system.solve(sources, "T", f"The moment of order {m} from {{}}")
        return moments[origin] / chances[origin]

    what = "The mean" if moment == 1 else f"The moment of order {moment} of the"
    power = f"^{{{moment}}}" * (moment > 1)
    return d.formula(
        calculate,
        _ARRIVAL,
        _MOMENTS,
        steady=False,
        id=f"first-passage.{a}-{d.called(ends, ',')}" + f".moment-{moment}" * (moment > 1),
        title=f"{what} time from {a} to {b}" + ", for paths that arrive" * (not is_sure),
        left=rf"\langle T{power} \rangle({label(a)} \to {label(d.called(ends, ','))})",
        regime=_REGIME,
    )


def _chances(network: RateNetwork, system: Elimination, ends: list[int]) -> dict[int, Value]:
    return system.solve(network.into(ends, system.order), "x", "The chance of arriving from {}")


def splitting_probability(d: Derivation, start: Any, target: Any, before: Any) -> Formula:
    origin, ends, rivals = d.state(start), d.group(target), d.group(before)
    if both := set(ends) & set(rivals):
        raise InputError(f"{d.called(both)} is both the target and what it must come before.")
    states = _on_the_way(d, origin, ends, rivals)

    def calculate(network: RateNetwork) -> Value:
        if not states:
            return network.of(0)
        return _chances(network, Elimination(network, states, stops=ends + rivals), ends)[origin]

    a, b, c = d.states[origin], d.called(ends, ","), d.called(rivals, ",")
    return d.formula(
        calculate,
        _ARRIVAL,
        steady=False,
        id=f"splitting.{a}-{b}" + f".before-{c}" * bool(rivals),
        title=f"The probability that a path from {a} reaches {d.called(ends)}"
        + f" before {d.called(rivals)}" * bool(rivals),
        left=rf"P({label(a)} \to {label(b)})",
        regime=_REGIME,
    )
