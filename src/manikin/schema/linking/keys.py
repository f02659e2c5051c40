"""Which columns tell a table's rows apart."""

import re
from functools import cached_property
from itertools import combinations

import polars as pl

from manikin.schema.recognition.header import CODED, MEASURE, WHEN, Header
from manikin.schema.recognition.identifiers import PATIENT_KEY, RECORD_KEY
from manikin.schema.structure import key_text

_KEY_WORDS = rf"{CODED}|{PATIENT_KEY}|{RECORD_KEY}|key|no|nr|num|nbr|number|seq|ref"
_NEARLY_UNIQUE = 0.9  # real keys repeat now and then
_ROWS_GLANCED_AT = 1000
_NO_KEY = r"^-?[0-9]*[.,][0-9]*[1-9]|^[0-9]{1,4}[-/][0-9]{1,2}[-/][0-9]{1,4}\b"
_MOST_KEY_PARTS = 6


def folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def without_idle_decimals(cells: pl.Series) -> pl.Series:
    """pandas writes a column of keys as 17.0 once one of them is empty."""
    return cells.str.replace(r"^([0-9]+)[.,]0+$", "${1}")


def loosely(keys: pl.Series) -> pl.Series:
    """Exports differ in letter case, and a spreadsheet drops the zeros before a number."""
    return without_idle_decimals(keys).str.to_lowercase().str.replace(r"^0+([0-9]+)$", "${1}")


class KeyedTable:
    def __init__(self, name: str, frame: pl.DataFrame) -> None:
        self.name, self.frame = name, frame
        self._distinct: dict[tuple[str, ...], pl.Series] = {}
        self._loose: dict[tuple[str, ...], pl.Series] = {}

    def distinct(self, *columns: str) -> pl.Series:
        if columns not in self._distinct:
            rows = self.frame[list(columns)].unique().drop_nulls()
            plain = pl.DataFrame([without_idle_decimals(cells) for cells in rows])
            self._distinct[columns] = key_text(plain, columns).unique()
        return self._distinct[columns]

    def loose(self, *columns: str) -> pl.Series:
        if columns not in self._loose:
            self._loose[columns] = loosely(self.distinct(*columns)).unique()
        return self._loose[columns]

    def counts_rows(self, column: str) -> bool:
        """Whether its values are whole numbers that follow one another, but for a few gaps."""
        numbers = self.distinct(column).cast(pl.Int64, strict=False).sort()
        return not numbers.has_nulls() and numbers[-1] - numbers[0] < 1.2 * len(numbers)

    def uniqueness(self, *columns: str) -> float:
        return len(self.distinct(*columns)) / max(len(self.frame), 1)

    def sounds_like_key(self, column: str) -> bool:
        header = Header.of(column)
        return header.ends(_KEY_WORDS) or header.has("id")

    def is_named_in(self, column: str) -> bool:
        """Whether the column is called after the table, as icustay_id is after ICUSTAYS."""
        stem = re.sub(r"(id|key|no|nr|num|nbr|number|code)$", "", folded(column))
        return self.sounds_like_key(column) and stem in self.nouns

    @cached_property
    def nouns(self) -> set[str]:
        """What one row may be called."""
        name = folded(re.sub(r"(?i)^(d|dim|tbl|lkp|lu)[_ ]", "", self.name))
        endings = ("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("ses", "sis")
        return {re.sub(f"{plural}$", one, name) for plural, one in endings} - {""}

    @cached_property
    def may_hold_keys(self) -> list[str]:
        """Measurements and dates do not, though they may well be unique."""
        head = self.frame.head(_ROWS_GLANCED_AT)
        return [
            cells.name
            for cells in head
            if self.sounds_like_key(cells.name)
            or not (
                Header.of(cells.name).has(f"{MEASURE}|{WHEN}") or cells.str.contains(_NO_KEY).any()
            )
        ]

    @cached_property
    def candidates(self) -> list[str]:
        """Columns that each tell the rows apart, the likeliest key first."""
        head = self.frame.head(_ROWS_GLANCED_AT)
        found = [
            name
            for name in self.may_hold_keys
            if (self.is_named_in(name) and self.uniqueness(name) > 0.5)
            or (
                head[name].drop_nulls().n_unique() >= _NEARLY_UNIQUE * len(head)
                and self.uniqueness(name) >= _NEARLY_UNIQUE
            )
        ]
        return sorted(
            found, key=lambda name: (not self.is_named_in(name), not self.sounds_like_key(name))
        )

    def composite_keys(self, among: list[str]) -> list[tuple[str, ...]]:
        """Two or three of those columns that tell the rows apart, where none does alone."""
        parts = [n for n in among if n in self.may_hold_keys and self.uniqueness(n) < 1]
        for size in (2, 3):
            groups = combinations(parts[:_MOST_KEY_PARTS], size)
            if found := [group for group in groups if self.uniqueness(*group) >= 0.99]:
                return found
        return []
