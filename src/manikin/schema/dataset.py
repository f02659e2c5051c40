"""A dataset is tables and their schemas. One table is the simple case."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import msgspec
import numpy as np
import polars as pl

from manikin.runtime.arrays import Flags, Integers
from manikin.schema.kinds import AnyKind
from manikin.schema.kinds.base import Learned
from manikin.schema.rules.rule import Rule
from manikin.schema.structure import Place
from manikin.schema.values import Values

FILLED = "filled"
# A file's name may itself identify someone, so a lone table is never named after it.
LONE_TABLE = "table"


class TableSchema(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    columns: dict[str, AnyKind]
    patient: str | None = None  # the column that tells whose row it is
    rules: tuple[Rule, ...] = ()

    def empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=dict.fromkeys(self.columns, pl.String))


class ValuesByColumn(Mapping[str, Values]):
    """Reads each column once, when first asked. A replaced column is just FILLED or empty."""

    def __init__(self, frame: pl.DataFrame, schema: TableSchema) -> None:
        self._frame, self._kinds = frame, schema.columns
        self._read: dict[str, Values] = {}

    def __getitem__(self, name: str) -> Values:
        if name not in self._read:
            kind, cells = self._kinds[name], self._frame[name]
            if isinstance(kind, Learned):
                self._read[name] = kind.read(cells)
            else:
                empty = cells.is_null().to_numpy().astype(np.int32)
                self._read[name] = Values.of_labels(empty, (FILLED, None))
        return self._read[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)


@dataclass(frozen=True)
class Table:
    """Rows as text, exactly as the input wrote them, with null for an empty cell."""

    frame: pl.DataFrame
    schema: TableSchema

    def __len__(self) -> int:
        return self.frame.height

    @cached_property
    def values(self) -> Mapping[str, Values]:
        return ValuesByColumn(self.frame, self.schema)

    @cached_property
    def patients(self) -> Integers | None:
        """Each row's patient, numbered from 0, or None where no patient has two rows."""
        if self.schema.patient is None:
            return None
        keys = self.frame[self.schema.patient]
        if keys.drop_nulls().n_unique() == keys.count():
            return None
        # Rows without a key could all be one person's, so they count as one.
        return keys.fill_null("").rank("dense").to_numpy().astype(np.int64) - 1

    @property
    def patient_count(self) -> int:
        return len(self) if self.patients is None else int(self.patients.max()) + 1

    def with_rules(self, rules: tuple[Rule, ...]) -> "Table":
        table = Table(self.frame, msgspec.structs.replace(self.schema, rules=rules))
        # The columns that were read already need no second reading.
        table.__dict__["values"] = self.values
        return table

    def take(self, rows: Integers | Flags) -> "Table":
        positions = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        return replace(self, frame=self.frame[positions.astype(np.int64)])

    def folds(self, count: int, random: np.random.Generator) -> Integers:
        """A fold from 0 to count - 1 for each row. A patient's rows stay together."""
        by_patient = random.permutation(self.patient_count) % count
        return by_patient if self.patients is None else by_patient[self.patients]


@dataclass(frozen=True)
class Dataset:
    tables: Mapping[str, Table]
    describes_real_people: bool = True
    # Of linked tables, parents first. Empty for a lone table.
    places: Mapping[str, Place] = field(default_factory=dict)
    # The kinds and rules of a lone table as the user wrote them, where they are public.
    declared: TableSchema | None = None
    sampled: bool = False  # whether the input was too large, and these are some of its patients

    @property
    def table(self) -> Table:
        """The table of a dataset that has one."""
        (table,) = self.tables.values()
        return table
