"""Every formula by its id. Nothing is derived until it is asked for."""

import functools
import pkgutil
from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from importlib import import_module
from typing import TYPE_CHECKING

from twostate import theory
from twostate.errors import InputError

if TYPE_CHECKING:
    from twostate.theory.formula import Formula

Derivation = Callable[[], "Formula"]

_DERIVATIONS: dict[str, Derivation] = {}


def derives(formula_id: str) -> Callable[[Callable[[str], "Formula"]], Derivation]:
    """Registers a paper's derivation. It is handed its id, runs once, and gets their notation."""

    def register(derive: Callable[[str], "Formula"]) -> Derivation:
        if formula_id in _DERIVATIONS:
            raise ValueError(f"two formulas have the id {formula_id}")

        @functools.cache
        def derivation() -> "Formula":
            from twostate.theory.symbols import PAPERS  # SymPy is slow to import

            return replace(derive(formula_id), notation=PAPERS)

        derivation.__doc__ = derive.__doc__
        _DERIVATIONS[formula_id] = derivation
        return derivation

    return register


def formula_ids() -> list[str]:
    """All ids, by subject and then in the order of their definition."""
    for module in pkgutil.walk_packages(theory.__path__, f"{theory.__name__}."):
        import_module(module.name)
    return sorted(_DERIVATIONS, key=lambda formula_id: formula_id.split(".")[:-1])


def get_formula(formula_id: str) -> "Formula":
    """The papers' formula with this `formula_id`, such as "photons.exact.rate-variance"."""
    ids = formula_ids()
    if formula_id not in ids:
        nearest = ", ".join(get_close_matches(str(formula_id), ids, cutoff=0))
        raise InputError(f"there is no formula {formula_id!r}; the nearest are {nearest}")
    return _DERIVATIONS[formula_id]()


def all_formulas() -> list["Formula"]:
    """Every formula of the three papers."""
    return [_DERIVATIONS[formula_id]() for formula_id in formula_ids()]
