"""Rows with their patients and their parents, in one form for the real and the new."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import TypeAlias

import numpy as np
import polars as pl

from manikin.runtime.arrays import Integers
from manikin.schema.dataset import Table
from manikin.schema.kinds import Date
from manikin.schema.structure import Relation, key_text
from manikin.schema.values import Values
from manikin.synthesis.linked.facts import NO_ROW, follow, pick


@dataclass(frozen=True)
class Rows:
    values: Mapping[str, Values]
    patients: Integers  # rows of the patients' table
    above: dict[str, Integers] = field(default_factory=dict)  # each row's row in other tables
    links: Sequence[Integers] = ()  # the row that each relation names

    def __len__(self) -> int:
        return len(self.patients)

    def take(self, rows: Integers) -> "Rows":
        return Rows(
            {name: cells.take(rows) for name, cells in self.values.items()},
            self.patients[rows],
            {name: theirs[rows] for name, theirs in self.above.items()},
            [link[rows] for link in self.links],
        )


# By table, the patients first. A table with at most one row a patient counts as above them.
World: TypeAlias = dict[str, Rows]


def patients_of(world: World) -> Rows:
    return next(iter(world.values()))


def reach(world: World, rows: Rows) -> dict[str, Integers]:
    """Each row's row in every table of which it has at most one."""
    of_patient = {name: own[rows.patients] for name, own in patients_of(world).above.items()}
    return {next(iter(world)): rows.patients} | of_patient | rows.above


def cells_above(world: World, rows: Mapping[str, Integers], table: str, column: str) -> Values:
    return pick(world[table].values[column], rows[table])


def inherit(world: World, owners: Mapping[str, Integers], size: int) -> dict[str, Integers]:
    """The rows above some rows, given the one parent that each hangs from."""
    above: dict[str, Integers] = {}
    for owner, rows in owners.items():
        for name, onward in ({owner: np.arange(len(world[owner]))} | world[owner].above).items():
            known = above.get(name, np.full(size, NO_ROW))
            above[name] = np.where(known == NO_ROW, follow(rows, onward), known)
    return above


def add_table(world: World, name: str, rows: Rows, *, single: bool) -> None:
    world[name] = rows
    if single:
        own = patients_of(world).above[name] = np.full(len(patients_of(world)), NO_ROW)
        own[rows.patients] = np.arange(len(rows))


def find_rows(keys: pl.Series, among: pl.Series) -> Integers:
    """The first row that has each key, or NO_ROW."""
    known = among.to_frame("key").with_row_index("row").unique("key", keep="first")
    found = keys.to_frame("key").join(known, on="key", how="left", maintain_order="left")
    return found["row"].cast(pl.Int64).fill_null(NO_ROW).to_numpy()


def real_rows(
    world: World, tables: Mapping[str, Table], table: Table, relations: Sequence[Relation]
) -> tuple[Rows, dict[str, Integers]]:
    """With them comes the parent that each hangs from: the lowest that it names, by table.

    Of two equally low, it is the one whose dates are closer. A key that names no row, or
    another patient's, counts as empty.
    """
    root = next(iter(world))
    keys = (one.frame[str(one.schema.patient)].fill_null("") for one in (table, tables[root]))
    patients, links = find_rows(*keys), []
    for relation in relations:
        parent = tables[relation.parent]
        own = key_text(table.frame, relation.columns) + "/" + pl.Series(patients).cast(pl.String)
        theirs = pl.Series(world[relation.parent].patients).cast(pl.String)
        links.append(find_rows(own, key_text(parent.frame, relation.keys) + "/" + theirs))
    named = {one.parent: link for one, link in reversed(list(zip(relations, links, strict=True)))}
    owners, free = {}, np.ones(len(table), bool)
    lowest = sorted(
        (name for name in reversed(world) if name in named and name != root),
        key=lambda name: (
            sum(name in world[other].above for other in named),
            _days_apart(table, tables[name], named[name]),
        ),
    )
    for name in [*lowest, root]:
        owners[name] = np.where(free, patients if name == root else named[name], NO_ROW)
        free &= owners[name] == NO_ROW
    above = with_links(inherit(world, owners, len(table)), relations, links)
    return Rows(table.values, patients, above, links), owners


def _days_apart(child: Table, parent: Table, links: Integers) -> float:
    """The usual distance between their closest two dates."""
    own, theirs = (
        [one.values[n] for n, kind in one.schema.columns.items() if isinstance(kind, Date)]
        for one in (child, parent)
    )
    gaps = (np.abs(a.numbers - pick(b, links).numbers) for a, b in product(own, theirs))
    return min((np.nanmedian(one) for one in gaps if np.isfinite(one).any()), default=np.inf)


def with_links(
    above: Mapping[str, Integers], relations: Sequence[Relation], links: Sequence[Integers]
) -> dict[str, Integers]:
    merged = dict(above)
    for relation, link in reversed(list(zip(relations, links, strict=True))):
        merged[relation.parent] = np.where(link == NO_ROW, above.get(relation.parent, link), link)
    return merged
