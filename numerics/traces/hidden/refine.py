"""The climb of any model. Quasi-Newton steps move what the molecules share, and between them each
molecule's own levels and noise take the step of expectation-maximisation."""

import numpy as np

from twostate.numerics.inference.ascent import ascend, inverse_of
from twostate.numerics.inference.search import CLOSE
from twostate.numerics.traces.hidden.filtered import pass_of
from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.iterate import Iterate, Options
from twostate.numerics.traces.hidden.model import TraceModel
from twostate.numerics.traces.hidden.objective import TraceObjective, wiring_of
from twostate.numerics.traces.hidden.ranges import molecule_means
from twostate.numerics.traces.hidden.search import climb, step_molecules

_ROUNDS, _STEPS = 8, 80
_SETTLED = 0.03
"""The squared step of a molecule's values, in its own errors, at which the rounds end."""
_LOOSE = 0.3
"""The gain at which a climb pauses for the molecules' step."""


def refined(frames: Frames, model: TraceModel, options: Options, is_rough: bool = False) -> Iterate:
    """The maximum next to a model. A climb that `is_rough` only serves to rank models."""
    if model.is_plain:
        return settled(climb(frames, model, options))
    return _quasi_newton(frames, model, options, is_rough)


def settled(top: Iterate) -> Iterate:
    """Expectation-maximisation can be too slow where the levels overlap."""
    return top if top.converged else _quasi_newton(top.at.frames, top.at.model, top.options, False)


def _quasi_newton(frames: Frames, model: TraceModel, options: Options, is_rough: bool) -> Iterate:
    base = Iterate(pass_of(frames, model), options, np.inf, 0.0)
    objective = TraceObjective(base, 1.0, wiring_of(base), {})
    point = objective.parameters.inside(
        objective.coordinates(model), 0.3 / np.sqrt(objective.size + 100)
    )
    inverse, penalty = inverse_of(objective.quick_curvature(point)[2]), 0.0
    is_settled = not (
        options.molecules_differ and frames.emission.has_level and len(frames.offsets) > 2
    )
    for rounds_left in reversed(range(2 if is_rough else _ROUNDS)):
        is_last = is_settled or not rounds_left
        goal = CLOSE if is_last and not is_rough else _LOOSE
        top = ascend(objective, point[None], inverse[None], goal, _STEPS // (1 + 3 * is_rough))
        point, inverse, at = top.points[0], top.inverses[0], objective.at(top.points[0])
        if is_last:
            break
        emitted, length, penalty = step_molecules(at, options)
        objective.with_molecules(emitted, molecule_means(at))
        is_settled = length < _SETTLED
    gradient = objective(point[None])[1][0]
    return Iterate(at, options, float(gradient @ inverse @ gradient), penalty)
