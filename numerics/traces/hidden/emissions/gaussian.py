"""A signal, or a ratio of many photons, with noise of a fitted width."""

import numpy as np

from twostate.numerics.traces.hidden.emissions.densities import GAUSSIAN, SHAPED
from twostate.numerics.traces.hidden.emissions.emission import Emission, Ideal
from twostate.numerics.traces.hidden.emissions.shape import shaped


class Gaussian(Emission):
    name, has_width, has_outliers = "gaussian", True, True

    @property
    def law(self) -> int:
        return GAUSSIAN if self == NORMAL else SHAPED

    def draw(self, ideal: Ideal, rng: np.random.Generator) -> np.ndarray:
        noise = rng.standard_normal(len(ideal.level))
        if ideal.tails or ideal.skew.any():
            noise = shaped(noise, ideal.skew, ideal.tails)
        drawn = ideal.level + noise * ideal.width
        drawn[ideal.strays] = rng.uniform(*ideal.extremes, len(ideal.strays))
        return drawn.clip(self.low, self.high, out=drawn)


NORMAL = Gaussian()
