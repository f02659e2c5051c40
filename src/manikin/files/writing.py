"""Write a table to a file."""

import gzip
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from manikin.files.source import Storage
from manikin.schema.dataset import TableSchema


def write_table(
    chunks: Iterable[pl.DataFrame], path: Path, storage: Storage, schema: TableSchema
) -> None:
    with path.open("wb") as file:
        for position, chunk in enumerate(chunks):
            data = chunk.write_csv(include_header=position == 0).encode()
            file.write(gzip.compress(data, 3, mtime=0) if path.suffix == ".gz" else data)
