"""From a fit to the colours alone to one with the focus in it.

Arrival times would invent states, so they come in only once the colours have chosen the model.
"""

from dataclasses import replace

from twostate.numerics.inference.laws import RateLaws
from twostate.numerics.photons.focus.objective import Detection, FocusObjective
from twostate.numerics.photons.hidden.model import Model
from twostate.numerics.photons.hidden.objective import PhotonMaximum
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.usual import climbed

_FEWEST = 20
"""Passages that can show the focus's shape."""


def passages_of(data: Prepared) -> Prepared | None:
    """In the colours of these photons, if they are of diffusing molecules that a search found."""
    if not (passages := data.given.surroundings and data.given.surroundings.passages):
        return None
    if "passages" not in data.kept:
        photons = passages.photons if data.colours > 2 else passages.photons.two_colours()
        photons = photons.parted(passages.gap, passages.fewest)
        is_enough = photons.bursts >= _FEWEST and photons.duration
        data.kept["passages"] = Prepared(photons, data.colours > 2) if is_enough else None
    return data.kept["passages"]


def focus_objective(
    data: Prepared, model: Model, detection: Detection | None, laws: RateLaws | None = None
) -> FocusObjective:
    """The focus has a brightness and a measured background of its own, and finds for itself how
    far blinking follows the light."""
    passing, around = passages_of(data), data.given.surroundings
    passages = around.passages if around else None
    assert passing
    assert passages
    terms = [term for term in model.terms if term not in ("brightness", "background")]
    model = replace(model, terms=terms, driven=(float("nan"),) * 2)
    return FocusObjective(passing, model, passages, detection, laws)


def in_the_focus(
    data: Prepared, colours: PhotonMaximum, detection: Detection | None
) -> PhotonMaximum:
    """The maximum next to that of the `colours`, which may have been fitted to a sample."""
    objective = focus_objective(data, colours.model, detection)
    start = objective.coordinates({**colours.values, **objective.first_values()})
    return climbed(objective, [start])
