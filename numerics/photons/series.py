"""Photons as a scheme's fit takes them."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from twostate.numerics.inference.guesses import Sketch
from twostate.numerics.inference.laws import RateLaws
from twostate.numerics.inference.search import polished
from twostate.numerics.inference.series import DataSet
from twostate.numerics.photons.focus.fit import focus_objective, in_the_focus, passages_of
from twostate.numerics.photons.focus.objective import Detection, FocusObjective
from twostate.numerics.photons.gains import STATE_GAINS
from twostate.numerics.photons.hidden.model import Model
from twostate.numerics.photons.hidden.objective import PhotonMaximum, PhotonObjective, rate_range
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.search import best_of


def data_set(
    data: Prepared, levels: Model, known: Mapping[str, float], detection: Detection | None
) -> DataSet[PhotonObjective]:
    """For `fit_laws`. `levels` is the model with a state for each of the scheme's levels."""
    found = best_of(data, levels)
    is_clear = not np.isnan(levels.held("efficiencies")).any()
    if not is_clear:
        fewer = best_of(data, levels.with_one_state_fewer(), [found], starts=1)
        is_clear = found.log_likelihood - fewer.log_likelihood > STATE_GAINS[levels.states - 1]
    objective: Callable[[RateLaws], PhotonObjective] = partial(PhotonObjective, data, levels)
    if passages_of(data):
        found = in_the_focus(data, found, detection)
        objective = partial(focus_objective, data, levels, detection)
    rates, populations = found.values["rates"], found.values["populations"]
    jumps = rates * populations[:, None] * data.photons.duration
    sketch = Sketch(rates, jumps, found.values, is_clear)
    return DataSet(known, sketch, rate_range(data.count_rate), objective)


def of_colours(data: Prepared, maximum: PhotonMaximum) -> PhotonMaximum:
    """The same scheme's model of the colours alone, for checks and paths."""
    if not isinstance(focus := maximum.objective, FocusObjective):
        return maximum
    assert isinstance(focus.rates, RateLaws)
    objective = PhotonObjective(data, focus.model, focus.rates)
    start = objective.parameters.coordinates(focus.parameters.values(maximum.point))
    return PhotonMaximum.of(polished(objective, start))
