"""Finds the maximum: several starts, each climbed by accelerated expectation-maximisation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, rel_entr

from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.model import Model, Pass

EXPOSURES = 0.01, 0.99
"""A fitted exposure stays between these, where its gradient is finite."""
LOG_RATES = -25.0, 2.0
_SETTLED = 2e-3
"""A step's squared length, in standard errors, at which a climb ends."""
_CYCLES, _TRIAL_CYCLES = 60, 3
RARE = 1e-3
"""The p-value below which an assumption is dropped or flagged."""
CLEAR = 3.5
"""Two levels this many noise widths apart leave no doubt about which maximum is the highest."""


@dataclass(frozen=True)
class Freedom:
    """Which of the model's richer parts are fitted."""

    exposure: float | None
    molecules_differ: bool
    outliers: bool


@dataclass(frozen=True, eq=False)
class Peak:
    at: Pass
    converged: bool
    penalty: float
    """What the molecules' own levels and noise cost in log-likelihood (Laplace's approximation)."""

    @property
    def height(self) -> float:
        return self.at.log_likelihood - self.penalty


def summit(frames: Frames, states: int, freedom: Freedom) -> Peak:
    starts = _starts(frames, states, freedom)
    best = climb(frames, next(starts), freedom, _TRIAL_CYCLES)
    if frames.emission != "exact" and states > 1 and not _beyond_doubt(best):
        trials = [best, *(climb(frames, start, freedom, _TRIAL_CYCLES) for start in starts)]
        best = max(trials, key=lambda peak: peak.height)
    return best if best.converged else climb(frames, best.at.model, freedom)


def with_own_start(peak: Peak, freedom: Freedom) -> Peak:
    """Traces that are triggered or picked by their first state would bend the rates towards it."""
    at = peak.at
    surprise = 2 * rel_entr(at.first_states, at.first_states.sum() * at.starts[0]).sum()
    if at.model.states == 1 or not chdtrc(at.model.states - 1, surprise) < RARE:
        return peak
    return climb(at.frames, replace(at.model, start=_start_of(at)), freedom)


def _start_of(at: Pass) -> np.ndarray:
    first = at.first_states + 1e-3
    return first / first.sum()


def separation(at: Pass) -> float:
    """The least distance between neighbouring levels, in widths of one frame's noise."""
    states, table = at.model.states, at.table
    photons = table.frames @ table.weight / table.frames.sum()
    noise = np.sqrt(at.variance[:states].mean(axis=1) / photons)
    order = np.argsort(levels := at.model.levels.mean(axis=1))
    return float(np.min(2 * np.diff(levels[order]) / (noise[order][1:] + noise[order][:-1])))


def _beyond_doubt(peak: Peak) -> bool:
    at = peak.at
    if at.model.states > 2 or separation(at) < CLEAR or at.model.outliers > 1e-3:
        return False
    # A trace that stays in one state, with more scatter than its steps have, may hold two.
    return at.frames.emission != "gaussian" or at.model.noise.max() < 1.6 * at.frames.noise


def climb(frames: Frames, model: Model, freedom: Freedom, cycles: int = _CYCLES) -> Peak:
    """SQUAREM (Varadhan and Roland, Scand. J. Stat. 35, 335): two steps, then a leap along them."""
    longest = 4.0
    here, near = Pass(frames, model), None
    for _ in range(cycles):
        first, length, penalty = _improved(here, near, freedom)
        if length < _SETTLED:
            return Peak(here, True, penalty)
        near = Pass(frames, first)
        second, length, penalty = _improved(near, here, freedom)
        if length < _SETTLED:
            return Peak(near, True, penalty)
        a, b, c = (_packed(each, frames) for each in (here.model, first, second))
        step, bend = b - a, c - 2 * b + a
        ratio = np.linalg.norm(step) / (np.linalg.norm(bend) + 1e-300)
        stride = min(max(ratio, 1.0), longest)
        leap = _unpacked(a + 2 * stride * step + stride**2 * bend, second, frames, freedom)
        here = Pass(frames, leap)
        if here.log_likelihood >= near.log_likelihood - 0.5 - 0.05 * penalty:
            longest *= 4 if stride == longest else 1
        else:
            here, longest = Pass(frames, second), max(longest / 4, 2.0)
    _, length, penalty = _improved(here, near, freedom)
    return Peak(here, length < 30 * _SETTLED, penalty)


def _improved(at: Pass, before: Pass | None, freedom: Freedom) -> tuple[Model, float, float]:
    """One step; its squared length in standard errors; and the penalty of `Peak`."""
    model, frames = at.model, at.frames
    gradient, information = at.kinetic_score[0], at.kinetic_score[1].copy()
    # The exposure steps alone: where it stops at an end of its range, the rates must not follow.
    information[-1, :-1] = information[:-1, -1] = 0
    if before is not None and (shift := model.exposure - before.model.exposure):
        # Knowing the path would say far more of the exposure than the data do, which makes its
        # steps tiny. The secant gives its real curvature.
        known = information[-1, -1]
        secant = (before.kinetic_score[0][-1] - gradient[-1]) / shift
        information[-1, -1] = min(max(secant, known / 100, abs(gradient[-1]) / 0.2), known)
    # A rate's curvature is its expected number of jumps, where that exceeds the number seen.
    unseen = np.maximum(at.start_score - gradient, 0)[:-1]
    damping = np.append(1e-3 + unseen, 1.0 if freedom.exposure is None else 1e30)
    step = np.clip(np.linalg.solve(information + np.diag(damping), gradient), -1.5, 1.5)
    moved = replace(
        model, log_rates=model.log_rates + step[:-1], exposure=model.exposure + step[-1]
    )
    penalty, (for_levels, for_noise) = 0.0, at.emission_scores
    if frames.emission != "exact":
        levels, penalty = _pooled(model.levels, for_levels, freedom)
        moved = replace(moved, levels=levels)
    if frames.emission == "gaussian":
        log_noise, cost = _pooled(np.log(model.noise), for_noise, freedom, variance=True)
        moved, penalty = replace(moved, noise=np.exp(log_noise)), penalty + cost
    if model.outliers:
        moved = replace(moved, outliers=at.stray_share)
    if model.start is not None:
        moved = replace(moved, start=_start_of(at))
    moved = _bounded(moved, frames, freedom)
    step = np.append(moved.log_rates - model.log_rates, moved.exposure - model.exposure)
    shifts = for_levels[1] * (moved.levels - model.levels) ** 2
    shifts += for_noise[1] * np.log(moved.noise / model.noise) ** 2
    length = step @ information @ step + unseen @ step[:-1] ** 2 + shifts.mean(axis=1).sum()
    return moved, length, penalty


def _pooled(
    values: np.ndarray, scores: np.ndarray, freedom: Freedom, variance: bool = False
) -> tuple[np.ndarray, float]:
    """Each trace's own estimate, drawn towards the mean of all as far as their real scatter
    allows (DerSimonian and Laird), so that a short trace borrows from the others."""
    pull, weight = scores
    weight = weight + 1e-12 * weight.max() + 1e-300
    # Noise is pooled as a variance, in which the step is exact; its logarithm would be biased.
    unit = np.exp(values.mean(axis=1, keepdims=True)) if variance else 1.0
    now = (np.exp(values) / unit) ** 2 if variance else values
    own = now * (1 + 2 * pull / weight) if variance else now + pull / weight
    total = weight.sum(axis=1, keepdims=True)
    mean = (weight * own).sum(axis=1, keepdims=True) / total
    precision = weight / (2 * mean + 1e-12) ** 2 if variance else weight
    between = np.zeros_like(mean)
    if freedom.molecules_differ and values.shape[1] > 1:
        excess = (precision * (own - mean) ** 2).sum(axis=1, keepdims=True) - (values.shape[1] - 1)
        room = (precision * (1 - weight / total)).sum(axis=1, keepdims=True)
        between = np.maximum(excess, 0) / (room + 1e-300)
    trust = precision / (1 + precision * between)
    mean = (trust * own).sum(axis=1, keepdims=True) / trust.sum(axis=1, keepdims=True)
    new = mean + trust * between * (own - mean)
    penalty = 0.5 * (trust**2 * between * (own - mean) ** 2 + np.log1p(precision * between)).sum()
    if variance:
        new = np.log(unit) + 0.5 * np.log(np.maximum(new, 1e-4 * now))
    return new, float(penalty)


def _bounded(model: Model, frames: Frames, freedom: Freedom) -> Model:
    low, high = {"binomial": (1e-5, 1 - 1e-5), "poisson": (1e-5, None)}.get(
        frames.emission, (None, None)
    )
    fitted = float(np.clip(model.exposure, *EXPOSURES))
    return Model(
        np.clip(model.log_rates, *LOG_RATES),
        fitted if freedom.exposure is None else freedom.exposure,
        np.clip(model.levels, low, high),
        np.maximum(model.noise, frames.noise / 20),
        float(np.clip(model.outliers, 1e-7, 0.1)) if freedom.outliers else 0.0,
        model.start,
    )


def _packed(model: Model, frames: Frames) -> np.ndarray:
    each = np.append(model.levels / frames.noise, np.log(model.noise))
    return np.append(model.log_rates, each / np.sqrt(model.levels.shape[1]))


def _unpacked(point: np.ndarray, like: Model, frames: Frames, freedom: Freedom) -> Model:
    rates = len(like.log_rates)
    levels, noise = point[rates:].reshape(2, *like.levels.shape) * np.sqrt(like.levels.shape[1])
    noise = np.exp(np.clip(noise, np.log(like.noise) - 1, np.log(like.noise) + 1))
    model = replace(like, log_rates=point[:rates], levels=levels * frames.noise, noise=noise)
    return _bounded(model, frames, freedom)


def _starts(frames: Frames, states: int, freedom: Freedom) -> Iterator[Model]:
    """Levels from k-means; spread over the range, for rare states; with jumps so frequent that
    they inflate the guess of the noise; and from each trace alone."""
    table, traces = frames.table, len(frames.offsets) - 1
    order = np.argsort(table.mean)
    values, counts = table.mean[order], (table.frames * table.weight)[order]
    ranks = np.cumsum(counts) / counts.sum()

    def quantiles(shares: np.ndarray) -> np.ndarray:
        return values[np.searchsorted(ranks, shares)]

    def start(levels: np.ndarray, rate: float = 0.03, narrow: float = 1.0) -> Model:
        levels = np.broadcast_to(levels.reshape(states, -1), (states, traces))
        log_rates = np.full(states * (states - 1), np.log(rate / max(states - 1, 1)))
        noise = np.full((states, traces), frames.noise / narrow)
        return _bounded(Model(log_rates, 0.7, levels, noise, 1e-4), frames, freedom)

    if frames.emission == "exact":
        yield start(np.arange(states, dtype=float))
        return
    low, high = quantiles(np.array([0.005, 0.995]))
    if low == high:
        low, high = quantiles(np.array([1e-15, 1 - 1e-15]))
    levels = np.linspace(low, high, 2 * states + 1)[1::2]
    for _ in range(8):
        nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, values)
        sums = np.bincount(nearest, counts * np.clip(values, low, high), states)
        levels = (sums + 1e-9 * levels) / (np.bincount(nearest, counts, states) + 1e-9)
    yield start(levels)
    yield start(np.linspace(low, high, states), 0.003)
    yield start(levels, 1.0, narrow=3.0)
    if states > 2:
        yield start(quantiles((np.arange(states) + 0.5) / states))
    if freedom.molecules_differ and traces > 1:
        weight, clipped = table.frames * table.weight + 1e-12, np.clip(table.mean, low, high)
        mean = table.by_trace(weight * clipped) / table.by_trace(weight)
        power = table.by_trace(weight * (clipped - table.spread(mean)) ** 2) / table.by_trace(
            weight
        )
        yield start(mean + np.linspace(-1, 1, states)[:, None] * np.sqrt(power))
