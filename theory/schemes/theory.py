"""The formulas that any scheme can be asked for."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from twostate.theory.arguments import whole
from twostate.theory.formula import Formula
from twostate.theory.schemes import counting, listing, passages, signals, steady
from twostate.theory.schemes.counting import MAX_ORDER
from twostate.theory.schemes.derivation import Derivation

States = str | Sequence[str]
"""A state, a level, or a list of them."""
Current = Mapping[Any, Any]
"""Weights of jumps, as in `{("EP", "E"): 1}`, and of each second in states, as in `{"ES": 1}`."""


class Theory:
    """Each method returns a `Formula`, or raises `InputError` if the scheme has no such quantity.

    Formulas in time use the names `t`, `tau` and `s`: `t1` and so on if a parameter has that name.

    A current weighs jumps and seconds in states: `{("A", "B"): 1, ("B", "A"): -1}` or `{"A": 1}`.
    """

    @cached_property
    def derivation(self: Any) -> Derivation:
        """The intermediate results that the formulas share."""
        return Derivation(self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "derivation"}

    def formulas(self) -> list[Formula]:
        """Those that the scheme has, in the order in which a report shows them."""
        return [entry.formula for entry in listing.entries(self.derivation)]

    @property
    def current(self) -> dict[tuple[str, str], int]:
        """What is counted by default: the last one-way jump, else the net jumps that close the
        first cycle, else the first jump."""
        return listing.usual_current(self.derivation)

    def population(self, state: States) -> Formula:
        """The steady share of a `state`, a level or a list of states."""
        return steady.population(self.derivation, state)

    def flux(self, source: str, target: str) -> Formula:
        """The jumps a second from the state `source` to the state `target`."""
        return steady.flux(self.derivation, source, target, net=False)

    def net_flux(self, source: str, target: str) -> Formula:
        """The flux from `source` to `target`, less that of the way back."""
        return steady.flux(self.derivation, source, target, net=True)

    def cycle_flux(self, cycle: Sequence[str], *, net: bool = True) -> Formula:
        """Hill's: how often a path closes this `cycle` of states, less its reverse if `net`."""
        return steady.cycle_flux(self.derivation, cycle, net)

    def affinity(self, cycle: Sequence[str]) -> Formula:
        """In kT, round the states of a `cycle` in order."""
        return steady.affinity(self.derivation, cycle)

    def entropy_production(self) -> Formula:
        """In units of Boltzmann's constant a second."""
        return steady.entropy_production(self.derivation)

    def cumulant(self, order: int, current: Current | None = None) -> Formula:
        """Of a `current`, per unit time in the long run. The `order` is at most 8."""
        order = whole(order, "a cumulant's order", 1, MAX_ORDER)
        return counting.cumulant(self.derivation, [self._counted(current)] * order)

    def covariance(self, first: Current, second: Current, *more: Current) -> Formula:
        """Of the currents `first` and `second`, per unit time in the long run.

        With `more` currents, it is their joint cumulant.
        """
        whole(2 + len(more), "the number of currents", 2, MAX_ORDER)
        return counting.cumulant(self.derivation, [first, second, *more])

    def velocity(self, current: Current | None = None) -> Formula:
        """The first cumulant of a `current`."""
        return counting.velocity(self.derivation, self._counted(current))

    def diffusion_constant(self, current: Current | None = None) -> Formula:
        """Half the second cumulant of a `current`."""
        return counting.diffusion_constant(self.derivation, self._counted(current))

    def randomness(self, current: Current | None = None) -> Formula:
        """The second cumulant of a `current` over the first: 2 D / v, in its weights' units."""
        return counting.randomness(self.derivation, self._counted(current))

    def first_passage(
        self, start: str, target: States, moment: int = 1, conditional: bool = False
    ) -> Formula:
        """The mean time until a path from `start` first jumps into the `target`.

        The target is a state, a level or a list. From within it, that is the time to return.
        `moment` is the power of the time. `conditional` counts only the paths that arrive.
        """
        moment = whole(moment, "the moment", 1, MAX_ORDER)
        return passages.first_passage(self.derivation, start, target, moment, conditional)

    def splitting_probability(self, start: str, target: States, before: States = ()) -> Formula:
        """That a path from `start` jumps into the `target` before any of `before`, or at all."""
        return passages.splitting_probability(self.derivation, start, target, before)

    def dwell_density(self, level: States, start: str | None = None) -> Formula:
        """In `t`: of a `level`'s dwells in the steady state, or of those that begin in `start`."""
        return signals.dwell(self.derivation, level, start, transform=False)

    def dwell_transform(self, level: States, start: str | None = None) -> Formula:
        """The Laplace transform, in `s`, of `dwell_density` for this `level` and `start`."""
        return signals.dwell(self.derivation, level, start, transform=True)

    def autocorrelation(self) -> Formula:
        """In `t`: that of the level's number, over its variance."""
        return signals.autocorrelation(self.derivation, transform=False)

    def autocorrelation_transform(self) -> Formula:
        """Its Laplace transform, in `s`."""
        return signals.autocorrelation(self.derivation, transform=True)

    def divergence(self, level: str | None = None) -> Formula:
        """Vollmar et al.'s D at `t`, with a reset at `tau`, from this `level` or the lowest."""
        return signals.divergence(self.derivation, level)

    def _counted(self, current: Current | None) -> Current:
        return self.current if current is None else current
