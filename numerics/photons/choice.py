"""The default model of photons: which conformations they resolve, and which artefacts show.

Every candidate has all the usual artefacts, so that none of those can pass for a conformation.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from twostate.numerics.inference.comparison import (
    LEAST_SHARE,
    RESOLVED,
    Comparison,
    Refusal,
    contrasts,
    refusal,
)
from twostate.numerics.inference.parameters import Values
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.gains import STATE_GAINS
from twostate.numerics.photons.hidden.model import Model
from twostate.numerics.photons.hidden.objective import PhotonMaximum
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.starts import Starts
from twostate.numerics.photons.hidden.terms import USUAL
from twostate.numerics.photons.hidden.terms.dark_dyes import MOST_DARK
from twostate.numerics.photons.hidden.usual import UsualObjective, climbed
from twostate.numerics.photons.maximum import maximum_likelihood
from twostate.numerics.photons.search import gain_over_one_state

MOST_STATES = 4
GAIN_PER_COLOUR = 2.0
"""What a state must gain besides, for each colour beyond two."""
BLUR = 0.05
"""The efficiencies of one state scatter by about this much in any real sample."""
DARK = 0.08
"""The efficiency that the donor's leakage usually gives."""
LAWS = {(0.0, 0.0): "per second", (1.0, 1.0): "per photon"}
"""Of blinking. The colours seldom tell them apart, and either alone invents states on the other."""
TRACE = 4.0
"""The gain below which an artefact cannot be told from none, and moves no rate by its error."""
SAMPLE = 40_000
"""The photons under the donor's laser on which models are compared, unless that is too few."""
_EXCHANGING = 10
"""With fewer jumps, two states show only as peaks, and must be resolved as such."""
_SEVERAL = 8
"""The bursts that can show a spread between molecules."""
_PIECE = SAMPLE // 10
"""A sample's longest burst: it should hold a slow dwell, yet the sample many molecules."""
_ROUGH = 0.15
"""A climb ends where it would gain less, which is little beside any price."""
_GROWTH = 6
"""From one sample to the next: it makes a gain that is a mere trace enough for any state."""
_UNLIKE = 5.0
"""States whose odds of a photon under the acceptor's laser differ by this factor differ in their
dyes, and not only in conformation."""


class Refused(NamedTuple):
    why: Refusal
    maximum: PhotonMaximum
    """The model that has the state."""
    gain: float


def price(maximum: PhotonMaximum) -> float:
    """The gains that admit a model's states and terms."""
    model, further = maximum.model, maximum.data.colours - 2
    states = sum(STATE_GAINS[: model.states]) + GAIN_PER_COLOUR * further * (model.states - 1)
    return states + (
        TRACE * bool(model.terms) if model.usual else sum(t.gain for t in model.artefacts)
    )


def objection(
    maximum: PhotonMaximum, excess: float, least_share: float = LEAST_SHARE
) -> Refusal | None:
    """Why the model's states are not all conformations. `excess` is its gain beyond chance."""
    values, data = maximum.values, maximum.data
    levels, shares = values["efficiencies"], values["populations"]
    if data.colours > 2:
        direct = values["further_colours"][:, 0]
        ratios = np.log((direct + 1e-9) / (1 + 1e-9 - direct))
        is_dark = abs(ratios - ratios[shares.argmax()]) > np.log(_UNLIKE)
    else:
        is_dark = (levels < DARK) & (shares + values.get("dark_fraction", 0) < MOST_DARK)
    if excess >= 0 and is_dark.any():
        return Refusal("dark", int(is_dark.argmax()))
    count_rate = np.count_nonzero(data.photons.colours < 2) / (data.photons.duration + 1e-300)
    jumps = shares @ values["rates"].sum(1) * data.photons.duration
    if excess >= 0 and len(levels) == 2 and jumps < _EXCHANGING:  # two halves of one wide peak?
        widths = np.sqrt(4 * levels * (1 - levels)) * values.get("angle_spreads", 0)
        if levels[1] - levels[0] < RESOLVED * np.hypot(BLUR, widths.mean()):
            return Refusal("unresolved", int(shares.argmin()))
    visits = count_rate / (values["rates"].sum(1) + 1e-300)
    return refusal(
        excess, shares, contrasts(levels, levels * (1 - levels), visits, BLUR), least_share
    )


def _plain_pair(photons: Photons) -> tuple[Values, float]:
    """The paper's two states, whose own search is quick and thorough, and their gain over one."""
    bare = replace(photons.two_colours(), surroundings=None)
    found = maximum_likelihood(bare)
    return found.estimate.values(), gain_over_one_state(bare, found.log_likelihood)


class Choice:
    """`admitted` holds the best model with one state, with two, and so on, on a `sample`."""

    def __init__(self, data: Prepared, detailed_balance: bool) -> None:
        lacking = {
            "brightness": True,
            "background": bool(data.photons.surroundings),
            "dark_donor": data.colours == 2,
            "spread": data.photons.bursts < _SEVERAL,
        }
        terms = [term for term in USUAL if not lacking.get(term)]
        self.data, self._usual = data, Model(1, terms, (), {}, detailed_balance, usual=True)
        self.comparison: Comparison[PhotonMaximum] = Comparison(price)
        size = SAMPLE * len(data) // int(data.photons.counts[:2].sum())
        self.sample = data.sample(size if len(data) > 1.5 * size else len(data), _PIECE)
        self._pair, self._plain_gain = _plain_pair(data.photons)
        self._admit()
        while self._needs_more() and len(self.sample) < len(data):
            self.sample = data.sample(_GROWTH * len(self.sample), _PIECE)
            self._admit()

    def _admit(self) -> None:
        self.comparison.tried.clear()
        self.refused: Refused | None = None
        # One state that is far behind two needs no exact maximum.
        behind = self._plain_gain * len(self.sample) / len(self.data)
        self.admitted = [self._best(1, [{}], max(_ROUGH, behind / 100))]
        for states in range(2, MOST_STATES + 1):
            fewer = self.admitted[-1]
            starts = (
                [self._pair] if states == 2 else Starts(self.sample, states).splits(fewer.values)
            )
            more = self._best(states, [*starts, {}])
            is_close = more.log_likelihood - fewer.log_likelihood < behind / 4 + price(more)
            if states == 2 and is_close:  # then the one state needs its finish after all
                fewer = self.admitted[0] = self._best(1, [fewer.values])
            gain = more.log_likelihood - fewer.log_likelihood
            if why := objection(more, gain - price(more) + price(fewer)):
                self.refused = Refused(why, more, gain)
                return
            self.admitted.append(more)

    def _needs_more(self) -> bool:
        """Whether more photons could admit the state that was refused."""
        if not self.refused or self.refused.why.cause != "chance":
            return False
        is_likely = self.refused.gain > TRACE and not objection(self.refused.maximum, 0)
        return is_likely or (len(self.admitted) == 1 and self._plain_gain > STATE_GAINS[1])

    def _best(
        self, states: int, starts: Iterable[Values], tolerance: float = _ROUGH
    ) -> PhotonMaximum:
        """Under the likelier law of blinking. Each law starts from the other's maximum too."""
        model, starts = replace(self._usual, states=states), [*starts]
        first = self.fitted(model, starts, self.sample, tolerance)
        again = starts[:1] if states == 2 else []
        second = self.fitted(other_law(model), [first.values, *again], self.sample, tolerance)
        for each in (first, second):
            self.comparison.tried[name_of(each.model)] = each
        return max(first, second, key=lambda each: each.log_likelihood)

    def fitted(
        self, model: Model, starts: Iterable[Values], data: Prepared, tolerance: float = _ROUGH
    ) -> PhotonMaximum:
        """What a start lacks comes from evenly spaced states with usual artefacts."""
        objective = UsualObjective(data, model)
        (base,) = Starts(self.sample, model.states, usual=True).fresh(1)
        return climbed(objective, [objective.coordinates({**base, **x}) for x in starts], tolerance)

    def without(self, full: PhotonMaximum, terms: Collection[str]) -> PhotonMaximum:
        model = replace(full.model, terms=[term for term in full.model.terms if term not in terms])
        return self.fitted(model, [full.values], full.data)

    def least_gain(self, full: PhotonMaximum) -> float:
        """That counts as a trace. A sample sees less than the whole, so less counts there."""
        return max(TRACE * len(full.data) / len(self.data), TRACE / 2)

    def pruned(self, full: PhotonMaximum) -> Iterator[tuple[str, float, PhotonMaximum]]:
        """Each term that leaves a trace and its gain, with the model that lacks those that do not.

        Where two terms can stand for each other, the one with more parameters goes.
        """
        least = self.least_gain(full)
        for term in sorted(full.model.terms, key=lambda term: -len(USUAL[term].keys)):
            lesser = self.without(full, [term])
            gain = full.log_likelihood - lesser.log_likelihood
            full = full if gain > least else lesser
            yield term, gain, full


def other_law(model: Model) -> Model:
    return replace(model, driven=next(law for law in LAWS if law != model.driven))


def name_of(model: Model) -> str:
    if not (model.usual and model.terms):
        return model.name
    brightness = " + brightness" * ("brightness" in model.terms)
    return f"{Model(model.states).name} + artefacts{brightness}, blinking {LAWS[model.driven]}"
