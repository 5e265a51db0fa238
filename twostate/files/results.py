"""Stored runs of `verify`."""

import json
from pathlib import Path

from twostate.errors import InputError
from twostate.files.reading import read_bytes
from twostate.verification.harness import Verification
from twostate.verification.harness.store import STORE_NAME, open_store


def read_verification(path: Path, run: int | None = None) -> tuple[Path, Verification]:
    """The file that was read, and a run: one of a folder's store, or that of a results.json."""
    source = path
    if path.is_dir():
        source = path / (STORE_NAME if (path / STORE_NAME).exists() else "results.json")
    try:
        if source.name == STORE_NAME and source.exists():
            with open_store(source) as store:
                return source, Verification.from_dict(store.run(run))
        if run is not None:
            raise InputError("--run needs a folder with a store")
        return source, Verification.from_dict(json.loads(read_bytes(source)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{source} does not hold the results of twostate verify") from error
