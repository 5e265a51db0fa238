"""Planning photons of two states from the exact error bound, with the paper's limits beside it."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from twostate.analyses.planning import flags
from twostate.analyses.planning.result import Plan
from twostate.analyses.planning.sizes import check_bursts, check_sizes
from twostate.errors import InputError
from twostate.numerics.checks import positive, rate_matrix
from twostate.results import Flag, jsonable
from twostate.theory.photons.information import covariance

PARAMETERS = ("efficiency_1", "efficiency_2", "population", "relaxation_rate")


def plan(
    *,
    efficiencies: Sequence[float],
    population: float = 0.5,
    relaxation_rate: float,
    count_rate: float,
    burst_photons: ArrayLike,
    photons: float | None = None,
    bursts: float | None = None,
    precision: float | None = None,
    burst_rate: float | None = None,
) -> Plan:
    """`twostate.plan`, for two states. It explains the arguments."""
    sizes = {"photons": photons, "bursts": bursts, "precision": precision}
    rates = {"relaxation_rate": relaxation_rate, "count_rate": count_rate, "burst_rate": burst_rate}
    check_sizes(sizes, rates)
    model: dict[str, Any] = {
        "efficiencies": efficiencies,
        "population": population,
        "burst_photons": burst_photons,
    }
    k_over_n = relaxation_rate / count_rate
    bound = covariance(**model, k_over_n=k_over_n)
    if efficiencies[0] > efficiencies[1]:
        raise InputError("give the lower efficiency first; the population is that state's")
    length = float(np.asarray(burst_photons).mean())
    check_bursts(length, photons, bursts, burst_rate)

    scales = np.array([*efficiencies, population, 1])
    with np.errstate(all="ignore"):
        relative = np.sqrt(np.diag(bound)) / scales  # for one photon
    count = _photons(photons, bursts, precision, length, relative)
    errors = standard_deviations(bound / count, population, relaxation_rate)
    relative = np.where(scales > 0, relative / math.sqrt(count), math.nan)
    needed = None if length == math.inf else bursts or math.ceil(count / length)
    limits = paper_errors(efficiencies, population, k_over_n, count, length)
    return Plan(
        photons=count,
        bursts=needed and int(needed),
        observation_time=count / count_rate,
        minutes=needed / burst_rate / 60 if needed and burst_rate else None,
        k_over_n=k_over_n,
        errors=errors,
        relative_errors=dict(zip(PARAMETERS, jsonable(relative), strict=True)),
        limiting_parameter=PARAMETERS[np.nanargmax(relative)],
        paper={
            name: dict(zip(PARAMETERS, jsonable(found * [1, 1, 1, relaxation_rate]), strict=True))
            for name, found in limits.items()
        },
        flags=(
            *_flags(efficiencies, population, np.sqrt(np.diag(bound) / count)),
            *flags.crowding(burst_rate, length / count_rate),
        ),
        settings={name: np.array(x).tolist() for name, x in (model | rates | sizes).items()},
    )


def relaxation(rates: ArrayLike) -> dict[str, float]:
    """The first state's population and the relaxation rate."""
    matrix = rate_matrix(rates, 2, "states").tolist()
    forward, backward = (positive(x, "rate each way") for x in (matrix[0][1], matrix[1][0]))
    return {"population": backward / (forward + backward), "relaxation_rate": forward + backward}


def standard_deviations(bound: np.ndarray, population: float, rate: float) -> dict[str, Any]:
    """A covariance in (E1, E2, p1, ln k), laid out like a fit's `errors`."""
    forward, backward = rate * (1 - population), rate * population
    gradients = np.vstack([np.eye(4), [0, 0, -rate, forward], [0, 0, rate, backward]])
    e1, e2, p1, log_k, k12, k21 = np.sqrt((gradients @ bound * gradients).sum(axis=1)).tolist()
    return {
        "efficiencies": [e1, e2],
        "populations": [p1, p1],
        "rates": [[0.0, k12], [k21, 0.0]],
        "relaxation_rate": rate * log_k,
    }


def paper_errors(
    efficiencies: Sequence[float], population: float, k_over_n: float, photons: int, length: float
) -> dict[str, np.ndarray]:
    """The standard deviations of (E1, E2, p1, ln k) by the paper's slow and fast limits."""
    from twostate.theory import symbols as s
    from twostate.theory.photons import printed

    values = {s.E1: efficiencies[0], s.E2: efficiencies[1], s.p1: population}
    values |= {s.k: k_over_n, s.n: 1, s.N: photons, s.M: photons / length}
    limits = {
        "slow": [x.expression for x in (*printed.EQ5, printed.EQ6B, printed.EQ6A)],
        "fast": [x.expression for x in printed.EQ8],
    }
    return {
        name: np.sqrt([float(variance.xreplace(values)) for variance in variances])
        for name, variances in limits.items()
    }


def _photons(
    photons: float | None,
    bursts: float | None,
    precision: float | None,
    length: float,
    relative: np.ndarray,
) -> int:
    least = length if length < math.inf else 1
    if bursts is not None:
        return round(bursts * length)
    if photons is not None:
        return int(photons)
    if np.isinf(relative).any():
        raise InputError(
            "an efficiency of 0 has no relative precision: give photons or bursts instead"
        )
    return math.ceil(max(least, (np.nanmax(relative) / precision) ** 2))


def _flags(efficiencies: Sequence[float], population: float, errors: np.ndarray) -> Iterator[Flag]:
    """`errors` are those of (E1, E2, p1, ln k)."""
    contrast = efficiencies[1] - efficiencies[0]
    yield from flags.not_gaussian(
        {
            "the efficiencies (against their difference)": max(errors[:2]) / contrast,
            "the smaller population": errors[2] / min(population, 1 - population),
            "the relaxation rate": errors[3],
        }
    )
    yield from flags.near_boundary([(np.array(efficiencies), errors[:2])])
