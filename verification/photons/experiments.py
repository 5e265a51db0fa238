"""Simulated photon experiments. They see no formula, and workers import nothing else."""

import math

import numpy as np

from twostate.numerics.photons import (
    Photons,
    TwoState,
    maximum_likelihood,
    observed_information,
    simulate_photons,
)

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
