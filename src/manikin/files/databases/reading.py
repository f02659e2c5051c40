"""Every table of a database, with the keys that it declares."""

import warnings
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
_NUMBER = r"^-?[0-9]+(\.[0-9]+)?$"


def read_database(place: str | PathLike[str]) -> Sources:
    with transaction(place, writing=False) as connection:
        catalogue = sa.MetaData()
        with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):
            catalogue.reflect(connection, resolve_fks=False)
        tables = {_plain(name): catalogue.tables[name] for name in sorted(catalogue.tables)}
        if not tables:
            raise ManikinError(f"{shown(place)} has no tables. Check the name of the database.")
        check_table_count(len(tables))
        sources = {
            name: _read(connection, table)
            for name, table in track(tables.items(), "Reading", len(tables))
        }
        keys = {name: _keys(sa.inspect(connection), name) for name in tables}
    return Sources(sources, keys)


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


def _keys(inspector: sa.Inspector, table: str) -> Keys:
    relations = tuple(
        Relation(
            columns=tuple(found["constrained_columns"]),
            parent=found["referred_table"],
            keys=tuple(found["referred_columns"]),
            reason="the database declares it",
        )
        for found in inspector.get_foreign_keys(table)
    )
    return Keys(tuple(inspector.get_pk_constraint(table)["constrained_columns"]), relations)
