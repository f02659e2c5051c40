"""The one parallel map. It uses threads, since NumPy, Polars and LightGBM release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKER = "manikin-worker"


def worker_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_worker() -> bool:
    return threading.current_thread().name.startswith(_WORKER)


def one_blas_thread() -> AbstractContextManager[object]:
    """Our matrices are too small to gain from more, and idle BLAS threads spin."""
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
    pool = ThreadPoolExecutor(worker_count(), _WORKER)
    waiting: deque[Future[Result]] = deque()
    with one_blas_thread():
        try:
            for item in items:
                waiting.append(pool.submit(work, item))
                if ahead is not None and len(waiting) > ahead:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
