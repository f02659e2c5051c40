"""Cleans each column of a sheet as its label says."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import polars as pl

from manikin.deid.identity import Identity, shift_days
from manikin.deid.patients import Patients
from manikin.deid.spans import Span, merged
from manikin.deid.tables import dates
from manikin.deid.tables.labels import Label, days_unit
from manikin.deid.tables.postcodes import coarse_postcode
from manikin.deid.tables.screening import is_coded, own_spans, stray_spans
from manikin.deid.tables.sheets import Sheet, mapped
from manikin.deid.text.rewriting import Rewriter, moved_date
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.errors import ManikinError
from manikin.schema.kinds import Date, Number, Time
from manikin.schema.recognition.column import is_no_answer
from manikin.schema.recognition.header import STAFF, Header

_BLANKS = ("", "?", "-", ".", "na", "n/a", "nan", "null", "none", "unknown", "missing")


@dataclass(frozen=True)
class TableCleaner:
    patients: Patients
    rewriter: Rewriter
    latest: pl.DataFrame  # see `dates.latest_days`

    def clean(self, sheet: Sheet) -> pl.DataFrame:
        shifts = cache(lambda: self._shifts(sheet.owners))
        return pl.DataFrame(
            [self._column(sheet, cells, shifts).alias(cells.name) for cells in sheet.frame]
        )

    def _shifts(self, owners: pl.Series) -> pl.Series:
        return mapped(owners, lambda owner: str(shift_days(self.patients.key, owner))).cast(int)

    def _column(self, sheet: Sheet, cells: pl.Series, shifts: Callable[[], pl.Series]) -> pl.Series:
        label, profile = sheet.labels[cells.name], self.patients.profile
        simple: dict[str, Callable[[], pl.Series]] = {
            "keep": lambda: cells,
            "empty": lambda: cells.clear(len(cells)),
            "pseudonym": lambda: mapped(cells, self._pseudonym),
            "postcode": lambda: mapped(cells, partial(coarse_postcode, profile=profile)),
            "name": lambda: self._names(sheet, cells),
            "text": lambda: self._by_patient(cells, sheet.owners, self._texts),
            "screen": lambda: self._screened(sheet, cells),
            "age": lambda: mapped(
                self._screened(sheet, cells), partial(dates.capped_age, name=cells.name)
            ),
            "birth year": lambda: self._young_only(cells, dates.first_days(cells), sheet),
            "date": lambda: self._dates(sheet, cells, label, shifts()),
            "count of days": lambda: self._counted_days(cells, shifts()),
        }
        return simple[label.action]()

    def _pseudonym(self, cell: str) -> str:
        return cell if cell.lower() in _BLANKS else self.patients.key.pseudonym(cell)

    def _by_patient(
        self,
        cells: pl.Series,
        owners: pl.Series,
        change: Callable[[list[str], list[Identity]], Sequence[str | None]],
    ) -> pl.Series:
        rows = pl.DataFrame({"cell": cells, "patient": owners})
        pairs = rows.drop_nulls().unique(maintain_order=True)
        identity = cache(self.patients.identity)
        changed = change(pairs["cell"].to_list(), list(map(identity, pairs["patient"].to_list())))
        pairs = pairs.with_columns(changed=pl.Series(changed, dtype=pl.String))
        return rows.join(pairs, ["cell", "patient"], how="left", maintain_order="left")["changed"]

    def _texts(self, texts: list[str], identities: list[Identity]) -> list[str]:
        return self.rewriter.clean(texts, list(map(self.patients.reading, texts, identities)))

    def _names(self, sheet: Sheet, cells: pl.Series) -> pl.Series:
        if self.rewriter.style != "surrogate" and cells.name == sheet.key:
            return mapped(cells, self._pseudonym)  # the rows must still tell whose they are

        def rename(cell: str, identity: Identity) -> str:
            whole = [] if cell.lower() in _BLANKS else [Span(0, len(cell), "name")]
            return self.rewriter.rewrite(cell, whole, identity)

        if Header.of(cells.name).has(f"{STAFF}|by"):  # one doctor stays one doctor
            return mapped(cells, partial(rename, identity=self.patients.identity("staff")))
        return self._by_patient(cells, sheet.owners, lambda *both: list(map(rename, *both)))

    def _dates(self, sheet: Sheet, cells: pl.Series, label: Label, shifts: pl.Series) -> pl.Series:
        kind, is_birth = sheet.kinds[cells.name], label.what == "date of birth"
        assert isinstance(kind, Date)
        if not kind.spelling and not self.rewriter.order:
            raise ManikinError(
                f"The dates in column {cells.name!r} are ambiguous: day and month could be either "
                "way round. Add --date-order dmy or --date-order mdy."
            )
        days = dates.days_of(cells, kind)
        moved = cells.clear(len(cells))
        if days.count():
            moved = dates.moved_dates(days, shifts, kind, self.patients.profile, is_birth)
        if is_birth:
            moved = self._young_only(moved, days, sheet)

        def retype(cell: str, identity: Identity) -> str | None:
            if cell in kind.marks or (is_no_answer(cell) and not re.search(r"\d", cell)):
                return cell
            day, *clock = re.split(r"(?=[ T]\d\d?:\d\d)", cell.strip(), maxsplit=1)
            found = moved_date(day, identity, self.rewriter.order, is_birth)
            return found and found + "".join(clock) * (identity.profile.dates == "shift")

        unread = cells.set(days.is_not_null(), None)
        return moved.fill_null(
            self._by_patient(unread, sheet.owners, lambda *both: list(map(retype, *both)))
        )

    def _young_only(self, cells: pl.Series, births: pl.Series, sheet: Sheet) -> pl.Series:
        return cells.set(dates.shows_old_age(births, sheet.owners, self.latest), None)

    def _counted_days(self, cells: pl.Series, shifts: pl.Series) -> pl.Series:
        """A count cannot be cut to a year without knowing where it starts, so then it goes."""
        numbers = cells.cast(pl.Float64, strict=False)
        middle = numbers.median()
        unit = days_unit(middle, Header.of(cells.name)) if isinstance(middle, float) else None
        if unit is None or self.patients.profile.dates != "shift":
            return cells.clear(len(cells))
        moved = (numbers + shifts * unit).set((numbers <= 0).fill_null(False), None)
        return moved.cast(pl.String).str.strip_suffix(".0")

    def _screened(self, sheet: Sheet, cells: pl.Series) -> pl.Series:
        """A column that should be harmless, but for a stray name or number typed into it."""
        kind, suspects = sheet.kinds[cells.name], cells
        if isinstance(kind, Number | Time):
            suspects = cells.set(kind.parse(cells).is_not_null(), None)
        if not suspects.count():
            return cells
        pairs = pl.DataFrame({"cell": suspects, "patient": sheet.owners}).drop_nulls()
        holders = dict(pairs.group_by("cell").agg(pl.col("patient").n_unique()).iter_rows())
        spans = stray_spans(holders, self.rewriter.finder, coded=is_coded(cells.name, kind))

        def rewrite(texts: list[str], identities: list[Identity]) -> list[str]:
            readers = map(self.patients.reading, texts, identities)
            return [
                self.rewriter.rewrite(text, merged([*spans[text], *own_spans(text, one)]), one)
                for text, one in zip(texts, readers, strict=True)
            ]

        wanted = [cell for cell, found in spans.items() if found or holders[cell] < MIN_PATIENTS]
        suspects = suspects.set(~suspects.is_in(wanted).fill_null(False), None)
        return self._by_patient(suspects, sheet.owners, rewrite).fill_null(cells)
