"""Parquet."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from manikin.files.canonical import from_typed, gather
from manikin.files.casting import casters
from manikin.files.formats import damaged
from manikin.files.limits import check_size
from manikin.files.nesting import nest
from manikin.files.source import Source, Storage
from manikin.schema.dataset import TableSchema

_ROW_NUMBERS = "__index_level_0__"  # where pandas keeps an index that has no name
_GROUP_CELLS = 4_000_000
SHARD_ROWS = 1_000_000
SHARDS = "part-*.parquet"
PARQUET_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


def read_parquet(data: bytes) -> Source:
    try:
        table = pl.scan_parquet(data)
        types = table.collect_schema()
        check_size(len(types))
        check_size(len(types), table.select(pl.len()).collect().item())
        frame = table.collect()
    except pl.exceptions.DuplicateError:
        raise damaged("Parquet with a different name for each column") from None
    except PARQUET_ERRORS:
        raise damaged("Parquet") from None
    return parquet_source(frame)


def parquet_source(frame: pl.DataFrame) -> Source:
    if frame.schema.get(_ROW_NUMBERS, pl.String()).is_integer():
        frame = frame.drop(_ROW_NUMBERS)
    return gather(from_typed(frame), Storage(format="parquet"))


def write_parquet(
    chunks: Iterable[pl.DataFrame], path: Path, storage: Storage, schema: TableSchema
) -> None:
    """The last row can widen a column's type, so the rows wait on disk until all are seen.

    Where `path` is a folder, it gets shards of about a million rows, cut between chunks.
    """
    by_name = casters(storage, schema, "parquet")
    with tempfile.TemporaryDirectory(prefix=".manikin-", dir=path.parent) as scratch:
        parts: list[Path] = []
        shards: dict[int, list[Path]] = defaultdict(list)
        rows = 0
        for chunk in chunks:
            by_name = {cells.name: by_name[cells.name].narrowed(cells) for cells in chunk}
            parts.append(Path(scratch) / str(len(parts)))
            chunk.write_ipc(parts[-1], compression="lz4")
            shards[rows // SHARD_ROWS].append(parts[-1])
            rows += len(chunk)
        for part in parts:
            text = pl.read_ipc(part.read_bytes())
            typed = [by_name[c.name].cast(c, by_name[c.name].types[0]) for c in text]
            with part.open("wb") as file:
                nest(pl.DataFrame(typed), storage).write_parquet(file, compression="lz4")
        files = {path: parts}
        if path.is_dir():
            files = {path / SHARDS.replace("*", f"{n:05}"): own for n, own in shards.items()}
        for name, own in files.items():
            with name.open("wb") as file:
                group_rows = max(1000, _GROUP_CELLS // len(by_name))
                pl.scan_parquet(own, glob=False).sink_parquet(file, row_group_size=group_rows)
