"""Outputs appear whole or not at all. They replace only earlier outputs of their own kind, unless
they are forced, and never an input."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from twostate.errors import InputError, os_cause
from twostate.files.kinds import FileKind
from twostate.sharing import encodable

PathLike = str | os.PathLike[str]


def check_outputs(
    *outputs: tuple[PathLike | None, FileKind], inputs: Collection[PathLike] = (), force: bool
) -> None:
    """Refuse, before any work is done, all of a command's outputs that it could not write."""
    taken: dict[str, FileKind] = {}
    for path, kind in outputs:
        if path is None:
            continue
        check_output(path, inputs)
        place = os.path.realpath(path).casefold()  # as the disks of Windows and macOS compare
        if place in taken:
            raise InputError(
                f"cannot write {path}: the {taken[place].name} and the {kind.name} need "
                "different files"
            )
        taken[place] = kind
        _check_kind(Path(path), kind, force=force)


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse an output that is an input, or a place that cannot be written."""
    with _draft(path) as (target, _):
        for source in map(Path, inputs if target.exists() else ()):
            if source.exists() and target.samefile(source):
                raise InputError(f"cannot write {path}: it is the input {source}")


def check_folder(path: Path | None) -> None:
    """Refuse, before any work is done, a folder for outputs that could not be made or filled."""
    if path is None:
        return
    with _writing(path):
        nearest = next(folder for folder in (path, *path.parents) if folder.exists())
    if not nearest.is_dir():
        raise InputError(f"cannot write into {path}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write into {path}: {nearest} is read-only")


@contextmanager
def new_folder(path: Path) -> Iterator[None]:
    """Makes the folder if need be, and takes it away again if the block fails."""
    made: list[Path] = []
    try:
        try:
            made = [folder for folder in (path, *path.parents) if not folder.exists()]
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {path}: {os_cause(error)}") from error
        yield
    except BaseException:
        for folder in made:
            with suppress(OSError):
                folder.rmdir()
        raise


@contextmanager
def replacing(path: PathLike, kind: FileKind, *, force: bool = False) -> Iterator[Path]:
    """Yield an empty temporary file, which takes the place of `path` if the block succeeds."""
    with _draft(path) as (target, draft):
        _check_kind(Path(path), kind, force=force)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)


def write_text(path: PathLike, text: str, kind: FileKind, *, force: bool = False) -> None:
    with replacing(path, kind, force=force) as draft:
        draft.write_text(encodable(text), encoding="utf-8", newline="\n")


def _check_kind(path: Path, kind: FileKind, *, force: bool) -> None:
    suffix = path.suffix.lower()
    is_named = suffix[1:].isalnum() and not suffix[1:].isdigit()  # unlike in run_0.5
    if is_named and suffix not in kind.suffixes:
        raise InputError(
            f"cannot write {path}: a {kind.name} is written as {kind.form}; "
            f"name the file {kind.suffixes[0]}"
        )
    with _writing(path):
        if not force and is_foreign(path, kind):
            raise InputError(
                f"cannot write {path}: it exists, and is not a {kind.name} that twostate wrote. "
                "Choose another name, or give --force (in Python, force=True) to replace it"
            )


def is_foreign(path: Path, kind: FileKind) -> bool:
    """An empty file, such as mktemp leaves, has nothing to lose."""
    return path.exists() and path.stat().st_size > 0 and not kind.recognises(path)


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {os_cause(error)}") from error


@contextmanager
def _draft(path: PathLike) -> Iterator[tuple[Path, Path]]:
    """The file that `path` leads to, and a new one beside it that lasts as long as the block."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"give the path of the file to write, not {type(path).__name__}")
    with _writing(path):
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
