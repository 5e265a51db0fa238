"""A plan's errors against the relaxation rate, with the planned point marked."""

import math
from typing import Any

import numpy as np

from twostate.analyses.planning.result import Plan
from twostate.analyses.planning.two_states import paper_errors
from twostate.errors import InputError
from twostate.theory.photons.information import covariance
from twostate.verification.charts import Chart, Panel, Series

_PANELS = {
    3: ("Relaxation rate", "Relative error"),
    2: ("Population", "Error"),
    0: ("Efficiency 1", "Error"),
    1: ("Efficiency 2", "Error"),
}


def chevron(plan: Plan) -> Chart:
    """The exact bound and the paper's limits, at the plan's photons, bursts and count rate."""
    model = {key: plan.settings[key] for key in ("efficiencies", "population", "burst_photons")}
    ratios = np.geomspace(min(1e-4, plan.k_over_n / 3), max(10, 3 * plan.k_over_n), 31)
    rates = (ratios * plan.settings["count_rate"]).tolist()
    exact = np.array([_exact(model, ratio, plan.photons) for ratio in ratios])
    here = _exact(model, plan.k_over_n, plan.photons)
    length = float(np.mean(model["burst_photons"]))
    limits = [
        paper_errors(model["efficiencies"], model["population"], ratio, plan.photons, length)
        for ratio in ratios
    ]
    slow, fast = (np.array([limit[name] for limit in limits]) for name in ("slow", "fast"))
    panels = [
        Panel(
            title=title,
            x_label="Relaxation rate (1/s)",
            y_label=y_label,
            log="xy",
            y_range=(np.nanmin(exact[:, i]) / 4, np.nanmax(exact[:, i]) * 2),
            series=[
                Series(rates, exact[:, i].tolist(), "Exact bound", colour=0),
                Series(rates, slow[:, i].tolist(), "Slow limit (Eqs. 5, 6)", "dashed"),
                Series(rates, fast[:, i].tolist(), "Fast limit (Eq. 8)", "dotted"),
                Series([plan.settings["relaxation_rate"]], [here[i]], "This plan", "star", 3),
            ],
        )
        for i, (title, y_label) in _PANELS.items()
        if here[i] > 0
    ]
    caption = f"Standard deviations from {plan.photons:,} photons at each relaxation rate."
    return Chart(id="chevron", caption=caption, panels=panels)


def _exact(model: dict[str, Any], k_over_n: float, photons: int) -> np.ndarray:
    try:
        return np.sqrt(np.diag(covariance(**model, k_over_n=k_over_n)) / photons)
    except InputError:  # leave a gap in the curve
        return np.full(4, math.nan)
