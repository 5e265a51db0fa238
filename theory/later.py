"""A sequence that waits to be made."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any


class Later(Sequence):
    """A tuple that is made when first read. Steps and limits cost more than the result does."""

    def __init__(self, make: Callable[[], Iterable[Any]]) -> None:
        self._make = make

    @cached_property
    def _items(self) -> tuple[Any, ...]:
        return tuple(self._make())

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self._items,)
