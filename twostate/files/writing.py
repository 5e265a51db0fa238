"""Outputs appear whole or not at all, and never replace an input."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from twostate.errors import InputError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, an output that is an input or cannot be written."""
    with _draft(path) as (target, _):
        for source in map(Path, inputs):
            if target.exists() and source.exists() and target.samefile(source):
                raise InputError(f"cannot write {path}: it is the input {source}")


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {path}: {error.strerror}") from error


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield an empty temporary file, which takes the place of `path` if the block succeeds."""
    with _draft(path) as (target, draft):
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as draft:
        # A file's name that is not Unicode can end up in a report.
        draft.write_text(text, encoding="utf-8", errors="replace", newline="\n")


@contextmanager
def _draft(path: PathLike) -> Iterator[tuple[Path, Path]]:
    """The file that `path` leads to, and a new one beside it that lasts as long as the block."""
    try:
        target = Path(os.path.realpath(path))
        if Path(path).exists() and not target.is_file():
            kind = "a folder" if target.is_dir() else "not an ordinary file"
            raise InputError(f"cannot write {path}: it is {kind}")
        if not target.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {target.parent}")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        # Not tempfile, whose files only their owner can read.
        draft = target.with_name(f".twostate-{secrets.token_hex(8)}{target.suffix}")
        draft.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, draft)
            yield target, draft
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
