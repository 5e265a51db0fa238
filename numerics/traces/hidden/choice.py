"""How many levels the data show, which terms of noise they need, and whether to believe them."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc, rel_entr

from twostate.numerics.traces.hidden.baseline import (
    matters,
    residual_correlation,
    richer_gain,
    steadied,
    with_baseline,
)
from twostate.numerics.traces.hidden.blinking import NEAR_ZERO, as_blinking
from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.model import Kind
from twostate.numerics.traces.hidden.noise import with_shape, without_idle_outliers
from twostate.numerics.traces.hidden.passes import Pass
from twostate.numerics.traces.hidden.ranges import molecule_means
from twostate.numerics.traces.hidden.refine import refined
from twostate.numerics.traces.hidden.search import (
    CLEAR,
    RARE,
    SPLIT_NOISE,
    Iterate,
    Options,
    best_climb,
    start_of,
)

MOST_LEVELS = 6
_TOO_FAST = 2.0
"""A relaxation rate times frame at which only 14% of the correlation outlasts a frame."""
_PLAIN = 100
"""Frames of a clear state, or the log-likelihood that they are worth, that leave no doubt of it."""
_LASTING = 0.2
"""A state that is left more often a frame could be a blend of two others."""
_OVERLAP, _SATELLITE = 1.25, 1 / 3
"""A level within this many noise widths of another, and within this share of the largest step, is
that level's own unsteadiness."""
_BLURRED = 2.0
"""Levels that lump real ones are further apart than this many noise widths."""
_PASSING = 0.5
"""A level between others that is left this often a frame is how the signal follows a jump."""
_JUMPS_KEPT = 2 / 3
"""A shape of the noise that leaves fewer of the jumps may have taken a state for noise."""
_GLANCE = 100_000


class Scored(NamedTuple):
    """A model that was tried."""

    log_likelihood: float
    free: int
    price: float

    @classmethod
    def of(cls, top: Iterate) -> Self:
        return cls(top.log_likelihood, top.free, top.price())


class Ladder:
    """Fits of the same frames with more and more levels, each with the terms that it needs."""

    def __init__(self, frames: Frames, options: Options, first: Iterate | None = None) -> None:
        self.frames, self.options = frames, options
        self.tried: dict[Kind, Scored] = {}
        self.refused: Iterate | None = None
        """A fit with one level more, which gains but is not resolved."""
        self._plain = {first.at.model.states: first} if first else {}
        self._rich: dict[int, Iterate] = {}
        self._correlations: dict[int, float] = {}

    def plain(self, levels: int) -> Iterate:
        if levels not in self._plain:
            self._plain[levels] = best_climb(self.frames, levels, self.options)
        return self._plain[levels]

    def correlation(self, levels: int) -> float:
        """Of the plain fit's residuals."""
        if not (self.options.correlated_noise and self.frames.emission.has_level):
            return 0.0
        if levels not in self._correlations:
            self._correlations[levels] = max(residual_correlation(self.plain(levels).at))
        return self._correlations[levels]

    def wanders(self, levels: int) -> bool:
        return matters(self.correlation(levels), self.plain(levels).at)

    def rich(self, levels: int) -> Iterate:
        """Rough, if it has a baseline."""
        if levels not in self._rich:
            plain = self.plain(levels)
            top = self._with_terms(plain, levels)
            # A term can stand in for a state, which one more level then explains better.
            is_suspect = (
                top.at.model.baseline or top.at.model.flux < _JUMPS_KEPT * plain.at.model.flux
            )
            if (
                is_suspect
                and 1 < levels < MOST_LEVELS
                and self.plain(levels + 1).cost() < top.cost()
            ):
                top = with_shape(plain) if top.at.model.baseline else plain
                top = top if top.at.model.flux > _JUMPS_KEPT * plain.at.model.flux else plain
            self._rich[levels] = self._noted(top)
        return self._rich[levels]

    def _with_terms(self, plain: Iterate, levels: int) -> Iterate:
        top = with_shape(with_own_start(without_idle_outliers(plain)))
        if self.frames.emission.has_width and self.wanders(levels):
            like = self._rich.get(levels - 1) or self._rich.get(levels + 1)
            top = min(self._noted(top), with_baseline(plain, like), key=Iterate.cost)
        return top

    def _noted(self, top: Iterate) -> Iterate:
        self.tried[top.at.model.kind] = Scored.of(top)
        return top

    def further(self, best: Iterate) -> Iterate | None:
        """A better fit with one more level, which may be that of blinks."""
        levels = best.at.model.layout.levels + 1
        if levels > MOST_LEVELS or not self._is_promising(best, levels):
            return None
        more = self.rich(levels)
        if self.options.blinking and (blinking := as_blinking(more)):
            more = self._noted(blinking)
        if not _beats(more, best) or more.at.model.fastest > _TOO_FAST:
            return None
        if not is_resolved(more.at):
            self.refused = more if self.correlation(levels - 1) > 0 else None
            return None
        return more

    def _is_promising(self, best: Iterate, levels: int) -> bool:
        """By plain fits, which are many times quicker."""
        if best.at.model.baseline:
            frames = steadied(best.at)
            fewer, more = (best_climb(frames, n, self.options) for n in (levels - 1, levels))
            return more.cost() < fewer.cost() or self.plain(levels).cost() < best.cost()
        more = self._noted(self.plain(levels))
        if more.cost() >= self.plain(levels - 1).cost():
            return False
        if is_resolved(more.at) or molecule_means(more.at)[0].min() < _near_zero(more.at):
            return True
        self.refused = (
            more if more.cost() < best.cost() and self.correlation(levels - 1) > 0 else None
        )
        return False

    def highest(self) -> Iterate:
        """Adds levels while the data support them."""
        best = self.rich(2)
        is_single = self.doubt(best) in ("no_dynamics", "only_noise")
        best = self.rich(1) if is_single else best
        best = self._behind_baseline(best, SPLIT_NOISE) or best
        best = best if is_single and best.at.model.states == 1 else self._climbed(best)
        return self._climbed(many) if (many := self._behind_baseline(best, 0.0)) else best

    def _climbed(self, best: Iterate) -> Iterate:
        while more := self.further(best):
            best = more
        return best

    def _behind_baseline(self, best: Iterate, apart: float) -> Iterate | None:
        """A baseline can follow several levels, so that no single one gains. Plain fits
        with more are tried while they are distinct or come nearer, for levels so many noise widths `apart`."""
        model, found = best.at.model, None
        if not model.baseline:
            return None
        for levels in range(max(model.layout.levels + 1, 3), MOST_LEVELS + 1):
            cost, at = self.plain(levels).cost(), self.plain(levels).at
            if cost < best.cost() and at.separation > apart and is_resolved(at):
                found = self.rich(levels)
                break
            promised = (self.plain(levels - 1).cost() - cost) * (MOST_LEVELS - levels)
            if at.separation < _BLURRED and promised < cost - best.cost():
                break
        return found if found and _beats(found, best) and is_resolved(found.at) else None

    def is_suspect(self, top: Iterate) -> bool:
        """Whether the residuals hint at a further level."""
        levels = top.at.model.states
        if not (self.options.correlated_noise and self.frames.emission.has_level):
            return False
        could_blink = molecule_means(top.at)[0].min() < 1.5 * _near_zero(top.at)
        if self.wanders(levels) or (could_blink and self.correlation(levels) > 0):
            return True
        return dwells_between_levels(self.plain(levels).at)

    def doubt(self, top: Iterate) -> str | None:
        """The first reason not to believe that the data have all these levels."""
        at, levels = top.at, top.at.model.layout.levels
        if levels == 1:
            return None
        if not at.histogram.span:
            return "no_dynamics"
        if at.frames.emission.has_level and not _is_plain_to_see(at):
            fewer = self.rich(levels - 1)
            if not (_beats(top, fewer) and _outruns_baseline(at)):
                wanders = fewer.at.model.baseline is not None
                return (
                    "too_many_states" if levels > 2 else "only_noise" if wanders else "no_dynamics"
                )
        return "too_fast" if at.model.fastest > _TOO_FAST else None


def with_own_start(top: Iterate) -> Iterate:
    """Traces that are triggered or picked by their first state would bend the rates towards it."""
    at = top.at
    if at.model.start is not None or at.model.states == 1:
        return top
    firsts = at.chain.first_states
    if (
        not chdtrc(len(firsts) - 1, 2 * rel_entr(firsts, firsts.sum() * at.chain.start).sum())
        < RARE
    ):
        return top
    return refined(at.frames, at.model._replace(start=start_of(at)), top.options)


def _beats(more: Iterate, fewer: Iterate) -> bool:
    """Jumps between close levels can imitate whatever a baseline's one time leaves of the noise."""
    gain = fewer.cost() - more.cost()
    return gain > 0 and not (
        more.at.model.baseline and fewer.at.model.baseline and gain < richer_gain(fewer.at)
    )


def _near_zero(at: Pass) -> float:
    return NEAR_ZERO * float(molecule_means(at)[0].max())


def _steps(at: Pass) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For neighbouring levels: their distance and noise, and the baseline's change in a visit."""
    model, states = at.model, at.model.states
    levels = molecule_means(at)[0, :states]
    order, white = levels.argsort(), at.frames.emission.variance(model.levels, model.noise)
    noise = np.sqrt(white.mean(axis=1)[order] / at.histogram.photons)
    leaving = model.leaving[order] + 1e-12
    visits = 1 / np.maximum(leaving[1:], leaving[:-1])
    change = model.baseline.change(np.maximum(visits, 1)) if model.baseline else 0 * visits
    return np.diff(levels[order]), (noise[1:] + noise[:-1]) / 2, change


def _outruns_baseline(at: Pass) -> bool:
    """Smaller steps describe how the baseline departs from its model."""
    steps, _, change = _steps(at)
    return bool((steps > _OVERLAP * change).all())


def is_resolved(at: Pass) -> bool:
    """Whether no level is another's unsteadiness, the passage between two, or a change over time."""
    model, (steps, noise, change) = at.model, _steps(at)
    satellites = (steps < _OVERLAP * np.hypot(noise, change)) & (steps < _SATELLITE * steps.max())
    leaving = model.leaving[molecule_means(at)[0, : model.states].argsort()]
    passages = leaving[1:-1] > max(_PASSING, 3 * leaving[[0, -1]].max())
    return not (satellites.any() or passages.any() or (model.baseline and _has_epochs(at)))


def _has_epochs(at: Pass) -> bool:
    """Whether some level belongs to one part of the record, as when the step itself drifts."""
    model, used = at.model, at.histogram.used
    if not model.mixes(used):
        return True
    shares = at.chain.expected(at.chain.components.T[: model.states])
    least = np.min([part.mean(axis=1) for part in np.array_split(shares, 4, axis=1)], axis=0)
    visits = shares.sum(axis=1) * model.leaving
    return bool(((least < shares.mean(axis=1) / 5) & (visits > _PLAIN)).any())


def _is_plain_to_see(at: Pass) -> bool:
    """Whether every level is so clear that fewer need not be tried."""
    model = at.model
    if model.baseline or model.layout.blinks:
        return False
    if model.states == 2 and at.separation > CLEAR:
        return model.populations.min() * at.histogram.used > _PLAIN
    # Merging two states would lose what their distance says, and save what their jumps cost.
    leaving = model.leaving.max()
    worth = min(at.separation, 4) ** 2 / 8 - 2 * leaving * (1 - math.log(leaving))
    # Counted trace by trace, as each molecule could make do with fewer states.
    frames = (at.emission_scores[1, 0] * at.variance).min(axis=0).sum() / at.histogram.photons
    return leaving < _LASTING and worth * frames > _PLAIN


def dwells_between_levels(at: Pass) -> bool:
    """Whether frames far from every level follow one another more often than jumps explain."""
    signal, ends = at.frames.signal[:_GLANCE], np.minimum(at.frames.offsets, _GLANCE)
    photons = at.frames.photons[:_GLANCE] if at.frames.emission.has_totals else 1
    levels, reach = (x.repeat(ends[1:] - ends[:-1], 1) for x in (at.model.levels, 4 * at.variance))
    away = (photons * (signal - levels) ** 2 > reach).all(axis=0)
    count = np.count_nonzero(away)
    by_chance = count * max(count / len(away), at.model.leaving.sum() / at.model.states)
    return bool(np.count_nonzero(away[1:] & away[:-1]) > 1.5 * by_chance + 10)
