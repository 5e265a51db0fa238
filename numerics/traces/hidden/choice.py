"""How many levels the data show, which terms of noise they need, and whether to believe them."""

from typing import NamedTuple, Self

from scipy.special import chdtrc, rel_entr

from twostate.numerics.traces.hidden.baseline import (
    matters,
    residual_correlation,
    richer_gain,
    steadied,
    with_baseline,
)
from twostate.numerics.traces.hidden.blinking import as_blinking
from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.iterate import Iterate, Options
from twostate.numerics.traces.hidden.model import Kind
from twostate.numerics.traces.hidden.noise import with_shape, without_idle_outliers
from twostate.numerics.traces.hidden.ranges import molecule_means
from twostate.numerics.traces.hidden.refine import refined
from twostate.numerics.traces.hidden.resolution import (
    dwells_between_levels,
    is_plain_to_see,
    is_resolved,
    near_zero,
    outruns_baseline,
)
from twostate.numerics.traces.hidden.search import CLEAR, RARE, SPLIT_NOISE, best_climb, start_of

MOST_LEVELS = 6
_TOO_FAST = 2.0
"""A relaxation rate times frame at which only 14% of the correlation outlasts a frame."""
_BLURRED = 2.0
"""Levels that lump real ones are further apart than this many noise widths."""
_SEEN_ONCE = 1.5
"""Visits to a state, in all the data."""
_JUMPS_KEPT = 2 / 3
"""A shape of the noise that leaves fewer of the jumps may have taken a state for noise."""


class Scored(NamedTuple):
    """A model that was tried."""

    log_likelihood: float
    free: int
    price: float

    @property
    def worth(self) -> float:
        return self.log_likelihood - self.price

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
            fewest_jumps = _JUMPS_KEPT * plain.at.model.flux
            is_suspect = 1 < levels < MOST_LEVELS and (
                top.at.model.baseline or top.at.model.flux < fewest_jumps
            )
            if is_suspect and self.plain(levels + 1).cost() < top.cost():
                top = with_shape(plain) if top.at.model.baseline else plain
                top = top if top.at.model.flux > fewest_jumps else plain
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
        if more.cost() >= best.cost() or more.at.model.fastest > _TOO_FAST:
            return None
        if not (_beats(more, best) and is_resolved(more.at)):
            self._refuse(more)
            return None
        return more

    def _refuse(self, more: Iterate) -> None:
        """A level that leaves no trace in the residuals of fewer is only a hidden state."""
        self.refused = more if self.correlation(more.at.model.layout.levels - 1) > 0 else None

    def _is_promising(self, best: Iterate, levels: int) -> bool:
        """By plain fits, which are many times quicker."""
        if best.at.model.baseline:
            frames = steadied(best.at)
            fewer, more = (best_climb(frames, n, self.options) for n in (levels - 1, levels))
            return more.cost() < fewer.cost() or self.plain(levels).cost() < best.cost()
        more = self._noted(self.plain(levels))
        if more.cost() >= self.plain(levels - 1).cost():
            return False
        if is_resolved(more.at) or molecule_means(more.at)[0].min() < near_zero(more.at):
            return True
        if more.cost() < best.cost():
            self._refuse(more)
        return False

    def highest(self) -> Iterate:
        """Adds levels while the data support them."""
        best = self.rich(2)
        is_single = self.doubt(best) in ("no_dynamics", "only_noise")
        best = self.rich(1) if is_single else best
        best = self._behind_baseline(best, SPLIT_NOISE) or best
        best = best if is_single and best.at.model.states == 1 else self._climbed(best)
        best = self._climbed(many) if (many := self._behind_baseline(best, 0.0)) else best
        while self.doubt(best) == "too_many_states":
            best = self.rich(best.at.model.layout.levels - 1)
        return best

    def _climbed(self, best: Iterate) -> Iterate:
        while more := self.further(best):
            best = more
        return best

    def _behind_baseline(self, best: Iterate, apart: float) -> Iterate | None:
        """A baseline can follow several levels, so that no single one gains. Plain fits with more
        are tried while they are distinct or come nearer. Theirs must be so many widths `apart`."""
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
        could_blink = molecule_means(top.at)[0].min() < 1.5 * near_zero(top.at)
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
        if at.frames.emission.has_level and not is_plain_to_see(at):
            fewer = self.rich(levels - 1)
            if not (_beats(top, fewer) and outruns_baseline(at)):
                wanders = fewer.at.model.baseline is not None
                single = "only_noise" if wanders else "no_dynamics"
                return "too_many_states" if levels > 2 else single
        return "too_fast" if at.model.fastest > _TOO_FAST else None


def with_own_start(top: Iterate) -> Iterate:
    """Traces that are triggered or picked by their first state would bend the rates towards it."""
    at = top.at
    if at.model.start is not None or at.model.states == 1:
        return top
    model, is_picked = at.model, False
    if len(at.frames.offsets) > 2:
        firsts = at.chain.first_states
        surprise = 2 * rel_entr(firsts, firsts.sum() * at.chain.start).sum()
        is_picked = chdtrc(len(firsts) - 1, surprise) < RARE
    # Equilibrium needs a way back to each state, which it would invent for one that is seen once.
    if not is_picked and (model.populations * model.leaving).min() * at.histogram.used > _SEEN_ONCE:
        return top
    own = refined(at.frames, model._replace(start=start_of(at)), top.options)
    return own if is_picked or not own.at.model.is_connected(at.histogram.used) else top


def _beats(more: Iterate, fewer: Iterate) -> bool:
    """Jumps between close levels can imitate whatever a baseline's one time leaves of the noise."""
    gain = fewer.cost() - more.cost()
    is_doubtful = fewer.at.model.baseline and more.at.separation < CLEAR
    return gain > 0 and not (is_doubtful and gain < richer_gain(fewer.at))
