"""Parquet."""

import tempfile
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


def read_parquet(data: bytes) -> Source:
    try:
        table = pl.scan_parquet(data)
        types = table.collect_schema()
        check_size(len(types))
        check_size(len(types), table.select(pl.len()).collect().item())
        frame = table.collect()
    except pl.exceptions.DuplicateError:
        raise damaged("Parquet with a different name for each column") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise damaged("Parquet") from None
    if types.get(_ROW_NUMBERS, pl.String()).is_integer():
        frame = frame.drop(_ROW_NUMBERS)
    return gather(from_typed(frame), Storage(format="parquet"))


def write_parquet(
    chunks: Iterable[pl.DataFrame], path: Path, storage: Storage, schema: TableSchema
) -> None:
    """The last row can widen a column's type, so the rows wait on disk until all are seen."""
    by_name = casters(storage, schema, "parquet")
    with tempfile.TemporaryDirectory(prefix=".manikin-", dir=path.parent) as scratch:
        parts: list[Path] = []
        for chunk in chunks:
            by_name = {cells.name: by_name[cells.name].narrowed(cells) for cells in chunk}
            parts.append(Path(scratch) / str(len(parts)))
            chunk.write_ipc(parts[-1], compression="lz4")
        for part in parts:
            text = pl.read_ipc(part.read_bytes())
            typed = [by_name[c.name].cast(c, by_name[c.name].types[0]) for c in text]
            with part.open("wb") as file:
                nest(pl.DataFrame(typed), storage).write_parquet(file, compression="lz4")
        with path.open("wb") as file:
            group_rows = max(1000, _GROUP_CELLS // len(by_name))
            pl.scan_parquet(parts, glob=False).sink_parquet(file, row_group_size=group_rows)
