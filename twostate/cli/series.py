"""The options that fit a scheme, to one data set or to a series."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from cyclopts import Parameter

Conditions = Annotated[
    Path | None,
    Parameter(
        group="Model",
        help="A table with a column `file` and one for each condition, such as a force. Each file "
        "is then a data set of one global fit.",
    ),
]
SharedLevels = Annotated[
    bool,
    Parameter(group="Model", negative="", help="Give every data set of a series the same levels."),
]


class DataSets(NamedTuple):
    """What a fit takes as its data and its conditions."""

    data: Any
    conditions: list[dict[str, float]] | None
    units: dict[str, str]

    def with_units(self, result: Any) -> Any:
        return replace(result, units=self.units) if self.units else result


def data_sets(
    files: Sequence[Path], conditions: Path | None, read: Callable[[list[Path]], Any]
) -> DataSets:
    """Without a table the files are one set."""
    if conditions is None:
        return DataSets(read([*files]), None, {})
    from twostate.files.conditions import read_conditions

    sets, units = read_conditions(conditions, files)
    return DataSets([read(paths) for paths, _ in sets], [values for _, values in sets], units)
