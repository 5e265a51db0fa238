"""The one exception that users are meant to see, and the wording of its messages."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb

_MAKE_ROOM = "Free some space, or use another disk"
_REMEDIES = {
    errno.ENOSPC: _MAKE_ROOM,
    errno.EDQUOT: _MAKE_ROOM,
    errno.EFBIG: "Raise the limit on a file's size, or use another disk",
    errno.EROFS: "Use another disk",
    errno.EACCES: "Change its permissions, or use another place",
    errno.EIO: "Check the disk or the network, and try again",
    errno.EMFILE: "Raise the limit on open files",
    errno.ENAMETOOLONG: "Use a shorter name",
}


class InputError(ValueError):
    """A file, option or argument cannot be used. The message names the place and the cause."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Puts the place, such as a file's name, before the cause."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from error.__cause__


def quoted(words: object) -> str:
    """A user's own words, short enough for a message."""
    text = str(words)
    return repr(text if len(text) <= 40 else text[:40] + "…")


def os_cause(error: OSError) -> str:
    """The system's words, which leave out the file's name, and the remedy if there is one."""
    remedy = _REMEDIES.get(error.errno or 0)
    return f"{error.strerror or error}" + (f". {remedy}" if remedy else "")


def cache_fault(error: BaseException) -> InputError | None:
    """The cause and the remedy, if numba's cache of compiled code is to blame."""
    for frame, _ in walk_tb(error.__traceback__):
        # numba passes on whatever pickle or the disk raise, so only the place tells.
        if frame.f_globals.get("__name__") == "numba.core.caching":
            folder = getattr(frame.f_locals.get("self"), "cache_path", None)
            elsewhere = "set NUMBA_CACHE_DIR to a folder with free space"
            if isinstance(error, OSError) or folder is None:
                cause = getattr(error, "strerror", None) or "no folder can be written"
                return InputError(f"cannot keep compiled code ({cause}): {elsewhere}")
            return InputError(
                f"the cache of compiled code is damaged: delete the .nbi and .nbc files in {folder}"
            )
    return None


def machine_fault(error: BaseException) -> InputError | None:
    """The cause and the remedy, if the machine is to blame and not the code or the input."""
    if fault := cache_fault(error):
        return fault
    if isinstance(error, MemoryError):
        return InputError("there is not enough memory for this; use fewer data or smaller sizes")
    if isinstance(error, OSError) and error.errno in _REMEDIES:
        place = error.filename or "the output or a temporary file"
        return InputError(f"{place}: {os_cause(error)}")
    if isinstance(error, FileNotFoundError) and "No usable temporary directory" in str(error):
        return InputError("cannot keep temporary files: set TMPDIR to a folder with free space")
    return None


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Around the import of an optional dependency."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{feature} needs the {extra} extra. In twostate's folder, run: "
            f'pip install ".[{extra}]" (or: uv sync --extra {extra})'
        ) from error
