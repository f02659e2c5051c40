"""A table of rows that belong to patients: how its new rows are drawn and written."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

import msgspec
import numpy as np
import polars as pl

from manikin.files.source import Storage
from manikin.runtime.arrays import Flags, Integers
from manikin.schema.dataset import FILLED, TableSchema
from manikin.schema.kinds import AnyInventor, AnyKind
from manikin.schema.kinds.base import Measured
from manikin.schema.rules.evaluation import distinct_cells
from manikin.schema.structure import Place, Relation, key_text
from manikin.synthesis.inventing import spell, with_invented
from manikin.synthesis.linked.facts import NO_ROW, as_values, assemble
from manikin.synthesis.linked.family import Rows, World, inherit, reach, with_links
from manikin.synthesis.linked.moments import MOMENT
from manikin.synthesis.linked.orders import Order, breaking
from manikin.synthesis.linked.references import choose_parents
from manikin.synthesis.linked.stage import Run
from manikin.synthesis.linked.strand import Strand, StrandRows
from manikin.synthesis.linked.surroundings import Digest, surround, with_rows_so_far

# How the input lists one patient's rows.
Arrangement: TypeAlias = Literal["by time", "latest first", "by test", "unsorted"]


class Parent(msgspec.Struct, frozen=True):
    relation: Relation
    flag: str | None  # the column whose being filled says that a row has this parent


class Events(msgspec.Struct, frozen=True, kw_only=True):
    schema: TableSchema
    storage: Storage
    place: Place | None
    kinds: dict[str, AnyKind]  # of the columns that are drawn
    parents: list[Parent]
    copies: dict[str, tuple[str, str]]  # columns that repeat one of a table above
    needed: list[str]  # those of them that no real row leaves empty
    orders: list[Order]
    strands: list[Strand]
    digest: Digest
    single: bool  # whether a patient has at most one row
    unique: tuple[str, ...]  # a key that its drawn columns are part of
    combinations: list[tuple[tuple[str, ...], list[str]]]  # the keys that a dictionary has
    arrangement: Arrangement
    inventors: dict[str, AnyInventor]
    by_moment: list[str]  # invented columns that the rows of a moment share
    rising: list[str]  # invented numbers that rise along a patient's rows, and so tell their order
    echoes: list[str]  # tests whose result is the patient's key

    def draw(self, world: World, digests: Sequence[Digest], run: Run) -> Rows:
        rows = self._draw_strands(world, digests, run)
        links, kept = [], np.ones(len(rows), bool)
        for place, parent in enumerate(self.parents):
            name = parent.relation.parent
            wanted = rows.values[parent.flag].has(FILLED) if parent.flag else kept
            again = any(other.relation.parent == name for other in self.parents[:place])
            link = np.full(len(rows), NO_ROW) if again else rows.above.get(name, NO_ROW)
            link = np.where(wanted, link, NO_ROW)
            if (lacking := wanted & (link == NO_ROW)).any():
                found = choose_parents(world, name, rows, lacking, self.orders, run.random)
                link = np.where(lacking, found, link)
            kept = kept & ((link != NO_ROW) | ~wanted)
            links.append(link)
        relations = [parent.relation for parent in self.parents]
        rows = Rows(rows.values, rows.patients, with_links(rows.above, relations, links), links)
        kept &= ~breaking(world, rows, self.orders) & self._known_combinations(rows)
        rows = rows.take(np.flatnonzero(kept))
        return rows.take(self._arranged(rows, self._unrepeated(rows), run))

    def _draw_strands(self, world: World, digests: Sequence[Digest], run: Run) -> Rows:
        parts: list[StrandRows] = []
        for strand in self.strands:
            facts = surround(world, strand.owner, self.orders, self.copies, digests)
            earlier = zip(self.strands, parts, strict=False)
            facts = with_rows_so_far(
                facts, [p.owners for s, p in earlier if s.owner == strand.owner]
            )
            barred = np.zeros(len(facts), bool)
            for name in (one for one in self.needed if one in facts):
                barred |= as_values(facts.get(name)).has(None)
            parts.append(strand.draw(facts, np.flatnonzero(barred), run))
        stops = np.cumsum([0, *(len(part.owners) for part in parts)])
        size, places = stops[-1], list(map(np.arange, stops[:-1], stops[1:]))
        root = next(iter(world))
        owners = {name: np.full(size, NO_ROW) for name in [*(s.owner for s in self.strands), root]}
        moments = np.empty(size)
        for strand, part, at in zip(self.strands, parts, places, strict=True):
            owners[strand.owner][at] = part.owners
            moments[at] = at[np.searchsorted(part.moments, part.moments)]
        pairs = list(zip(places, parts, strict=True))
        values = {
            name: assemble([(at, part.values[name]) for at, part in pairs], size)
            for name in self.kinds
        }
        above = inherit(world, owners, size)
        return Rows(values | {MOMENT: as_values(moments)}, above[root], above)

    def _known_combinations(self, rows: Rows) -> Flags:
        known = np.ones(len(rows), bool)
        for columns, keys in self.combinations:
            known &= (
                key_text(self._spell(rows, columns), columns).is_in(keys).fill_null(True).to_numpy()
            )
        return known

    def _unrepeated(self, rows: Rows) -> Integers:
        if not (self.single or self.unique):
            return np.arange(len(rows))
        parts = [rows.patients]
        for name in () if self.single else self.unique:
            pairs = zip(self.parents, rows.links, strict=True)
            parts += [link for parent, link in pairs if name in parent.relation.columns]
            parts += [distinct_cells(rows.values[name])] if name in rows.values else []
        return np.sort(np.unique(parts, axis=1, return_index=True)[1])

    def _arranged(self, rows: Rows, kept: Integers, run: Run) -> Integers:
        time, long, within = self.digest.time, self.digest.long, [kept * 1.0]
        kind = self.kinds[time] if time else None
        if time and isinstance(kind, Measured) and kind.scale == "instant":
            within.append(rows.values[time].numbers[kept])
        if self.arrangement == "latest first":
            within = [-one for one in within]
        elif self.arrangement == "by test" and long:
            within.append(rows.values[long.test].labels[kept] * 1.0)
        elif self.arrangement == "unsorted":
            within = [run.random.random(len(kept))]
        return kept[np.lexsort([*within, rows.patients[kept]])]

    def write(
        self, world: World, rows: Rows, frames: Mapping[str, pl.DataFrame], start: int, seed: int
    ) -> pl.DataFrame:
        """As text. `frames` are the tables above, and `start` rows were written before these."""
        positions, drawn = np.arange(len(rows)), self._spell(rows, list(self.kinds))
        _, firsts, moments = np.unique(rows.values[MOMENT].numbers, True, True)
        for shared, own in (False, positions), (True, firsts[moments]):
            some = {n: one for n, one in self.inventors.items() if (n in self.by_moment) == shared}
            drawn = with_invented(drawn, some, start + own, seed)
        drawn = drawn.with_columns(
            pl.col(name).sort_by(pl.col(name).str.len_chars(), name).over(pl.Series(rows.patients))
            for name in self.rising
        )
        keys: dict[str, pl.Series] = {}
        for parent, link in zip(self.parents, rows.links, strict=True):
            relation = parent.relation
            for name, key in zip(relation.columns, relation.keys, strict=True):
                # A column that two keys share is filled by either.
                cells = _gather(frames[relation.parent][key], link)
                keys[name] = keys.get(name, cells).fill_null(cells)
        columns, above = drawn.to_dict() | keys, reach(world, rows)
        for name, (table, column) in self.copies.items():
            columns[name] = _gather(frames[table][column], above.get(table, positions * 0 + NO_ROW))
        if self.echoes and (long := self.digest.long):
            echoing = columns[long.test].is_in(self.echoes).fill_null(False)
            patient, value = columns[str(self.schema.patient)], long.values[0]
            columns[value] = patient.zip_with(echoing, columns[value])
        return pl.DataFrame({name: columns[name] for name in self.schema.columns})

    def _spell(self, rows: Rows, names: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame({name: spell(self.kinds[name], rows.values[name]) for name in names})


def _gather(cells: pl.Series, rows: Integers) -> pl.Series:
    return cells.gather(pl.Series(rows).replace(NO_ROW, None))
