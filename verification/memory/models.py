"""The hidden Markov models that the claims are checked on."""

from functools import cache

import numpy as np

from twostate.theory.memory.lumped import LumpedModel
from twostate.theory.memory.reconstructions import RECONSTRUCTIONS
from twostate.verification.memory.printed import RESET_TIMES

RECONSTRUCTED = "The models are our reconstructions: the text that we have gives no rates."
RATES = {name: RECONSTRUCTIONS[name].rates.tolist() for name in RESET_TIMES}
"""As plain lists, for experiments, which import no theory."""


@cache
def random_model(number: int) -> LumpedModel:
    """Four hidden states in two pairs, with every rate drawn: driven, and unequally populated."""
    rates = np.random.default_rng(number).lognormal(-1, 1, (4, 4))
    return LumpedModel(rates * (1 - np.eye(4)), [0, 0, 1, 1])


def chain(k_ab: float, k_ba: float, k_bc: float, k_cb: float) -> LumpedModel:
    return LumpedModel([[0, k_ab, 0], [k_ba, 0, k_bc], [0, k_cb, 0]], [0, 1, 1])
