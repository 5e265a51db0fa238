"""What was read from trace files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from twostate.report.blocks import Text, counted

_KINDS = {"states": "states", "signal": "a signal", "counts": "counts"}
_NAMED = 3


def what_was_read(inputs: Sequence[Mapping[str, Any]]) -> Iterator[Text]:
    """One line for all the files that were read alike."""
    alike = defaultdict(list)
    for source in inputs:
        columns = ", ".join(f"{role} “{label}”" for role, label in source["columns"].items())
        step = f"step {source['dt']:.4g} s, {source['dt_source']}"
        alike[f"{source['format']}; {columns}; as {_KINDS[source['kind']]}; {step}"].append(source)
    for contents, sources in alike.items():
        rows = counted(sum(source["rows"] for source in sources), "row")
        yield Text(f"Read {_some([x['name'] for x in sources], 1)}: {rows}; {contents}.", "quiet")
    if skipped := [name for source in inputs for name in source.get("skipped", ())]:
        yield Text(f"Skipped, as not named like data: {_some(skipped, _NAMED)}.", "warning")


def _some(names: list[str], shown: int) -> str:
    more = f" and {counted(len(names) - shown, 'more file')}" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more
