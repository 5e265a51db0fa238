"""The kinetic half of a model whose rates follow a scheme's laws, in one condition."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from twostate.numerics.inference.parameters import (
    POPULATIONS,
    Declared,
    Range,
    Values,
    free,
    logarithmic,
)
from twostate.numerics.inference.quantities import Reported
from twostate.numerics.inference.rates import at_equilibrium, generator_of, kinetic_keys
from twostate.numerics.kinetics import Kinetics

_SLOWEST = 1e-13
"""Of the fastest rate: a dwell that long has no end in any data."""


def law_key(name: str) -> str:
    """The key of a scheme's parameter, which no key of a model can be mistaken for."""
    return f"law {name}"


class RateLaws:
    """`known` holds the condition, and `parameters` the scheme's other names.

    No rate passes the end of its `span`: past it the likelihood is flat, as the data would be.
    """

    def __init__(
        self, kinetics: Kinetics, known: Mapping[str, float], parameters: Declared, span: Range
    ) -> None:
        self.kinetics, self.known, self.span = kinetics, known, span
        self.level_of, self.levels = np.array(kinetics.level_of), kinetics.levels
        self._ranges = {name: span for name, (_, span) in parameters.items()}
        self.declared: Declared = {
            "populations": (free(0), POPULATIONS),  # the rates alone set them
            **{law_key(name): declared for name, declared in parameters.items()},
        }
        self.jumps = np.zeros((len(kinetics.states),) * 2, bool)
        self.jumps[*zip(*kinetics.jumps, strict=True)] = True

    def __call__(self, values: Values) -> dict[str, np.ndarray]:
        """The model's `rates` and `populations`, from its parameters."""
        models = values["populations"].shape[:-1]
        with np.errstate(all="ignore"):
            rates = self.kinetics.rates(
                {**self.known, **{n: values[law_key(n)] for n in self._ranges}}
            )
            rates = np.broadcast_to(rates, (*models, *self.jumps.shape)) / self.span.high
            is_sound = (rates.real > 0) & (abs(rates.imag) <= 1e-15 * rates.real + 1e-25)
            rates = np.where(rates.real < 1e3, np.where(is_sound, rates, 0), 1e3)
        rates = self.span.high * rates / np.sqrt(1 + rates**2)
        every = np.ones(self.jumps.shape)
        if not self.kinetics.is_connected:  # no populations are reported
            return {"rates": rates, "lawful": rates, "populations": 0 * rates[..., 0]}
        return at_equilibrium(rates, self.jumps, self.span, every, every[0]) | {"lawful": rates}

    def report(self, model: Values) -> dict[str, np.ndarray]:
        return {
            "rates": model["lawful"],  # with no floor, so that a concentration of 0 gives 0
            "relaxation_rate": model["rates"].sum((-1, -2)),
            "dwell_times": dwell_times(model["rates"], self.level_of, self.span),
        }

    @property
    def reported(self) -> dict[str, Reported]:
        states = len(self.level_of)
        keys = kinetic_keys(states, self.span)
        return {
            **{law_key(name): Reported((), span, [name]) for name, span in self._ranges.items()},
            **(keys if self.kinetics.is_connected else {"rates": keys["rates"]}),
            "dwell_times": dwell_key(states, self.span),
        }


def level_names(rates: Any, stem: str) -> list[str]:
    """For each state, the name of its level's parameter; "" if an earlier state has that."""
    level_of = rates.level_of.tolist()
    labels = rates.levels if isinstance(rates, RateLaws) else range(1, len(level_of) + 1)
    return [f"{stem}_{labels[a]}" * (a not in level_of[:i]) for i, a in enumerate(level_of)]


def dwell_key(states: int, span: Range) -> Reported:
    return Reported((states,), logarithmic(0.1 / span.high, 1 / (_SLOWEST * span.high), 0.3))


def dwell_times(rates: np.ndarray, level_of: np.ndarray, span: Range) -> np.ndarray:
    """The time constants of each level's dwells, rising, one level after another."""
    generator = generator_of(rates)
    members = (np.flatnonzero(level_of == level) for level in range(level_of.max() + 1))
    decays = np.concatenate([_decays(generator[..., own[:, None], own]) for own in members], -1)
    return 1 / (decays + _SLOWEST * span.high)


def _decays(generator: np.ndarray) -> np.ndarray:
    """The decay rates of a level's dwells, fastest first. A complex step is too small for an
    eigenvalue routine to see, so first-order perturbation carries it."""
    if generator.shape[-1] == 1:
        return -generator[..., 0]
    values, vectors = np.linalg.eig(-generator.real)
    shifts = np.einsum("...ij,...jk,...ki->...i", np.linalg.pinv(vectors), -generator.imag, vectors)
    return np.sort(values.real + 1j * shifts.real, -1)[..., ::-1]


def with_own_rates(kinetics: Kinetics) -> Kinetics:
    """The same states and jumps, with a rate of its own for each."""
    names = tuple(f"rate_{i + 1}_{j + 1}" for i, j in kinetics.jumps)
    return replace(
        kinetics, parameters=names, real=frozenset(), laws=lambda values: [values[n] for n in names]
    )
