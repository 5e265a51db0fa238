"""Two states for the Caliber test, and noisy Markov records that get theirs in the same way."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twostate.analyses.lumping import flags_about_states, lumped_in_two
from twostate.analyses.traces.fit import fit_traces
from twostate.analyses.traces.flags import unlabelled
from twostate.analyses.traces.result import TraceFit
from twostate.analyses.traces.states import assign_states, surrogate_traces
from twostate.errors import InputError
from twostate.numerics.memory.power import Alternative
from twostate.numerics.memory.signal import levels_and_noise
from twostate.numerics.traces import Traces
from twostate.results import Flag

_LONGEST_DARK = 5
"""Up to this many frames without a photon keep the state before them, and are no gap."""


@dataclass(frozen=True)
class Assigned:
    states: Traces
    fit: TraceFit | None = None

    @cached_property
    def signal(self) -> Traces:
        """What the states were assigned to, without its baseline."""
        return self.states if self.fit is None else self.fit.fitted.steadied(self.fit.fitted.traces)

    @property
    def flags(self) -> tuple[Flag, ...]:
        if self.fit is None:
            return unlabelled(self.states)
        return flags_about_states(self.fit)

    @property
    def trusted(self) -> bool:
        """False if the fit found no two levels to assign."""
        return self.fit is None or None not in self.fit.levels

    @property
    def alternative(self) -> Alternative:
        """Hidden states, for the test's power."""
        if self.fit is None:
            return Alternative(self.states)
        rates = np.nansum(np.array(self.fit.rates, float), axis=1) * self.states.dt
        steps = levels_and_noise(self.signal, self.states)[1]
        # Two draws of Gaussian noise differ by 2/√π of its deviation, on average.
        noise = steps.sums.sum() / max(steps.frames.sum(), 1) * np.sqrt(np.pi) / 2
        return Alternative(self.states, noise / np.ptp(np.array(self.fit.levels)), rates.tolist())

    def surrogates(self, rng: np.random.Generator, number: int) -> Iterator[Traces]:
        """None for states that were given, whose errors are not known."""
        if self.fit is not None:
            yield from (_assigned(surrogate_traces(self.fit, rng), self.fit) for _ in range(number))


def two_states(traces: Traces, split: int | None) -> Assigned:
    if traces.kind != "states":
        if split is not None:
            raise InputError("--split is for traces of states; a signal is fitted with two.")
        fit = fit_traces(traces, states=2)
        return Assigned(_assigned(traces, fit), fit)
    return Assigned(lumped_in_two(traces, split))


def _assigned(traces: Traces, fit: TraceFit) -> Traces:
    states, data = assign_states(traces, fit), fit.fitted.traces
    if data.kind != "counts":
        return states
    dark = data.values[:, 0] + data.values[:, 1] <= 0
    dark[data.offsets[:-1]] = False
    values, empty = states.values.copy(), np.flatnonzero(dark)
    for _ in range(_LONGEST_DARK):
        values[empty] = values[empty - 1]
    return states.with_values("states", values)
