"""Reconstructions of the four-state models of Vollmar et al., whose rates are not published.

Each is a ring with states 0 and 1 open, and 2 and 3 closed. Its rates are tuned to equal
populations and to the paper's correlation time and affinity, and not to its memory times.
"""

import numpy as np

from twostate.theory.memory.lumped import LumpedModel


def ring(forward: list[float], backward: list[float]) -> LumpedModel:
    """`forward[i]` is the rate from state i to the next, and `backward[i]` the rate back."""
    rates = np.roll(np.diag(forward), 1, axis=1) + np.roll(np.diag(backward), 1, axis=0)
    return LumpedModel(rates, [0, 0, 1, 1])


RECONSTRUCTIONS = {
    "uniform": ring([0.010181] * 4, [0.010181] * 4),
    "balanced": ring([0.05602, 0.5948, 0.1512, 0.009733], [0.1512, 0.5948, 0.05602, 0.009733]),
    "driven": ring([0.1385, 3.019, 1.547, 0.1403], [0.02936, 1.48, 0.09718, 0.0009754]),
    # Not in the paper: the driven model's time and affinity, with a complex slowest pair.
    "driven_oscillating": ring([0.1362, 1.58, 0.3471, 0.1673], [0.02777, 0.4979, 0.02457, 0.00167]),
}
