"""Sends rows to a file, a folder or a database, whole or not at all."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

import polars as pl

from manikin.files.databases.address import is_database, local_path
from manikin.files.folders import file_names, spooled, write_tables
from manikin.files.form import Form
from manikin.files.formats import ENDINGS, ending_of
from manikin.files.parquet import SHARDS, write_parquet
from manikin.files.writing import write_table
from manikin.runtime.atomic import (
    atomic_file,
    atomic_folder,
    check_output_file,
    check_output_folder,
)
from manikin.runtime.errors import ManikinError

Batches = Iterable[Mapping[str, pl.DataFrame]]


def write_output(
    batches: Batches,
    forms: Mapping[str, Form],
    place: str | PathLike[str],
    *,
    force: bool,
    inputs: Iterable[Path] = (),
) -> None:
    """No batch is asked for until the place is known to be free."""
    forms = {name: form.written() for name, form in forms.items()}
    if is_database(place):
        _to_database(batches, forms, place, force, inputs)
    elif ending_of(Path(place)) not in ENDINGS and any(
        f.storage.partitioned for f in forms.values()
    ):
        _to_shards(batches, forms, Path(place), force, inputs)
    elif ending_of(Path(place)) in ENDINGS or not all(f.storage.name for f in forms.values()):
        _to_file(batches, forms, Path(place), force, inputs)
    else:
        names = file_names(forms)
        check_output_folder(Path(place), force=force, inputs=inputs, contents=names)
        with atomic_folder(Path(place), names) as fresh:
            write_tables(batches, forms, fresh)


def _to_file(
    batches: Batches, forms: Mapping[str, Form], path: Path, force: bool, inputs: Iterable[Path]
) -> None:
    if len(forms) > 1:
        raise ManikinError(
            f"There are {len(forms)} tables, which do not fit in {path.name}. Name a folder, an "
            "SQLite file that ends in .db, or a database URL."
        )
    ((name, form),) = forms.items()
    check_output_file(path, force=force, inputs=inputs)
    with atomic_file(path) as scratch:
        chunks = (batch[name] for batch in batches if name in batch)
        write_table(chunks, scratch, form.storage, form.schema)


def _to_shards(
    batches: Batches, forms: Mapping[str, Form], folder: Path, force: bool, inputs: Iterable[Path]
) -> None:
    ((name, form),) = forms.items()
    names = [path.name for path in folder.glob(SHARDS)]
    check_output_folder(folder, force=force, inputs=inputs, contents=names)
    with atomic_folder(folder, names) as fresh:
        write_parquet((b[name] for b in batches if name in b), fresh, form.storage, form.schema)
        names += [path.name for path in fresh.iterdir() if path.name not in names]


def _to_database(
    batches: Batches,
    forms: Mapping[str, Form],
    place: str | PathLike[str],
    force: bool,
    inputs: Iterable[Path],
) -> None:
    from manikin.files.databases.writing import check_free, write_database

    path = local_path(place)
    if path is not None:
        check_output_file(path, force=True, inputs=inputs)
    is_new_file = path is not None and not path.exists()
    if not (force or is_new_file):
        check_free(forms, place)
    with spooled(batches, forms) as texts:
        if path is not None and is_new_file:
            with atomic_file(path) as scratch:
                write_database(texts, forms, scratch, force)
        else:
            write_database(texts, forms, place, force)
