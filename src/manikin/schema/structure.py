"""How the tables of a dataset hang together, and how each is treated."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec
import polars as pl

# patients: one row a patient. events: rows that belong to a patient, through their parents.
# dictionary: rows that describe no patient, such as the titles of codes.
Treatment = Literal["patients", "events", "dictionary", "left out"]

# Added to a table that names its patient only through a parent, and never written.
ADDED_PATIENT = "(patient)"


class Relation(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Columns whose values name a row of another table."""

    columns: tuple[str, ...]
    parent: str
    keys: tuple[str, ...]  # the parent's columns, in the same order
    reason: str = ""


class Place(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table's place among the others."""

    treatment: Treatment
    reason: str = ""
    key: tuple[str, ...] = ()  # the columns that tell its rows apart, if any do
    relations: tuple[Relation, ...] = ()


class Keys(NamedTuple):
    """A table's key and relations, as far as a database or the user gives them."""

    key: tuple[str, ...] = ()
    relations: tuple[Relation, ...] = ()
    complete: bool = False  # whether there are no other relations to find


def key_text(rows: pl.DataFrame | pl.LazyFrame, columns: Sequence[str]) -> pl.Series:
    """One text a row for a key of one column or several. Null where any part is empty."""
    joined = pl.concat_str(pl.selectors.by_name(*columns), separator="\x1f")
    return rows.lazy().select(joined).collect().to_series()
