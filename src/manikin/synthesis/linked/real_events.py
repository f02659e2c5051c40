"""A real table of events, and the parts that its columns play."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Integers
from manikin.schema.course import LongColumns, constant_columns, long_columns, time_column
from manikin.schema.dataset import FILLED, Dataset, Table
from manikin.schema.kinds import AnyKind, Identifier
from manikin.schema.kinds.base import Learned, Measured
from manikin.schema.structure import Relation
from manikin.schema.values import Values
from manikin.synthesis.linked.events import Parent
from manikin.synthesis.linked.facts import NO_ROW, pick
from manikin.synthesis.linked.family import Rows, World, add_table, reach, real_rows
from manikin.synthesis.linked.orders import (
    Order,
    find_orders,
    timely_columns,
)
from manikin.synthesis.linked.patients import Patients, treated_as, with_counters

_AGREEING = 0.99


@dataclass(frozen=True)
class RealEvents:
    name: str
    world: World  # the tables before it
    tables: Mapping[str, Table]
    relations: Sequence[Relation]  # to those of patients and events
    rows: Rows
    owners: Mapping[str, Integers]
    lifted: Sequence[str]  # columns that are drawn with the patient

    @property
    def table(self) -> Table:
        return self.tables[self.name]

    @property
    def single(self) -> bool:
        alone = len(np.unique(self.rows.patients)) == len(self.rows)
        return alone and list(self.owners) == [next(iter(self.world))]

    @cached_property
    def groups(self) -> Integers:
        """A number for each row's parent, whichever table that is in."""
        starts = np.cumsum([0, *(len(self.world[name]) for name in self.owners)])
        pairs = zip(self.owners.values(), starts, strict=False)
        return np.max([np.where(rows == NO_ROW, 0, rows + start) for rows, start in pairs], axis=0)

    @cached_property
    def copies(self) -> dict[str, tuple[str, str]]:
        root = next(iter(self.world))
        key = str(self.tables[root].schema.patient)
        copies = {name: (root, name) for name in self.lifted}
        copies[str(self.table.schema.patient)] = root, key
        keys = {name for relation in self.relations for name in relation.columns}
        for table, rows in reach(self.world, self.rows).items():
            frame, at = self.tables[table].frame, pl.Series(rows).replace(NO_ROW, None)
            for cells in (one for one in self.table.frame if one.name not in {*copies, *keys}):
                for other in {cells.name, *[key] * (table == root)}.intersection(
                    self.world[table].values
                ):
                    same = cells.eq_missing(frame[other].gather(at)).to_numpy()
                    if cells.n_unique() > 1 and same.mean() >= _AGREEING:
                        copies[cells.name] = table, other
        return copies

    @cached_property
    def parents(self) -> list[Parent]:
        """A key's own column says whether it is filled: the last that no other key shares."""
        parents = []
        for relation in self.relations:
            others = {c for one in self.relations if one is not relation for c in one.columns}
            own = [name for name in relation.columns if name not in self.copies]
            own.sort(key=lambda name: name not in others)
            parents.append(Parent(relation, own[-1] if own else None))
        return parents

    @cached_property
    def kinds(self) -> dict[str, AnyKind]:
        """Of the columns to draw. Of a key, just whether it is filled is drawn."""
        keys = {name for relation in self.relations for name in relation.columns}
        flags = {parent.flag for parent in self.parents}
        return {
            name: Identifier() if name in keys else kind
            for name, kind in self.table.schema.columns.items()
            if name in flags or name not in {*self.copies, *keys}
        }

    @cached_property
    def constants(self) -> list[str]:
        learned = [name for name, kind in self.kinds.items() if isinstance(kind, Learned)]
        return [name for name in constant_columns(self.table, self.groups) if name in learned]

    @cached_property
    def time(self) -> str | None:
        return time_column(self.table, self.groups, self._fixed)

    @cached_property
    def long(self) -> LongColumns | None:
        return long_columns(self.table, self.groups, {*self._fixed, *self.timely})

    @cached_property
    def timely(self) -> dict[str, Measured]:
        found = timely_columns(self.table, self.time).items()
        return {name: kind for name, kind in found if isinstance(self.kinds.get(name), Measured)}

    @cached_property
    def orders(self) -> list[Order]:
        return find_orders(self.world, self.tables, self.rows, self.timely)

    @cached_property
    def echoes(self) -> list[str]:
        """Tests whose result is the patient's key."""
        if not self.long:
            return []
        frame, value = self.table.frame, self.long.values[0]
        key = frame[str(self.table.schema.patient)].cast(pl.Float64, strict=False).to_numpy()
        tests = self.table.values[self.long.test]
        same = self.table.values[value].numbers == key
        holders = count_patients(tests.labels[same], len(tests.levels), self.rows.patients[same])
        mostly = 2 * np.bincount(tests.labels, same) > np.bincount(tests.labels)
        common = np.flatnonzero((holders >= MIN_PATIENTS) & mostly)
        return [str(tests.levels[label]) for label in common]

    @cached_property
    def values(self) -> dict[str, Values]:
        values = {name: self.table.values[name] for name in self.kinds}
        for parent, link in zip(self.parents, self.rows.links, strict=True):
            if parent.flag:
                values[parent.flag] = Values.of_labels((link == NO_ROW) * 1, (FILLED, None))
        if self.long and self.echoes:
            echoing, name = values[self.long.test].has(*self.echoes), self.long.values[0]
            values[name] = pick(values[name], np.where(echoing, NO_ROW, np.arange(len(echoing))))
        return values

    @property
    def _fixed(self) -> set[str]:
        drawn = {name for name, kind in self.kinds.items() if isinstance(kind, Learned)}
        return {*self.constants, *self.table.schema.columns.keys() - drawn}


def walk_events(
    dataset: Dataset, patients: Patients, keys: Mapping[str, tuple[str, ...]]
) -> Iterator[RealEvents]:
    """The tables of events in the order of drawing, each with those before it."""
    names = treated_as(dataset, "events")
    every = {name: dataset.places[name].relations if dataset.places else () for name in names}
    relations = {
        name: [one for one in every[name] if one.parent in {patients.name, *names}]
        for name in names
    }
    tables = {patients.name: patients.table}
    world: World = {patients.name: Rows(patients.table.values, np.arange(len(patients.table)))}
    while waiting := [name for name in names if name not in world]:
        ready = [name for name in waiting if all(one.parent in world for one in relations[name])]
        # A death or a period of observation bounds the rest, and small tables explain large ones.
        name = min(ready, key=lambda one: _turn(dataset.tables[one]))
        references = {column for one in every[name] for column in one.columns}
        tables[name] = with_counters(dataset.tables[name], keys.get(name, ()), references)
        rows, owners = real_rows(world, tables, tables[name], relations[name])
        lifted = patients.lifted[name]
        real = RealEvents(name, dict(world), tables, relations[name], rows, owners, lifted)
        yield real
        add_table(world, name, Rows(real.values, rows.patients, rows.above), single=real.single)


def _turn(table: Table) -> tuple[bool, int]:
    return table.patients is not None, len(table)
