"""`export_fhir`."""

from os import PathLike
from pathlib import Path
from typing import Any

from manikin.files.databases.address import local_path
from manikin.files.fhir.mapping import mapped_rows, read_mapping
from manikin.files.fhir.omop import omop_rows
from manikin.files.fhir.writing import FILE_NAMES, write_resources
from manikin.files.folders import holds_tables, read_tables, table_name
from manikin.files.source import Source
from manikin.runtime.atomic import atomic_folder, check_output_folder
from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import LONE_TABLE
from manikin.schema.linking.kinds import is_omop
from manikin.studies.inputs import files_read, read_source


def export_fhir(
    data: Any,
    output: str | PathLike[str],
    *,
    mapping: str | PathLike[str] | None = None,
    zone: str = "UTC",
    force: bool = False,
) -> dict[str, tuple[int, int]]:
    """Write the rows, unchanged, as FHIR R4 NDJSON. Without `mapping` they must follow OMOP.

    Gives, for each resource, how many were written and how many rows had no known patient.
    """
    folder = Path(output)
    check_output_folder(folder, force=force, inputs=files_read(data, {}), contents=FILE_NAMES)
    given = None if mapping is None else read_mapping(Path(mapping))
    tables = read_tables(data).tables if holds_tables(data) else _lone_table(data)
    if given is not None:
        rows = mapped_rows(given, tables, zone)
    elif is_omop({name: source.frame for name, source in tables.items()}):
        rows = omop_rows(tables, zone)
    else:
        raise ManikinError("The tables do not follow OMOP. Say what they hold with --mapping.")
    with atomic_folder(folder, FILE_NAMES) as fresh:
        return write_resources(rows, fresh)


def _lone_table(data: Any) -> dict[str, Source]:
    """A file's table has the name that it would have in a folder."""
    path = local_path(data)
    return {table_name(path) if path else LONE_TABLE: read_source(data)}
