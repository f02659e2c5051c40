"""The files of one form. Each arrives in a request of its own, and keeps its name."""

import filecmp
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from werkzeug.security import safe_join

from manikin.runtime.errors import ManikinError
from manikin.web.jobs import OUTPUT, SCHEMA

MEGABYTE = 2**20
FIELDS = ("data", "synthetic", "holdout", "schema", "dictionary", "key", "profile")
ARRIVALS = "arrivals"
_RESERVED = (*FIELDS, ARRIVALS, OUTPUT, SCHEMA)
_DEEPEST = 50


def too_large(megabytes: int) -> str:
    return (
        f"These files weigh more than the limit of {megabytes:,} MB. Start `manikin ui` with a "
        "larger --max-upload, or use the command line."
    )


@dataclass
class Upload:
    folder: Path
    megabytes: int
    size: int = 0

    def receive(self, field: str, name: str, contents: IO[bytes], size: int) -> None:
        """`name` has the file's folders too, where a folder was given."""
        self.size += size
        if self.size > self.megabytes * MEGABYTE:
            raise ManikinError(too_large(self.megabytes))
        parts = name.split("/")
        joined = safe_join(str(self.folder / ARRIVALS / field), name)
        if joined is None or {"", ".", ".."} & set(parts) or "\0" in name or len(parts) > _DEEPEST:
            raise ManikinError("A file's name cannot be used, or it lies too deep. Rename it.")
        try:
            Path(joined).parent.mkdir(parents=True, exist_ok=True)
            with Path(joined).open("xb") as file:
                shutil.copyfileobj(contents, file)
        except FileExistsError:
            raise ManikinError("Two of the files have the same name. Rename one.") from None

    def place(self, field: str) -> str | None:
        """Move a field's files to where a command will read them, and give their path there."""
        arrived = self.folder / ARRIVALS / field
        if not arrived.exists():
            return None
        first, *others = arrived.iterdir()
        # A leading dash would be read as a flag, and a tilde as the home folder.
        is_free = first.name[0] not in "-~" and first.name.casefold() not in _RESERVED
        if not others and is_free and not (self.folder / first.name).exists():
            return first.rename(self.folder / first.name).name
        arrived.rename(self.folder / field)
        return field if others else f"{field}/{first.name}"

    def need(self, field: str, what: str) -> str:
        if (path := self.place(field)) is None:
            raise ManikinError(f"Choose {what} first.")
        return path

    def remove_copies(self, original: str) -> None:
        kept = self.folder / original
        for file in list(self.folder.rglob("*")):
            if file != kept and filecmp.cmp(file, kept, shallow=False):
                file.unlink()

    def discard(self) -> None:
        shutil.rmtree(self.folder)
