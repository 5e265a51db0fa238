"""The kinds of option that several commands share."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from twostate.errors import InputError

MANY = Parameter(consume_multiple=True, negative="", show_default=False)
Switch = Annotated[bool, Parameter(negative="")]
Numbers = Annotated[tuple[float, ...], Parameter(consume_multiple=True, negative="")]
OptionalNumbers = Annotated[Numbers, Parameter(show_default=False)]
Json = Annotated[Switch, Parameter(help="Print one JSON object instead of a table.")]
Force = Annotated[
    Switch, Parameter(help="Let an output replace a file that twostate did not write.")
]
Report = Annotated[Path | None, Parameter(help="Also write a report to this HTML file.")]
Tables = Annotated[
    Path | None,
    Parameter(help="Also write tables, and the numbers behind each figure, to this folder as CSV."),
]
"""Give it to `check_folder` before the work, and to `emit`."""
SchemeOption = Annotated[
    str | None,
    Parameter(help="A kinetic scheme: a .scheme file, or its text, such as 'U <-> I <-> F'."),
]
"""Pass it on as it is: whatever takes a scheme takes this string."""
Values = Annotated[
    tuple[str, ...],
    MANY,
    Parameter(help="The values of the scheme's parameters, as NAME=VALUE ..."),
]


def entries(words: Sequence[str]) -> list[str]:
    """Each NAME=VALUE, whether they were given one by one or together in quotes."""
    text = re.sub(r"\s*=\s*", "=", " ".join(words)).replace("−", "-")
    return [*filter(None, re.split(r"[\s;]+|,(?!\d)", text))]


def named_values(pairs: tuple[str, ...], option: str = "--values") -> dict[str, float]:
    values: dict[str, float] = {}
    for pair in entries(pairs):
        name, _, number = pair.rpartition("=")
        if name in values:
            raise InputError(f"{option} gives {name} twice")
        try:
            values[name] = float(number if name else "")
        except ValueError:
            raise InputError(
                f"{option} takes NAME=VALUE with one plain number, as in k=1.5e3, not {pair!r}"
            ) from None
    return values


def value_lists(words: Sequence[str]) -> dict[str, list[float]]:
    """From NAME=VALUE,VALUE,..., given one by one or together in quotes."""
    before, *parts = re.split(r"([^\s=,;]+)\s*=", " ".join(words).replace("−", "-"))
    lists: dict[str, list[float]] = {}
    complaint = "--values takes NAME=VALUE,VALUE,... with plain numbers, as in c=0.1,1,10, not {!r}"
    if before.strip():
        raise InputError(complaint.format(before.strip()))
    for name, numbers in zip(parts[::2], parts[1::2], strict=True):
        entry = f"{name}={numbers.strip()}"
        if name in lists:
            raise InputError(f"--values gives {name} twice")
        if re.search(r",0\d", numbers):
            raise InputError(f"--values {entry}: a comma makes a list; write 1000, not 1,000")
        try:
            lists[name] = [float(x) for x in re.split(r"[\s,;]+", numbers.strip(" ,;"))]
        except ValueError:
            raise InputError(complaint.format(entry)) from None
    return lists


def molecule(
    scheme: str | None,
    values: tuple[str, ...],
    rates: tuple[float, ...],
    default_rate: float,
    **looks: Any,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """A simulator's `rates` and `looks` for each state, and what to record of the scheme.

    The first of `looks` is the levels. One that is empty was not given.
    """
    signal = next(iter(looks))
    if scheme is None:
        if values:
            raise InputError("--values are those of a scheme's parameters: give --scheme")
        looks[signal] = looks[signal] or (0.3, 0.7)
        model, record = {**looks, "rates": rate_matrix(rates, len(looks[signal]), default_rate)}, {}
    elif rates:
        raise InputError("give --rates, or --scheme and its --values, but not both")
    else:
        from twostate.analyses.simulation import by_state
        from twostate.theory.schemes import as_scheme

        read, numbers = as_scheme(scheme), named_values(values)
        given = {name: None if each == () else each for name, each in looks.items()}
        arrays = by_state(read, numbers, None, **given)
        model = {name: () if each is None else each.tolist() for name, each in arrays.items()}
        record = {"scheme": read.text, "values": numbers, "states": read.states}
    return {name: each for name, each in model.items() if each != ()}, record


def rate_matrix(rates: tuple[float, ...], states: int, default: float) -> list[list[float]]:
    """From rates that are given row by row without the diagonal, or not at all."""
    needed = states * (states - 1)
    if rates and len(rates) != needed:
        raise InputError(
            f"--rates needs {needed} values for {states} states, row by row "
            f"without the diagonal, not {len(rates)}"
        )
    remaining = iter(rates or [default] * needed)
    return [[0.0 if i == j else next(remaining) for j in range(states)] for i in range(states)]
