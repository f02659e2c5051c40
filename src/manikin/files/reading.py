"""Read a table from a file."""

from pathlib import Path

import polars as pl

from manikin.files.source import Source, Storage


def read_table(
    path: Path | str,
    *,
    sheet: str | None = None,
    dictionary: Path | str | None = None,
    encoding: str | None = None,
) -> Source:
    suffix = ".csv.gz" if Path(path).suffix == ".gz" else ".csv"
    frame = pl.read_csv(path, infer_schema=False, null_values="", glob=False)
    return Source(frame, Storage(suffix=suffix))
