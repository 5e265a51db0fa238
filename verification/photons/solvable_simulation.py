"""The exactly solvable model against simulated photons, and the paper's Fig. 1."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from twostate.theory.formula import Formula
from twostate.theory.photons import exact, hessian
from twostate.theory.symbols import M, N
from twostate.verification.charts import Chart, Panel, Series
from twostate.verification.forms import printed_form
from twostate.verification.harness import (
    Claim,
    ClaimResult,
    Covariance,
    Effort,
    Exhibit,
    Grid,
    Item,
    Mean,
    Variance,
    log_range,
)
from twostate.verification.photons.experiments import (
    solvable_curvature,
    solvable_fit,
    states_and_arrivals,
)
from twostate.verification.photons.solvable_algebra import HESSIAN, MISPRINT, PAPER

_curvature_claim = partial(
    Claim, experiment=solvable_curvature, min_replicates=16, max_replicates=2048
)


def claims(effort: Effort) -> Iterator[Item]:
    yield from _curvature(effort)
    yield from _scatter(effort)


def _curvature(effort: Effort) -> Iterator[Item]:
    rates = log_range(1e-3, 100, 11) if effort == "full" else [0.002, 0.02, 0.2, 0.756, 3, 10]
    chevron = Grid(k=rates, M=200) * PAPER
    rate = _curvature_claim(
        "photons.eq3.curvature",
        exact.rate_variance,
        statistic=Mean("var(k)/k²"),
        grid=chevron,
        tolerance=0.05,
        title="Eq. 3 gives the rate's variance from the curvature of simulated likelihoods",
        source="Gopich, Eq. 3",
    )
    population = partial(_curvature_claim, statistic=Mean("var(p1)/p1²"), source="Gopich, Eq. 4")
    yield rate
    yield population(
        "photons.eq4.curvature",
        exact.population_variance,
        grid=chevron,
        tolerance=0.05,
        title="The derived Eq. 4 gives the population's variance from simulated likelihoods",
    )
    yield population(
        "photons.eq4.printed.curvature",
        printed_form(exact.population_variance),
        grid=chevron,
        tolerance=0.05,
        max_replicates=64,
        title="Eq. 4 as printed gives the population's variance from simulated likelihoods",
        **MISPRINT,
    )
    by_sequences = population(
        "photons.fig1c",
        exact.population_variance,
        grid=Grid(k=rates[::2], M=[1, 100, 1000, 10_000]) * PAPER,
        tolerance=0.1,
        source="Gopich, Fig. 1c",
        title="More sequences fix the population even when transitions are rare",
        note="The tolerance allows for the N − M gaps, which the paper counts as N.",
    )
    yield Exhibit("photons.fig1", _figure_1, [rate, by_sequences])

    for number, (element, i, j) in HESSIAN.items():
        yield _curvature_claim(
            f"photons.eq{number}.curvature",
            element,
            statistic=Mean(f"H{i + 1}{j + 1}"),
            grid=Grid(k=[0.05, 0.3, 2], p1=[0.1, 0.3, 0.8], n=1, N=100_000, M=100),
            tolerance=0.04,
            title=f"Eq. {number} gives the curvature of simulated likelihoods at any population",
            source=f"Gopich, Eq. {number}",
        )
    yield _curvature_claim(
        "photons.eq14.gaps",
        _counting_gaps,
        statistic=Mean("H11"),
        grid=Grid(k=[0.1, 1], n=1, p1=0.5, N=100_000, M=[5000, 20_000]),
        tolerance=0.02,
        title="With N − M gaps in place of N, Eq. 19a holds for sequences of any length",
        source="Gopich, Eqs. 14-16",
        note="The paper gives this factor, and neglects it for N ≫ M. It matters in short bursts.",
    )


def _counting_gaps() -> Formula:
    formula = hessian.hessian_rate()
    expression, integral = sp.Tuple(formula.expression, formula.integral_form).subs(N, N - M)
    return replace(formula, expression=expression, integral_form=integral)


def _scatter(effort: Effort) -> Iterator[Item]:
    is_full = effort == "full"
    scatter = partial(
        Claim,
        experiment=solvable_fit,
        tolerance=0.1 if is_full else 0.2,
        min_replicates=1024,
        max_replicates=2**16 if is_full else 2**14,
    )
    sizes = Grid(n=1, N=20_000 if is_full else 4000, M=20)
    equal = Grid(k=[0.1, 0.3, 0.756, 2], p1=0.5) * sizes
    yield scatter(
        "photons.eq3.scatter",
        exact.rate_variance,
        statistic=Variance("fitted k/k"),
        grid=equal,
        title="Eq. 3 gives the real scatter of fitted rates",
        source="Gopich, Eq. 3",
    )
    population = partial(
        scatter, statistic=Variance("fitted p1/p1"), grid=equal, source="Gopich, Eq. 4"
    )
    yield population(
        "photons.eq4.scatter",
        exact.population_variance,
        title="The derived Eq. 4 gives the real scatter of fitted populations",
    )
    yield population(
        "photons.eq4.printed.scatter",
        printed_form(exact.population_variance),
        max_replicates=2048,
        title="Eq. 4 as printed gives the real scatter of fitted populations",
        **MISPRINT,
    )
    yield scatter(
        "photons.eq17.scatter",
        exact.covariance_mixed,
        statistic=Covariance("fitted k/k", "fitted p1"),
        grid=Grid(k=[0.1, 0.3], p1=[0.1, 0.9]) * sizes,
        tolerance=0.1 if is_full else 0.25,
        title="At unequal populations, fitted rates and populations covary as Eq. 17 says",
        source="Gopich, Eqs. 17 and 18",
    )


def _photons_and_states() -> Panel:
    states, arrivals = states_and_arrivals(np.random.default_rng(1), k=100, n=100, T=0.4)
    time = np.arange(len(states)) * 0.4 / len(states)
    series = [Series(time.round(4).tolist(), states.tolist(), "state", "steps", 0)]
    for state, (name, colour) in enumerate([("donor", 2), ("acceptor", 1)]):
        own = time[arrivals[states[arrivals] == state]].tolist()
        series.append(Series(own, [1.3 * state - 0.15] * len(own), name, "points", colour))
    return Panel(
        title="(a) Photons and states", x_label="time", y_label="efficiency", series=series
    )


def _figure_1(rate: ClaimResult, population: ClaimResult) -> Chart:
    rates = np.geomspace(1e-4, 1e3, 100)
    paper: dict[str, Any] = {"k": rates, "n": 1, "N": 200_000}

    def curve(variance: np.ndarray, label: str, **look: Any) -> Series:
        return Series(rates.tolist(), np.sqrt(variance).tolist(), label, **look)

    def points(claim: ClaimResult, sequences: int, colour: int, label: str = "") -> Series:
        cells = [cell for cell in claim.cells if cell.parameters["M"] == sequences]
        deviations = np.sqrt(np.array([cell.measured for cell in cells], float)).tolist()
        return Series([c.parameters["k"] for c in cells], deviations, label, "points", colour)

    left = [curve(exact.rate_variance()(**paper), "Eq. 3", colour=0)]
    left.append(points(rate, 200, 0, "simulated"))
    right = []
    for colour, sequences in enumerate([1, 100, 1000, 10_000]):
        variance = exact.population_variance()(**paper, M=sequences)
        right.append(curve(variance, f"M = {sequences:,}", colour=colour))
        right.append(points(population, sequences, colour))
    misprinted = printed_form(exact.population_variance)()(**paper, M=1)
    right.append(curve(misprinted, "Eq. 4 as printed, M = 1", style="dashed"))
    panel = partial(Panel, x_label="k / n", log="xy")
    return Chart(
        title="Gopich, Fig. 1: the exactly solvable model",
        caption=(
            "(a) Equal populations and k = n = 100. Each photon shows the state at its moment. "
            "(b, c) Relative standard deviations for 200,000 photons in M sequences. Lines: the "
            "derived Eqs. 3 and 4. Points: the curvature of simulated likelihoods."
        ),
        panels=[
            _photons_and_states(),
            panel(title="(b) Relaxation rate", y_label="sd(k) / k", series=left),
            panel(title="(c) Population", y_label="sd(p1) / p1", series=right),
        ],
        columns=3,
    )
