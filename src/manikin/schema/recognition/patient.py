"""Find the column that tells whose row it is, in a table where people have several rows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import polars as pl

from manikin.schema.kinds import (
    AnyKind,
    Category,
    Code,
    Date,
    Email,
    Identifier,
    Name,
    NhsNumber,
    Number,
    SocialSecurity,
)
from manikin.schema.recognition.column import Column
from manikin.schema.recognition.header import MEASURE, STAFF
from manikin.schema.recognition.identifiers import PATIENT_KEY, RECORD_KEY
from manikin.schema.recognition.text import KIN

_VISIT = r"encounter|visit|hadm|admission|\w*stay|episode|spell"
_SEX = r"(\w+ )?(sex|gender|male|female)( \w+)?"
_BIRTH = r"dob|born|birth\w*|age"
_WORDS = re.compile(r"\D+ \D+")
_ROWS_STUDIED = 20_000


def find_patient(columns: Mapping[str, Column], kinds: Mapping[str, AnyKind]) -> str | None:
    keys = _keys(columns, kinds)
    if certain := certain_keys(columns, kinds):
        return next((key.cells.name for key in certain if _repeats(key)), None)
    numbers = [key for key in keys if not isinstance(kinds[key.cells.name], Name | Email)]
    traits = _Traits.among(columns, kinds)
    for key in numbers:
        if key.header.reads(RECORD_KEY) and _repeats(key) and not traits.deny(key):
            return key.cells.name
    others = [column for name, column in columns.items() if _may_be_key(column, kinds[name])]
    return _by_behaviour(keys, others, kinds, traits)


def certain_keys(columns: Mapping[str, Column], kinds: Mapping[str, AnyKind]) -> list[Column]:
    """Those that name a patient by their header or their kind, the fullest first."""
    certain = [
        key
        for key in _keys(columns, kinds)
        if isinstance(kind := kinds[key.cells.name], NhsNumber | SocialSecurity)
        or (isinstance(kind, Identifier) and key.header.ends(PATIENT_KEY))
    ]
    return sorted(certain, key=lambda key: -len(key.filled))


def _keys(columns: Mapping[str, Column], kinds: Mapping[str, AnyKind]) -> list[Column]:
    return [
        column
        for name, column in columns.items()
        if isinstance(kinds[name], Identifier | NhsNumber | SocialSecurity | Name | Email)
        and len(column.filled) >= 0.8 * len(column.cells)
        and not column.header.has(f"{STAFF}|{KIN}|by|cgid|npi|gmc")
    ]


@dataclass(frozen=True)
class _Traits:
    """The columns on which one person's rows agree."""

    sexes: list[Column]
    births: list[Column]

    @classmethod
    def among(cls, columns: Mapping[str, Column], kinds: Mapping[str, AnyKind]) -> "_Traits":
        measured = [columns[name] for name in columns if isinstance(kinds[name], Number | Date)]
        return cls(
            [column for column in columns.values() if column.header.reads(_SEX)],
            [c for c in measured if c.header.has(_BIRTH) and len(c.counts) >= 5],
        )

    def same_sex(self, key: Column) -> bool:
        return any(_fixes(key, trait) for trait in self.sexes)

    def same_birth(self, key: Column) -> bool:
        return any(_fixes(key, trait) for trait in self.births)

    def deny(self, key: Column) -> bool:
        """Whether most values stand for both sexes, as the number of a study or a site does."""
        pairs = (_pairs(key, trait) for trait in self.sexes)
        return any(rows.n_unique() > 1.5 * rows["key"].n_unique() for rows in pairs)


def _by_behaviour(
    keys: list[Column], others: list[Column], kinds: Mapping[str, AnyKind], traits: _Traits
) -> str | None:
    """With no header to go by, the key whose rows agree on sex and birth."""
    repeating = sorted(filter(_repeats, keys), key=lambda key: len(key.distinct))
    # A given name alone tells the sex too, and many people share it.
    whole = [k for k in repeating if not isinstance(kinds[k.cells.name], Name) or _is_whole_name(k)]
    labels = [
        k for k in others if isinstance(kinds[k.cells.name], Category) and len(k.counts) >= 10
    ]
    agreeing = chain(
        filter(traits.same_birth, repeating),
        filter(traits.same_sex, whole),
        (key for key in others if traits.same_birth(key) and traits.same_sex(key)),
        (key for key in labels if traits.same_birth(key)),
        (key for key in labels if _is_whole_name(key) and traits.same_sex(key)),
        (
            key
            for key in whole
            if len(key.distinct) >= 10
            and _often_repeats(key.filled)
            and (not traits.sexes or key.header.has(_VISIT))
            and (not isinstance(kinds[key.cells.name], Name) or key.header.has("name|patient"))
        ),
    )
    return next((key.cells.name for key in agreeing), None)


def _is_whole_name(column: Column) -> bool:
    return column.share(_WORDS) > 0.5


def _may_be_key(column: Column, kind: AnyKind) -> bool:
    whole = isinstance(kind, Number) and kind.decimals == 0
    if not (whole or isinstance(kind, Category | Code)) or len(column.answers) < 5:
        return False
    if (isinstance(kind, Code) and kind.system) or column.header.has(f"{MEASURE}|{_BIRTH}"):
        return False
    # A few duplicated rows would make any column look like a key.
    return not column.cells.has_nulls() and _often_repeats(column.cells.head(_ROWS_STUDIED))


def _often_repeats(cells: pl.Series) -> bool:
    return cells.n_unique() < 0.8 * len(cells)


def _repeats(column: Column) -> bool:
    return len(column.distinct) < len(column.filled)


def _pairs(key: Column, trait: Column) -> pl.DataFrame:
    return pl.DataFrame({"key": key.cells, "trait": trait.cells}).head(_ROWS_STUDIED).drop_nulls()


def _fixes(key: Column, trait: Column) -> bool:
    """Whether rows with the same key agree on the trait, far more often than chance has it."""
    rows = _pairs(key, trait)
    people = rows["key"].n_unique()
    repeats = rows.height - people
    chance = sum((count / trait.counts.total()) ** 2 for count in trait.counts.values())
    return chance**repeats < 1e-3 and rows.n_unique() - people <= 0.02 * min(people, 5 * repeats)
