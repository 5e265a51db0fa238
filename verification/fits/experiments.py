"""Simulated measurements, fitted as a user would fit them."""

from typing import Any

import numpy as np

from twostate.analyses.photons.fit import analyse_photons, fit_photons
from twostate.analyses.simulation import simulate_photons, simulate_traces
from twostate.analyses.traces.fit import fit_traces
from twostate.numerics.bursts.brownian import simulate_solution
from twostate.numerics.bursts.search import Search, find_bursts

MOLECULES = {
    "two states": ([0.25, 0.75], [[0, 1.0], [1.5, 0]]),
    "three states": ([0.15, 0.5, 0.85], [[0, 1.0, 0.5], [1.5, 0, 1.0], [0.8, 1.2, 0]]),
}
"""Levels, and rates in units of the first."""


def photons(
    rng: np.random.Generator, *, molecule: str, donor_only: float, bursts: int
) -> dict[str, float]:
    levels, rates = MOLECULES[molecule]
    truth = 1000 * np.array(rates)
    data = simulate_photons(
        efficiencies=levels,
        rates=truth,
        count_rate=5e4,
        bursts=bursts,
        duration=2e-3,
        donor_only=donor_only,
        seed=rng,
    )
    return _against(truth, fit_photons(data, len(levels), terms=["donor_only"] * bool(donor_only)))


def diffusing(rng: np.random.Generator, *, brightness: float) -> dict[str, float]:
    """Brownian molecules whose second state is dimmer, from the instrument's photons on."""
    levels, rates = MOLECULES["two states"]
    truth = 2000 * np.array(rates)
    stream = simulate_solution(
        rng, efficiencies=levels, rates=truth, brightness=[1, brightness], seconds=60
    )
    bursts, _ = find_bursts(stream, stream.routing, Search())
    assert bursts
    return _against(truth, analyse_photons(bursts))


def traces(
    rng: np.random.Generator, *, molecule: str, photons: int, frames: int
) -> dict[str, float]:
    """Four molecules under a camera: with `photons` a frame in two colours or, at 0, one signal."""
    levels, rates = MOLECULES[molecule]
    truth = 4 * np.array(rates)
    noise: dict[str, Any] = {"count_rate": 100 * photons} if photons else {"noise": 0.1}
    data = simulate_traces(
        levels=levels, rates=truth, dt=0.01, frames=frames, traces=4, exposure=1, seed=rng, **noise
    )
    return _against(truth, fit_traces(data, len(levels)))


def _against(truth: np.ndarray, fit: Any) -> dict[str, float]:
    """For each rate: its ratio to the truth, and whether its interval holds that."""
    outputs = {}
    for i, j in np.argwhere(truth).tolist():
        rate, ends, name = fit.rates[i][j], fit.intervals["rates"][i][j], f"k{i + 1}{j + 1}"
        outputs[f"ratio({name})"] = np.nan if rate is None else rate / truth[i, j]
        outputs[f"covered({name})"] = ends is not None and ends[0] <= truth[i, j] <= ends[1]
    return outputs
