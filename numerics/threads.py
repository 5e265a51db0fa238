"""Shares blocks of work among the cores, or NUMBA_NUM_THREADS of them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Outcome = TypeVar("Outcome")


def thread_count() -> int:
    return int(numba.config.NUMBA_NUM_THREADS)


def for_each_block(work: Callable[[int], None], blocks: int) -> None:
    """The threads end with the call, which keeps a later fork safe."""
    threads = min(blocks, thread_count())

    def share(thread: int) -> None:
        for block in range(thread, blocks, threads):
            work(block)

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
