"""What the commands that simulate share: the molecule, and the account of what was written."""

from pathlib import Path
from typing import Any

import twostate
from twostate.cli.output import emit_listing
from twostate.cli.values import named_values, rate_matrix
from twostate.errors import InputError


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


def announce(out: Path, size: str, facts: dict[str, Any], *remarks: str, as_json: bool) -> None:
    """`facts` hold the `settings`, and the `size` as numbers."""
    from twostate.files.own_tables import FORMAT_VERSION
    from twostate.report.blocks import Text

    written = {"format_version": FORMAT_VERSION, "version": twostate.__version__, "out": str(out)}
    line = f"Wrote {size} to {out} (seed {facts['settings']['seed']})."
    emit_listing(written | facts, map(Text, [line, *remarks]), as_json=as_json)
