"""A profile before it is understood: rows of text, each cell knowing where it was written."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

from manikin.runtime.errors import ManikinError, unknown

VERSION = 1
# A workbook has one sheet for each section, and one column for each field.
SECTIONS = {
    "about": ("setting", "value"),
    "sources": ("name", "citation"),
    "studies": ("name", "patients", "source"),
    "prevalences": ("study", "diagnosis", "percent"),
    "groups": ("name", "diagnoses"),
    "features": ("name", "label", "kind", "levels", "low", "high", "decimals"),
    "figures": ("diagnosis", "when", "feature", "figure", "source", "note"),
    "rules": ("holds", "reason", "source"),
    "totals": ("name", "holds", "percent", "source"),
    "states": ("name", "table"),
    "steps": ("from", "to", "when", "percent", "days", "source"),
}
SETTINGS = (
    *("version", "title", "column", "description", "caution", "rebalance"),
    *("published_accuracy", "first_start", "last_start", "follow_up_days"),
)
NUMBER = r"[-+]?(?:\d{1,15}(?:[.,]\d{1,20})?|[.,]\d{1,20})"


@dataclass(frozen=True)
class Entry:
    cells: Mapping[str, str]
    places: Mapping[str, str]  # of every field, filled or not

    def __getitem__(self, field: str) -> str:
        return self.cells.get(field, "")

    @contextmanager
    def reading(self, field: str, *, needed: bool = True) -> Iterator[str]:
        """Gives the cell's text. An error raised meanwhile is told where the cell is."""
        try:
            if needed and not self[field]:
                raise ManikinError("It is empty. Fill it in.")
            yield self[field]
        except ManikinError as error:
            raise ManikinError(f"{self.places[field]}: {error}") from None

    def text(self, field: str) -> str:
        with self.reading(field) as text:
            return text

    def choice(self, field: str, what: str, known: Iterable[str]) -> str:
        with self.reading(field) as text:
            return choose(text, what, known)

    def number(self, field: str, low: float = -1e12, high: float = 1e12) -> float:
        with self.reading(field) as text:
            if not low <= (number := read_number(text)) <= high:
                raise ManikinError(f"{text} is out of range. Give {low:g} to {high:g}.")
            return number

    def whole(self, field: str, low: int, high: int) -> int:
        with self.reading(field) as text:
            digits = re.sub(r"(?<=\d)[,\s](?=\d{3}\b)|\.0$", "", text)
            if not re.fullmatch("[0-9]{1,15}", digits) or not low <= int(digits) <= high:
                raise ManikinError(f"Give a whole number from {low:,} to {high:,}.")
            return int(digits)


Sections: TypeAlias = dict[str, list[Entry]]


def read_number(text: str) -> float:
    digits = text.removesuffix("%").strip().replace("\N{MINUS SIGN}", "-")
    if not re.fullmatch(NUMBER, digits):
        raise ManikinError(f"{text[:40]!r} is not a number. Write one such as 12.5.")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", digits):
        plain = f"{digits.replace(',', '')} or {digits.replace(',', '.')}"
        raise ManikinError(f"The comma in {digits} could mean two things. Write {plain}.")
    return float(digits.replace(",", "."))


def folded(text: str) -> str:
    return " ".join(text.replace("_", " ").casefold().split())


def choose(text: str, what: str, known: Iterable[str]) -> str:
    """The known name, however its letter case and spaces were typed."""
    by_folded = {folded(name): name for name in known}
    if folded(text) not in by_folded:
        raise unknown(what, text[:80], by_folded.values())
    return by_folded[folded(text)]


def split_list(text: str) -> list[str]:
    """Commas separate too, but only in a list that has no semicolon."""
    parts = re.split(r"[;\n]" if ";" in text else r"\n|,(?!\d)|(?<!\d),", text)
    return [part.strip() for part in parts if part.strip()]


def by_name(entries: Iterable[Entry], field: str = "name") -> dict[str, Entry]:
    named: dict[str, Entry] = {}
    seen = set()
    for entry in entries:
        with entry.reading(field) as name:
            if folded(name) in seen:
                raise ManikinError(f"{name!r} is given twice. Remove or rename one.")
        seen.add(folded(name))
        named[name] = entry
    return named
