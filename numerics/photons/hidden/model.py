"""Which model to fit: its states, its artefact terms and its constraints."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.numerics.checks import floats, reachable
from twostate.numerics.photons.hidden.terms import TERMS, USUAL
from twostate.numerics.photons.hidden.terms.term import Term

MAX_STATES = 6
_NUMBERS = "one", "two", "three", "four", "five", "six"
# Messages name states so, since Python counts them from 0 and the command line from 1.
_ORDINALS = "first", "second", "third", "fourth", "fifth", "sixth"


@dataclass(frozen=True)
class Model:
    """States are numbered from 0 by rising efficiency.

    `forbidden` holds pairs (i, j) with no jump from i to j. `fixed` holds values under the keys
    of a fit's result, with None for an entry that stays free. In a `usual` model the terms are the
    default's, and `driven` holds the shares of going dark and of coming back that follow the light.
    """

    states: int
    terms: Collection[str] = ()
    forbidden: Collection[tuple[int, int]] = ()
    fixed: Mapping[str, Any] = field(default_factory=dict)
    detailed_balance: bool = False
    usual: bool = False
    driven: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        if self.states not in range(1, MAX_STATES + 1):
            raise InputError(
                f"The number of states must be from 1 to {MAX_STATES}, not {self.states!r}."
            )
        terms = [self.terms] if isinstance(self.terms, str) else self.terms
        known = USUAL if self.usual else TERMS
        if not isinstance(terms, Collection) or any(term not in [*known] for term in terms):
            raise InputError(f"The terms must be among {tuple(TERMS)}, not {self.terms!r}.")
        if "brightness" in terms and self.states == 1:
            raise InputError("Unequal brightness needs at least two states.")
        object.__setattr__(self, "states", int(self.states))
        object.__setattr__(self, "terms", tuple(term for term in known if term in terms))
        object.__setattr__(self, "forbidden", self._checked_pairs())
        if not isinstance(self.fixed, Mapping) or not set(self.fixed) <= set(self._shapes):
            raise InputError(
                f"In the {self.name} model, `fixed` must be a mapping with keys among "
                f"{tuple(self._shapes)}, not {self.fixed!r}."
            )
        given = {key: value for key, value in self.fixed.items() if value is not None}
        object.__setattr__(self, "fixed", given)
        self._check_fixed()

    @property
    def name(self) -> str:
        """Such as "three-state" or "two-state + donor-only"."""
        terms = (term.replace("_", "-") for term in self.terms)
        return " + ".join([f"{_NUMBERS[self.states - 1]}-state", *terms])

    @property
    def artefacts(self) -> list[Term]:
        return [(USUAL if self.usual else TERMS)[term] for term in self.terms]

    @property
    def plain(self) -> bool:
        """Whether this is one state, or the paper's two."""
        if self.terms or self.usual or self.forbidden or "rates" in self.fixed:
            return False
        return self.states == 2 or (self.states == 1 and not self.fixed)

    def held(self, key: str) -> np.ndarray:
        """The fixed values under a key, with NaN for those that are free."""
        shape = self._shapes.get(key, ())
        if key not in self.fixed:
            return np.full(shape, np.nan)
        form = f"{' by '.join(map(str, shape))} numbers or None" if shape else "a number"
        values = floats(self.fixed[key], complaint := f"The fixed {key} must be {form}.")
        if values.shape != shape:
            raise InputError(complaint)
        return values

    def jumps(self) -> np.ndarray:
        """The fixed rates: 0 where there is no jump, and NaN where the rate is free."""
        rates = self.held("rates")
        closed = np.eye(self.states, dtype=bool)
        for pair in self.forbidden:
            closed[pair] = True
        if self.detailed_balance:
            closed |= (closed | (rates == 0)).T
        if (clash := np.argwhere(closed & (abs(rates) > 0))).size:
            i, j = (_ORDINALS[state] for state in clash[0])
            raise InputError(f"The {i} state has no jump to the {j}, yet that rate is fixed.")
        rates = np.where(closed, 0.0, rates)
        reaches = reachable(rates != 0)
        if (one_way := np.argwhere(reaches & ~reaches.T)).size:
            i, j = (_ORDINALS[state] for state in one_way[0])
            raise InputError(
                f"The {i} state leads to the {j}, but nothing leads back, so the {i} would be "
                "empty at equilibrium. Allow a way back, or forbid both directions."
            )
        return rates

    def with_one_state_fewer(self) -> "Model":
        terms = [term for term in self.terms if term != "brightness" or self.states > 2]
        fixed = {key: self.fixed.get(key) for key in self.level_keys[1:]}
        return Model(self.states - 1, terms, (), fixed, self.detailed_balance)

    @property
    def level_keys(self) -> list[str]:
        """What can be fixed apart from the kinetics."""
        keys = (key for term in self.artefacts for key in term.keys)
        return ["efficiencies", *(key for key in keys if key != "brightness")]

    @property
    def _shapes(self) -> dict[str, tuple[int, ...]]:
        scalars = self.level_keys[1:] + ["population", "relaxation_rate"] * (self.states == 2)
        shapes = {"efficiencies": (self.states,), "rates": (self.states, self.states)}
        return shapes | dict.fromkeys(scalars, ())

    def _check_fixed(self) -> None:
        for key in self.fixed:
            values = self.held(key)
            top = np.inf if key in ("rates", "relaxation_rate", "dark_time") else 1
            if key.endswith(("efficiency", "efficiencies")):
                wrong, span = (values < 0) | (values > 1), "from 0 to 1"
            elif key in ("population", "relaxation_rate", "dark_time"):
                wrong, span = (values <= 0) | (values >= top), f"above 0 and below {top}"
            else:
                wrong, span = (values < 0) | (values >= top), f"at least 0 and below {top}"
            if wrong.any():
                raise InputError(f"The fixed {key} must be {span}, not {self.fixed[key]!r}.")
        if "rates" in self.fixed and {"population", "relaxation_rate"} & set(self.fixed):
            raise InputError("Fix either the rates, or the population and the relaxation rate.")
        if self.forbidden and "relaxation_rate" in self.fixed:
            raise InputError("States that never exchange have no relaxation rate to fix.")

    def _checked_pairs(self) -> tuple[tuple[int, int], ...]:
        complaint = (
            "`forbidden` must be pairs (i, j) of different states, numbered from 0 to "
            f"{self.states - 1}, not {self.forbidden!r}."
        )
        try:
            pairs = {(i, j) for i, j in self.forbidden}
        except (TypeError, ValueError):
            raise InputError(complaint) from None
        if any(i == j or not {i, j} <= set(range(self.states)) for i, j in pairs):
            raise InputError(complaint)
        return tuple(sorted((int(i), int(j)) for i, j in pairs))
