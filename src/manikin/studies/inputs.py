"""From what the user hands over to a dataset: read it, infer its kinds and find its rules."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec import structs

from manikin.files.databases.address import local_path, shown
from manikin.files.folders import holds_tables, read_tables, table_files
from manikin.files.frames import from_frame
from manikin.files.limits import check_cells
from manikin.files.partitions import partition_files, read_partitions
from manikin.files.reading import read_table
from manikin.files.source import Source, Sources, Storage
from manikin.runtime.errors import ManikinError
from manikin.schema.codes.unpacking import code_sets
from manikin.schema.dataset import LONE_TABLE, Dataset, TableSchema
from manikin.schema.structure import Keys
from manikin.schema.toml import SchemaFile, read_schema
from manikin.studies.code_cells import Cells, pack_like, read_cells
from manikin.studies.code_inputs import Settler
from manikin.studies.linked_inputs import settle_tables


@dataclass(frozen=True)
class Input:
    dataset: Dataset
    storages: Mapping[str, Storage]  # by table
    origin: str  # the input's path or address, without a password; empty for frames
    notes: tuple[str, ...]
    files: tuple[Path, ...]  # all that were read, and so must not be written over

    @property
    def storage(self) -> Storage:
        """That of a lone table."""
        return self.storages[LONE_TABLE]


def files_read(data: Any, reading: Mapping[str, Any]) -> tuple[Path, ...]:
    """The files that `open_input(data, **reading)` reads."""
    paths = filter(None, map(local_path, (data, reading.get("schema"), reading.get("dictionary"))))
    return tuple(
        file for path in paths for file in (table_files(path) if path.is_dir() else [path])
    )


def read_source(
    data: Any,
    *,
    sheet: str | None = None,
    dictionary: str | PathLike[str] | None = None,
    encoding: str | None = None,
    patient: str | None = None,
) -> Source:
    """One table. `data` is a path, a URL, or a Polars or pandas frame."""
    if holds_tables(data):
        return _only_table(read_tables(data, encoding))
    if not isinstance(data, str | PathLike):
        return from_frame(data)
    if Path(data).is_dir():
        return read_partitions(partition_files(Path(data)), patient)
    beside = None if dictionary is None else Path(dictionary)
    return read_table(Path(data), sheet=sheet, dictionary=beside, encoding=encoding)


def read_like(
    data: Any, real: TableSchema, what: str, encoding: str | None = None, **reading: Any
) -> Source:
    """A table that is to be compared with the real one, so with its codes packed as those are."""
    read = partial(read_source, data, encoding=encoding, **reading)
    if not code_sets(real):
        return read()
    return pack_like(read_cells(data, encoding, read), real, what)


def open_input(
    data: Any,
    *,
    schema: str | PathLike[str] | TableSchema | None = None,
    patient: str | None = None,
    sheet: str | None = None,
    dictionary: str | PathLike[str] | None = None,
    encoding: str | None = None,
    code_prefix: int | None = None,
    strict: bool = True,
    method: str | None = None,
    named: Collection[str] = (),
) -> Input:
    """Without `strict`, a column that needs the user's word is listed instead of refused.

    What is taken for a code matrix depends on the `method` and the columns that were `named`.
    """
    given = _given_schema(schema)
    notes: tuple[str, ...] = ()
    origin = shown(data) if isinstance(data, str | PathLike) else ""
    files = files_read(data, {"schema": schema, "dictionary": dictionary})
    if not holds_tables(data):
        read = partial(
            read_source,
            data,
            sheet=sheet,
            dictionary=dictionary,
            encoding=encoding,
            patient=patient or given.patient,
        )
        cells = Cells(read()) if sheet or dictionary else read_cells(data, encoding, read)
    elif sheet or dictionary:
        raise ManikinError("--sheet and --dictionary are for one file. Give the file itself.")
    elif len((sources := read_tables(data, encoding)).tables) > 1:
        if code_prefix:
            raise ManikinError("--code-prefix is for a code matrix in one table. Leave it out.")
        dataset, more = settle_tables(sources, given, patient, strict)
        storages = {name: sources.tables[name].storage for name in dataset.tables}
        return Input(dataset, storages, origin, (*sources.notes, *more), files)
    else:
        cells, notes = Cells(_only_table(sources)), sources.notes
    if given.tables:
        raise ManikinError("The schema is that of several tables. Give their folder as the input.")
    settler = Settler(cells, given, patient or given.patient, strict, code_prefix, method, named)
    table, source, doubts = settler.settle()
    notes = (*notes, *source.notes, *doubts)
    declared = TableSchema(columns=settler.plain_kinds, rules=given.rules) if given.public else None
    dataset = Dataset({LONE_TABLE: table}, declared=declared, sampled=source.sampled)
    return Input(dataset, {LONE_TABLE: source.storage}, origin, notes, files)


def _only_table(sources: Sources) -> Source:
    if len(sources.tables) != 1:
        raise ManikinError(
            f"One table is wanted, and there are {len(sources.tables)}. Give its file."
        )
    ((name, source),) = sources.tables.items()
    check_cells(source.frame)
    key = sources.keys.get(name, Keys()).key
    return replace(source, storage=structs.replace(source.storage, key=key))


def _given_schema(schema: str | PathLike[str] | TableSchema | None) -> SchemaFile:
    if isinstance(schema, TableSchema):
        return SchemaFile(find_rules=False, public=False, **structs.asdict(schema))
    return SchemaFile() if schema is None else read_schema(Path(schema))
