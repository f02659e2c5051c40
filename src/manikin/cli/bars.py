"""Progress bars for a terminal."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from manikin.runtime.progress import listening

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 1  # quick work shows nothing


class _Bars:
    """Shows the step that reported last, and clears it when that is done."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._display: Progress | None = None

    def __call__(self, step: str, done: int, total: int) -> None:
        if done >= total:
            self.clear()
        elif time.monotonic() - self._started > _QUIET_SECONDS:
            display = self._display or self._open()
            display.update(display.task_ids[0], description=step, completed=done, total=total)

    def clear(self) -> None:
        if self._display:
            self._display.stop()
            self._display = None

    def _open(self) -> "Progress":
        from rich.console import Console
        from rich.progress import Progress

        self._display = Progress(console=Console(stderr=True), transient=True)
        self._display.add_task("")
        self._display.start()
        return self._display


@contextmanager
def progress_bars() -> Iterator[None]:
    bars = _Bars()
    try:
        with listening(bars):
            yield
    finally:
        bars.clear()
