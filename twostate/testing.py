"""Property-based tests: Hypothesis strategies, and statistical assertions that do not flake.

An assertion passes only on a confirmed verdict, so it cannot pass everything. The 0.1% risk of
refuting a true claim is shared among all of a test's examples. The seed is fixed, so a failure
shrinks like any other, and its message says how to repeat it.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from twostate.errors import InputError, needs_extra
from twostate.numerics.photons import Photons, simulate_photons
from twostate.numerics.traces import Traces, simulate_traces
from twostate.verification.harness import (
    Claim,
    ConvergenceOrder,
    Coverage,
    Item,
    Verification,
    verify,
)

with needs_extra("testing", "twostate.testing"):
    from hypothesis import settings
    from hypothesis import strategies as st

Range = tuple[float, float]
_GROWTH = 4


def assert_confirmed(*claims: Item | Iterable[Item], seed: int = 0) -> Verification:
    """Every claim gets its expected verdict."""
    __tracebackhide__ = True
    result = verify(*claims, seed=seed, workers=1, runs=settings().max_examples)
    if failed := [claim for claim in result if claim.verdict != claim.expected]:
        lines = [f"{claim.id}: {claim.explanation or 'It holds after all.'}" for claim in failed]
        replay = f"To repeat it, call this assertion with the same example and seed={seed}"
        raise AssertionError("\n".join([*lines, f"{replay}; @example(...) keeps it in the test."]))
    return result


def assert_consistent(
    estimate: Callable[[np.random.Generator, int], float],
    truth: float,
    *,
    size: int,
    order: float = 0.5,
    tolerance: float = 0.2,
    seed: int = 0,
) -> None:
    """The error of `estimate(rng, size)` falls as size^-order, from `size` to four times it."""
    __tracebackhide__ = True

    def errors(rng: np.random.Generator) -> list[float]:
        return [estimate(rng, amount) - truth for amount in (size, _GROWTH * size)]

    statistic = ConvergenceOrder(0, 1, growth=_GROWTH)
    claim = Claim(
        "consistency", order, experiment=errors, statistic=statistic, absolute_tolerance=tolerance
    )
    assert_confirmed(claim, seed=seed)


def assert_calibrated(
    interval: Callable[[np.random.Generator], Iterable[float]],
    truth: float,
    *,
    level: float = 0.95,
    tolerance: float = 0.04,
    seed: int = 0,
) -> None:
    """`interval(rng)`, a low and a high end, holds the truth as often as `level` says."""
    __tracebackhide__ = True
    claim = Claim(
        "calibration",
        level,
        experiment=lambda rng: tuple(interval(rng)),
        statistic=Coverage(0, 1, truth=float(truth)),
        absolute_tolerance=tolerance,
    )
    assert_confirmed(claim, seed=seed)


def log_uniform(low: float, high: float) -> st.SearchStrategy[float]:
    """Three-digit numbers, spread evenly over the decades. They shrink toward `low`."""
    if min(low, high) <= 0:
        raise InputError(f"log_uniform needs positive ends, not {low} and {high}")
    return st.integers(0, 100).map(lambda step: float(f"{low * (high / low) ** (step / 100):.3g}"))


@st.composite
def models(
    draw: st.DrawFn, *, states: int = 2, rates: Range = (0.01, 1), contrast: float = 0.1
) -> dict[str, Any]:
    """`efficiencies`, rising by at least `contrast` from 0.05 to 0.95, and a matrix of `rates`."""
    room = int(90 - 100 * contrast * (states - 1) + 1e-9)
    if room < 0:
        raise InputError(f"{states} efficiencies {contrast} apart do not fit from 0.05 to 0.95")
    steps = sorted(draw(st.lists(st.integers(0, room), min_size=states, max_size=states)))
    rate = log_uniform(*rates)
    return {
        "efficiencies": [round(0.05 + s / 100 + i * contrast, 6) for i, s in enumerate(steps)],
        "rates": [[0.0 if i == j else draw(rate) for j in range(states)] for i in range(states)],
    }


_SEEDS = st.integers(0, 2**32)


@st.composite
def photons(
    draw: st.DrawFn,
    model: st.SearchStrategy[dict[str, Any]] | None = None,
    *,
    most_bursts: int = 50,
    longest: int = 100,
) -> Photons:
    """Bursts of unequal lengths, from a model, at one photon a second."""
    sample = simulate_photons(
        **draw(models() if model is None else model),
        count_rate=1,
        bursts=most_bursts,
        burst_photons=longest,
        seed=draw(_SEEDS),
    )
    lengths = draw(st.lists(st.integers(1, longest), min_size=1, max_size=most_bursts))
    rows = [slice(i * longest, i * longest + length) for i, length in enumerate(lengths)]
    return Photons.from_bursts([sample.times[r] for r in rows], [sample.colours[r] for r in rows])


@st.composite
def traces(
    draw: st.DrawFn,
    model: st.SearchStrategy[dict[str, Any]] | None = None,
    *,
    most_traces: int = 5,
    longest: int = 500,
    noise: Range = (0.01, 0.1),
) -> Traces:
    """Noisy signals from a model, whose efficiencies are their levels, at one frame a second."""
    drawn = draw(models() if model is None else model)
    return simulate_traces(
        levels=drawn["efficiencies"],
        rates=drawn["rates"],
        dt=1,
        traces=draw(st.integers(1, most_traces)),
        frames=draw(st.integers(2, longest)),
        noise=draw(log_uniform(*noise)),
        seed=draw(_SEEDS),
    )
