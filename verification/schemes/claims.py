"""A claim for each formula of a scheme, and for the laws that it must obey."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import sympy as sp

from twostate.analyses.compiled import compiled
from twostate.errors import InputError
from twostate.theory.arguments import whole
from twostate.theory.formula import Formula
from twostate.theory.schemes import Scheme, SchemeLike, as_scheme
from twostate.theory.schemes.counting import described, weights_of
from twostate.theory.schemes.graph import jumps_of
from twostate.theory.schemes.listing import entries
from twostate.theory.schemes.names import unused
from twostate.theory.schemes.passages import is_certain
from twostate.theory.schemes.signals import entrances, steady_levels
from twostate.verification.harness import Grid, Item, Mean, Probability
from twostate.verification.harness.statistics import Statistic
from twostate.verification.schemes import estimates
from twostate.verification.schemes.design import MOST_JUMPS, Designer
from twostate.verification.schemes.experiments import (
    Arrivals,
    Asymmetry,
    Cell,
    Correlations,
    Dwells,
    Excursions,
    Pairs,
    Passages,
    SchemeExperiment,
)
from twostate.verification.schemes.values import given_cells, grid_of

Plan = tuple[SchemeExperiment, Statistic, Sequence[Cell]]

_QUANTILES, _DWELLS = (0.3, 0.8), 256  # where a density is checked, and the dwells that find them
_LAGS = (0.3, 1.0)  # in units of the time in which the autocorrelation's first slope would end it
_RESETS = (0.1, 0.3, 1.0, 3.0)  # likewise. The one that shows the most memory is taken.
_BALANCED = 1e-9  # kT


def scheme_claims(
    scheme: SchemeLike,
    values: Mapping[Any, Any] | Grid | None = None,
    *,
    seed: int = 0,
    name: str = "scheme",
) -> list[Item]:
    """Claims on `scheme.formulas()`, the uncertainty relation and detailed balance, for `verify`.

    `values` gives parameters one value or a list each, and every combination is a cell. The other
    parameters are drawn, from the `seed`. A formula that no simulation can reach at these values is
    listed as unchecked, with the reason. Each id starts with `name`. Values that make a rate 0 get
    the claims of the scheme without that jump. `scheme` is a `Scheme`, its text or its file's path.
    """
    scheme, seed = as_scheme(scheme), whole(seed, "the seed")
    wirings: dict[tuple[tuple[str, str], ...], list[dict]] = {}
    for cell in given_cells(compiled(scheme), values):
        point = {scheme.symbols[parameter]: sp.Float(x) for parameter, x in cell.items()}
        absent = tuple(jump for jump, k in scheme.rates.items() if k.xreplace(point).is_zero)
        wirings.setdefault(absent, []).append(cell)
    return [
        item
        for absent, given in wirings.items()
        for item in _claims(
            _without(scheme, absent), given, seed, name + "".join(f".no-{a}-{b}" for a, b in absent)
        )
    ]


def _without(scheme: Scheme, absent: Sequence[tuple[str, str]]) -> Scheme:
    if not absent:
        return scheme
    if not (rates := {jump: k for jump, k in scheme.rates.items() if jump not in absent}):
        raise InputError("Every rate is 0 at some of these values, so there is nothing to verify.")
    joined = {state for jump in rates for state in jump}
    levels = {level: [s for s in states if s in joined] for level, states in scheme.levels.items()}
    return _rebuilt(scheme, rates, {level: states for level, states in levels.items() if states})


def _rebuilt(scheme: Scheme, rates: Mapping[tuple[str, str], sp.Expr], levels: Mapping) -> Scheme:
    """A user's own symbol need not show that it may be negative."""
    names = {symbol.name for rate in rates.values() for symbol in rate.free_symbols}
    return Scheme(rates, levels=levels, real=sorted(scheme.real & names))


def _claims(scheme: Scheme, given: list[dict], seed: int, name: str) -> list[Item]:
    cells = list(grid_of(compiled(scheme), given, seed))
    if "size" in scheme.parameters:  # which the harness gives to an experiment
        scheme, cells = _renamed(scheme, cells, "size")
    plans, designer = _Plans(scheme, cells), Designer(name, seed)
    # All are planned before any pilot, since they add their counts to one shared experiment.
    planned: list[tuple[Formula, Plan, dict[str, Any]]] = [
        (formula, getattr(plans, method)(*arguments), {})
        for formula, method, arguments in entries(scheme.derivation)
    ]
    planned += plans.laws()
    return [i for formula, plan, about in planned for i in designer.claims(formula, *plan, **about)]


def _renamed(scheme: Scheme, cells: list[dict], old: str) -> tuple[Scheme, list[dict]]:
    symbol, new = scheme.symbols[old], unused(old, scheme.parameters)
    change = {symbol: sp.Symbol(new, **{"real" if old in scheme.real else "positive": True})}
    rates = {jump: rate.xreplace(change) for jump, rate in scheme.rates.items()}
    cells = [{new if name == old else name: x for name, x in cell.items()} for cell in cells]
    return _rebuilt(scheme, rates, scheme.levels), cells


class _Plans:
    """How to measure what the method of `Scheme` with the same name derives."""

    def __init__(self, scheme: Scheme, cells: Sequence[Cell]) -> None:
        self.scheme, self.cells, self.d = scheme, cells, scheme.derivation
        self.kinetics = compiled(scheme)
        self.paths = Excursions(self.kinetics, {}, {})

    def _count(self, current: Mapping[Any, float]) -> str:
        weights = weights_of(self.d, current)
        name = described(self.d, weights)[1]
        self.paths.counts[name] = {place: float(weight) for place, weight in sorted(weights)}
        return name

    def _counted(self, statistic: Statistic) -> Plan:
        return self.paths, statistic, self.cells

    def population(self, state: str) -> Plan:
        return self.velocity({state: 1})

    def flux(self, source: str, target: str) -> Plan:
        return self.velocity({(source, target): 1})

    def net_flux(self, source: str, target: str) -> Plan:
        return self.velocity({(source, target): 1, (target, source): -1})

    def velocity(self, current: dict) -> Plan:
        return self._counted(estimates.rate(self._count(current)))

    def cycle_flux(self, states: list[str]) -> Plan:
        name = f"net loops through {', '.join(states)}"
        self.paths.cycles[name] = tuple(map(self.d.state, states))
        return self._counted(estimates.rate(name))

    def affinity(self, states: list[str]) -> Plan:
        cycle = tuple(map(self.d.state, states))
        forward, back = (
            [self._count({(self.d.states[i], self.d.states[j]): 1}) for i, j in jumps_of(way)]
            for way in (cycle, cycle[::-1])
        )
        return self._counted(estimates.affinity(forward, back))

    def entropy_production(self) -> Plan:
        return Asymmetry(self.kinetics, None), Mean("net rate"), self.cells

    def _spread(self, name: str, current: dict, function: Any) -> Plan:
        return self._counted(estimates.spread(name, self._count(current), function))

    def cumulant(self, order: int, current: dict) -> Plan:
        assert order == 2
        return self._spread("long-run variance", current, lambda v, variance: variance)

    def diffusion_constant(self, current: dict) -> Plan:
        return self._spread("diffusion constant", current, lambda v, variance: variance / 2)

    def randomness(self, current: dict) -> Plan:
        return self._spread("randomness", current, lambda v, variance: variance / v)

    def covariance(self, first: dict, second: dict) -> Plan:
        return self._counted(estimates.covariance(self._count(first), self._count(second)))

    def first_passage(self, start: str, target: list[str], moment: int, conditional: bool) -> Plan:
        origin, ends = self.d.state(start), self.d.group(target)
        statistic: Statistic = Mean("time")
        if not is_certain(self.d, origin, ends):
            statistic = estimates.ratio("mean over the paths that arrive", "time", "arrival")
        return Passages(self.kinetics, origin, tuple(ends), power=moment), statistic, self.cells

    def splitting_probability(self, start: str, target: list[str], before: list[str]) -> Plan:
        groups = (tuple(self.d.group(states)) for states in (target, before))
        passages = Arrivals(self.kinetics, self.d.state(start), *groups)  # type: ignore[arg-type]
        return passages, Probability("arrival"), self.cells

    def dwell_density(self, level: str, start: str | None, is_transform: bool = False) -> Plan:
        states, name = self.d.levels[level], self.d.symbol("s" if is_transform else "t").name
        firsts = entrances(self.d, states) if start is None else [self.d.state(start)]
        outside = tuple(i for i in self.d.graph.after if i not in states)
        first = firsts[0] if len(firsts) == 1 else None
        dwells = Dwells(self.kinetics, first, outside, variable=name, is_transform=is_transform)
        cells = []
        for cell in self.cells:
            times = np.ones(1)
            if dwells.jumps(cell) <= MOST_JUMPS:
                drawn, _ = dwells.times(np.random.default_rng(0), _DWELLS, dwells.process(cell))
                times = np.quantile(drawn, _QUANTILES)
            cells += [{**cell, name: _short(1 / t if is_transform else t)} for t in times]
        return dwells, Mean("estimate"), cells

    def dwell_transform(self, level: str, start: str | None) -> Plan:
        return self.dwell_density(level, start, is_transform=True)

    def _decay_time(self, cell: Cell) -> float:
        process, levels = self.paths.process(cell), np.array(self.kinetics.level_of)
        squares = np.subtract.outer(levels, levels) ** 2
        return (
            process.populations @ squares @ process.populations / (process.fluxes * squares).sum()
        )

    def autocorrelation(self, is_transform: bool = False) -> Plan:
        name, power = self.d.symbol("s" if is_transform else "t").name, -1 if is_transform else 1
        cells = [
            {**cell, name: _short((lag * self._decay_time(cell)) ** power)}
            for cell in self.cells
            for lag in _LAGS
        ]
        statistic = estimates.correlation(name if is_transform else None)
        return Correlations(self.kinetics, name, is_transform), statistic, cells

    def autocorrelation_transform(self) -> Plan:
        return self.autocorrelation(is_transform=True)

    def divergence(self, level: None) -> Plan:
        t, tau, formula = (
            self.d.symbol("t").name,
            self.d.symbol("tau").name,
            self.scheme.divergence(),
        )
        cells = []
        for cell in self.cells:
            resets = [_short(reset * self._decay_time(cell)) for reset in _RESETS]
            cells.append(max(({**cell, tau: x, t: 2 * x} for x in resets), key=formula.at))
        return Pairs(self.kinetics, tau), estimates.divergence([*steady_levels(self.d)]), cells

    def laws(self) -> Iterator[tuple[Formula, Plan, dict[str, Any]]]:
        graph, scheme = self.d.graph, self.scheme
        if not graph.is_steady:
            return
        driven = list(graph.one_way) or [
            jump
            for jump, cycle in graph.cycles.items()
            for formula in [scheme.affinity([self.d.states[i] for i in cycle])]
            if any(abs(formula.at(cell)) > _BALANCED for cell in self.cells)
        ]
        a, b = (self.d.states[i] for i in driven[-1]) if driven else next(iter(scheme.current))
        jump = self.d.jump(a, b)
        name = f"detailed-balance{'.broken' * bool(driven)}"
        title = (
            f"Detailed balance {'is broken' if driven else 'holds'}: the net flux from {a} to {b}"
        )
        plan: Plan = Asymmetry(self.kinetics, jump), Mean("net rate"), self.cells
        yield scheme.net_flux(a, b), plan, {"id": name, "title": title}
        if driven and not graph.one_way:
            current = {(a, b): 1, (b, a): -1}
            plan = self._spread("2 v²/variance", current, lambda v, variance: 2 * v * v / variance)
            title = "The thermodynamic uncertainty relation: the entropy production bounds v²/D"
            about = {"id": "uncertainty-relation", "title": title, "bound": "upper"}
            yield scheme.entropy_production(), plan, about


def _short(value: float) -> float:
    return float(f"{value:.3g}")
