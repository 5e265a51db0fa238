"""What was read from trace files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from twostate.report.blocks import Text, counted

_KINDS = {"states": "states", "signal": "a signal", "counts": "counts"}
NAMED, _COLUMNS = 3, 12
"""The files and the columns that a summary names, to stay within a few lines."""


def what_was_read(inputs: Sequence[Mapping[str, Any]]) -> Iterator[Text]:
    """One line for all the files that were read alike."""
    alike = defaultdict(list)
    for source in inputs:
        columns = ", ".join(f"{role} “{label}”" for role, label in source["columns"].items())
        step = f"step {source['dt']:.4g} s, {source['dt_source']}"
        alike[f"{source['format']}; {columns}; as {_KINDS[source['kind']]}; {step}"].append(source)
    for contents, sources in alike.items():
        rows = counted(sum(source["rows"] for source in sources), "row")
        names = _some([x["name"] for x in sources], 1, "more file" + "s" * (len(sources) > 2))
        yield Text(f"Read {names}: {rows}; {contents}.", "quiet")
    yield from what_was_left_out(inputs)


def what_was_left_out(inputs: Sequence[Mapping[str, Any]]) -> Iterator[Text]:
    """Of tables of traces or of photons. The result's `inputs` list all of it."""
    unused = {f"“{x}”": None for source in inputs for x in source.get("unused_columns", ())}
    if unused:
        yield Text(f"Columns left out: {_some(list(unused), _COLUMNS, 'more')}.", "quiet")
    if skipped := [name for source in inputs for name in source.get("skipped", ())]:
        yield Text(f"Left out: {_some(skipped, NAMED, 'more')}.", "warning")


def _some(names: list[str], shown: int, rest: str) -> str:
    more = f" and {len(names) - shown:,} {rest}" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more
