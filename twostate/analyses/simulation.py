"""The public simulators. Each takes a scheme, and loads SymPy only if it is given one.

Photons and traces also load their own packages on use, so that neither waits for the other.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.numerics.checks import Seed, floats
from twostate.numerics.kinetics import Kinetics, check_connected, checked_rates
from twostate.numerics.kinetics.counts import current_weights, simulate_totals
from twostate.numerics.kinetics.signatures import record_alone
from twostate.numerics.kinetics.values import spelt

if TYPE_CHECKING:
    from twostate.numerics.photons import Photons
    from twostate.numerics.traces import Traces
    from twostate.theory.schemes import SchemeLike

Values = Mapping[Any, float]
ByLevel = ArrayLike | Mapping[str, float]

_SPAN = 0.1, 0.9
"""Default levels are the centres of equal parts of this: 0.3 and 0.7 for two."""


def simulate_photons(
    *,
    scheme: SchemeLike | None = None,
    values: Values | None = None,
    efficiencies: ByLevel | None = None,
    rates: ArrayLike | None = None,
    count_rate: float,
    bursts: int,
    duration: float | None = None,
    burst_photons: int | None = None,
    donor_only: float = 0.0,
    blinking: tuple[float, float] | None = None,
    dark_efficiency: float = 0.05,
    spread: float = 0.0,
    brightness: ByLevel | None = None,
    seed: Seed = 0,
) -> Photons:
    """Poisson photons from molecules that start at equilibrium and jump between states.

    Give `efficiencies` and `rates`, where `rates[i][j]` is the rate from state i to j, in 1/s.
    Or give a `scheme` and its parameters' `values`. Then `efficiencies` and `brightness` have an
    entry for each level, in order or by name, and the efficiencies are evenly spread by default.

    Each burst starts at time 0, and either lasts `duration` seconds (one that catches no photon
    is left out) or holds `burst_photons`.

    `donor_only` is the share of bursts with no acceptor, and `blinking` the acceptor's rates of
    going dark and of coming back; both show `dark_efficiency`. `spread` is the standard deviation
    of a normal shift of each burst's efficiencies. `brightness` gives each state's share of the
    count rate, from 0 to 1, and needs a `duration`.

    There are `bursts` bursts, with `count_rate` photons a second, drawn from the `seed`.
    """
    from twostate.numerics.photons import simulate

    return simulate.simulate_photons(
        **by_state(scheme, values, rates, efficiencies=efficiencies, brightness=brightness),
        count_rate=count_rate,
        bursts=bursts,
        duration=duration,
        burst_photons=burst_photons,
        donor_only=donor_only,
        blinking=blinking,
        dark_efficiency=dark_efficiency,
        spread=spread,
        seed=seed,
    )


def simulate_with_states(
    *,
    scheme: SchemeLike | None = None,
    values: Values | None = None,
    levels: ByLevel | None = None,
    rates: ArrayLike | None = None,
    dt: float,
    frames: int,
    traces: int = 1,
    noise: ByLevel = 0.0,
    count_rate: float | None = None,
    exposure: float = 0.0,
    seed: Seed = 0,
) -> tuple[Traces, Traces]:
    """Traces of molecules that start at equilibrium, and each frame's hidden state.

    Give `levels` and `rates`, where `rates[i][j]` is the rate from state i to j, in 1/s. States
    may share a level. Or give a `scheme` and its parameters' `values`. Then `levels` and `noise`
    have an entry for each level, in order or by name, the levels are evenly spread by default,
    and the hidden states are numbered as in `scheme.states`.

    A frame is the mean level over the first `exposure` of its `dt` seconds (0: a point, 1: the
    whole frame), and its hidden state is the one in the middle of that time. It is then given

    - Gaussian `noise`, a standard deviation for all states or for each: a signal;
    - or `count_rate * dt` Poisson photons on average, with levels as efficiencies: counts;
    - or neither: a signal or, with no exposure, states numbered by rising level.

    There are `traces` traces of `frames` frames each, drawn from the `seed`.
    """
    from twostate.numerics.traces import simulate

    return simulate.simulate_with_states(
        **by_state(scheme, values, rates, levels=levels, noise=noise),
        dt=dt,
        frames=frames,
        traces=traces,
        count_rate=count_rate,
        exposure=exposure,
        seed=seed,
    )


simulate_traces = record_alone(simulate_with_states)


def simulate_counts(
    scheme: SchemeLike,
    values: Values | None,
    current: Mapping[Any, float],
    *,
    duration: float,
    size: int = 1,
    seed: Seed = 0,
) -> np.ndarray:
    """The totals of `size` paths that start at equilibrium and last `duration` seconds.

    They follow a `scheme` at its parameters' `values`, and are drawn from the `seed`. `current`
    holds the weights of jumps, as in `{("EP", "E"): 1}`, and of each second spent in states, as in
    `{"ES": 1}`.
    """
    kinetics = _connected(scheme)
    rates, weights = checked_rates(kinetics, values), current_weights(kinetics, current)
    return simulate_totals(rates, weights, duration=duration, size=size, seed=seed)


def by_state(
    scheme: SchemeLike | None, values: Values | None, rates: ArrayLike | None, **looks: Any
) -> dict[str, Any]:
    """`rates` and `looks` with an entry for each state. The first of `looks` is the levels."""
    signal = next(iter(looks))
    if scheme is None:
        if values is not None:
            raise InputError("The values are those of a scheme's parameters: give the scheme.")
        if rates is None or looks[signal] is None:
            raise InputError(f"Give the {signal} and the rates, or a scheme and its values.")
        return {**looks, "rates": rates}
    if rates is not None:
        raise InputError("Give the rates, or a scheme and its values, but not both.")
    kinetics = _connected(scheme)
    if looks[signal] is None:
        looks[signal] = np.linspace(*_SPAN, 2 * len(kinetics.levels) + 1)[1::2].round(4)
    for name, given in looks.items():
        if given is not None:
            looks[name] = _for_each_state(kinetics, given, name, may_be_one=name == "noise")
    return {**looks, "rates": checked_rates(kinetics, values)}


def _connected(scheme: SchemeLike) -> Kinetics:
    from twostate.analyses.compiled import compiled

    kinetics = compiled(scheme)
    check_connected(kinetics)
    return kinetics


def _for_each_state(kinetics: Kinetics, given: Any, name: str, may_be_one: bool) -> np.ndarray:
    levels = kinetics.levels
    complaint = f"Give the {name} as one number for each level of the scheme: {', '.join(levels)}."
    if isinstance(given, Mapping):
        named = {spelt(level): value for level, value in given.items()}
        if set(named) != set(levels):
            raise InputError(complaint)
        given = [named[level] for level in levels]
    numbers = floats(given, complaint, ndmin=1)
    if may_be_one and numbers.shape == (1,):
        return numbers
    if numbers.shape != (len(levels),):
        raise InputError(complaint)
    return numbers[list(kinetics.level_of)]
