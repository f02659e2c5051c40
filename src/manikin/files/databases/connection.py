"""One transaction with a database, whose errors quote neither a password nor a cell."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

import sqlalchemy as sa

from manikin.files.databases.address import local_path, shown
from manikin.runtime.errors import ManikinError

_CONNECT_SECONDS = 10
# By SQLSTATE, from the appendix "PostgreSQL Error Codes".
_CAUSES = {
    "42501": "the user lacks a privilege",
    "2BP01": "a view or another table depends on a table that would be replaced",
    "3F000": "there is no schema to create tables in",
    "25006": "the connection is read-only",
    "53100": "the disk is full",
}


@contextmanager
def transaction(place: str | PathLike[str], *, writing: bool) -> Iterator[sa.Connection]:
    engine = _engine(place, writing)
    try:
        with _connect(engine, place) as connection, connection.begin():
            if engine.dialect.name == "sqlite":
                # Its driver would otherwise commit each CREATE and DROP at once.
                connection.exec_driver_sql("BEGIN")
            yield connection
    except sa.exc.SQLAlchemyError as error:
        action = "write to" if writing else "read"
        raise ManikinError(
            f"Cannot {action} {shown(place)}: {_cause(error)}. Nothing was changed."
        ) from None
    finally:
        engine.dispose()


def _engine(place: str | PathLike[str], writing: bool) -> sa.Engine:
    if path := local_path(place):
        query = {"mode": "rwc" if writing else "ro", "uri": "true"}
        return sa.create_engine(
            sa.URL.create("sqlite", database=path.resolve().as_uri(), query=query)
        )
    try:
        url = sa.make_url(str(place))
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if (
        url is None
        or url.get_backend_name() not in ("postgresql", "postgres")
        or "@" in (url.host or "")
    ):
        raise ManikinError(
            "The database URL is not one that Manikin reads. Write sqlite:///FILE or "
            "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for an @ in the password."
        )
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg"), connect_args={"connect_timeout": _CONNECT_SECONDS}
    )
    if writing:
        return engine
    # Every table is read as it stood at one moment.
    return engine.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)


def _connect(engine: sa.Engine, place: str | PathLike[str]) -> sa.Connection:
    try:
        return engine.connect()
    except sa.exc.DBAPIError:
        check = "the path" if local_path(place) else "the host, database, user and password"
        raise ManikinError(f"Cannot connect to {shown(place)}. Check {check}.") from None


def _cause(error: sa.exc.SQLAlchemyError) -> str:
    original = getattr(error, "orig", error)
    state = getattr(original, "sqlstate", None) or getattr(original, "sqlite_errorname", None)
    if state in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
        return "the file is damaged, or is no SQLite database"
    return _CAUSES.get(str(state), f"it answered with {state or type(original).__name__}")
