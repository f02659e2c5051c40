"""Progress of long work. The library reports it, and an interface may listen."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

# Called with the step's name, the amount done and the total. It cancels the work by raising.
Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(step: str, done: int, total: int) -> None:
    if listener := _listener.get():
        listener(step, done, total)


def track(items: Iterable[Item], step: str, total: int) -> Iterator[Item]:
    report(step, 0, total)
    for done, item in enumerate(items, 1):
        report(step, done, total)
        yield item
