"""One row a patient: the patients' table if there is one, and what other tables hold constant."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from msgspec.structs import replace

from manikin.encoding.windows import plain_order
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Integers
from manikin.schema.course import constant_columns
from manikin.schema.dataset import Dataset, Table, TableSchema
from manikin.schema.kinds import Date, Number
from manikin.schema.kinds.base import Replaced
from manikin.schema.rules.rule import Rule
from manikin.schema.rules.syntax import columns_in, parse
from manikin.schema.structure import Place
from manikin.synthesis.linked.family import Rows, find_rows
from manikin.synthesis.linked.orders import orders_within, timely_columns

NO_TABLE = "(patients)"  # their name, where the input has no table of them


@dataclass(frozen=True)
class Patients:
    name: str
    table: Table
    lifted: Mapping[str, list[str]]  # by table, the columns that were taken from it


class _Distinct(Table):
    """Rows that are alike are still several people's, since each has a history of its own."""

    @cached_property
    def patients(self) -> Integers:
        return np.arange(len(self))


def is_linked(dataset: Dataset) -> bool:
    """Of a lone table, enough patients must have several rows for that to be learned."""
    if dataset.places:
        return True
    patients = dataset.table.patients
    return patients is not None and (np.bincount(patients) > 1).sum() >= MIN_PATIENTS


def treated_as(dataset: Dataset, treatment: str) -> list[str]:
    events = Place(treatment="events")
    return [n for n in dataset.tables if dataset.places.get(n, events).treatment == treatment]


def gather_patients(dataset: Dataset) -> Patients:
    events = {name: dataset.tables[name] for name in treated_as(dataset, "events")}
    name = next(iter(treated_as(dataset, "patients")), NO_TABLE)
    root, lifted = _distinct_patients(dataset.tables.get(name), list(events.values())), {}
    for other, table in events.items():
        place = dataset.places.get(other, Place(treatment="events"))
        linking = (one for one in place.relations if one.parent in {name, *events})
        keys = {table.schema.patient, *place.key, *(c for one in linking for c in one.columns)}
        lifted[other] = [
            column
            for column in (
                [] if table.patients is None else constant_columns(table, table.patients)
            )
            if column not in {*keys, *root.schema.columns}
            # Dates are left where their order with the patient's own can be kept.
            and (name == NO_TABLE or not isinstance(table.schema.columns[column], Date))
            and (not dataset.places or table.frame[column].n_unique() > 1)
        ]
        root = _lift(root, table, lifted[other])
    rows = Rows(root.values, np.arange(len(root)))
    known = {order[:2] for rule in root.schema.rules if (order := plain_order(rule.holds))}
    found = [
        Rule(rule, "Dates that are in order.")
        for rule in orders_within(rows, timely_columns(root, None))
        if (order := plain_order(rule)) and order[:2] not in known
    ]
    schema = replace(root.schema, rules=(*root.schema.rules, *found))
    return Patients(name, _Distinct(root.frame, schema), lifted)


def _keys(table: Table) -> pl.Series:
    # Rows without a key could all be one person's, so they count as one.
    return table.frame[str(table.schema.patient)].fill_null("")


def _distinct_patients(own: Table | None, events: list[Table]) -> Table:
    if own is not None:
        return own.take(_keys(own).is_first_distinct().to_numpy())
    key = str(events[0].schema.patient)
    keys = pl.concat([_keys(table).alias(key) for table in events]).unique(maintain_order=True)
    kinds = {key: events[0].schema.columns[key]}
    return Table(keys.replace("", None).to_frame(), TableSchema(columns=kinds, patient=key))


def _lift(root: Table, table: Table, names: list[str]) -> Table:
    if not names:
        return root
    firsts = pl.Series(find_rows(_keys(root), _keys(table))).replace(-1, None)
    frame = root.frame.with_columns(table.frame[name].gather(firsts) for name in names)
    rules = [rule for rule in table.schema.rules if {*columns_in(parse(rule.holds))} <= {*names}]
    kinds = root.schema.columns | {name: table.schema.columns[name] for name in names}
    return Table(frame, replace(root.schema, columns=kinds, rules=(*root.schema.rules, *rules)))


def with_counters(table: Table, key: tuple[str, ...], references: set[str]) -> Table:
    """A part of a key that counts 1, 2, 3 for everyone identifies nobody, and is learned."""
    counters = {
        name: Number(decimals=0, width=min(map(len, table.frame[name].unique())))
        for name in set(key) - {table.schema.patient, *references}
        if len(key) > 1
        and isinstance(table.schema.columns[name], Replaced)
        and table.frame[name].str.contains(r"^\d{1,4}$").all(ignore_nulls=False)
        and table.frame[name].n_unique() * 2 < len(table)
    }
    schema = replace(table.schema, columns=table.schema.columns | counters)
    return Table(table.frame, schema) if counters else table
