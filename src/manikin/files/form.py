"""What it takes to write a table the way the input had it."""

from dataclasses import dataclass

from manikin.files.source import Storage
from manikin.schema.dataset import TableSchema
from manikin.schema.structure import Place


@dataclass(frozen=True)
class Form:
    schema: TableSchema
    storage: Storage
    place: Place | None = None  # None for a lone table
