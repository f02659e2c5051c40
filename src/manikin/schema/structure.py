"""How the tables of a dataset hang together, and how each is treated."""

from typing import Literal

import msgspec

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
