"""Several tables at once: a folder of files, a database, or data frames by name."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
from msgspec import structs

from manikin.files.databases.address import is_database, local_path
from manikin.files.form import Form
from manikin.files.formats import ENDINGS, GZIP, ending_of
from manikin.files.frames import from_frame
from manikin.files.limits import check_table_count
from manikin.files.partitions import is_read_me, partition_files
from manikin.files.reading import read_table
from manikin.files.source import Source, Sources
from manikin.files.writing import write_table
from manikin.runtime.errors import ManikinError, NoRows
from manikin.runtime.progress import track

# These endings are as often prose as a table.
_MAY_BE_PROSE = (".txt", ".dat", ".data")
_ROWS_AT_ONCE = 2**16


def holds_tables(data: Any) -> bool:
    path = local_path(data)
    is_folder = path is not None and path.is_dir() and not partition_files(path)
    return isinstance(data, Mapping) or is_database(data) or is_folder


def read_tables(data: Any, encoding: str | None = None) -> Sources:
    if isinstance(data, Mapping):
        return _read_frames(data)
    if is_database(data):
        from manikin.files.databases.reading import read_database

        return read_database(data)
    return _read_folder(Path(data).expanduser(), encoding)


def table_files(folder: Path) -> list[Path]:
    tables = [path for path in _visible(folder) if path.is_file() and ending_of(path) in ENDINGS]
    return partition_files(folder) or tables


def table_name(path: Path) -> str:
    cut = len(ending_of(path)) + len(GZIP) * path.name.lower().endswith(GZIP)
    return path.name[: -cut or None]


def _visible(folder: Path) -> list[Path]:
    """Excel keeps a lock file, named ~$..., beside an open workbook."""
    found = (path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$")))
    return [path for path in found if not is_read_me(path)]


def _read_frames(frames: Mapping[Any, Any]) -> Sources:
    check_table_count(len(frames))
    tables, empty = {}, []
    for name, frame in frames.items():
        try:
            tables[str(name)] = _named(from_frame(frame), str(name))
        except NoRows:
            empty.append(str(name))
        except ManikinError as error:
            raise ManikinError(f"{name}: {error}") from None
    if not tables:
        raise ManikinError("The dictionary holds no frame with rows. Give at least one.")
    note = f"Left out, as they have no rows: {', '.join(empty)}."
    return Sources(tables, notes=(note,) * bool(empty))


def _read_folder(folder: Path, encoding: str | None) -> Sources:
    paths = table_files(folder)
    check_table_count(len(paths))
    tables: dict[str, Source] = {}
    skipped = [path.name for path in _visible(folder) if path not in paths]
    notes = []
    for path in track(paths, "Reading", len(paths)):
        name = table_name(path)
        doubtful = ending_of(path) in _MAY_BE_PROSE
        try:
            source = read_table(path, encoding=encoding)
        except NoRows:
            skipped.append(path.name)
            continue
        except ManikinError as error:
            if not doubtful:
                raise
            notes.append(f"Left out, as it cannot be read as a table: {error}")
            continue
        if doubtful and source.frame.width < 2:
            skipped.append(path.name)
        elif name.casefold() in map(str.casefold, tables):
            raise ManikinError(f"Two files in {folder} are both the table {name!r}. Remove one.")
        else:
            tables[name] = _named(source, name)
    if not tables:
        raise ManikinError(f"{folder} holds no table. Give a folder of files such as CSV.")
    if skipped:
        notes.append(f"Left out, as they are no tables with rows: {', '.join(sorted(skipped))}.")
    return Sources(tables, notes=tuple(notes))


def _named(source: Source, name: str) -> Source:
    return replace(source, storage=structs.replace(source.storage, name=name))


def file_name(form: Form) -> str:
    """A table's name comes from a database or a model file, and must not lead out of the folder."""
    safe = "".join(
        "_" if letter in '/\\:*?"<>|' or not letter.isprintable() else letter
        for letter in form.name
    )
    return f"{safe.lstrip('.') or '_'}{form.storage.suffix}"


def file_names(forms: Mapping[str, Form]) -> list[str]:
    """Windows and macOS take two names that differ in letter case for one."""
    first: dict[str, str] = {}
    for form in forms.values():
        if (other := first.setdefault(file_name(form).casefold(), form.name)) != form.name:
            raise ManikinError(
                f"The tables {other!r} and {form.name!r} would share a file. Write to a database."
            )
    return [file_name(form) for form in forms.values()]


def write_tables(
    batches: Iterable[Mapping[str, pl.DataFrame]], forms: Mapping[str, Form], folder: Path
) -> None:
    """Writes straight into the folder, so the caller makes it atomic."""
    with spooled(batches, forms, folder) as texts:
        for name, form in track(forms.items(), "Writing", len(forms)):
            chunks = texts[name].collect_batches(chunk_size=_ROWS_AT_ONCE)
            write_table(chunks, folder / file_name(form), form.storage, form.schema)


@contextmanager
def spooled(
    batches: Iterable[Mapping[str, pl.DataFrame]],
    forms: Mapping[str, Form],
    near: str | PathLike[str] | None = None,
) -> Iterator[dict[str, pl.LazyFrame]]:
    """Rows come patient by patient and are written table by table, so they wait on disk."""
    with tempfile.TemporaryDirectory(prefix=".manikin-", dir=near) as scratch:
        parts: dict[str, list[Path]] = {name: [] for name in forms}
        for number, batch in enumerate(batches):
            for place, (name, form) in enumerate(forms.items()):
                if name in batch:
                    parts[name].append(Path(scratch) / f"{place}-{number}")
                    rows = batch[name][list(form.schema.columns)]
                    rows.write_ipc(parts[name][-1], compression="lz4")
        yield {
            name: pl.scan_ipc(parts[name], glob=False)
            if parts[name]
            else form.schema.empty().lazy()
            for name, form in forms.items()
        }
