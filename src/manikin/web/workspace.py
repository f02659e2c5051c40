"""The private folder that holds every upload and result, and the work that is in it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import filelock

from manikin.web.drafts import Draft
from manikin.web.jobs import Job
from manikin.web.uploads import Upload

_PREFIX, _LOCK = "manikin-ui-", "in-use"


@dataclass
class Workspace:
    folder: Path
    megabytes: int  # the limit of one upload
    uploads: dict[str, Upload] = field(default_factory=dict)
    drafts: dict[int, Draft] = field(default_factory=dict)
    jobs: dict[int, Job] = field(default_factory=dict)
    numbers: Iterator[int] = field(default_factory=lambda: count(1))

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def upload(self, name: str) -> Upload:
        if name not in self.uploads:
            self.uploads[name] = Upload(self.new_folder(), self.megabytes)
        return self.uploads[name]


@contextmanager
def open_workspace(megabytes: int) -> Iterator[Workspace]:
    _sweep()
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX) as folder,
        filelock.FileLock(Path(folder, _LOCK)),
    ):
        workspace = Workspace(Path(folder), megabytes)
        try:
            yield workspace
        finally:
            for job in list(workspace.jobs.values()):
                job.cancel()


def _sweep() -> None:
    """Delete what a page left when it was killed outright, or the power failed."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(OSError):  # a lock that is held, or another user's folder
            filelock.FileLock(lock, blocking=False).acquire().lock.release()
            shutil.rmtree(lock.parent)
