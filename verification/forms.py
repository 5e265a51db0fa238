"""A derived formula's other forms, for claims. Each waits to be derived until it is needed."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from twostate.theory.catalogue import Derivation
from twostate.theory.formula import Formula
from twostate.verification.harness import Identity


def form(derivation: Derivation, choose: Callable[[Formula], Any]) -> Derivation:
    """The same quantity by the expression that `choose` takes from the formula."""
    return lambda: derivation().with_expression(choose(derivation()))


def printed_form(derivation: Derivation) -> Derivation:
    return lambda: derivation().as_printed()


def closed_form(derivation: Derivation) -> Derivation:
    """Evaluated through its special functions, never through an equal integral."""
    return form(derivation, lambda formula: formula.expression)


def limiting_form(derivation: Derivation, name: str) -> Derivation:
    return form(derivation, lambda formula: formula.limit(name).expression)


def printed_identity(claim_id: str, derived: Any, printed: Any = None, **details: Any) -> Identity:
    """The claim that a derived expression equals the paper's: by default, its own printed form."""
    return Identity(
        claim_id,
        printed_form(derived) if printed is None else printed,
        equals=derived,
        **{"simplify": sp.cancel, "captions": ("As printed", "As derived")} | details,
    )


def printed_limit_identity(
    claim_id: str, derivation: Derivation, name: str, **details: Any
) -> Identity:
    printed = form(derivation, lambda formula: formula.limit(name).quotation)
    return printed_identity(claim_id, limiting_form(derivation, name), printed, **details)
