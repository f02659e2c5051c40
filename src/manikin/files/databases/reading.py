"""Every table of a database, with the keys that it declares."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import polars as pl
import sqlalchemy as sa

from manikin.files.canonical import Column, from_objects, gather
from manikin.files.databases.address import shown
from manikin.files.databases.column_types import type_words
from manikin.files.databases.connection import transaction
from manikin.files.limits import check_cells, check_size, check_table_count
from manikin.files.source import MIXED, Source, Sources, Storage
from manikin.runtime.errors import ManikinError
from manikin.runtime.progress import track
from manikin.schema.structure import Keys, Relation

_ROWS_AT_ONCE = 50_000
_DECLARED = "the database declares it"
_NUMBER = r"^-?[0-9]+(\.[0-9]+)?$"


def read_database(place: str | PathLike[str]) -> Sources:
    with (
        transaction(place, writing=False) as connection,
        warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning),
    ):
        inspector = sa.inspect(connection)
        names = sorted({*map(_plain, inspector.get_table_names())} - _partitions(connection))
        check_table_count(len(names))
        sources = {
            name: _read(connection, _described(inspector, name))
            for name in track(names, "Reading", len(names))
        }
        filled = {name: source for name, source in sources.items() if len(source.frame)}
        keys = {name: _keys(inspector, name, filled) for name in filled}
    if not filled:
        raise ManikinError(f"{shown(place)} has no table with rows. Check the database's name.")
    empty = ", ".join(name for name in sources if name not in filled)
    return Sources(filled, keys, (f"Left out, as they have no rows: {empty}.",) * bool(empty))


def _partitions(connection: sa.Connection) -> set[str]:
    """Their rows are read with the table that they are parts of."""
    if connection.dialect.name != "postgresql":
        return set()
    query = "SELECT relname FROM pg_class WHERE relispartition AND pg_table_is_visible(oid)"
    return set(connection.exec_driver_sql(query).scalars())


def _described(inspector: sa.Inspector, name: str) -> sa.Table:
    """Without its foreign keys, one of which may be faulty."""
    key = _primary(inspector, name)
    columns = [
        sa.Column(
            one["name"], one["type"], nullable=one["nullable"], primary_key=one["name"] in key
        )
        for one in inspector.get_columns(name)
    ]
    return sa.Table(name, sa.MetaData(), *columns)


def _read(connection: sa.Connection, table: sa.Table) -> Source:
    # SQLite lets any value into any column, so the driver's values are taken as they come.
    kept = [column for column in table.columns if not _is_binary(column)]
    query = sa.select(*(sa.type_coerce(column, sa.types.NullType()) for column in kept))
    query = query.select_from(table).order_by(*table.primary_key)
    try:
        count = connection.scalar(sa.select(sa.func.count()).select_from(table))
        check_size(len(kept), count or 0)
        values: list[list[Any]] = [[] for _ in kept]
        for rows in connection.execute(
            query.execution_options(yield_per=_ROWS_AT_ONCE)
        ).partitions():
            for so_far, more in zip(values, zip(*rows, strict=True), strict=True):
                so_far.extend(more)
        columns = [_column(column, values.pop(0)) for column in kept]
        binary = [column.name for column in table.columns if _is_binary(column)]
        notes = [f"Left out, as they hold binary data: {', '.join(binary)}."] if binary else []
        source = gather(columns, Storage(format="database", name=_plain(table.name)), notes)
        if count:
            check_cells(source.frame)
    except ManikinError as error:
        raise ManikinError(f"Table {table.name!r}: {error}") from None
    return source


def _plain(name: str) -> str:
    """SQLAlchemy's names are a subclass of str, which a model file cannot hold."""
    return "".join(name)


def _is_binary(column: sa.Column[Any]) -> bool:
    return isinstance(column.type, sa.LargeBinary)


def _column(declared: sa.Column[Any], values: list[Any]) -> Column:
    column = from_objects(_plain(declared.name), values)
    is_number = isinstance(declared.type, sa.Numeric | sa.Float)
    if is_number and column.cells.str.contains(_NUMBER).all():
        column = replace(column, hint=replace(column.hint, declared="number", decimal_mark="."))
    if isinstance(declared.type, sa.Boolean) and column.cells.is_in(["0", "1"]).all():
        truths = column.cells.replace({"0": "false", "1": "true"})
        column = replace(column, cells=truths.cast(pl.String)).storing(type="Boolean")
    if (
        isinstance(declared.type, sa.Date | sa.DateTime | sa.Time)
        and column.stored.type == "String"
    ):
        column = column.storing(type=MIXED)  # SQLite's dates are text, so the kind must read them
    return column.storing(native=type_words(declared.type), required=not declared.nullable)


def _keys(inspector: sa.Inspector, table: str, sources: Mapping[str, Source]) -> Keys:
    """SQLite takes a name in any letter case, and lets a key refer to what is not there."""
    relations = []
    for found in inspector.get_foreign_keys(table):
        for parent in _spelt([found["referred_table"]], sources):
            columns = _spelt(found["constrained_columns"], sources[table].frame.columns)
            wanted = found["referred_columns"] or _primary(inspector, parent)
            keys = _spelt(wanted, sources[parent].frame.columns)
            if keys and len(keys) == len(columns):
                relations.append(
                    Relation(columns=columns, parent=parent, keys=keys, reason=_DECLARED)
                )
    return Keys(_spelt(_primary(inspector, table), sources[table].frame.columns), tuple(relations))


def _primary(inspector: sa.Inspector, table: str) -> list[str]:
    return inspector.get_pk_constraint(table)["constrained_columns"]


def _spelt(names: list[str], there: Collection[str]) -> tuple[str, ...]:
    """The names as they are spelt there, or none if one is missing."""
    spellings = {name.casefold(): name for name in there}
    found = tuple(name if name in there else spellings.get(name.casefold(), "") for name in names)
    return found if all(found) else ()
