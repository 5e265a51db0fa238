"""States that differ in total brightness, as any unequal detection of two dyes makes them.

A blend then leans to its brighter state, and few photons speak for the dimmer. The totals only
refine a fit to the colours, so they cannot make a state. Each short stretch of a trace has its own
illumination, so that drift is no evidence, and a stretch with a blink in it goes by colour alone.
"""

import numpy as np
from scipy.special import chdtrc

from twostate.numerics.traces.data import Traces
from twostate.numerics.traces.hidden.emissions.emission import Lighting
from twostate.numerics.traces.hidden.iterate import Iterate
from twostate.numerics.traces.hidden.passes import Pass, photon_shares
from twostate.numerics.traces.hidden.refine import refined
from twostate.numerics.traces.hidden.robust import median, quantiles, spike_limit
from twostate.numerics.traces.hidden.search import RARE

_PARTS = 8
"""A stretch has this many, whose scatter shows how steady its light is."""
_PHOTONS, _FRAMES = 30, 4
"""The least that a part should have of each."""
_GRADES = 20
"""Illuminations within about 1/20 of each other share their symbols."""
_ROUNDS, _SETTLED = 8, 0.01
_GLANCE = 20_000


def with_brightness(top: Iterate, traces: Traces) -> Iterate:
    """Fits the lighting and the model in turn, if the totals are seen to depend on the state."""
    if top.at.model.layout.levels == 2 and _unrelated(traces, top.at.frames.signal):
        return top
    frames, lengths = top.at.frames, np.diff(traces.offsets)
    totals = traces.values[:, 0] + traces.values[:, 1]
    counted = frames.emission.has_totals
    live = totals >= 0 if counted else totals > 0
    live &= totals <= spike_limit(totals[live])  # a spike goes by its colour alone
    totals[~live] = 0
    size = max(_PHOTONS / frames.histogram.photons if counted else 0, _FRAMES)
    stretches = np.ceil(lengths / (_PARTS * size)).astype(int)
    edges = np.append(0, stretches.cumsum())
    starts = np.interp(np.arange(edges[-1] * _PARTS) / _PARTS, edges, traces.offsets).astype(int)
    for _ in range(_ROUNDS):
        before, lighting = top.at.frames.lighting, _lighting(top.at, totals, live, starts, edges)
        if lighting is None:
            break
        if counted:  # a brief blink shows as more empty frames in a row than any state gives
            empty = np.flatnonzero(live & (totals == 0))
            runs = np.unique_counts(empty - np.arange(len(empty))).counts
            due = runs.repeat(runs) * lighting.light[empty] * lighting.brightness.min()
            blinks = empty[np.exp(-due / lighting.dispersion) < RARE]
            live[blinks] = lighting.light[blinks] = 0
        top = refined(frames.lit(lighting), top.at.model, top.options)
        if before and np.ptp(np.log(lighting.brightness / before.brightness)) < _SETTLED:
            break
    return top


def _unrelated(traces: Traces, signal: np.ndarray) -> bool:
    """A quick look: whether the totals' correlation with the ratio is within two errors of 0."""
    stride = len(signal) // _GLANCE + 1
    both = np.array([traces.values[::stride] @ [1.0, 1.0], signal[::stride]])
    both = both.compress(~np.isnan(both[1]), axis=1)
    both = both.clip(0, [[quantiles(both[0, ::10], 0.99)[0]], [1.0]])  # or one spike would decide
    totals, ratios = both - both.sum(axis=1, keepdims=True) / max(both.shape[1], 1)
    products = totals * ratios
    return products.sum() ** 2 < 4 * products.dot(products)


def _lighting(
    at: Pass, totals: np.ndarray, live: np.ndarray, starts: np.ndarray, edges: np.ndarray
) -> Lighting | None:
    """One step of expectation-maximisation. `starts` has each part's first frame, and `edges` each
    trace's first stretch."""
    before, sizes = at.frames.lighting, np.diff(starts, append=len(totals))

    def summed(values: np.ndarray) -> np.ndarray:
        """[state, stretch, part], from a row for all states and one for each but the first."""
        sums = np.add.reduceat(values, starts, axis=1, dtype=float) * (sizes > 0)
        sums[0] -= sums[1:].sum(axis=0)
        return sums.reshape(len(values), -1, _PARTS).clip(0)

    shares = at.chain.expected(at.chain.components.T[1:])
    times = summed(np.vstack([live, shares * live]))
    shares = (
        at.chain.expected(photon_shares(at.frames, at.chain.components).T[1:]) if before else shares
    )
    photons = summed(np.vstack([totals, shares * totals]))
    seen = photons.sum(axis=(0, 2))
    steady = np.add.reduceat(before.light, starts[::_PARTS]) > 0 if before else True
    brightness, evidence = _brightness(times.sum(axis=2), photons.sum(axis=2) * steady)
    exposed = np.tensordot(brightness, times, 1)
    light = seen / (exposed.sum(axis=1) + 1e-300)
    means, spare = light[:, None] * exposed, (exposed > 0).sum(axis=1) - 1
    misfit = ((photons.sum(axis=0) - means) ** 2 / (means + 1e-300)).sum(axis=1)
    dispersion = median((misfit / (spare - 0.65))[spare > 0])  # chi-squared's median is that low
    dispersion = max(dispersion, 1.0 if at.frames.emission.has_totals else 1e-9 * light.max())
    if before:  # at first, a visit that only the totals show would pass for a blink
        light *= chdtrc(spare, misfit / dispersion) > RARE
    elif not chdtrc(len(times) - 1, evidence / dispersion) < RARE:
        return None
    light = _steadied(light, exposed.sum(axis=1) * (light > 0) / dispersion, edges)
    return Lighting(brightness, light.repeat(_PARTS).repeat(sizes) * live, dispersion)


def _steadied(light: np.ndarray, weights: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Draws the stretches' light towards their trace's, as far as their scatter is noise (James
    and Stein). Left free, it would take up what the totals say of the populations."""

    def by_trace(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, edges[:-1], dtype=float).repeat(np.diff(edges)) + 1e-100

    mean = by_trace(weights * light) / by_trace(weights)
    scatter = by_trace(weights * (light - mean) ** 2 / mean)
    kept = (1 - (by_trace(light > 0) - 1) / scatter).clip(0, 1 - 1e-9)
    grades = np.rint(_GRADES * np.log1p(kept * (light / mean - 1)))
    return mean * np.exp(grades / _GRADES) * (light > 0)


def _brightness(times: np.ndarray, photons: np.ndarray) -> tuple[np.ndarray, float]:
    """From [state, stretch], by Newton's method, whatever each stretch's illumination. Also
    returns the chi-squared of the score test that all states are equally bright."""
    logs, seen = np.zeros(len(times)), photons.sum(axis=0)
    gains: list[float] = []
    while len(gains) < 20 and (not gains or gains[-1] > 1e-8 * gains[0]):
        shares = np.exp(logs)[:, None] * times
        shares /= shares.sum(axis=0) + 1e-300
        due = shares * seen
        score = (photons - due).sum(axis=1)
        step = np.linalg.lstsq(np.diag(due.sum(axis=1)) - due @ shares.T, score, 1e-9)[0]
        logs += step.clip(-0.5, 0.5)
        gains.append(float(step @ score))
    return np.exp(logs - logs.max()), gains[0]
