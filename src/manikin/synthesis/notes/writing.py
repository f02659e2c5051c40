"""Adds a column of notes to synthetic rows. A note follows from those rows and nothing else."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from msgspec import structs

from manikin.files.form import Form
from manikin.files.source import Storage
from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.codes.unpacking import written_kinds
from manikin.schema.dataset import Dataset, Table, TableSchema
from manikin.schema.kinds import AnyKind, FreeText
from manikin.schema.rules.check import breaks
from manikin.schema.rules.syntax import parse
from manikin.schema.structure import Relation, key_text
from manikin.synthesis.body import Batch
from manikin.synthesis.notes.template import Part, Tag, TagError, Template

_EMPTY = "not recorded"


def with_notes(
    batches: Iterable[Batch], forms: Mapping[str, Form], template: Template | None
) -> tuple[Iterable[Batch], Mapping[str, Form]]:
    """The notes go in the highest tables whose rows can reach all that the template names."""
    if template is None:
        return batches, forms
    homes, column = _homes(template, forms), "note"
    while any(column in map(str.casefold, forms[home].schema.columns) for home in homes):
        column = f"synthetic_{column}"

    def noted(home: str, batch: Batch) -> pl.DataFrame:
        notes = _Rows(home, batch, forms, template).write(template.parts)
        return batch[home].with_columns(notes.str.strip_chars().alias(column))

    def wider(form: Form) -> Form:
        columns = {**form.schema.columns, column: FreeText()}
        return replace(form, schema=structs.replace(form.schema, columns=columns))

    return (
        (
            batch | {home: noted(home, batch) for home in homes if home in batch}
            for batch in batches
        ),
        {**forms, **{home: wider(forms[home]) for home in homes}},
    )


def check_template(template: Template | None, real: Dataset) -> None:
    """So that a wrong name is refused before the fit. No row is read."""
    if template is None:
        return
    forms = {
        name: Form(
            structs.replace(table.schema, columns=written_kinds(table.schema)),
            Storage(),
            real.places.get(name),
        )
        for name, table in real.tables.items()
    }
    _homes(template, forms)


def _homes(template: Template, forms: Mapping[str, Form]) -> list[str]:
    homes, served, faults = [], set(), []
    for name, form in forms.items():
        if any(relation.parent in served for relation in form.relations):
            served.add(name)
        elif _is_of_patients(form):
            try:
                _Rows(name, {}, forms, template).write(template.parts)
                homes.append(name)
                served.add(name)
            except TagError as fault:
                faults.append(fault)
    if not homes:
        raise max(faults, key=lambda fault: fault.offset)
    return homes


def _is_of_patients(form: Form) -> bool:
    return form.place is None or form.place.treatment != "dictionary"


@dataclass(frozen=True)
class _Rows:
    """One table's rows in a batch."""

    name: str
    batch: Batch
    forms: Mapping[str, Form]
    template: Template

    @cached_property
    def frame(self) -> pl.DataFrame:
        return self.batch.get(self.name, self.forms[self.name].schema.empty())

    @cached_property
    def reach(self) -> Table:
        """Its own columns and those of the rows above, each also as table.column."""
        cells: dict[str, pl.Series] = {}
        kinds: dict[str, AnyKind] = {}
        for relation in self.forms[self.name].relations:
            if _is_of_patients(self.forms[relation.parent]):
                above = replace(self, name=relation.parent).reach
                cells |= above.frame.select(pl.all().gather(self.parents(relation))).to_dict()
                kinds |= above.schema.columns
        for column, kind in self.forms[self.name].schema.columns.items():
            for alias in (column, f"{self.name}.{column}")[: min(len(self.forms), 2)]:
                cells[alias], kinds[alias] = self.frame[column], kind
        return Table(pl.DataFrame(cells), TableSchema(columns=kinds))

    def parents(self, relation: Relation) -> pl.Series:
        """Where each row's parent stands, or null."""
        keys = key_text(replace(self, name=relation.parent).frame, relation.keys)
        places = keys.to_frame("key").with_row_index().unique("key")
        own = key_text(self.frame, relation.columns).to_frame("key")
        return own.join(places, "key", "left", maintain_order="left")["index"]

    def write(self, parts: list[Part]) -> pl.Series:
        pieces = [pl.lit(part if isinstance(part, str) else self._fill(part)) for part in parts]
        blank = pl.repeat("", len(self.frame), dtype=pl.String)
        return pl.select(pl.concat_str(blank, *pieces)).to_series()

    def _fill(self, tag: Tag) -> pl.Series:
        try:
            if tag.sort == "field":
                name, bar, instead = (part.strip() for part in tag.argument.partition("|"))
                if name not in self.reach.frame:
                    raise unknown("column", name, self.reach.frame.columns)
                return self.reach.frame[name].fill_null(instead if bar else _EMPTY)
            return self._each(tag) if tag.sort == "each" else self._choose(tag)
        except TagError:
            raise
        except ManikinError as error:
            raise TagError(self.template.path, tag, error) from None

    def _choose(self, tag: Tag) -> pl.Series:
        if tag.sort == "if":
            parse(tag.argument)
            # What breaks the opposite is true, and not merely unknown for want of a cell.
            true = breaks(f"not ({tag.argument})", self.reach.values, self.reach.schema.columns)
            chosen = np.where(true, 0, 1)
        else:
            chosen = (self.frame.hash_rows(tag.offset) % len(tag.branches)).to_numpy().astype(int)
        rows = len(self.frame)
        texts = pl.concat([self.write(branch) for branch in (*tag.branches, [])])
        return texts.gather(chosen * rows + np.arange(rows))

    def _each(self, tag: Tag) -> pl.Series:
        below = {
            name: relation
            for name, form in self.forms.items()
            for relation in form.relations
            if relation.parent == self.name
        }
        if tag.argument not in below:
            raise unknown(f"table below {self.name} called", tag.argument, below)
        child = replace(self, name=tag.argument)
        lines = pl.DataFrame(
            {"row": child.parents(below[tag.argument]), "text": child.write(tag.branches[0])}
        )
        joined = lines.drop_nulls("row").group_by("row").agg(pl.col("text").str.join())
        return self.write([]).scatter(joined["row"], joined["text"])
