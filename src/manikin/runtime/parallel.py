"""The one parallel map. It uses threads, since NumPy, Polars and LightGBM release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from threadpoolctl import threadpool_limits

from manikin.runtime.progress import listening

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


def worker_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_worker() -> bool:
    return getattr(_thread, "is_worker", False)


def as_worker(work: Callable[[Item], Result], item: Item) -> Result:
    """Others have the remaining cores, so this work keeps to its own thread."""
    before, _thread.is_worker = in_worker(), True
    try:
        return work(item)
    finally:
        _thread.is_worker = before


def one_blas_thread() -> AbstractContextManager[object]:
    """More gain little on our matrices, idle ones spin, and sums round otherwise."""
    return nullcontext() if in_worker() else threadpool_limits(1, "blas")


def parallel_map(
    work: Callable[[Item], Result], items: Iterable[Item], *, ahead: int | None = None
) -> Iterator[Result]:
    """Results in the order of the items. Inside a worker it runs in turn, so it can be nested.

    `ahead` bounds the results that wait in memory, and so allows endless items.
    """
    if in_worker():
        yield from map(work, items)
        return
    pool, abandoned = ThreadPoolExecutor(worker_count()), threading.Event()

    def give_up(*_: object) -> None:
        """Long work, such as a training run, ends at its next report once nobody waits for it."""
        if abandoned.is_set():
            raise CancelledError

    def watched(item: Item) -> Result:
        with listening(give_up):
            return work(item)

    with one_blas_thread():
        try:
            yield from in_order(lambda item: pool.submit(as_worker, watched, item), items, ahead)
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)


def in_order(
    submit: Callable[[Item], Future[Result]], items: Iterable[Item], ahead: int | None
) -> Iterator[Result]:
    waiting: deque[Future[Result]] = deque()
    for item in items:
        waiting.append(submit(item))
        if ahead is not None and len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
