"""Put columns such as address.city back into the records that they came from."""

from collections.abc import Iterable
from typing import TypeAlias

import polars as pl

from manikin.files.source import Storage

Tree: TypeAlias = dict[str, "str | Tree"]  # a key leads to a column's name, or to more keys


def tree_of(names: Iterable[str], storage: Storage) -> Tree:
    root: Tree = {}
    for name in names:
        stored = storage.columns.get(name)
        *parents, leaf = stored.path if stored and stored.path else (name,)
        branch = root
        for key in parents:
            below = branch.setdefault(key, {})
            assert isinstance(below, dict)  # the readers never make a key both leaf and branch
            branch = below
        branch[leaf] = name
    return root


def nest(frame: pl.DataFrame, storage: Storage) -> pl.DataFrame:
    if not any(stored.path for stored in storage.columns.values()):
        return frame
    return pl.DataFrame(_fields(tree_of(frame.columns, storage), frame))


def _fields(tree: Tree, frame: pl.DataFrame) -> list[pl.Series]:
    return [
        frame[below].alias(key)
        if isinstance(below, str)
        else pl.DataFrame(_fields(below, frame)).to_struct(key)
        for key, below in tree.items()
    ]
