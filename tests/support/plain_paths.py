"""Weighted paths, one by one."""

import itertools
import math

import numpy as np
from sympy.utilities.iterables import multiset_partitions


class PlainPaths:
    def __init__(self, weights, frames, start):
        states = len(start)
        stack = np.broadcast_to(weights, (frames - 1, states, states))
        self.paths = np.array(list(itertools.product(range(states), repeat=frames)))
        steps = stack[np.arange(frames - 1), self.paths[:, :-1], self.paths[:, 1:]]
        weight = np.asarray(start)[self.paths[:, 0]] * steps.prod(axis=1)
        self.partition = weight.sum()
        self.probabilities = weight / self.partition

    def values(self, count):
        *origin, target = ("abc".index(letter) for letter in count[2:].lower())
        if origin:
            return ((self.paths[:, :-1] == origin[0]) & (self.paths[:, 1:] == target)).sum(axis=1)
        return (self.paths == target).sum(axis=1)

    def cumulant(self, *counts):
        values = np.array([self.values(count) for count in counts], float)
        return sum(
            (-1) ** (len(blocks) - 1)
            * math.factorial(len(blocks) - 1)
            * math.prod(values[block].prod(axis=0) @ self.probabilities for block in blocks)
            for blocks in multiset_partitions(len(counts))
        )

    def distribution(self, count):
        return np.bincount(self.values(count), self.probabilities, self.paths.shape[1] + 1)
