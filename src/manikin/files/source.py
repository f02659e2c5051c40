"""A table as it was read, and what it takes to write another like it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

import msgspec
import polars as pl
from msgspec.structs import replace

from manikin.schema.hints import Hint
from manikin.schema.structure import Keys

FileFormat = Literal[
    "delimited", "jsonl", "parquet", "xlsx", "xls", "sav", "dta", "xpt", "sas7bdat"
]
Format = FileFormat | Literal["polars", "pandas", "database"]

NESTED = "Nested"  # the type of a column whose cells are lists, held as JSON text
MIXED = "Mixed"  # the type of one that has numbers among its text


class Padding(msgspec.Struct, frozen=True):
    """A column filled with spaces to one width, as databases and SAS export fixed-length text."""

    width: int
    blanks: bool  # whether its empty cells are spaces too


class Dialect(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How delimited text is spelt."""

    separator: str = ","
    encoding: str = "utf_8"
    byte_order_mark: bool = False
    line_ending: str = "\n"
    separator_line: bool = False  # Excel's "sep=;"
    quote: str = '"'
    quoted_header: bool = False
    quoted_columns: tuple[str, ...] = ()  # in quotes even where nothing calls for them
    quoted_gaps: bool = False  # so are their empty cells and NA
    padded: dict[str, Padding] = {}


class Layout(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What stands around the data in delimited text or on a sheet. Titles are never kept."""

    header: bool = True
    unnamed: tuple[str, ...] = ()  # columns whose header cell was blank
    first_row_number: int | None = None  # None without a column of row numbers
    short_header: bool = False  # it has no cell above the first column
    order: tuple[str, ...] = ()  # of the columns, where a code matrix was packed into one


class StoredColumn(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A column as a typed file or a frame held it."""

    type: str = "String"  # the name of a Polars type, NESTED or MIXED
    unit: Literal["ms", "us", "ns"] = "us"
    zone: str | None = None
    digits: tuple[int, int] | None = None  # a decimal's precision and scale
    native: str = (
        ""  # the source's own word for it: a pandas dtype, an SQL type or a display format
    )
    required: bool = False  # NOT NULL in a database
    path: tuple[str, ...] = ()  # the keys that lead to a nested field
    index: bool = False  # of a pandas frame
    numbered: bool = False  # pandas named it with an integer
    label: str = ""
    measure: str = ""  # SPSS's nominal, ordinal or scale
    # These three hold real values, so `Storage.keeping` filters them.
    levels: tuple[str, ...] = ()
    value_labels: dict[str, str] = {}
    missing: tuple[str, ...] = ()


class Storage(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All that is needed to write a table the way the input was. It is saved in the model."""

    format: Format = "delimited"
    name: str = ""  # the table's own, where it came from a folder or a database
    key: tuple[str, ...] = ()  # the primary key of a lone table in a database
    partitioned: bool = False  # a folder of Parquet files that are one table
    suffix: str = ".csv"  # the ending that output should have
    dialect: Dialect = Dialect()
    layout: Layout = Layout()
    columns: dict[str, StoredColumn] = {}

    def keeping(self, levels: Mapping[str, Collection[str]]) -> "Storage":
        """Without any value, or label of a value, but the given ones of each column."""
        columns = {
            name: _keeping(column, set(levels.get(name, ())))
            for name, column in self.columns.items()
        }
        return replace(self, columns=columns)


def _keeping(column: StoredColumn, kept: set[str]) -> StoredColumn:
    return replace(
        column,
        levels=tuple(level for level in column.levels if level in kept),
        value_labels={code: text for code, text in column.value_labels.items() if code in kept},
        missing=tuple(code for code in column.missing if code in kept),
    )


@dataclass(frozen=True)
class Source:
    frame: pl.DataFrame  # text, with null for an empty cell
    storage: Storage
    hints: dict[str, Hint] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # for the user; they quote no cell
    sampled: bool = False  # whether it has only some of the input's patients


@dataclass(frozen=True)
class Sources:
    """The tables of a folder or a database, by name."""

    tables: dict[str, Source]
    keys: dict[str, Keys] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
