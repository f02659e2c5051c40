"""Tells a database from a file, and names it without its password."""

import re
from os import PathLike
from pathlib import Path

SQLITE_ENDINGS = (".sqlite", ".sqlite3", ".db")
_URL = re.compile(r"[a-zA-Z][\w+]+://")
_SQLITE = "sqlite:///"


def is_url(place: object) -> bool:
    return isinstance(place, str) and _URL.match(place) is not None


def is_database(place: object) -> bool:
    named = isinstance(place, str | PathLike) and Path(place).suffix.lower() in SQLITE_ENDINGS
    return named or is_url(place)


def local_path(place: object) -> Path | None:
    """The file or folder that a path or URL names. None for a server or a frame."""
    if not is_url(place):
        return Path(place).expanduser() if isinstance(place, str | PathLike) else None
    url = str(place)
    return Path(url.removeprefix(_SQLITE).partition("?")[0]) if url.startswith(_SQLITE) else None


def shown(place: object) -> str:
    """A password may stand before the host or in the query, and may hold any character."""
    if not is_url(place) or local_path(place):
        return str(place)
    scheme, _, rest = str(place).partition("://")
    rest = re.sub(r"[?&]\w+=.*", "", rest, flags=re.DOTALL)
    server = rest.rpartition("@")[2]
    return f"{scheme}://{server if re.fullmatch(r'[^:]*(:[0-9]+(/.*)?)?', server) else '...'}"


def without_password(url: str) -> str:
    """Unlike `shown`, this still leads to the same tables, as the same user."""
    from sqlalchemy import URL, make_url

    parts = make_url(url)
    query = {name: value for name, value in parts.query.items() if "password" not in name}
    bare = URL.create(
        parts.drivername, parts.username, None, parts.host, parts.port, parts.database, query
    )
    return bare.render_as_string()
