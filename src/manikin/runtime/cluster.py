"""Large pieces of work, on this machine's cores or on a Dask cluster, with the same results."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from manikin.runtime.errors import ManikinError
from manikin.runtime.extras import require
from manikin.runtime.parallel import (
    as_worker,
    in_order,
    one_blas_thread,
    parallel_map,
    worker_count,
)

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 15
_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Inside this block, large jobs run on the Dask scheduler at that address. None is here."""
    if address is None:
        yield
        return
    distributed = require("distributed", extra="cluster", needed_for="--cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError):
        raise ManikinError(
            f"Cannot reach a Dask scheduler at {address}. Check the address, and the TLS settings."
        ) from None
    token = _client.set(client)
    try:
        with client:
            _check_workers(client, address)
            yield
    except (distributed.KilledWorker, CancelledError) as error:
        raise ManikinError(
            f"The cluster lost a piece of work ({type(error).__name__}). Check that its scheduler "
            "runs and that its workers have memory enough."
        ) from None
    finally:
        _client.reset(token)


def spread(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Results in order, few at a time. `work` and all that it refers to is sent once."""
    if (client := _client.get()) is None:
        return parallel_map(work, items, ahead=2 * worker_count())
    # As a task it can be made again, which scattered data cannot when its worker dies.
    shared = client.submit(_unwrapped, _Sealed(work), pure=False)

    def submit(item: Item) -> Future[tuple[Result, Exception | None]]:
        return client.submit(_attempt, shared, _Sealed(item), pure=False)

    ahead = 2 * max(sum(client.nthreads().values()), 1)
    return map(_raised, in_order(submit, items, ahead))


class _Sealed:
    """Dask would look inside a list or a tuple for tasks."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents


def _unwrapped(sealed: _Sealed) -> Any:
    return sealed.contents


def _attempt(
    work: Callable[[Item], Result], item: _Sealed
) -> tuple[Result | None, Exception | None]:
    """An error comes back as a result, since a worker would log its message and the arguments."""
    try:
        with one_blas_thread():
            return as_worker(work, item.contents), None
    except Exception as error:
        return None, error


def _raised(outcome: tuple[Result, Exception | None]) -> Result:
    result, error = outcome
    if error is not None:
        raise error
    return result


def _check_workers(client: Any, address: str) -> None:
    def installed() -> str:
        from importlib.metadata import version

        return version("manikin")

    found = client.run(installed, on_error="return")
    if not found:
        raise ManikinError(f"The scheduler at {address} has no workers. Start some first.")
    if any(theirs != installed() for theirs in found.values()):
        raise ManikinError(f"Every worker needs Manikin {installed()}. Install it there.")
