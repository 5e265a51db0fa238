"""Shares blocks of work among the cores, or NUMBA_NUM_THREADS of them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from threading import Lock
from typing import TypeVar

import numba

Outcome = TypeVar("Outcome")
_lock = Lock()
_lent: list[object] = []
"""For each core that works besides the first, the call that took it."""


def thread_count() -> int:
    return int(numba.config.NUMBA_NUM_THREADS)


def for_each_block(work: Callable[[int], None], blocks: int) -> None:
    """Each thread takes the next block when it is free. Work may share its own blocks in turn,
    among the cores that are idle then. The threads end with the call, so a later fork is safe."""
    with _lock:
        threads = max(min(blocks, thread_count() - len(_lent)), 1)
        _lent.extend([call := object()] * (threads - 1))
    later = iter(range(threads, blocks))

    def share(first: int) -> None:
        try:
            for block in chain(range(first, blocks)[:1], later):
                work(block)
        finally:
            list(later)  # after an error, nothing more begins
            with _lock, suppress(ValueError):  # the last thread to end is the caller's own core
                _lent.remove(call)

    if threads == 1:
        share(0)
        return
    with ThreadPoolExecutor(threads - 1) as pool:
        others = pool.map(share, range(1, threads))
        share(0)
        list(others)


def each_of(work: Callable[[int], Outcome], blocks: int, is_large: bool) -> list[Outcome]:
    """The outcomes, in order. Work that is not large would not repay starting threads."""
    if not is_large:
        return [*map(work, range(blocks))]
    outcomes: dict[int, Outcome] = {}
    for_each_block(lambda block: outcomes.update({block: work(block)}), blocks)
    return [outcomes[block] for block in range(blocks)]
