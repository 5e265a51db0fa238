"""An acceptor that blinks. Its dark spells make a level near 0, which every state enters at one
rate, and through which the molecule goes on jumping."""

import numpy as np

from twostate.numerics.traces.hidden.iterate import Iterate
from twostate.numerics.traces.hidden.kinetics import Layout
from twostate.numerics.traces.hidden.model import TraceModel
from twostate.numerics.traces.hidden.ranges import molecule_means
from twostate.numerics.traces.hidden.refine import refined

NEAR_ZERO = 0.25
"""Of the highest level. Leakage and background leave a dark acceptor no more."""
_MOSTLY = 1 / 3
"""A dye that is dark for longer shows too little to be told from a state."""
_BY_CHANCE = 2.0
"""Free rates to and from the level include blinking, and gain this for each level by chance."""
_TOO_BRIEF = 2.0
"""The rate a frame out of a level that is not worth trying as blinks."""
_APART = 0.5
"""In noise widths. A level any nearer to the lowest could as well be a hidden state on it."""


def as_blinking(top: Iterate) -> Iterate | None:
    """The model in which the lowest of three or more levels is dark, if it does as well."""
    model = top.at.model.rising()
    levels = molecule_means(top.at, model)[0]
    if model.states < 3 or abs(levels[0]) > NEAR_ZERO * levels[-1]:
        return None
    shares = top.at.chain.expected(top.at.chain.components.T).mean(axis=1, dtype=float) + 1e-9
    shares = shares[molecule_means(top.at)[0].argsort()]
    if shares[0] > _MOSTLY or top.at.separation < _APART:
        return None
    if model.leaving[0] > _TOO_BRIEF:
        return None
    model, lit = model.reordered([*range(1, model.states), 0]), shares[1:] / shares[1:].sum()
    rates = model.rates
    among = rates[:-1, :-1][~np.eye(len(lit), dtype=bool)]
    logs = np.log([*among, lit @ rates[:-1, -1], rates[-1].sum()])
    blinking = TraceModel(
        Layout(tuple(range(len(lit))), blinks=True),
        np.append(logs, model.point[model.layout.jumps :]),
        None if model.start is None else model.start[:-1] / model.start[:-1].sum(),
        model.shape,
        model.baseline,
    )
    found = refined(top.at.frames, blinking, top.options, is_rough=bool(model.baseline))
    levels = molecule_means(found.at)[0]
    is_dark = levels[-1] < min(levels[:-1].min(), NEAR_ZERO * levels.max())
    # Blinks that are briefer than a frame describe the shape of the noise.
    is_dark &= found.at.separation > _APART and found.at.model.log_rates[-1] < 0
    return found if is_dark and found.penalised > top.penalised - _BY_CHANCE * len(lit) else None
