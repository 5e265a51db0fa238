"""Plants errors in formulas, to see whether their claims would notice."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import sympy as sp

from twostate.errors import InputError
from twostate.results import Result
from twostate.theory.formula import Formula
from twostate.verification.harness.checks import Check, GridCheck
from twostate.verification.harness.claims import Claim
from twostate.verification.harness.exact import Identity, entries
from twostate.verification.harness.order_statistics import Distribution
from twostate.verification.harness.outcome import overall
from twostate.verification.harness.prediction import resolved
from twostate.verification.harness.run import Item, checks_in, flattened, verify
from twostate.verification.harness.signatures import hashable


@dataclass(frozen=True, kw_only=True)
class Mutant:
    formula: str
    """The id of the formula, or else of its first claim."""
    change: str
    caught_by: str | None
    """A claim that was no longer confirmed."""
    explanation: str = ""
    """Why it survived."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Mutations(Result):
    """The `mutants` that `mutate` planted, each with the claim that it was `caught_by`, or None."""

    mutants: tuple[Mutant, ...]

    @property
    def survivors(self) -> list[Mutant]:
        """The mutants that no claim caught."""
        return [mutant for mutant in self.mutants if mutant.caught_by is None]


def mutate(*claims: Item | Iterable[Item], **options: Any) -> Mutations:
    """Plant a factor, a sign, an exponent and swapped symbols in each formula that should hold.

    A mutant is caught when one of the `claims` on its formula is no longer confirmed. `options` are
    those of `verify`. Claims that fail without any planted error are refused.
    """
    checks = [c for c in checks_in(list(flattened(claims))) if c.expected == "confirmed"]
    planted = list(_planted(checks))
    caught = {index: _noticed(mutated) for index, (_, _, mutated) in enumerate(planted)}
    sampled = {
        replace(mutant, id=f"{mutant.id} #{index}"): (index, mutant.id)
        for index, (_, _, mutated) in enumerate(planted)
        for mutant in mutated.values()
        if caught[index] is None and isinstance(mutant, Claim)
    }
    # One run, so that mutants share their originals' replicates.
    run = verify(checks, list(sampled), **options)
    verdicts = {result.id: result.verdict for result in run}
    if failing := [check.id for check in checks if verdicts[check.id] != "confirmed"]:
        raise InputError(f"not confirmed even without a planted error: {', '.join(failing)}")
    for mutant, (index, claim_id) in sampled.items():
        if verdicts[mutant.id] != "confirmed":
            caught[index] = caught[index] or claim_id
    mutants = tuple(
        Mutant(
            formula=name,
            change=change,
            caught_by=caught[index],
            explanation="" if caught[index] else _why_it_survived(mutated),
        )
        for index, (name, change, mutated) in enumerate(planted)
    )
    return Mutations(mutants=mutants, settings=run.settings)


def _planted(checks: Sequence[Check]) -> Iterator[tuple[str, str, dict[Check, Check]]]:
    """Each mutant: its formula's name, the change, and the claims on it before and after."""
    users: dict[Any, list[tuple[Check, str]]] = {}
    for check in checks:
        for side in ("formula", "equals")[: 1 + isinstance(check, Identity)]:
            formula = resolved(getattr(check, side))
            if getattr(check, "is_matrix", False):
                key: Any = check
            elif isinstance(formula, Formula | sp.Expr) or isinstance(check, Identity):
                key = tuple(entries(formula))
            else:
                key = hashable(formula) if callable(formula) else check
            if all(other is not check for other, _ in users.setdefault(key, [])):
                users[key].append((check, side))
    for key, uses in users.items():
        first, side = uses[0]
        name = getattr(resolved(getattr(first, side)), "id", first.id)
        if isinstance(key, tuple):
            for change, mutant in _rewritings(list(key)):
                yield name, change, {c: _rewritten(c, side, mutant) for c, side in uses}
        elif (
            not isinstance(value := resolved(first.formula), Real) or value
        ):  # a factor cannot change a zero
            for change, factor in (("times 2", 2), ("the sign", -1)):
                yield name, change, {c: _scaled(c, factor) for c, _ in uses}


def _rewritings(parts: list[sp.Expr]) -> Iterator[tuple[str, list[sp.Expr]]]:
    """Errors in the largest part. One that SymPy shows to change nothing is no error."""
    index = max(range(len(parts)), key=lambda i: (parts[i] != 0, sp.count_ops(parts[i])))
    original = parts[index]
    nodes = list(sp.preorder_traversal(original))
    symbols = sorted(original.free_symbols, key=lambda s: (-nodes.count(s), s.name))
    errors = {"times 2": 2 * original}
    if total := next((node for node in nodes if node.is_Add), None):
        term = total.as_ordered_terms()[-1]
        errors["the sign of a term"] = original.xreplace({total: total - 2 * term})
    else:
        errors["the sign"] = -original
    if power := next((node for node in nodes if node.is_Pow and node.base.free_symbols), None):
        raised = power.base ** (power.exp + (-1 if power.exp.is_negative else 1))
        errors["an exponent"] = original.xreplace({power: raised})
    elif symbols:
        errors[f"{symbols[0]} squared"] = original.xreplace({symbols[0]: symbols[0] ** 2})
    if len(symbols) > 1:
        a, b = symbols[:2]
        errors[f"{a} and {b} swapped"] = original.xreplace({a: b, b: a})
    for change, mutant in errors.items():
        if mutant != original:
            yield change, [*parts[:index], mutant, *parts[index + 1 :]]


def _rewritten(check: Check, side: str, parts: list[sp.Expr]) -> Check:
    changes: dict[str, Any] = {side: parts if isinstance(check, Identity) else parts[0]}
    mutant = replace(check, **changes)
    if isinstance(mutant, Claim) and isinstance(mutant.statistic, Distribution):
        variable = mutant.statistic.variable

        # Where a mutant has no value it is plainly wrong, and must not end the run.
        def cumulative(**cell: Any) -> Any:
            try:
                return np.nan_to_num(mutant.distribution_function(cell)).clip(-1e100, 1e100)
            except InputError:
                return np.zeros(np.shape(cell[variable]))

        return replace(mutant, formula=cumulative)
    return mutant


def _scaled(check: Any, factor: float) -> Check:
    is_distribution = getattr(check, "is_distribution", False)
    is_matrix = getattr(check, "is_matrix", False)
    function = getattr(
        check,
        "distribution_function" if is_distribution else "matrix" if is_matrix else "prediction",
    )
    return replace(check, formula=lambda **cell: factor * function(cell))


def _noticed(mutated: dict[Check, Check]) -> str | None:
    """The first claim to notice without simulation, trying the cheapest kinds first."""
    for check in sorted(mutated.values(), key=lambda c: (c.kind != "symbolic", c.kind)):
        try:
            if isinstance(check, Claim):
                list(check.predicted_cells())
            elif overall(check.cells()) != "confirmed":
                return check.id
        except InputError:  # the mutant has no value in some cell
            return check.id
    return None


def _why_it_survived(mutated: dict[Check, Check]) -> str:
    moves = [
        abs(new.predicted - old.predicted) / (old.reach or 1e-300)
        for original, mutant in mutated.items()
        if isinstance(original, GridCheck) and isinstance(mutant, GridCheck)
        for old, new in zip(original.predicted_cells(), mutant.predicted_cells(), strict=True)
        if old.band and old.predicted is not None and new.predicted is not None
    ]
    if not moves:
        return "It is the same formula, written another way."
    if any(getattr(check, "is_distribution", False) for check in mutated):
        return "It moves the distribution by less than the tolerance."
    if all(getattr(check, "bound", None) for check in mutated):
        return "It is a bound too."
    if max(moves) < 1e-9:
        return "It predicts the same in every cell: a symmetry, or a blind spot of the grid."
    return f"It moves no prediction by more than {max(moves):.2g} of the tolerance."
