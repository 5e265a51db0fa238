"""How a result was made: the version, the settings and each input's hash."""

import json
from collections.abc import Iterator

from twostate.report.blocks import Block, Heading, Tabular
from twostate.results import Result


def provenance(result: Result) -> Iterator[Block]:
    yield Heading("Settings")
    settings = {"twostate version": result.version, **result.to_dict()["settings"]}
    yield Tabular(["Setting", "Value"], [[key, _text(x)] for key, x in settings.items()])
    if result.inputs:
        yield Heading("Inputs")
        yield Tabular(["File", "SHA-256"], [[x["name"], x["sha256"]] for x in result.inputs])


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, {}, []):
        return "not given"
    return value if isinstance(value, str) else json.dumps(value)
