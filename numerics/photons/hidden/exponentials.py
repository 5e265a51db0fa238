"""What a large model's states do between two photons, and its slopes in the rates."""

from collections.abc import Callable
from functools import partial

import numpy as np


class Propagators:
    """exp(generator gap) for many gaps, by eigenvectors, less the decay that all states share."""

    def __init__(self, generator: np.ndarray, gaps: np.ndarray) -> None:
        values, self._right = np.linalg.eig(generator)
        self._left, self.decay = np.linalg.inv(self._right), values.real.max()
        self._exponents, self._gaps = np.outer(gaps, values - self.decay), gaps
        self._factors = np.exp(self._exponents)
        self.matrices = np.maximum(((self._right * self._factors[:, None]) @ self._left).real, 0)

    def along(self, directions: np.ndarray, groups: int) -> Callable[[np.ndarray], np.ndarray]:
        """From gradients in the matrices, [group, gap, from, to], to slopes along changes of the
        generator."""
        if groups >= len(directions):  # whichever are fewer pass through the eigenvectors
            return partial(np.tensordot, b=self.moved(directions), axes=((1, 2, 3), (1, 2, 3)))
        left, right, ratios = self._left, self._right, self._ratios()

        def pulled_back(by_matrices: np.ndarray) -> np.ndarray:
            inner = (right.T @ by_matrices @ left.T * ratios).sum(1)
            return np.tensordot((left.T @ inner @ right.T).real, directions, ((1, 2), (1, 2)))

        return pulled_back

    def moved(self, directions: np.ndarray) -> np.ndarray:
        """[direction, gap, from, to]: the matrices' slopes along changes of the generator."""
        left, right = self._left, self._right
        return (right @ ((left @ directions @ right)[:, None] * self._ratios()) @ left).real

    def _ratios(self) -> np.ndarray:
        """The divided differences of exp(eigenvalue gap)."""
        apart = self._exponents[:, :, None] - self._exponents[:, None]
        first, second = self._factors[:, :, None], self._factors[:, None]
        close = abs(apart) < 1e-5
        ratios = np.where(close, (first + second) / 2, (first - second) / np.where(close, 1, apart))
        return ratios * self._gaps[:, None, None]


def photon_step(driven: np.ndarray, count_rate: float) -> np.ndarray:
    """What rates that follow the light do between two photons, however far apart those are."""
    return np.linalg.inv(np.eye(driven.shape[-1]) - driven / count_rate)
