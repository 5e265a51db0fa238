"""Simulated recordings and what is measured on them. Times are in seconds.

`rates` holds each four-state model's matrix by name. States 0 and 1 are open, 2 and 3 closed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from twostate.numerics.memory import (
    correlation_time,
    log_lags,
    memory_curves,
    memory_time,
)
from twostate.numerics.traces.data import Traces
from twostate.numerics.traces.simulate import simulate_traces

OPEN, CLOSED = 0.1, 0.9
_BLOCK = 432
"""A 50th of 6 hours. In blocks of few correlation times, the jackknife removes too much."""
Rates = Mapping[str, Sequence[Sequence[float]]]


def record(
    rng: Generator, rates: Any, duration: float, dt: float, traces: int = 1, photons: float = 0
) -> Traces:
    """With `photons` a frame on average; with none, the observed states themselves."""
    return simulate_traces(
        levels=[OPEN, OPEN, CLOSED, CLOSED],
        rates=rates,
        dt=dt,
        frames=round(duration / dt),
        traces=traces,
        count_rate=photons / dt or None,
        seed=rng,
    )


def _binned(rng: Generator, counts: Traces) -> Traces:
    """The paper's two bins, which meet at an efficiency of 1/2. A coin settles a tie."""
    donor, acceptor = counts.values.T
    closed, tied = acceptor > donor, acceptor == donor
    closed[tied] = rng.random(tied.sum()) < 0.5
    return counts.with_values("states", closed.view(np.int8))


def _frames(times: Any, dt: float) -> np.ndarray:
    return np.rint(np.divide(times, dt, dtype=float)).astype(int).reshape(-1)


def noisy_trace(
    rng: Generator,
    model: str,
    duration: float,
    dt: float,
    photons: float,
    *,
    rates: Rates,
    resets: Mapping[str, Sequence[float]],
    delays: Mapping[str, Sequence[float]],
) -> dict[str, float]:
    """One trace's curves: "c DELAY", and "plug-in D" or "unbiased D RESET DELAY START"."""
    states = _binned(rng, record(rng, rates[model], duration, dt, photons=photons))
    lags = _frames(resets[model], dt), _frames(delays[model], dt)
    unbiased = memory_curves(states, *lags, blocks=round(duration / _BLOCK))
    plug_in = replace(unbiased, estimator="plug-in")
    found = {f"c {t}": c for t, c in zip(delays[model], plug_in.correlation.value, strict=True)}
    for curves in (plug_in, unbiased):
        for (i, j, start), value in np.ndenumerate(curves.divergence.value):
            found[f"{curves.estimator} D {resets[model][i]} {delays[model][j]} {start}"] = value
    return found


def long_trace(
    rng: Generator, rates: Any, duration: float, dt: float, resets: Any, delays: Any
) -> np.ndarray:
    """The paper's estimate of D by reset, delay and start, from one trace without noise."""
    states, lags = record(rng, rates, duration, dt), (_frames(resets, dt), _frames(delays, dt))
    return memory_curves(states, *lags, estimator="plug-in").divergence.value


@np.errstate(divide="ignore", invalid="ignore")  # a short trace can lack a pair of states
def markov_set(
    rng: Generator,
    traces: int,
    duration: float,
    dt: float,
    since: float,
    *,
    rates: Rates,
    resets: Sequence[float],
) -> dict[str, float]:
    """The uniform model's D at each reset time by three estimators, and its averaged c."""
    states = record(rng, rates["uniform"], duration, dt, traces)
    averaged = memory_curves(states, _frames(resets, dt), _frames(since, dt), estimator="per-trace")
    lags, each = averaged.lags, averaged.counts
    found = {"c": lags.correlation(each).mean()}
    for name, values in [
        ("D averaged over traces", lags.divergence(each).mean(axis=0)),
        ("D from pooled counts", lags.divergence(each.sum(axis=0))),
        ("D less its bias", replace(averaged, estimator="unbiased").divergence.value),
    ]:
        found |= {f"{name} {reset}": values[i, 0, 0] for i, reset in enumerate(resets)}
    return found


def error_bars(
    rng: Generator, duration: float, dt: float, tau: float, since: float, *, rates: Rates
) -> dict[str, float]:
    """One trace's D for the balanced model, and its error by each method."""
    states = record(rng, rates["balanced"], duration, dt)
    lags = _frames(tau, dt), _frames(since, dt)
    curves = memory_curves(states, *lags, estimator="plug-in", seed=rng)
    jackknife, dropped = curves.divergence, replace(curves, errors="drop-20").divergence
    found = {"D": jackknife.value, "jackknife": jackknife.error, "drop-20": dropped.error}
    return {name: values[0, 0, 0] for name, values in found.items()}


def fitted_times(
    rng: Generator, model: str, traces: int, duration: float, dt: float, tau: float, *, rates: Rates
) -> dict[str, float | None]:
    """Both time scales of a set of traces, from pooled counts and above the noise floor."""
    states = record(rng, rates[model], duration, dt, traces)
    curves = memory_curves(states, _frames(tau, dt), log_lags(200 / dt))
    return {"t_corr": correlation_time(curves).value, "t_mem": memory_time(curves).value}
