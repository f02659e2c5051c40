"""Cleans each item, and writes it under its new name."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl
from msgspec import structs

from manikin.deid.identity import Identity
from manikin.deid.intake import Item
from manikin.deid.pictures import CleanedImage, ImageContext
from manikin.deid.spans import Known
from manikin.deid.tables.cleaning import TableCleaner
from manikin.deid.tables.screening import stray_spans
from manikin.deid.tables.sheets import Sheet
from manikin.deid.text.finder import Finder
from manikin.deid.text.language import check_english
from manikin.deid.text.surrogates import surrogate_name
from manikin.files.source import Storage, StoredColumn
from manikin.files.text import write_text
from manikin.files.writing import write_table
from manikin.runtime.cluster import spread
from manikin.runtime.progress import track
from manikin.schema.dataset import TableSchema
from manikin.schema.kinds import Category, FreeText

_KEEP_THEIR_TYPE = ("keep", "screen", "age", "birth year", "count of days", "date")


@dataclass(frozen=True)
class Releaser:
    tables: TableCleaner
    pregan: Path | None

    def notes(self, items: Sequence[Item], release: Path) -> None:
        """Many at once, since the tagger is quickest so."""
        patients = self.tables.patients
        notes = [(item, item.text, item.text.data.decode()) for item in items if item.text]
        identities = [
            patients.reading(text, patients.identity(item.patient, patients.mentioned(text)))
            for item, _, text in notes
        ]
        cleaned = self.tables.rewriter.clean([text for *_, text in notes], identities)
        for (item, read, _), text in zip(notes, cleaned, strict=True):
            write_text([text.encode()], place(release, item), read.encoding, read.byte_order_mark)

    def records(self, item: Item, release: Path) -> None:
        assert item.records is not None
        for name, sheet in item.sheets.items():
            cleaned = self.sheet(sheet)
            item.records.put(
                {c.name: c if name else c.gather(item.records.rows(c.name)) for c in cleaned}
            )
        write_text([item.records.text().encode()], place(release, item))

    def sheet(self, sheet: Sheet) -> pl.DataFrame:
        for name in sheet.columns_with("text"):
            cells = sheet.frame[name].drop_nulls().head(500)
            sentences = cells.filter(
                (cells.str.count_matches(" ") > 3) | (cells.str.len_bytes() > 60)
            )
            check_english(" ".join(sentences), f"column {name!r}")
        return self.tables.clean(sheet)

    def images(self, items: Sequence[Item], release: Path) -> None:
        """One that cannot be cleaned gets a refusal."""
        rewriter, patients = self.tables.rewriter, self.tables.patients
        work = partial(_clean_image, rewriter.finder, rewriter.taken, self.pregan)
        files = ((item.content(), patients.identity(item.patient)) for item in items)
        # A lone image shares its frames over the cores instead.
        results = spread(work, files) if len(items) > 1 else map(work, files)
        for item, cleaned in zip(items, track(results, "Cleaning images", len(items)), strict=True):
            if cleaned.data is None:
                item.refusal = cleaned.reason
                continue
            place(release, item).write_bytes(cleaned.data)
            item.image = replace(cleaned, data=b"")
            item.notes += cleaned.notes

    def form_of(self, item: Item, cleaned: pl.DataFrame) -> tuple[Storage, TableSchema]:
        """How the input stored its columns, less the values that a typed file keeps beside them."""
        assert item.source is not None
        sheet, storage = item.sheets[""], item.source.storage
        kinds, columns = dict(sheet.kinds), {}
        for cells in cleaned:
            name, stored = cells.name, storage.columns.get(cells.name, StoredColumn())
            action = sheet.labels[name].action
            coarse = action == "date" and self.tables.patients.profile.dates != "shift"
            if coarse or action not in _KEEP_THEIR_TYPE:
                kinds[name] = Category() if coarse else FreeText()
                stored = StoredColumn(path=stored.path, index=stored.index, label=stored.label)
            if name in storage.columns:
                columns[name] = self._without_named_labels(stored)
        present = {
            c.name: c.drop_nulls().unique().to_list()
            for c in cleaned
            if _lists_values(columns.get(c.name))
        }
        return structs.replace(storage, columns=columns).keeping(present), TableSchema(
            columns=kinds
        )

    def _without_named_labels(self, stored: StoredColumn) -> StoredColumn:
        """A statistics file may label the code 1 "Dr Roe"."""
        texts = list(stored.value_labels.values())
        named = stray_spans(dict.fromkeys(texts, 1), self.tables.rewriter.finder, coded=False)
        return structs.replace(stored, value_labels={}) if any(named.values()) else stored

    def file(self, tables: Mapping[Item, pl.DataFrame], release: Path) -> None:
        """Of one table, or of the sheets of one workbook."""
        parts = {item.title: ([rows], *self.form_of(item, rows)) for item, rows in tables.items()}
        first = next(iter(tables))
        if first.suffix == ".xlsx":
            from manikin.files.workbook_writing import write_sheets

            write_sheets({t or "Sheet1": part for t, part in parts.items()}, place(release, first))
        else:
            chunks, storage, schema = parts[first.title]
            write_table(chunks, place(release, first), storage, schema)


def _clean_image(
    finder: Finder, taken: Collection[str], pregan: Path | None, file: tuple[bytes, Identity]
) -> CleanedImage:
    from manikin.deid.images.cleaning import clean_image

    data, identity = file

    def identify(_: str, known: Sequence[Known]) -> Identity:
        return replace(identity, known=tuple(dict.fromkeys([*known, *identity.known])))

    rename = partial(surrogate_name, taken=taken)
    return clean_image(data, ImageContext(identify, finder.find, rename, pregan))


def _lists_values(stored: StoredColumn | None) -> bool:
    return stored is not None and bool(stored.levels or stored.value_labels or stored.missing)


def place(folder: Path, item: Item) -> Path:
    path = folder / item.name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
