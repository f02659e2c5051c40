"""One command at work in a folder of its own, and what it leaves for the user."""

import json
import shutil
import threading
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from manikin.runtime.child import PROGRESS, failure_reason, start_command
from manikin.runtime.errors import ManikinError

OUTPUT, SCHEMA = "out", "schema.toml"
RELEASE = f"{OUTPUT}/release"
# All that can be downloaded. Withheld files are not, and only the release is ever packed.
_DOWNLOADS = {
    "release": f"{OUTPUT}/release.zip",
    "report": f"{OUTPUT}/report.html",
    "pdf": f"{OUTPUT}/report.pdf",
    "key": f"{OUTPUT}/*.key",
    "names": f"{OUTPUT}/file-names.csv",
}

State = Literal["running", "done", "stopped", "cancelled"]


class Job:
    def __init__(self, arguments: Sequence[str], folder: Path, back: str) -> None:
        """`back` is the address of the form that started it."""
        self.arguments, self.folder, self.back = arguments, folder, back
        self.flow, self.subject = arguments[0], Path(arguments[1]).name
        self.started = datetime.now()
        self.state: State = "running"
        self.progress = ("Starting", 0, 0)  # the step, the amount done and the total
        self.lines: list[str] = []
        self.error = ""
        self._cancelled = False
        self._child = start_command(arguments, folder)
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def cancel(self) -> None:
        self._cancelled = True
        self._child.kill()
        self._watcher.join()

    @property
    def downloads(self) -> dict[str, Path]:
        places = {"schema": SCHEMA, **(_DOWNLOADS if self.state == "done" else {})}
        return {name: file for name, place in places.items() for file in self.folder.glob(place)}

    @property
    def report(self) -> dict[str, Any]:
        """Empty for a cohort, which has none."""
        path = self.folder / OUTPUT / "report.json"
        return json.loads(path.read_bytes()) if path.exists() else {}

    def _watch(self) -> None:
        try:
            self._follow()
            self.state = "done"
        except (ManikinError, OSError) as error:
            self.error = explain(error)
            self.state = "cancelled" if self._cancelled else "stopped"

    def _follow(self) -> None:
        with self._child as child:
            assert child.stdout is not None
            for line in child.stdout:
                if line.startswith(PROGRESS):
                    step, done, total = line.removeprefix(PROGRESS).rsplit("\t", 2)
                    self.progress = (step, int(done), int(total))
                else:
                    self.lines.append(line.rstrip())
            status = child.wait()
        if self._cancelled or status not in (0, 1) or not (self.folder / OUTPUT).exists():
            raise ManikinError(failure_reason(self.lines, status))
        if (release := self.folder / RELEASE).is_dir():
            self.progress = ("Packing the release", 0, 0)
            shutil.make_archive(str(release), "zip", release)


def explain(error: BaseException) -> str:
    """For the user, without the message of a library, which may hold a real value."""
    if isinstance(error, ManikinError):
        return str(error)
    if isinstance(error, OSError):
        return f"A file could not be stored: {error.strerror}. Check its name, and the free space."
    return f"Manikin broke with {type(error).__name__}. Please report what you were doing."
