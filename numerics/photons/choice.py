"""The comparison of photon models: which states and artefact terms the data call for.

From one and two states, the search fits every model one step from the best so far (a state or a
term more or fewer, or a term in place of a state) until none of them is better.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from twostate.numerics.checks import Seed, generator
from twostate.numerics.photons.data import ACCEPTOR
from twostate.numerics.photons.flags import TWO_STATE_GAIN
from twostate.numerics.photons.goodness import check_by_recolouring
from twostate.numerics.photons.result import Check, Trial
from twostate.numerics.photons.schemes import (
    TERMS,
    Prepared,
    Scheme,
    SchemeMaximum,
    maximise,
    recolour,
)

TERM_GAINS = {"donor_only": 7.0, "blinking": 9.5, "spread": 6.0, "brightness": 7.5}
STATE_GAINS = (0.0, TWO_STATE_GAIN, 13.0, 16.0, 19.0, 22.0)
"""The gains in log-likelihood that admit each term and each further state. Chance gives such a
gain about once in a thousand times, or less."""
GAIN_PER_COLOUR = 2.0
"""What a state or a dark level must gain besides, for each colour beyond two."""
CLOSE = 3.0
"""Log-likelihoods no further apart than this do not tell two models apart."""
RARE = 0.015
"""Two molecules in the focus at once look like a state between the others, as rare as this plus
the other molecules that pass during a burst, where those are known."""
MOST_STATES, MOST_STEPS = 4, 4
"""The largest model that the search reaches: its states, and its states and terms beyond one."""
MOST_CHECKED = 2_000_000
"""Past this many photons, the check recolours a sample of the bursts, of about this size."""
MOST_TRUSTED = 500_000
"""Background and other molecules are allowed for only to about 1% of a rate, which this many
photons can see. Each such number adds the gains once more, and the check takes no more."""


class Contest:
    """The models tried on one set of photons, each fitted and checked at most once."""

    def __init__(self, data: Prepared, seed: Seed) -> None:
        self.data, self.rng = data, generator(seed)
        self.excess = 1 + len(data) / MOST_TRUSTED if data.photons.surroundings else 1
        self.tried: dict[str, SchemeMaximum] = {}
        self.checks: dict[str, Check] = {}

    def enter(self, scheme: Scheme, near: SchemeMaximum | None = None) -> SchemeMaximum:
        """With `near`, the climbs start from that model alone."""
        if scheme.name not in self.tried:
            found = maximise(self.data, scheme, *(([near], 0) if near else ()))
            self.tried[scheme.name] = found
        return self.tried[scheme.name]

    def settle(self, maximum: SchemeMaximum) -> SchemeMaximum:
        """Takes a higher maximum of a model that was tried in place of the old one."""
        name = maximum.scheme.name
        if maximum is not self.tried[name]:
            self.tried[name] = maximum
            self.checks.pop(name, None)
        return maximum

    def search(self, detailed_balance: bool) -> SchemeMaximum:
        """The `leader` among the models that single steps reach."""
        best = self.enter(Scheme(1, detailed_balance=detailed_balance))
        if not 0 < self.data.photons.acceptors < len(self.data):
            return best
        visited = None
        best = self.enter(replace(best.scheme, states=2))
        while best is not visited:
            for scheme in _neighbours(best.scheme):
                if self._colours_allow(scheme, best):
                    self.enter(scheme, best)
            visited, best = best, self.lowest()
            if not can_grow(visited.scheme) and not self.check(best).passed:
                break  # the largest models are slow, and more of them would only misfit less
        return self.leader()

    def lowest(self) -> SchemeMaximum:
        return min(self.tried.values(), key=self.criterion)

    def leader(self) -> SchemeMaximum:
        """The best, less any state that may be two molecules at once.

        Without that state, other terms would mimic it; brightness cannot be tried with it.
        """
        terms = {*self.lowest().scheme.terms, "brightness"}
        simpler = (x for x in self.tried.values() if {*x.scheme.terms} <= terms)
        if has_rare_state(self.lowest()):
            simpler = (x for x in simpler if not _dark_is_between(x))
        return min((x for x in simpler if not has_rare_state(x)), key=self.criterion)

    def verdict(self, chosen: SchemeMaximum) -> Check:
        """Its check or, if it fails, that of the best model with the rare states left in."""
        check = self.check(chosen)
        return check if check.passed else self.check(self.lowest())

    def _colours_allow(self, scheme: Scheme, near: SchemeMaximum) -> bool:
        """Each state must show in the colours, or its brightness would fit the diffusion."""
        if "brightness" not in scheme.terms:
            return True
        terms = _terms_for(scheme.states - 1, {*scheme.terms} - {"brightness"})
        fewer, more = (
            self.enter(replace(scheme, states=states, terms=terms), near)
            for states in (scheme.states - 1, scheme.states)
        )
        return self.criterion(more) < self.criterion(fewer) and not has_rare_state(more)

    def criterion(self, maximum: SchemeMaximum) -> float:
        """-2 ln L, plus twice the gains that admit the model's states and terms."""
        scheme = maximum.scheme
        levels = scheme.states - 1 + len({"donor_only", "blinking"} & {*scheme.terms})
        price = sum(STATE_GAINS[: scheme.states]) + sum(TERM_GAINS[term] for term in scheme.terms)
        price += GAIN_PER_COLOUR * levels * (self.data.colours - 2)
        return 2 * (self.excess * price - maximum.log_likelihood)

    def check(self, maximum: SchemeMaximum) -> Check:
        most = MOST_TRUSTED if self.data.photons.surroundings else MOST_CHECKED
        part, name = self.data.sample(most, most // 16), maximum.scheme.name
        photons, model = part.photons, replace(maximum, data=part)

        def draw() -> np.ndarray:
            return recolour(photons, model, self.rng).colours == ACCEPTOR

        if name not in self.checks:
            fitted = maximum.free if part is self.data else 0  # a fit to more absorbs little
            self.checks[name] = check_by_recolouring(photons, draw, fitted)
        return self.checks[name]

    def mimic(self, maximum: SchemeMaximum) -> SchemeMaximum | None:
        """A model that does nearly as well with an artefact in place of one of the states."""
        rivals = [other for other in self.tried.values() if _stands_in(other, maximum)]
        rival = min(rivals, key=self.criterion, default=None)
        close = rival and self.criterion(rival) < self.criterion(maximum) + 2 * CLOSE
        return rival if close else None

    def mimicked(self, maximum: SchemeMaximum) -> SchemeMaximum | None:
        """A model that is as likely with a real state in place of one of the artefacts."""
        rivals = [other for other in self.tried.values() if _stands_in(maximum, other)]
        rival = max(rivals, key=lambda other: other.log_likelihood, default=None)
        return rival if rival and rival.log_likelihood > maximum.log_likelihood - CLOSE else None

    def table(self, chosen: SchemeMaximum) -> tuple[Trial, ...]:
        """From the lowest criterion to the highest."""
        return tuple(
            Trial(
                model=name,
                log_likelihood=maximum.log_likelihood,
                parameters=maximum.free,
                criterion=self.criterion(maximum),
                p_value=self.checks[name].p_value if name in self.checks else None,
                chosen=maximum is chosen,
            )
            for name, maximum in sorted(self.tried.items(), key=lambda x: self.criterion(x[1]))
        )


def with_one_more_term(scheme: Scheme) -> Iterator[Scheme]:
    for term in _terms_for(scheme.states, TERMS):
        if term not in scheme.terms:
            yield replace(scheme, terms=(*scheme.terms, term))


def _terms_for(states: int, terms: Iterable[str]) -> list[str]:
    """One state has no brightness to differ in, and with blinking it is two states."""
    return [term for term in terms if states > 1 or term in ("donor_only", "spread")]


def _dark_is_between(maximum: SchemeMaximum) -> bool:
    """A dark level above the lowest state is no dark acceptor: it stands for a middle state."""
    return bool(maximum.values.get("dark_efficiency", 0) > maximum.values["efficiencies"][0])


def rarest_between(maximum: SchemeMaximum) -> float:
    """The least share of the time in a state between two levels, which include unlit acceptors."""
    values = maximum.values
    unlit = [values[key] for key in ("donor_only_fraction", "dark_fraction") if key in values]
    between = values["populations"][0 if unlit else 1 : -1] * np.prod(1 - np.array(unlit))
    if _dark_is_between(maximum):
        between = np.append(between, values["dark_fraction"])
    return float(between.min(initial=1))


def has_rare_state(maximum: SchemeMaximum) -> bool:
    return rarest_between(maximum) < RARE + maximum.data.photons.visits


def can_grow(scheme: Scheme) -> bool:
    return scheme.states - 1 + len(scheme.terms) < MOST_STEPS


def _neighbours(scheme: Scheme) -> Iterator[Scheme]:
    states, terms = scheme.states, scheme.terms
    if can_grow(scheme):
        yield from with_one_more_term(scheme)
        if states < MOST_STATES:
            yield replace(scheme, states=states + 1)
    for term in terms:
        others = [other for other in terms if other != term]
        yield replace(scheme, terms=others)
        if states < MOST_STATES:
            yield replace(scheme, states=states + 1, terms=others)
    if states > 1:
        yield (fewer := replace(scheme, states=states - 1, terms=_terms_for(states - 1, terms)))
        yield from with_one_more_term(fewer)


def _stands_in(artefact: SchemeMaximum, real: SchemeMaximum) -> bool:
    """Whether the first has fewer states than the second, and a term that the second lacks."""
    extra = {*artefact.scheme.terms} - {*real.scheme.terms}
    return artefact.scheme.states < real.scheme.states and bool(extra)
