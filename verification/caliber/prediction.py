"""The paper's test as a statistic: a cumulant against what the first moments predict."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp

from twostate.theory.caliber.cumulants import FINITE, PER_STEP, describe
from twostate.theory.caliber.derivatives import Names
from twostate.theory.caliber.paths import Paths
from twostate.theory.symbols import frames
from twostate.verification.harness import Mean
from twostate.verification.harness.intervals import Measurement
from twostate.verification.harness.statistics import Statistic

BLOCKS = 50


def exact(*counts: str) -> Callable[[float, float, int], float]:
    """The cumulant in a cell, from the product of the matrices."""
    return lambda omega_f, omega_r, frames: Paths.two_state(omega_f, omega_r, frames).cumulant(
        *counts
    )


def long_path_form(counts: Names) -> Callable[[], sp.Expr]:
    """The cumulant from the largest eigenvalue alone."""
    return lambda: (frames - 1) * PER_STEP[counts]().expression


def chain_with(returns: Any, in_b: Any, frames: int) -> dict[str, Any]:
    """The chain at equilibrium whose means of N_ba and N_B these are."""
    flux, share = returns / (frames - 1), in_b / frames
    return {"omega_f": flux / (1 - share), "omega_r": flux / share, "frames": frames}


def predicted(counts: Names, chain: dict[str, Any]) -> Any:
    return FINITE[counts]()(**chain)


class OverPrediction(Statistic):
    """A measured cumulant over the one that the mean counts predict.

    The weights come from the same paths, and the jackknife fits them again without each block.
    `reading` follows each count's name in a replicate.
    """

    def __init__(self, counts: Names, reading: str = "") -> None:
        self.counts = counts
        self.outputs = tuple(count + reading for count in ("N_A", "N_B", "N_ba", *counts))

    def __str__(self) -> str:
        return f"{describe(self.counts)} over its prediction from the mean counts"

    def estimate(self, values: np.ndarray, failed: int) -> Measurement:
        block = np.arange(len(values)) % BLOCKS
        samples = [values[block != left_out] for left_out in range(BLOCKS + 1)]
        _, in_b, returns = np.transpose([sample[:, :3].mean(axis=0) for sample in samples])
        chain = chain_with(returns, in_b, int(values[0, :2].sum()))
        measured = [_k_statistic(sample[:, 3:]) for sample in samples]
        *partial, whole = measured / predicted(self.counts, chain)
        pseudo = whole + (BLOCKS - 1) * (np.mean(partial) - partial)
        return Mean().estimate(pseudo[:, None], failed)


def _k_statistic(values: np.ndarray) -> float:
    """The value of `joint_cumulant` for two or three columns, without the cost of its error."""
    count, order = values.shape
    moment = (values - values.mean(axis=0)).prod(axis=1).mean()
    return moment * math.prod(count / (count - i) for i in range(1, order))
