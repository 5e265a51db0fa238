"""Commands that show, evaluate and export the derived formulas."""

import math
import re
import sys
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from twostate.cli.options import Force, Json, Switch
from twostate.cli.output import emit_listing
from twostate.cli.values import assigned
from twostate.errors import InputError

if TYPE_CHECKING:
    from twostate.theory.formula import Formula

_DECIMAL = r"[+-]?(\d{1,120}(\.\d{0,120})?|\.\d{1,120})([eE][+-]?\d{1,3})?"
LARGEST = 10**100  # which bounds the work of exact arithmetic
_NUMERICAL_DIGITS = 6  # those that `Likelihood.bound` promises


def formulas(*ids: str, out: Path | None = None, force: Force = False, json: Json = False) -> None:
    """Show the derived formulas, or write the report of their derivations.

    Parameters
    ----------
    ids
        A .scheme file, or a .py file of Formulas, Likelihoods and Schemes; FILE::ID for a part of
        one; or the papers' subjects, ids or globs. All of the papers' formulas if there is none.
    out
        Write the report to this .html, .tex or .md file.
    """
    from twostate.report import formulas as reports
    from twostate.report.views import formulas as view

    report = reports.formulas(*ids, out=out, force=force)
    blocks = view.summary(report.papers, report.sections)
    emit_listing(report.to_dict() if json else {}, blocks, as_json=json)
    if out is not None:
        print(f"Report: {out}", file=sys.stderr)


def formula(
    id: str,
    /,
    *values: str,
    digits: int | None = None,
    export: Literal["python", "c"] | None = None,
    printed: Switch = False,
    json: Json = False,
) -> None:
    """Evaluate one formula. With no values, show it and what its symbols mean.

    Parameters
    ----------
    id
        The formula, as `twostate formulas` lists it. One of your own is FILE::ID.
    values
        NAME=VALUE for each symbol: a decimal number or a fraction, such as k=2.5e3 or p1=1/3.
    digits
        Take the values exactly, and give this many right digits (at most 100).
    export
        Print the formula as a function in this language.
    printed
        Use the form that the paper prints, right or wrong, instead of the derived one.
    """
    from twostate.files.formulas import select_one
    from twostate.report.blocks import Code
    from twostate.report.formulas import description
    from twostate.report.views import formulas as view
    from twostate.theory.export import c_source, python_source

    chosen, matrix = select_one(id)
    chosen = chosen.as_printed() if printed else chosen
    described = description(chosen)
    if export is not None:
        if values or digits is not None:
            raise InputError("--export prints a function, so it takes no values and no --digits")
        source = python_source(chosen) if export == "python" else c_source(chosen)
        emit_listing(described | {"code": source}, [Code(source)], as_json=json)
    elif values or digits is not None or not (chosen.symbols or matrix):
        point = _point(values)
        result = _numerical(matrix, point, digits) if matrix else _evaluated(chosen, point, digits)
        emit_listing(
            described | result, view.value(chosen, _shown(result["decimal"])), as_json=json
        )
    else:
        emit_listing(described | {"value": None}, view.card(chosen, id), as_json=json)


def _point(assignments: Sequence[str]) -> dict[str, Fraction]:
    point = {}
    for name, text in assigned(assignments, "formula").items():
        if not re.fullmatch(f"{_DECIMAL}(/{_DECIMAL})?", text):
            raise InputError(f"{name} must be a number such as 0.25, 1e5 or 1/3, not {text!r}")
        above, _, below = text.partition("/")
        if not Fraction(below or 1):
            raise InputError(f"{name}={text} divides by zero")
        point[name] = Fraction(above) / Fraction(below or 1)
        if point[name] and not Fraction(1, LARGEST) <= abs(point[name]) <= LARGEST:
            raise InputError(f"the size of {name} must be from {1 / LARGEST:g} to {LARGEST:g}")
    return point


def _evaluated(
    formula: "Formula", point: dict[str, Fraction], digits: int | None
) -> dict[str, Any]:
    """The value as a number, where float64 holds it, and as a string of its right digits.

    A matrix has a list of rows for each.
    """
    import mpmath

    def as_float(value: mpmath.mpf) -> float | None:
        if not mpmath.isfinite(value):
            raise InputError(f"{formula.id} has no finite value at this point")
        fits = value == 0 or sys.float_info.min <= abs(float(value)) < math.inf
        return float(value) if fits else None

    def as_decimal(value: mpmath.mpf) -> str:
        return mpmath.nstr(value, digits or 10, strip_zeros=digits is None)

    # One point is cheap, and 0.1 + 0.2 - 0.3 should be 0: so never round the values to float64.
    value = formula.precise(13 if digits is None else digits, **point)
    return {
        key: [list(map(form, row)) for row in value.tolist()] if formula.entries else form(value)
        for key, form in (("value", as_float), ("decimal", as_decimal))
    }


def _numerical(
    matrix: Callable[..., Any], point: dict[str, Fraction], digits: int | None
) -> dict[str, Any]:
    """As `_evaluated`, for a likelihood's matrix that has no closed form."""
    if digits is not None and not 1 <= digits <= _NUMERICAL_DIGITS:
        raise InputError(f"it has no closed form, so --digits is from 1 to {_NUMERICAL_DIGITS}")
    rows = matrix(**{name: float(value) for name, value in point.items()}).tolist()
    shown = [[f"{x:.{digits or _NUMERICAL_DIGITS}g}" for x in row] for row in rows]
    return {"value": rows, "decimal": shown}


def _shown(decimal: str | list[list[str]]) -> str:
    return decimal if isinstance(decimal, str) else "\n".join(map("  ".join, decimal))
