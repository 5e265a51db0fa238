"""Simulated photon experiments. They see no formula, and workers import nothing else."""

import math

import numpy as np

from twostate.analyses.photons.fit import fit_photons
from twostate.numerics.estimates import Z95
from twostate.numerics.photons import (
    Photons,
    TwoState,
    log_likelihood,
    maximum_likelihood,
    observed_information,
    score,
    simulate_photons,
)
from twostate.numerics.photons.approximations import windowed_log_likelihood

PARAMETERS = ("E1", "E2", "p1", "k")
"""The error of k is that of its logarithm."""
_KNOWN_EFFICIENCIES = (0.0, 1.0)


def _photons(rng: np.random.Generator, model: TwoState, n: float, N: int, M: int) -> Photons:
    return simulate_photons(
        efficiencies=model.efficiencies,
        rates=model.rates,
        count_rate=n,
        bursts=M,
        burst_photons=N // M,
        seed=rng,
    )


def states_and_arrivals(
    rng: np.random.Generator, *, k: float, n: float, T: float, frames: int = 800
) -> tuple[np.ndarray, np.ndarray]:
    """For a picture: two equally populated states on a fine grid, and the frames with a photon."""
    jumps, photons = rng.poisson([[k / 2 * T / frames], [n * T / frames]], (2, frames))
    return jumps.cumsum() % 2, np.flatnonzero(photons)


def solvable_curvature(
    rng: np.random.Generator, *, k: float, n: float, p1: float, N: int, M: int
) -> dict[str, float]:
    """The likelihood's curvature at the true parameters, and the variances that it implies."""
    model = TwoState(_KNOWN_EFFICIENCIES, p1, k)
    free = ("log_relaxation_rate", "population")
    hessian = observed_information(_photons(rng, model, n, N, M), model, free)
    covariance = np.linalg.inv(hessian)
    return {
        "H11": hessian[0, 0],
        "H22": hessian[1, 1],
        "H12": hessian[0, 1],
        "var(k)/k²": covariance[0, 0],
        "var(p1)/p1²": covariance[1, 1] / p1**2,
    }


def solvable_fit(
    rng: np.random.Generator, *, k: float, n: float, p1: float, N: int, M: int
) -> dict[str, float]:
    """One maximum-likelihood fit, which is told the efficiencies and nothing else."""
    photons = _photons(rng, TwoState(_KNOWN_EFFICIENCIES, p1, k), n, N, M)
    best = maximum_likelihood(photons, fixed={"efficiencies": _KNOWN_EFFICIENCIES})
    rate, population = best.estimate.relaxation_rate, best.estimate.population
    if not best.converged:
        rate = population = math.nan
    return {"fitted k/k": rate / k, "fitted p1/p1": population / p1, "fitted p1": population}


def curvature(
    rng: np.random.Generator, *, E1: float, E2: float, p1: float, k: float, n: float, N: int, M: int
) -> dict[str, float]:
    """With all four parameters unknown: the curvature at the truth."""
    model = TwoState((E1, E2), p1, k)
    hessian = observed_information(_photons(rng, model, n, N, M), model)
    return _by_parameter(curvature=hessian.diagonal())


def scores(
    rng: np.random.Generator,
    size: int,
    *,
    E1: float,
    E2: float,
    p1: float,
    k: float,
    n: float,
    N: int,
    M: int,
) -> np.ndarray:
    """The slopes of the log-likelihood at the truth, in each of `size` data sets."""
    model = TwoState((E1, E2), p1, k)
    photons = _photons(rng, model, n, size * N, size * M)
    parts = zip(photons.times.reshape(size, N), photons.colours.reshape(size, N), strict=True)
    return np.array([score(Photons(*part, photons.offsets[: M + 1]), model) for part in parts])


def fit(
    rng: np.random.Generator, *, E1: float, E2: float, p1: float, k: float, n: float, N: int, M: int
) -> dict[str, float]:
    """One fit of all four parameters by the paper's protocol: M sequences of equal duration."""
    model = TwoState((E1, E2), p1, k)
    photons = simulate_photons(
        efficiencies=(E1, E2),
        rates=model.rates,
        count_rate=n,
        bursts=M,
        duration=N / M / n,
        seed=rng,
    )
    best = maximum_likelihood(photons)
    found = np.array(
        [*best.estimate.efficiencies, best.estimate.population, best.estimate.relaxation_rate]
    )
    truth = np.array([E1, E2, p1, k])
    misses = np.append(found[:3] - truth[:3], math.log(found[3] / k))
    errors = np.sqrt(best.covariance.diagonal())
    covered = abs(misses) <= Z95 * errors
    return _by_parameter(ratio=found / truth, deviation=misses, error=errors, covered=covered)


def shipped_intervals(
    rng: np.random.Generator, *, E1: float, E2: float, rate: float, n: float, M: int, T: float
) -> dict[str, bool]:
    """Whether the intervals that `fit_photons` reports hold the two equal rates and their sum."""
    rates = [[0, rate], [rate, 0]]
    photons = simulate_photons(
        efficiencies=(E1, E2), rates=rates, count_rate=n, bursts=M, duration=T, seed=rng
    )
    intervals = fit_photons(photons, states=2).intervals
    cases = {
        "k12": (intervals["rates"][0][1], rate),
        "k21": (intervals["rates"][1][0], rate),
        "k": (intervals["relaxation_rate"], 2 * rate),
    }
    return {
        f"covered({name})": ends is not None and ends[0] <= truth <= ends[1]
        for name, (ends, truth) in cases.items()
    }


def _by_parameter(**outputs: np.ndarray) -> dict[str, float]:
    return {
        f"{name}({parameter})": value
        for name, values in outputs.items()
        for parameter, value in zip(PARAMETERS, values.tolist(), strict=True)
    }


def windowed_gain(
    rng: np.random.Generator, *, E1: float, E2: float, p1: float, k: float, N: int
) -> dict[int, float]:
    """What pairs (2) and triples (3) gain over uncorrelated colours, as shares of Eq. 1's gain."""
    model = TwoState((E1, E2), p1, k)
    photons = _photons(rng, model, 1, N, 1)
    single, pairs, triples = (windowed_log_likelihood(photons, model, w) for w in (1, 2, 3))
    whole = log_likelihood(photons, model) - single
    return {2: (pairs - single) / whole, 3: (triples - single) / whole}
