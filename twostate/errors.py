"""The one exception that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, option or argument cannot be used. The message names the place and the cause."""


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
