"""pydicom and Pillow quote a faulty value in their warnings, and pydicom in its log too."""

import logging
import threading
import warnings
from contextlib import ContextDecorator, ExitStack


class _Silence(ContextDecorator):
    """Warnings and logs belong to the whole process, so it lasts while any thread is inside."""

    def __init__(self) -> None:
        self._lock, self._inside, self._undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._undo.enter_context(warnings.catch_warnings(action="ignore"))
                self._undo.callback(logging.disable, logging.root.manager.disable)
                logging.disable()
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._undo.close()


quietly = _Silence()
