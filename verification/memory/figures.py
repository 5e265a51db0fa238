"""Figs. 2, 3 and 6 of Vollmar et al., for the reconstructed models."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from twostate.theory.memory.reconstructions import RECONSTRUCTIONS
from twostate.verification.charts import Chart, Network, Panel, Series
from twostate.verification.harness import CellResult, ClaimResult
from twostate.verification.harness.exhibits import error_bars
from twostate.verification.memory import experiments
from twostate.verification.memory.models import RATES, RECONSTRUCTED
from twostate.verification.memory.printed import RESET_TIMES

_STRIDES = {"uniform": 10, "balanced": 2, "driven": 1}
_STATES = ["open 1", "open 2", "closed 1", "closed 2"]
_LONGER = 100  # times, as in the paper's insets
_SHOWN = 1000  # frames of each trace, a stride apart


def _points(cells: Sequence[CellResult], shift: float, **look: Any) -> Series:
    cells = [cell for cell in cells if cell.measured is not None]
    times = [cell.parameters["since"] + shift for cell in cells]
    measured, low, high = error_bars(cells).tolist()
    return Series(times, measured, low=low, high=high, **look)


def _size(claims: Sequence[ClaimResult]) -> str:
    cells = [cell for claim in claims for cell in claim.cells if cell.replicates]
    setting = cells[0].parameters
    return (
        f"Points are means of {min(cell.replicates for cell in cells)} traces of "
        f"{setting['duration'] / 3600:g} h at {1 / setting['dt']:g} Hz, or more where a verdict "
        f"needed them, with {setting['photons']} photons a frame. Bars are 99% intervals."
    )


def recordings(*correlations: ClaimResult) -> Chart:
    panels, densities, curves = [], [], []
    for colour, claim in enumerate(correlations):
        setting = claim.cells[0].parameters
        model, dt = setting["model"], setting["dt"]
        rng = np.random.default_rng(colour)
        counts = experiments.record(
            rng, RATES[model], setting["duration"], dt, 1, setting["photons"]
        )
        signal, shown = counts.signal(), np.arange(_SHOWN) * _STRIDES[model]
        trace = Series(
            (shown * dt).round(3).tolist(), signal[shown].round(3).tolist(), colour=colour
        )
        panels.append(Panel(title=model, x_label="time (s)", y_label="q", series=[trace]))
        density, edges = np.histogram(signal, 25, (0, 1), density=True)
        centres = (edges[1:] + edges[:-1]) / 2
        densities.append(Series(centres.tolist(), density.tolist(), model, "steps", colour))
        lags, exact = np.geomspace(dt, 300, 80), RECONSTRUCTIONS[model]
        label = f"{exact.correlation_time:.3g} s"
        curves.append(
            Series(lags.tolist(), exact.autocorrelation(lags).tolist(), label, "line", colour)
        )
        curves.append(_points(claim.cells, 0, style="points", colour=colour))
    panels.append(
        Panel(title="One trace's histogram", x_label="q", y_label="density", series=densities)
    )
    panels.append(
        Panel(title="Autocorrelation", x_label="t (s)", y_label="c(t)", series=curves, log="x")
    )
    return Chart(
        title="Vollmar et al., Fig. 2: three models with the same two levels",
        caption=f"{RECONSTRUCTED} {_size(correlations)} Lines of c are exact, named by t_corr.",
        panels=panels,
        columns=3,
        networks=[
            Network(f"The {model} model, with rates in 1/s", _STATES, [0, 0, 1, 1], rates)
            for model, rates in RATES.items()
        ],
    )


@cache
def _long_trace(model: str, duration: float, dt: float, delays: tuple[float, ...]) -> np.ndarray:
    rng = np.random.default_rng(0)
    return experiments.long_trace(rng, RATES[model], duration, dt, RESET_TIMES[model], delays)


def profiles(number: int, start: int, *divergences: ClaimResult) -> Chart:
    panels: list[Panel] = []
    for row, claim in product(range(3), divergences):
        setting = claim.cells[0].parameters
        model = setting["model"]
        tau = RESET_TIMES[model][row]
        wanted = {"tau": tau, "start": start}.items()
        cells = [cell for cell in claim.cells if wanted <= cell.parameters.items()]
        delays = tuple(cell.parameters["since"] for cell in cells)
        times = np.geomspace(tau, tau + delays[-1], 80)
        exact = RECONSTRUCTIONS[model].divergence(times, tau)[:, start].round(12)
        long = _long_trace(model, _LONGER * setting["duration"], setting["dt"], delays)
        label = f"one trace, {_LONGER} times as long"
        series = [
            Series(times.tolist(), exact.tolist(), "exact"),
            Series([tau + t for t in delays], long[row, :, start].tolist(), label, "open", 1),
            _points(cells, tau, label="mean of the traces", style="points", colour=0),
        ]
        title = f"{model}, τ = {tau:g} s"
        panels.append(Panel(title=title, x_label="t (s)", y_label="D", series=series, log="x"))
    return Chart(
        title=f"Vollmar et al., Fig. {number}: memory from the {('open', 'closed')[start]} state",
        caption=(
            f"{RECONSTRUCTED} {_size(divergences)} The uniform model has no memory. The rise of "
            "its mean is the estimate's bias, which the long trace removes, as in the paper's "
            "insets."
        ),
        panels=panels,
        columns=3,
    )
