"""Write a table in the format that the path's ending picks."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from manikin.files.delimited_writing import write_delimited
from manikin.files.formats import output_format
from manikin.files.json_lines import write_json_lines
from manikin.files.parquet import write_parquet
from manikin.files.source import Storage
from manikin.schema.dataset import TableSchema


def write_table(
    chunks: Iterable[pl.DataFrame], path: Path, storage: Storage, schema: TableSchema
) -> None:
    """The chunks are text. It writes to exactly this path, so the caller makes it atomic."""
    target, chunks = output_format(path, storage), _at_least_one(chunks, schema)
    if target == "delimited":
        write_delimited(chunks, path, storage)
    elif target == "jsonl":
        write_json_lines(chunks, path, storage, schema)
    elif target == "parquet":
        write_parquet(chunks, path, storage, schema)
    elif target == "xlsx":
        from manikin.files.workbook_writing import write_workbook

        write_workbook(chunks, path, storage, schema)
    else:
        from manikin.files.statistical_writing import write_statistical

        write_statistical(chunks, path, storage, schema, target)


def _at_least_one(chunks: Iterable[pl.DataFrame], schema: TableSchema) -> Iterator[pl.DataFrame]:
    """A table of no rows still has its header."""
    remaining = iter(chunks)
    yield next(remaining, schema.empty())
    yield from remaining
