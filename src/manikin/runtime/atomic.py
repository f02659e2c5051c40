"""Output appears whole or not at all, and never in place of an input."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from manikin.runtime.errors import ManikinError

NAMES_FILE = "file-names.csv"  # from a release's new file names back to the old ones
# All that a command leaves in its output folder. Anything else there is the user's, and stays.
FOLDER_CONTENTS = ("release", "withheld", "report.html", "report.pdf", "report.json", NAMES_FILE)


def check_output_file(path: Path, *, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse now, before the work, what could not be written after it."""
    if path.is_dir():
        raise ManikinError(f"{path} is a folder. Give the name of a file.")
    _check_replaceable(path, force, inputs)


def check_output_folder(
    folder: Path,
    *,
    force: bool,
    inputs: Iterable[Path] = (),
    contents: Sequence[str] = FOLDER_CONTENTS,
) -> None:
    if folder.exists() and not folder.is_dir():
        raise ManikinError(f"{folder} is a file. Give the name of a folder.")
    inputs = list(inputs)
    for name in contents:
        _check_replaceable(folder / name, force, inputs)


def _check_replaceable(path: Path, force: bool, inputs: Iterable[Path]) -> None:
    if not path.exists():
        return
    for source in inputs:
        if source.exists() and any(map(path.samefile, [source, *source.resolve().parents])):
            raise ManikinError(f"Writing {path} would replace an input. Choose another output.")
    if not force:
        raise ManikinError(f"{path} already exists. Choose another output, or add --force.")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Gives a scratch path of the same name, which takes the place of `path` on success."""
    with _scratch_in(path.parent, path) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


@contextmanager
def atomic_folder(folder: Path, contents: Sequence[str] = FOLDER_CONTENTS) -> Iterator[Path]:
    """Gives a scratch folder. On success its contents replace an earlier run's in `folder`."""
    with _scratch_in(folder if folder.is_dir() else folder.parent, folder) as scratch:
        fresh = scratch / "fresh"
        fresh.mkdir()
        yield fresh
        if not folder.is_dir():
            fresh.rename(folder)
            return
        # The release leaves first and arrives last, so it never stands beside another's report.
        for name in contents:
            if (folder / name).exists():
                (folder / name).rename(scratch / f"earlier {name}")
        for name in reversed(contents):
            if (fresh / name).exists():
                (fresh / name).rename(folder / name)


@contextmanager
def _scratch_in(parent: Path, goal: Path) -> Iterator[Path]:
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".manikin-", dir=parent) as scratch:
            yield Path(scratch)
    except OSError as error:
        cause = error.strerror or str(error)
        raise ManikinError(f"Cannot write {goal}: {cause}. Choose another place.") from error
