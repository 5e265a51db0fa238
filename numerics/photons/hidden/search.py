"""The maximum of a photon model with free rates, from the colours' own starts."""

from collections.abc import Iterable

import numpy as np

from twostate.numerics.inference.parameters import Values
from twostate.numerics.inference.search import maximise
from twostate.numerics.photons.hidden.model import Model
from twostate.numerics.photons.hidden.objective import PhotonMaximum, PhotonObjective
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.starts import Starts
from twostate.numerics.photons.maximum import maximum_likelihood


def best_of(
    data: Prepared,
    model: Model,
    near: Iterable[PhotonMaximum] = (),
    starts: int | None = None,
    first_sample: int | None = None,
) -> PhotonMaximum:
    """The maximum, without errors.

    Climbs start next to each maximum in `near`, of any model, and from `starts` other models on
    each sample that needs them. The default is `Starts.scouts`, and if no sample settles it, two
    random ones a state and one a term.
    """
    objective = PhotonObjective(data, model)
    if model.plain and model.states == 2 and data.plain and not objective.is_ordered:
        return _two_states(objective)
    source = Starts(data, model.states)
    warm = [values for other in near for values in source.near(other.values)]

    def beside_the_warm(fresh: Iterable[Values]) -> list[np.ndarray]:
        return [objective.coordinates(values) for values in (*warm, *fresh)]

    def usual() -> list[np.ndarray]:
        return beside_the_warm(
            source.scouts() if starts is None else source.fresh(max(starts, not warm))
        )

    def random() -> list[np.ndarray]:
        return beside_the_warm(source.fresh(2 * model.states + len(model.terms)))

    return PhotonMaximum.of(
        maximise(objective, usual, random if starts is None else None, first_sample)
    )


def _two_states(objective: PhotonObjective) -> PhotonMaximum:
    """By their own, faster kernel."""
    found = maximum_likelihood(objective.data.photons, objective.model.fixed)
    point = objective.coordinates(found.estimate.values())
    return PhotonMaximum(objective, point, found.log_likelihood, found.converged)
