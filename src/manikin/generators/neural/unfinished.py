"""Where unfinished training waits. It is learned from real data, so only its user may read it."""

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from manikin.runtime.atomic import atomic_file
from manikin.runtime.errors import ManikinError

VERSION = 1  # part of every name, so that no other version's file is ever opened
KEPT_DAYS = 7
_PREFIX = "manikin-unfinished-"


def place_for(*causes: object, suffix: str) -> Path:
    """A file named after all that decides the result: data, settings and seed."""

    def digest(array: Any) -> tuple[object, ...]:
        return array.shape, hashlib.sha256(np.ascontiguousarray(array).data).digest()

    key = hashlib.sha256(msgspec.msgpack.encode((VERSION, causes), enc_hook=digest)).hexdigest()
    return _folder() / f"{_PREFIX}{key}{suffix}"


def keep(path: Path, write: Callable[[Path], object]) -> None:
    """A full or read-only disk costs the chance to resume, and not the run."""
    with suppress(OSError, ManikinError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with atomic_file(path) as scratch:
            scratch.touch(0o600)
            write(scratch)


def discard(path: Path) -> None:
    """Removes it, and whatever was abandoned long ago."""
    with suppress(OSError):
        path.unlink(missing_ok=True)
        # A run that was killed while it wrote leaves its file one folder down.
        for other in [*path.parent.glob(f"{_PREFIX}*"), *path.parent.glob(f".*/{_PREFIX}*")]:
            if time.time() - other.stat().st_mtime > KEPT_DAYS * 86_400:
                other.unlink()


def _folder() -> Path:
    chosen = os.environ.get("MANIKIN_CHECKPOINTS")
    return Path(chosen or os.path.expanduser("~/.cache/manikin"))  # noqa: PTH111, as there may be no home
