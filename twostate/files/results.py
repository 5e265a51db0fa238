"""Stored runs of `verify`."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from twostate.errors import InputError, naming
from twostate.files.reading import read_bytes
from twostate.verification.harness import Verification
from twostate.verification.harness.store import STORE_NAME, open_store

_types: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


@contextmanager
def stored_run(path: Path, run: int | None = None) -> Iterator[tuple[Path, Verification]]:
    """The file that was read, and a run: one of a folder's store, or that of a results.json.

    Damage that shows only as the block uses the run is blamed on the file too.
    """
    source = path
    if path.is_dir():
        source = path / (STORE_NAME if (path / STORE_NAME).exists() else "results.json")
    is_store = source.name == STORE_NAME and source.is_file()
    if run is not None and not is_store:
        raise InputError(f"{path}: --run needs a folder with a store")
    try:
        if is_store:
            with open_store(source) as store:
                data = store.run(run)
        else:
            data = json.loads(read_bytes(source))
        with naming(source):
            result = Verification.from_dict(data)
        if not (result.claims and _fits(result, Verification)):
            raise TypeError("a value is missing or of the wrong type")
        yield source, result
    except InputError:
        raise
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as e:
        raise InputError(
            f"{source} does not hold the results of twostate verify, or is damaged "
            f"({type(e).__name__}: {str(e)[:100]}). Run verify again, or report "
            + ("the results.json beside it" if is_store else "the folder that has its store")
        ) from e


def _fits(value: Any, declared: Any) -> bool:
    """Whether it has the declared type, as far as JSON keeps types: NaN is None there."""
    origin, parts = get_origin(declared), get_args(declared)
    if origin in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if origin in (Sequence, tuple, list):
        return isinstance(value, list | tuple) and all(_fits(item, parts[0]) for item in value)
    if origin in (Mapping, dict):
        return isinstance(value, dict) and all(_fits(item, parts[1]) for item in value.values())
    if is_dataclass(declared):
        fields = _types(declared).items()
        return is_dataclass(value) and all(_fits(getattr(value, x), part) for x, part in fields)
    if declared is float:
        return isinstance(value, float | int | None)
    return declared not in (str, int, bool, type(None)) or isinstance(value, declared)
