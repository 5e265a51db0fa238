"""The fit that the default gives: its states are resolved, and its intervals hold its doubts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from twostate.numerics.inference.comparison import LEAST_SHARE, spanning
from twostate.numerics.inference.findings import Findings
from twostate.numerics.photons.choice import (
    TRACE,
    Choice,
    Refused,
    name_of,
    objection,
    other_law,
)
from twostate.numerics.photons.fit import Found, fit_model, found_from
from twostate.numerics.photons.focus.fit import in_the_focus, passages_of
from twostate.numerics.photons.focus.objective import Detection, unlit_pairs
from twostate.numerics.photons.hidden.judgement import findings_at
from twostate.numerics.photons.hidden.objective import PhotonMaximum
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.terms import USUAL
from twostate.numerics.photons.hidden.usual import FINE_ENOUGH
from twostate.numerics.photons.timing import is_steady

ALLOWANCE_DOUBT = 0.15
"""No artefact follows its model exactly. This part of what the terms move the rates by, together,
counts as an error of the rates."""
_UNEQUAL = 1.05
"""A smaller ratio of brightness hardly moves a rate, and molecules that differ can feign it."""
_SLIGHT = 0.01
"""A smaller share of dark time, or a smaller spread, is of no account."""


class Default(NamedTuple):
    found: Found
    colours: PhotonMaximum
    """The model of the colours alone, for checks and paths."""
    shown: tuple[str, ...]
    """The artefacts that gain more than chance would."""
    choice: Choice
    chosen: PhotonMaximum
    """Its entry in the choice's comparison."""
    doubt: float = 0.0
    """The relative error that was added to the rates' intervals."""
    spans_laws: bool = False
    """Whether the intervals span both laws of blinking."""


def default_fit(data: Prepared, detailed_balance: bool, detection: Detection | None) -> Default:
    choice = Choice(data, detailed_balance)
    if passages_of(data):
        return _of_diffusing(choice, detection)
    return _of_colours(choice)


def _artefacts(
    choice: Choice, full: PhotonMaximum
) -> tuple[PhotonMaximum, PhotonMaximum, Mapping[str, float]]:
    """The model without artefacts, that with those that leave a trace, and the gain of each."""
    plain = choice.without(full, full.model.terms)
    choice.comparison.tried[name_of(plain.model)] = plain
    if full.log_likelihood - plain.log_likelihood < choice.least_gain(full):
        return plain, plain, {}
    terms, gains, models = zip(*choice.pruned(full), strict=True)
    return plain, models[-1], dict(zip(terms, gains, strict=True))


def _shown(gains: Mapping[str, float]) -> tuple[str, ...]:
    return tuple(name for name, term in USUAL.items() if gains.get(name, 0) > term.gain)


def _of_diffusing(choice: Choice, detection: Detection | None) -> Default:
    """The focus takes only the terms that leave a trace, since each multiplies its cost. It can
    take back a state that two molecules at once have made."""
    full, data = choice.admitted[-1], choice.data
    plain, pruned, gains = _artefacts(choice, full)
    lead = colours = choice.fitted(pruned.model, [pruned.values], data)
    if full.model.states > 1:
        lead = in_the_focus(data, pruned, detection)
        if why := objection(lead, 0, LEAST_SHARE + unlit_pairs(lead.values)):
            gain = choice.admitted.pop().log_likelihood - choice.admitted[-1].log_likelihood
            choice.refused = Refused(why, full, gain)
            return _of_diffusing(choice, detection)
    doubt = _doubt(lead, choice.without(colours, pruned.model.terms) if gains else colours)
    found = _spanned(findings_at(lead), [], doubt)
    found.numbers.update(log_likelihood=colours.log_likelihood, free=colours.free)

    def remains(term: str) -> bool:
        """Pairs of molecules and unequal brightness pass for artefacts in the colours alone."""
        key = USUAL[term].keys[0]
        return (found.numbers[key] or 0) > max(2 * (found.numbers["errors"][key] or 0), _SLIGHT)

    shown = tuple(filter(remains, _shown(gains)))
    # Overlaid lasers see the light half a period apart, which brief dark spells take up.
    turns = data.photons.turns
    if turns and lead.values.get("dark_donor_time", math.inf) < turns.period:
        shown = tuple(term for term in shown if term != "dark_donor")
    return Default(found, colours, shown, choice, full if gains else plain, doubt)


def _of_colours(choice: Choice) -> Default:
    full, data, tried = choice.admitted[-1], choice.data, choice.comparison.tried
    if full.model.states > 1 and not data.photons.surroundings and is_steady(data.photons.gaps):
        model = replace(full.model, terms=[*full.model.terms, "brightness"])
        uneven = tried[name_of(model)] = choice.fitted(model, [full.values], full.data)
        gain, rates = uneven.log_likelihood - full.log_likelihood, uneven.values["count_rates"]
        if gain > USUAL["brightness"].gain and rates.max() > _UNEQUAL * rates.min():
            full = uneven
    plain, _, gains = _artefacts(choice, full)
    whole = choice.fitted(plain.model, [plain.values], data)
    lead = choice.fitted(full.model, [full.values], data, FINE_ENOUGH) if gains else whole
    if lead.log_likelihood - whole.log_likelihood < TRACE:
        found = fit_model(data, replace(plain.model, usual=False), near=whole)
        return Default(found, found.numbers.get("maximum") or whole, (), choice, plain)

    models, dark = [lead], lead.values["dark_fraction"] + lead.values.get("dark_donor_fraction", 0)
    if lead.model.states > 1 and dark > _SLIGHT:
        start = {**lead.values, **tried[name_of(other_law(choice.admitted[-1].model))].values}
        models.append(choice.fitted(other_law(full.model), [start], data, FINE_ENOUGH))
    lead, *rivals = sorted(models, key=lambda each: -each.log_likelihood)
    doubt, chosen = _doubt(lead, whole), tried.get(name_of(lead.model), full)
    found = _spanned(findings_at(lead), [*map(findings_at, rivals)], doubt)
    colours = found.numbers["maximum"]
    return Default(found, colours, _shown(gains), choice, chosen, doubt, bool(rivals))


def _doubt(lead: PhotonMaximum, plain: PhotonMaximum) -> float:
    """By the sum of the states' rates of leaving, which a change of brightness hardly moves."""
    ours, theirs = (np.sum(each.values["rates"]) + 1e-300 for each in (lead, plain))
    return ALLOWANCE_DOUBT * min(abs(math.log(ours / theirs)), 2.0)


def _spanned(lead: Findings, rivals: Sequence[Findings], doubt: float) -> Found:
    doubts = dict.fromkeys(("rates", "relaxation_rate"), doubt)
    return found_from(spanning(lead, rivals, doubts))
