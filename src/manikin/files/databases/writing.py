"""Writes tables to a database, with their keys, in one transaction."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import polars as pl
import sqlalchemy as sa

from manikin.files.casting import cast_frame
from manikin.files.databases.address import shown
from manikin.files.databases.column_types import sql_type
from manikin.files.databases.connection import transaction
from manikin.files.form import Form
from manikin.files.source import StoredColumn
from manikin.runtime.errors import ManikinError
from manikin.runtime.progress import track
from manikin.schema.structure import Relation, key_text

_ROWS_AT_ONCE = 20_000


def write_database(
    texts: Mapping[str, pl.LazyFrame],
    forms: Mapping[str, Form],
    place: str | PathLike[str],
    force: bool,
) -> None:
    """The tables come parents first, and one is in memory at a time."""
    with transaction(place, writing=True) as connection:
        _clear(connection, forms, place, force)
        catalogue = sa.MetaData()
        for name, form in track(forms.items(), "Writing", len(forms)):
            rows = cast_frame(texts[name].collect(), form.storage, form.schema, "database")
            table = sa.Table(form.name, catalogue, *_columns(rows, form, catalogue))
            for constraint in _constraints(name, texts, forms, catalogue):
                table.append_constraint(constraint)
            table.create(connection)
            for part in _as_declared(rows, table).iter_slices(_ROWS_AT_ONCE):
                connection.execute(table.insert(), part.to_dicts())


def check_free(forms: Mapping[str, Form], place: str | PathLike[str]) -> None:
    """Refuse now, before the work, what could not be written after it."""
    with transaction(place, writing=False) as connection:
        _clear(connection, forms, place, force=False)


def _clear(
    connection: sa.Connection, forms: Mapping[str, Form], place: object, force: bool
) -> None:
    names = [form.name for form in forms.values()]
    there = [name for name in names if sa.inspect(connection).has_table(name)]
    if there and not force:
        raise ManikinError(
            f"{shown(place)} already has the tables {', '.join(there)}. Choose another database, "
            "or add --force to replace them."
        )
    for name in reversed(there):
        sa.Table(name, sa.MetaData()).drop(connection)


def _columns(rows: pl.DataFrame, form: Form, catalogue: sa.MetaData) -> list[sa.Column[Any]]:
    parents = {
        column: catalogue.tables[relation.parent].columns[key].type
        for relation in form.relations
        for column, key in zip(relation.columns, relation.keys, strict=True)
    }
    columns = []
    for cells in rows:
        stored = form.storage.columns.get(cells.name, StoredColumn())
        own, parent = sql_type(stored, cells), parents.get(cells.name)
        # A foreign key must be comparable with its parent's key.
        if parent is not None and own.python_type is not parent.python_type:
            own = parent if isinstance(parent, sa.String) or cells.count() == 0 else own
        may_be_empty = cells.has_nulls() or not stored.required
        columns.append(sa.Column(cells.name, own, nullable=may_be_empty, autoincrement=False))
    return columns


def _as_declared(rows: pl.DataFrame, table: sa.Table) -> pl.DataFrame:
    texts = [column.name for column in table.columns if isinstance(column.type, sa.String)]
    return rows.with_columns(rows[name].cast(pl.String) for name in texts)


def _constraints(
    name: str, texts: Mapping[str, pl.LazyFrame], forms: Mapping[str, Form], made: sa.MetaData
) -> list[sa.Constraint]:
    """Those that the rows keep: real data may use codes that its dictionary lacks."""
    rows, key = texts[name], forms[name].key
    constraints: list[sa.Constraint] = []
    if key and _is_key(rows, key):
        constraints.append(sa.PrimaryKeyConstraint(*key))
    referred = {r.keys for form in forms.values() for r in form.relations if r.parent == name}
    constraints += [
        sa.UniqueConstraint(*keys) for keys in sorted(referred - {key}) if _is_key(rows, keys)
    ]
    for relation in forms[name].relations:
        parent = texts[relation.parent]
        if _is_key(parent, relation.keys) and not _has_orphans(rows, relation, parent):
            keys = [made.tables[relation.parent].columns[key] for key in relation.keys]
            constraints.append(sa.ForeignKeyConstraint(relation.columns, keys))
    return constraints


def _is_key(rows: pl.LazyFrame, columns: tuple[str, ...]) -> bool:
    keys = key_text(rows, columns)
    return keys.drop_nulls().n_unique() == len(keys)


def _has_orphans(rows: pl.LazyFrame, relation: Relation, parent: pl.LazyFrame) -> bool:
    return (
        not key_text(rows, relation.columns).is_in(key_text(parent, relation.keys).implode()).all()
    )
