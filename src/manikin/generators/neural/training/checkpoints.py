"""The state of an unfinished training run, on disk so that it can be taken up again."""

import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from manikin.generators.neural.unfinished import keep


@dataclass(frozen=True)
class Checkpoint:
    path: Path

    def save(self, arrays: dict[str, Any]) -> None:
        keep(self.path, lambda scratch: np.savez(scratch, allow_pickle=False, **arrays))

    def load(self) -> dict[str, Any] | None:
        """None where there is none or it is damaged, since training afresh gives the same."""
        with (
            suppress(OSError, ValueError, EOFError, zipfile.BadZipFile),
            self.path.open("rb") as file,
            np.load(file, allow_pickle=False) as stored,
        ):
            return dict(stored)
        return None
