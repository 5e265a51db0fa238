"""From a calculation on a scheme's rates to a `Formula`: closed if it is short, else a chain."""

import math
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import sympy as sp

from twostate.errors import InputError
from twostate.suggestions import did_you_mean
from twostate.theory.chain import Chain
from twostate.theory.formula import Asymptote, Formula, Step
from twostate.theory.later import Later
from twostate.theory.notation import Notation, Variable
from twostate.theory.schemes.elimination import ExactNetwork, RateNetwork, Value
from twostate.theory.schemes.graph import Graph, Jump
from twostate.theory.schemes.names import Names, unused, written_out
from twostate.theory.schemes.ratios import Ratio, Ratios, TooLongError
from twostate.theory.schemes.statements import plain

if TYPE_CHECKING:
    from twostate.theory.schemes.scheme import Scheme

MOST_TERMS = 120
"""Of a closed form: about half a page."""
MAX_SIZE = 125_000
"""States times jumps, with which an elimination's work grows: 50 states that are all joined."""
_ALLOWANCE = 30_000  # operations on terms in the search for one: about 20 ms
_MOST_LEAVES = 400  # of a chain that is also written out as one expression
_FEW, _LOW = 4, 8  # variables, and their degree, with which SymPy factors a polynomial at once
_FROM_ZERO, _LINE = sp.Interval(0, sp.oo), sp.Interval.open(-sp.oo, sp.oo)
_TIMES = {
    "t": "the time, in s",
    "tau": "the time of the reset, in s",
    "s": "the variable of the Laplace transform, in 1/s",
}
_WIDEST = 8  # states, whose matrix of rates fits on a page

Calculation = Callable[[RateNetwork], Value]


class Derivation:
    """What the formulas of one scheme share."""

    def __init__(self, scheme: "Scheme") -> None:
        self.scheme, self.states = scheme, scheme.states
        self._parameters = scheme.symbols
        self.size = len(self.states) * len(scheme.jumps)
        if self.size > MAX_SIZE:
            raise InputError(
                f"The scheme is too large for formulas: it has {len(self.states)} states and "
                f"{len(scheme.jumps):,} jumps, and the limit on their product is {MAX_SIZE:,}."
            )
        self._index = {state: i for i, state in enumerate(self.states)}
        self.laws = {(self._index[a], self._index[b]): k for (a, b), k in scheme.rates.items()}
        self.levels = {k: [self._index[s] for s in states] for k, states in scheme.levels.items()}
        self.graph = Graph(self.states, self.laws)
        self.ratios = Ratios()
        self.exact = ExactNetwork(self.graph, self.laws, self.ratios)

    @cached_property
    def names(self) -> Names:
        return Names([*self.scheme.parameters, *(self.symbol(n).name for n in _TIMES)])

    @cached_property
    def chained(self) -> RateNetwork:
        return RateNetwork(self.graph, self.laws, self.names)

    def symbol(self, name: str) -> sp.Symbol:
        """A time or a frequency, under a name that no parameter has."""
        return _time(unused(name, self._parameters))

    @cached_property
    def notation(self) -> Notation:
        """A positive parameter may be 0, as a concentration or a force can."""
        real, meaning = self.scheme.real, "a parameter of the scheme"
        meanings = dict.fromkeys(self._parameters.values(), meaning)
        meanings |= {self.symbol(name): text for name, text in _TIMES.items()}
        return {
            symbol: Variable(symbol.name, text, _LINE if symbol.name in real else _FROM_ZERO, "")
            for symbol, text in meanings.items()
        }

    def state(self, name: Any) -> int:
        if (name := plain(str(name))) not in self._index:
            raise InputError(f"The scheme has no state {name!r}{did_you_mean(name, self.states)}.")
        return self._index[name]

    def jump(self, *ends: Any) -> Jump:
        if (jump := tuple(map(self.state, ends))) not in self.laws:
            raise InputError(f"The scheme has no jump {' -> '.join(map(str, ends))}.")
        return jump[0], jump[1]

    def group(self, given: Any, *, level_first: bool = False) -> list[int]:
        """The states that a state, a level or a list of them stands for."""
        if isinstance(given, Iterable) and not isinstance(given, str):
            return sorted({i for part in given for i in self.group(part, level_first=level_first)})
        name = plain(str(given))
        if name in self.levels and (level_first or name not in self._index):
            return self.levels[name]
        if name not in self._index:
            hint = did_you_mean(name, [*self.states, *self.levels])
            raise InputError(f"The scheme has no state or level {name!r}{hint}.")
        return [self._index[name]]

    def called(self, states: Iterable[int], joint: str = " or ") -> str:
        return joint.join(self.states[i] for i in states)

    def closed(self, calculate: Calculation, *, steady: bool) -> Ratio | None:
        """None if it is too long. `steady` says that it needs the populations."""
        if steady and not self._has_closed_populations:
            return None
        ratio = self._attempt(calculate)
        return ratio if ratio is not None and ratio.length <= MOST_TERMS else None

    @cached_property
    def _has_closed_populations(self) -> bool:
        return self._attempt(lambda network: network.populations) is not None

    def _attempt(self, calculate: Calculation) -> Any:
        self.ratios.allowance = _ALLOWANCE
        try:
            return calculate(self.exact)
        except TooLongError:
            return None
        finally:
            self.ratios.allowance = math.inf

    def written(self, ratio: Ratio) -> sp.Expr:
        expression = self.ratios.written(ratio)
        # Tied rates can leave factors that trial division does not know.
        variables = self.ratios.variables
        degrees = (self.ratios.degree(f, v) for f in ratio.powers for v in variables)
        if len(variables) <= min(_FEW, len(self.laws) - 1) and max(degrees, default=0) <= _LOW:
            plain_names = {v: sp.Dummy() for v in variables}
            factored = sp.factor(expression.xreplace(plain_names))
            factored = factored.xreplace({name: v for v, name in plain_names.items()})
            return min(expression, factored, key=sp.count_ops)
        return expression

    def whole(self, result: sp.Expr) -> sp.Expr:
        """A result in named intermediates, as an expression in the parameters alone."""
        definitions = self.names.behind(result)
        expression = written_out(result, definitions, _MOST_LEAVES) if definitions else result
        if expression is None:
            return Chain(result, *((name, d.expression) for name, d in definitions.items()))
        return expression

    def working(self, result: sp.Expr) -> list[Step]:
        """A step for each named intermediate."""
        return [
            Step(f"{d.meaning}:", sp.Eq(name, d.expression, evaluate=False))
            for name, d in self.names.behind(result).items()
        ]

    @cached_property
    def opening(self) -> Step:
        numbers = ", ".join(f"{i + 1} is {state}" for i, state in enumerate(self.states))
        text = f"Number the states: {numbers}. Row i of the matrix K holds the rates out of state i"
        if len(self.states) > _WIDEST:
            return Step(f"{text}, and sums to 0.")
        return Step(f"{text}, and sums to 0:", self.scheme.generator)

    def formula(
        self, calculate: Calculation, *method: Step, steady: bool = True, **about: Any
    ) -> Formula:
        """Of a rational function of the rates. `method` says how it is calculated."""
        ratio = self.closed(calculate, steady=steady)
        if ratio is None:
            return self.chain_formula(calculate(self.chained), *method, **about)

        def steps() -> list[Step]:
            result = calculate(self.chained)
            closing = Step("Put these in, and cancel common factors, in", result)
            working = self.working(result)
            return [self.opening, *method, *working, *[closing] * bool(working)]

        limits = Later(lambda: self._limits(ratio))
        return self.made(self.written(ratio), steps=Later(steps), limits=limits, **about)

    def chain_formula(self, result: sp.Expr, *method: Step, **about: Any) -> Formula:
        last = self.names.definitions.get(result)
        shown = result if last is None else last.expression  # a bare name says nothing
        steps = Later(lambda: [self.opening, *method, *self.working(shown)])
        return self.made(self.whole(result), abbreviated=shown, steps=steps, **about)

    def made(self, expression: sp.Expr, *, id: str, **about: Any) -> Formula:
        about = {"source": "the scheme", "regime": "the steady state"} | about
        about["model"] = self.scheme.parameters
        return Formula(id=f"scheme.{id}", expression=expression, notation=self.notation, **about)

    def _limits(self, ratio: Ratio) -> list[Asymptote]:
        """In each parameter that the rates hold only as a factor."""
        variables, limits = self.ratios.variables, []
        for symbol in self.scheme.symbols.values():
            if symbol not in variables or any(v != symbol and v.has(symbol) for v in variables):
                continue
            for name, end in (("small", "0"), ("large", "∞")):
                leading = self.ratios.leading(ratio, symbol, large=name == "large")
                if leading != ratio:
                    regime = f"{symbol} → {end}"
                    limits.append(Asymptote(f"{name} {symbol}", regime, self.written(leading)))
        return limits


@cache
def _time(name: str) -> sp.Symbol:
    return sp.Symbol(name, nonnegative=True)


def label(text: str) -> str:
    """A user's name in LaTeX."""
    kept = "".join(c if c.isalnum() or c in ".*'," else r"\_" if c == "_" else "-" for c in text)
    return rf"\text{{{kept}}}"
