"""Polars and pandas frames, in and out."""

from typing import Any

import polars as pl

from manikin.files.source import Source, Storage
from manikin.schema.dataset import TableSchema


def from_frame(frame: Any) -> Source:
    if isinstance(frame, pl.DataFrame):
        return Source(frame.cast(pl.String), Storage(format="polars"))
    return Source(pl.from_pandas(frame).cast(pl.String), Storage(format="pandas"))


def to_frame(frame: pl.DataFrame, storage: Storage, schema: TableSchema) -> Any:
    typed = pl.read_csv(frame.write_csv().encode(), infer_schema_length=None)
    return typed.to_pandas() if storage.format == "pandas" else typed
