"""What a scheme's statements mean together."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import sympy as sp

from twostate.errors import InputError, naming
from twostate.suggestions import did_you_mean
from twostate.theory.schemes.arithmetic import RateParser
from twostate.theory.schemes.statements import Said, Statements, words


@dataclass(frozen=True)
class Parsed:
    states: tuple[str, ...]
    levels: tuple[tuple[str, tuple[str, ...]], ...]
    rates: tuple[tuple[tuple[str, str], sp.Expr], ...]
    symbols: tuple[sp.Symbol, ...] = field(compare=False)
    constants: tuple[tuple[str, float], ...] = field(compare=False)


def parse(lines: Iterable[Said], source: str) -> Parsed:
    said = Statements()
    for line in lines:
        with naming(line.place):
            said.add(line)
    definitions = {name: line.text for name, line in said.definitions.items()}

    constants, alone = {}, RateParser(definitions, said.real)
    for name, line in said.definitions.items():  # first, so that an error names their own line
        with naming(line.place):
            if name in said.states:
                raise InputError(f"{name!r} is both a state and a constant; rename one")
            if (value := alone(line.text)).is_number:
                constants[name] = float(value)

    rates, read = {}, RateParser(definitions, said.real)
    for jump, line in said.jumps.items():
        with naming(line.place):
            if (rate := read(line.text)).is_negative:
                raise InputError(f"the rate of {' -> '.join(jump)} is negative")
        if not rate.is_zero:
            rates[jump] = rate
    if not rates:
        raise InputError(f"{source}: it has no jump; write one as A <-> B")

    free = {symbol.name: symbol for rate in rates.values() for symbol in rate.free_symbols}
    _check_spelling(said, list(read.mentioned), list(free))
    symbols = tuple(free[name] for name in read.mentioned if name in free)
    levels = _levels(said)
    return Parsed(
        tuple(said.states), levels, tuple(rates.items()), symbols, tuple(constants.items())
    )


def _check_spelling(said: Statements, mentioned: list[str], parameters: list[str]) -> None:
    """A slip in either kind of line would leave a parameter free, or positive, unnoticed."""
    for name, place in said.real.items():
        if name not in mentioned:
            raise InputError(f"{place}: no rate has {name!r}{did_you_mean(name, parameters)}")
    folded = {name.casefold(): name for name in parameters}
    for name, line in said.definitions.items():
        if (meant := folded.get(name.casefold())) and name not in mentioned:
            raise InputError(f"{line.place}: no rate has {name!r}{did_you_mean(name, [meant])}")


def _levels(said: Statements) -> tuple[tuple[str, tuple[str, ...]], ...]:
    level_of: dict[str, str] = {}
    for name, line in said.levels.items():
        for state in words(line.text):
            if state not in said.states:
                hint = did_you_mean(state, said.states)
                raise InputError(f"{line.place}: no jump has the state {state!r}{hint}")
            if level_of.setdefault(state, name) != name:
                raise InputError(
                    f"{line.place}: {state} is in two levels, {level_of[state]} and {name}"
                )
    # A state in no level has its own, just above those of the states mentioned before it.
    order, top = list(said.levels), 0
    for state in said.states:
        if state not in level_of:
            if state in said.levels:
                place = said.levels[state].place
                raise InputError(f"{place}: the level {state!r} has the name of a state outside it")
            level_of[state] = state
            order.insert(top, state)
        top = max(top, order.index(level_of[state]) + 1)
    return tuple((name, tuple(s for s in said.states if level_of[s] == name)) for name in order)
