"""Find the column that tells whose row it is, in a table where people have several rows."""

from collections.abc import Mapping

import polars as pl

from manikin.schema.kinds import (
    AnyKind,
    Category,
    Code,
    Email,
    Identifier,
    Name,
    NhsNumber,
    Number,
    SocialSecurity,
)
from manikin.schema.recognition.column import Column
from manikin.schema.recognition.header import CODED, MEASURE, STAFF
from manikin.schema.recognition.identifiers import PATIENT_KEY, RECORD_KEY
from manikin.schema.recognition.text import KIN

_VISIT = r"encounter|visit|hadm|admission|\w*stay|episode|spell"
_SEX = r"sex|gender|male|female"
_BIRTH = r"dob|born|birth\w*|age"
_ROWS_STUDIED = 20_000


def find_patient(columns: Mapping[str, Column], kinds: Mapping[str, AnyKind]) -> str | None:
    keys = [
        column
        for name, column in columns.items()
        if isinstance(kinds[name], Identifier | NhsNumber | SocialSecurity | Name | Email)
        and len(column.filled) >= 0.8 * len(column.cells)
        and not column.header.has(f"{STAFF}|{KIN}|by|cgid|npi|gmc")
    ]
    numbers = [key for key in keys if not isinstance(kinds[key.cells.name], Name | Email)]
    certain = [
        key
        for key in numbers
        if key.header.ends(PATIENT_KEY) or not isinstance(kinds[key.cells.name], Identifier)
    ]
    if certain:
        best = max(certain, key=lambda key: len(key.filled))
        return best.cells.name if _repeats(best) else None
    for key in numbers:
        if key.header.reads(RECORD_KEY) and _repeats(key):
            return key.cells.name
    return _by_behaviour(columns, kinds, keys)


def _by_behaviour(
    columns: Mapping[str, Column], kinds: Mapping[str, AnyKind], keys: list[Column]
) -> str | None:
    """With no header to go by: rows of one person agree on sex and birth."""
    traits = [column for column in columns.values() if column.header.has(f"{_SEX}|{_BIRTH}")]
    repeating = sorted(filter(_repeats, keys), key=lambda key: len(key.distinct))
    others = [column for name, column in columns.items() if _may_be_key(column, kinds[name])]
    for key in repeating:
        if any(_fixes(key, trait) for trait in traits):
            return key.cells.name
    sexes = [trait for trait in traits if trait.header.has(_SEX)]
    births = [trait for trait in traits if not trait.header.has(_SEX) and len(trait.counts) >= 5]
    for key in others:
        fixed = (any(_fixes(key, trait) for trait in group) for group in (births, sexes) if group)
        if births and (sexes or not isinstance(kinds[key.cells.name], Number)) and all(fixed):
            return key.cells.name
    for key in repeating:
        # Nothing speaks against these: a few namesakes aside, one value is one person's.
        often = len(key.distinct) < 0.8 * len(key.filled)
        whole_name = not isinstance(kinds[key.cells.name], Name) or _is_whole_name(key)
        if often and whole_name and (not traits or key.header.has(_VISIT)):
            return key.cells.name
    return None


def _is_whole_name(column: Column) -> bool:
    spaced = sum(" " in cell for cell in column.answers) > len(column.answers) / 2
    return spaced and column.header.has("name|patient")


def _may_be_key(column: Column, kind: AnyKind) -> bool:
    whole = isinstance(kind, Number) and kind.decimals == 0
    if not (whole or isinstance(kind, Category | Code)) or len(column.answers) < 5:
        return False
    described = column.header.has(f"{MEASURE}|{_BIRTH}") or column.header.ends(CODED)
    return not described and not column.cells.has_nulls()


def _repeats(column: Column) -> bool:
    return len(column.distinct) < len(column.filled)


def _fixes(key: Column, trait: Column) -> bool:
    """Whether rows with the same key agree on the trait, far more often than chance has it."""
    rows = pl.DataFrame({"key": key.cells, "trait": trait.cells}).head(_ROWS_STUDIED).drop_nulls()
    people = rows["key"].n_unique()
    repeats = rows.height - people
    if repeats < 0.2 * rows.height or people < 2:
        return False
    chance = sum((count / trait.counts.total()) ** 2 for count in trait.counts.values())
    return chance**repeats < 1e-3 and rows.n_unique() - people <= 0.02 * people
