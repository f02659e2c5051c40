"""What it takes to write a table the way the input had it."""

from dataclasses import dataclass, replace

from msgspec import structs

from manikin.files.source import Storage
from manikin.schema.dataset import TableSchema
from manikin.schema.structure import ADDED_PATIENT, Place, Relation


@dataclass(frozen=True)
class Form:
    schema: TableSchema
    storage: Storage
    place: Place | None = None  # None for a lone table

    @property
    def name(self) -> str:
        return self.storage.name or "synthetic"

    @property
    def key(self) -> tuple[str, ...]:
        return self.place.key if self.place else self.storage.key

    @property
    def relations(self) -> tuple[Relation, ...]:
        return self.place.relations if self.place else ()

    def written(self) -> "Form":
        """Without the column that Manikin added."""
        columns = {
            name: kind for name, kind in self.schema.columns.items() if name != ADDED_PATIENT
        }
        return replace(self, schema=structs.replace(self.schema, columns=columns))
