"""What every result shares: it is frozen, turns into strict JSON, and shows itself."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

import twostate
from twostate.sharing import encodable

UNSTORED = {"stored": False}
"""Field metadata: keep this field (arrays for a plot, say) out of the JSON."""
Columns = Mapping[str, Sequence[Any] | np.ndarray]
"""A table: columns of one length, by name. They hold numbers, text, and NaN or None for neither."""


@dataclass(frozen=True)
class Flag:
    """A reason to distrust or withhold a number: a `name` for scripts, a `message` for people."""

    name: str
    message: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """What every analysis returns. Print it, or read its fields.

    `settings` holds the options that made it. `version` is twostate's, and `format_version` that of
    the JSON. Subclass with `@dataclass(frozen=True, kw_only=True, repr=False)`.
    """

    format_version: int = 1
    version: str = twostate.__version__
    settings: Mapping[str, Any] = field(default_factory=dict)
    inputs: tuple[Mapping[str, Any], ...] = ()
    """Each input's name and SHA-256."""

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON data: a value that cannot be given is None."""
        return jsonable(self)

    def tables(self) -> Mapping[str, Columns]:
        """The tables that this result has beside its figures', by name."""
        return {}

    def write_tables(self, folder: str | os.PathLike[str], *, force: bool = False) -> list[Path]:
        """Write its `tables`, and the numbers behind each figure of its report, as CSV files.

        They go into `folder`. Without `force`, they replace only earlier tables of the same names.
        Returns their paths.
        """
        from twostate.report.render import write_tables

        return write_tables(self, folder, force=force)

    def __repr__(self) -> str:
        from twostate.report.render import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from twostate.report.render import as_html

        return as_html(self)


def jsonable(value: Any) -> Any:
    """Plain lists, dicts, text and finite numbers; NaN and infinity become None."""
    if is_dataclass(value):
        stored = (f.name for f in fields(value) if f.metadata.get("stored", True))
        return {name: jsonable(getattr(value, name)) for name in stored}
    if isinstance(value, Mapping):
        return {encodable(str(key)): jsonable(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return jsonable(value.tolist())
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else encodable(str(value))
