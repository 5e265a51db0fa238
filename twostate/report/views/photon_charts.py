"""A photon fit's figures: histograms, diagnostics, the kinetic scheme, and some bursts."""

from functools import partial
from typing import Any

import numpy as np

from twostate.analyses.photons.diagnostics import RECOLOURINGS, WINDOW, Columns, Diagnostics
from twostate.analyses.photons.result import PhotonFit
from twostate.analyses.photons.screening import burst_shares
from twostate.analyses.photons.tables import fitted_bursts
from twostate.numerics.photons.data import DIRECT_ACCEPTOR, Photons
from twostate.numerics.photons.hidden.objective import PhotonMaximum
from twostate.numerics.photons.hidden.paths import state_path
from twostate.report.blocks import Diagram, Node, number
from twostate.report.views.estimates import rate_arrows
from twostate.verification.charts import Chart, Panel, Series

_EDGES = np.linspace(0, 1, 41)
_DOTS = 6000  # bursts; more would only blacken the chart and swell the page
_BURSTS, _PHOTONS, _SMOOTHING = 6, 400, 9
"""How many bursts are drawn, with at most how many photons, averaged over how many."""


def histograms(diagnostics: Diagnostics) -> Chart:
    observed, *drawn = (burst_shares(each)[0] for each in diagnostics.colourings)
    panels = [_panel("Raw efficiency", observed, drawn, "recoloured")]
    caption = (
        "Recoloured: the real arrival times, with colours drawn from the fitted model. "
        "The band is two standard deviations."
    )
    if diagnostics.maximum.data.given.counts[DIRECT_ACCEPTOR].any():
        panels.append(_stoichiometries(diagnostics))
        caption += " The stoichiometry is a burst's share of photons under the donor's laser."
    return Chart(id="histograms", panels=panels, caption=caption)


def _stoichiometries(diagnostics: Diagnostics) -> Panel:
    """A fit to two colours says nothing of the third, so then all bursts get one share."""
    data = diagnostics.maximum.data
    if data.colours > 2:
        label = "recoloured"
        observed, *drawn = (burst_shares(each)[1] for each in diagnostics.colourings)
    else:
        label, sizes = "one share for all", data.given.sizes
        observed, shape = burst_shares(data.given)[1], (RECOLOURINGS, len(sizes))
        drawn = [
            *np.random.default_rng(0).binomial(sizes, len(data) / len(data.given), shape) / sizes
        ]
    return _panel("Raw stoichiometry", observed, drawn, label)


def efficiency_and_stoichiometry(result: PhotonFit, photons: Photons) -> Chart:
    """Every burst that was read, whether or not the gate kept it."""
    step = -(-photons.bursts // _DOTS)
    x, y = (each[::step].round(4).tolist() for each in burst_shares(photons))
    series = [Series(x, y, "bursts", "dots")]
    gates = [result.settings.get(f"{name}_gate") for name in ("efficiency", "stoichiometry")]
    caption = "Donor-only molecules lie at the top left, and acceptor-only ones at the bottom. "
    if any(gates):
        (left, right), (low, high) = (ends or (0, 1) for ends in gates)
        series.append(
            Series([left, right, right, left, left], [low, low, high, high, low], "gate", colour=1)
        )
    else:
        caption += "To leave some out, give --stoichiometry-gate LOW HIGH. "
    if result.further_colours and None not in result.efficiencies:
        own = 1 - np.array(result.further_colours, float)[:, 0]
        series.append(
            Series(np.array(result.efficiencies).tolist(), own.tolist(), "states", "star", 0)
        )
    caption += f"One burst in {step} is drawn." * (step > 1)
    panel = Panel(
        x_label="Raw efficiency", y_label="Raw stoichiometry", series=series, y_range=(0, 1.02)
    )
    return Chart(id="efficiency-stoichiometry", panels=[panel], caption=caption.strip())


def burst_variance(table: Columns) -> Chart:
    x, data, error = table["efficiency"].tolist(), table["data"], table["error"]
    series = [
        Series(
            x,
            data.tolist(),
            "data",
            "points",
            None,
            (data - 2 * error).tolist(),
            (data + 2 * error).tolist(),
        ),
        Series(x, table["model"].tolist(), "recoloured", colour=1),
        Series(x, table["shot_noise"].tolist(), "shot noise", "dashed", 0),
    ]
    caption = (
        f"The standard deviation of the efficiency of {WINDOW} photons, within bursts. Above the "
        "shot noise, molecules change within a burst. The bars are two standard errors."
    )
    panel = Panel(x_label="Raw efficiency", y_label="Standard deviation", series=series)
    return Chart(id="burst-variance", panels=[panel], caption=caption)


def dwell_times(result: PhotonFit, table: Columns) -> Chart:
    panels = []
    for state in np.unique(table["state"]):
        own = {key: column[table["state"] == state] for key, column in table.items()}
        x = (np.sqrt(own["from_s"] * own["to_s"]) * 1e3).tolist()
        series = [
            Series(x, own["data"].tolist(), "data", "steps"),
            Series(x, own["model"].tolist(), "recoloured", colour=1),
        ]
        title = result.states[state - 1] if result.states else f"State {state}"
        panels.append(
            Panel(title=title, x_label="Dwell (ms)", y_label="Dwells", series=series, log="x")
        )
    caption = (
        "Dwells of the most likely path. It misses brief visits and bursts cut dwells short, so "
        "they are not exponential. The model's went through the same steps."
    )
    return Chart(id="dwell-times", panels=panels, caption=caption, columns=2 + (len(panels) > 2))


def _counted(shares: np.ndarray) -> np.ndarray:
    return np.histogram(np.minimum(shares + 1e-9, 1), _EDGES)[0]


def _panel(axis: str, shares: np.ndarray, drawn: list[np.ndarray], label: str) -> Panel:
    observed: Any = _counted(shares)
    expected, x = (
        np.mean([*map(_counted, drawn)], axis=0),
        ((_EDGES[1:] + _EDGES[:-1]) / 2).tolist(),
    )
    low, high = np.maximum(expected - 2 * np.sqrt(expected), 0), expected + 2 * np.sqrt(expected)
    series = [
        Series(x, observed, "data", "steps"),
        Series(x, expected, label, colour=1),
        Series(x, expected, style="band", colour=1, low=low, high=high),
    ]
    return Panel(x_label=axis, y_label="Bursts", series=series)


def scheme(result: PhotonFit) -> Diagram:
    nodes = []
    for i, (level, share) in enumerate(zip(result.efficiencies, result.populations, strict=True)):
        name = result.states[i] if result.states else f"State {i + 1}"
        lines = [name, f"E = {number(level, 2)}", "–" if share is None else f"{share:.0%}"]
        nodes.append(Node(lines, i))
    caption = (
        "Each state's efficiency, with no correction factors, and its population. Rates in 1/s."
    )
    return Diagram(nodes, rate_arrows(result), caption)


def sample_bursts(result: PhotonFit, maximum: PhotonMaximum) -> Chart:
    """Evenly spaced among the larger half of the bursts, whatever their paths."""
    photons, numbers = maximum.data.photons, maximum.data.given.burst_ids[fitted_bursts(maximum)]
    path = None if None in result.efficiencies else state_path(photons, maximum)
    sizes = photons.sizes
    large = np.flatnonzero(sizes >= np.median(sizes))
    # A path counts the dark states back from -1.
    unlit = np.nan, result.donor_only_efficiency or 0, result.dark_efficiency or 0
    levels = np.array([*result.efficiencies, *unlit])
    panels = []
    for burst in np.unique(large[np.linspace(0, len(large) - 1, _BURSTS).astype(int)]):
        shown = photons.offsets[burst] + np.arange(min(int(sizes[burst]), _PHOTONS))
        time = (photons.times[shown] - photons.times[shown[0]]) * 1e3
        colours = photons.colours[shown]
        series = [
            Series(time[colours == c], [height] * int((colours == c).sum()), "", "ticks", shade)
            for c, height, shade in ((0, -0.08, 2), (1, 1.08, 1))
        ]
        if (own := colours < 2).sum() > _SMOOTHING:
            mean = partial(np.convolve, v=np.full(_SMOOTHING, 1 / _SMOOTHING), mode="valid")
            series.append(
                Series(mean(time[own]).tolist(), mean(colours[own]).tolist(), style="dotted")
            )
        if path is not None:
            series.append(Series(time, levels[path[shown]], style="steps", colour=0))
        panels.append(
            Panel(
                title=f"Burst {numbers[burst]}",
                x_label="Time (ms)",
                y_label="Raw efficiency",
                series=series,
                y_range=(-0.16, 1.16),
            )
        )
    caption = (
        f"Acceptor photons above, donor photons below, and their mean over {_SMOOTHING} (dotted)."
    )
    if path is not None:
        caption += (
            " The line is the most likely path. It misses brief visits, so counting its jumps "
            "gives rates that are too low."
        )
    return Chart(id="sample-bursts", panels=panels, caption=caption, columns=3)
