"""Grassmann, Taksar and Heyman's elimination of states, which never subtracts.

It is written once, for closed forms (`Ratios`) and for named intermediates (`Names`).
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import sympy as sp

from twostate.theory.schemes.graph import Graph, Jump
from twostate.theory.schemes.names import Names
from twostate.theory.schemes.ratios import Ratios

Value = Any
"""A `Ratio`, or a SymPy expression in named intermediates."""
Vector = dict[int, Value]
"""By state. One that is absent is 0."""


class RateNetwork:
    """A scheme's rates in named intermediates, and what all its formulas share."""

    def __init__(self, graph: Graph, laws: Mapping[Jump, sp.Expr], algebra: Names) -> None:
        self.graph, self.states = graph, graph.states
        self.of: Any = algebra.of
        self.add: Any = algebra.add
        self._named = algebra.named
        self.rates = {
            jump: self.named(self.of(law), "k", "The rate from {} to {}", *jump)
            for jump, law in laws.items()
        }

    def named(self, value: Value, letter: str, meaning: str, *states: int) -> Value:
        name = "_".join([letter, *(str(state + 1) for state in states)])
        return self._named(value, name, meaning.format(*(self.states[i] for i in states)))

    def dot(self, first: Vector, second: Vector) -> Value:
        return self.add(value * second[i] for i, value in first.items() if i in second)

    def into(self, ends: Collection[int], states: Collection[int]) -> Vector:
        """Each state's rate of jumping to one of the ends."""
        after = self.graph.after
        return {i: self.add(self.rates[i, j] for j in after[i] if j in ends) for i in states}

    @cached_property
    def steady(self) -> "Elimination":
        return Elimination(self, self.graph.recurrent)

    @cached_property
    def populations(self) -> Vector:
        *order, root = self.steady.order
        weights = {root: self.of(1)}
        for k in reversed(order):
            inflow = self.dot(self.steady.inward[k], weights)
            weights[k] = self.named(inflow / self.steady.exits[k], "w", "The weight of {}", k)
        total = self.named(self.add(weights.values()), "Z", "The sum of the weights")
        return {
            k: self.named(weights[k] / total, "p", "The population of {}", k)
            for k in sorted(weights)
        }


class ExactNetwork(RateNetwork):
    """The same in closed forms, where nothing needs a name."""

    def __init__(self, graph: Graph, laws: Mapping[Jump, sp.Expr], ratios: Ratios) -> None:
        self.graph, self.states, self._ratios = graph, graph.states, ratios
        self.of, self.add = ratios.of, ratios.add
        self.rates = {jump: ratios.of(law) for jump, law in laws.items()}

    def named(self, value: Value, letter: str, meaning: str, *states: int) -> Value:
        return value

    @cached_property
    def populations(self) -> Vector:
        kept = self.graph.recurrent
        rates = {jump: rate for jump, rate in self.rates.items() if jump[0] in kept}
        powers = [rate.powers for rate in rates.values()]
        # Tied rates can have countless trees, and yet short populations.
        is_tied = len(set(map(frozenset, powers))) < len(powers)
        if not rates or is_tied or any(n < 0 for each in powers for n in each.values()):
            return super().populations
        return self._ratios.tree_shares(rates)


class Elimination:
    """Removes `states` one by one, and passes each one's jumps on to its neighbours.

    A jump to any other state, or to one of `stops`, is a loss, and so is the rate `decay`. The
    states in `last` go last. Otherwise the one with the fewest neighbours goes first.
    """

    def __init__(
        self,
        network: RateNetwork,
        states: Collection[int],
        *,
        stops: Collection[int] = (),
        decay: sp.Expr | None = None,
        last: Sequence[int] = (),
    ) -> None:
        self.network, add, named = network, network.add, network.named
        out: dict[int, dict[int, list[Value]]] = {i: {} for i in sorted(states)}
        sources: dict[int, set[int]] = {i: set() for i in states}
        losses = {i: [] if decay is None else [network.of(decay)] for i in states}
        for (i, j), rate in network.rates.items():
            if i in out and j in out and j not in stops:
                out[i][j] = [rate]
                sources[j].add(i)
            elif i in out:
                losses[i].append(rate)
        self.order: list[int] = []
        self.exits: Vector = {}
        self.inward: dict[int, Vector] = {}
        self.onward: dict[int, Vector] = {}
        through = "The rate from {} to {}, directly or through states that were removed"
        while out:
            free = [i for i in out if i not in last] or [next(i for i in last if i in out)]
            k = min(reversed(free), key=lambda i: len(out[i]) * len(sources[i]))
            rates = {j: named(add(terms), "r", through, k, j) for j, terms in out.pop(k).items()}
            loss = named(add(losses[k]), "l", "The rate of loss from {}", k)
            total = named(add([*rates.values(), loss]), "d", "Remove {}. It is left at the rate", k)
            self.order.append(k)
            self.exits[k] = total
            self.onward[k] = {
                j: named(rate / total, "q", "The chance that {} leads on to {}", k, j)
                for j, rate in rates.items()
            }
            self.inward[k] = {
                i: named(add(out[i].pop(k)), "r", through, i, k) for i in sorted(sources[k])
            }
            for j in rates:
                sources[j].discard(k)
            for i, rate in self.inward[k].items():
                losses[i] += [rate * loss / total] if losses[k] else []
                for j, chance in self.onward[k].items():
                    if j != i:
                        out[i].setdefault(j, []).append(rate * chance)
                        sources[j].add(i)

    def solve(self, sources: Vector, letter: str, meaning: str) -> Vector:
        """x, where -K x is `sources`. With no losses, x is 0 in the state that went last."""
        network, terms = self.network, {i: [source] for i, source in sources.items()}
        order = self.order if self.exits[self.order[-1]] else self.order[:-1]
        gathered: Vector = {}
        solution: Vector = {}
        for k in order:
            own = network.add(terms.get(k, ())) / self.exits[k]
            gathered[k] = network.named(own, "b", "The part gathered at {} as it is removed", k)
            for i, rate in self.inward[k].items():
                terms.setdefault(i, []).append(rate * gathered[k])
        for k in reversed(order):
            ahead = (q * solution[j] for j, q in self.onward[k].items() if j in solution)
            solution[k] = network.named(network.add([gathered[k], *ahead]), letter, meaning, k)
        return solution
