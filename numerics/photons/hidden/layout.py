"""Where `wide.sweep` keeps the entries of matrices and vectors."""

from functools import reduce

import numpy as np

from twostate.numerics.photons.hidden import wide


class Layout:
    def __init__(self, states: int, classes: int) -> None:
        self.states, self.classes = states, classes
        self.together = 2 if 2 * states <= wide.LANES and classes > wide.SIDE_BY_SIDE else 1
        """The classes in a row: two, if they fit into one register."""
        self.rows = 1 if classes == 1 else _padded(-(-classes // self.together), wide.SIDE_BY_SIDE)
        self.height = _padded(states, wide.SIDE_BY_SIDE) if classes == 1 else states
        registers = -(-states // wide.LANES)
        self.width = registers * wide.LANES // self.together
        self.shape = wide.Shape((0,) * self.rows, (0,) * registers, (0,) * self.together)

    def matrices(self, matrices: np.ndarray) -> np.ndarray:
        padded = np.zeros((len(matrices), self.height, self.width, self.together))
        padded[:, : self.states, : self.states] = matrices[..., None]
        return padded

    def vectors(self, vectors: np.ndarray) -> np.ndarray:
        """From [vector, state, class]."""
        padded = np.zeros((len(vectors), self.width, self.rows * self.together))
        padded[:, : self.states, : self.classes] = vectors
        return padded.reshape(-1, self.width, self.rows, self.together).swapaxes(1, 2)

    def by_matrices(self, gradients: np.ndarray) -> np.ndarray:
        """Each group's, from those in the padded entries."""
        each = gradients.reshape(len(gradients), -1, self.height, self.width, self.together)
        return reduce(np.add, np.moveaxis(each[:, :, : self.states, : self.states], -1, 0))

    def by_vectors(self, gradients: np.ndarray) -> np.ndarray:
        each = gradients.reshape(len(gradients), -1, self.rows, self.width, self.together)
        each = each.swapaxes(2, 3).reshape(*each.shape[:2], self.width, -1)
        return each[..., : self.states, : self.classes]


def _padded(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
