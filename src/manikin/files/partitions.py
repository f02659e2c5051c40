"""One table in many Parquet files, which may be larger than memory."""

import re
from dataclasses import replace
from pathlib import Path

import polars as pl
from msgspec import structs

from manikin.files.formats import ENDINGS, damaged, ending_of
from manikin.files.limits import check_cells, check_size
from manikin.files.parquet import PARQUET_ERRORS, parquet_source
from manikin.files.source import Source
from manikin.runtime.errors import unknown
from manikin.schema.inference import infer_schema
from manikin.schema.recognition.header import Header
from manikin.schema.recognition.identifiers import PATIENT_KEY

MOST_CELLS = 20_000_000  # beyond this, patients are drawn at random
_ROWS_STUDIED = 50_000
_LOTS = 2**20
_ABOUT_THE_DATA = re.compile(r"(?i)(read.?me|licen[cs]e|changelog|sha\d+sums)(\.txt)?|.*\.md")


def partition_files(folder: Path) -> list[Path]:
    """All of a folder's tables, if they are Parquet files with the same columns. Otherwise none."""
    paths = [path for path in sorted(folder.glob("*")) if _is_table(path)]
    if not paths:
        paths = [path for path in sorted(folder.glob("*=*/**/*")) if _is_table(path)]
    if not paths or any(ENDINGS[ending_of(path)] != "parquet" for path in paths):
        return []
    if len(paths) == 1 and paths[0].parent == folder and not paths[0].name.startswith("part"):
        return []
    try:
        first = _columns(paths[0])
        return paths if all(_columns(path) == first for path in paths[1:]) else []
    except PARQUET_ERRORS:
        return []


def is_read_me(path: Path) -> bool:
    return _ABOUT_THE_DATA.fullmatch(path.name) is not None


def _is_table(path: Path) -> bool:
    is_apart = path.name.startswith((".", "_")) or is_read_me(path)
    return ending_of(path) in ENDINGS and not is_apart and path.is_file()


def _columns(path: Path) -> set[str]:
    with path.open("rb") as file:
        return set(pl.read_parquet_schema(file))


def read_partitions(paths: list[Path], patient: str | None = None) -> Source:
    """Folders named like year=2024 give a column."""
    try:
        table = pl.scan_parquet(paths, glob=False, hive_partitioning=True)
        columns, rows = table.collect_schema().names(), table.select(pl.len()).collect().item()
        check_size(len(columns))
        share = MOST_CELLS / max(rows * len(columns), 1)
        if share < 1:
            table = table.filter(_lot(table, patient) < share * _LOTS)
        source = parquet_source(table.collect(engine="streaming"))
    except PARQUET_ERRORS:
        raise damaged("Parquet with the same columns in every file") from None
    check_cells(source.frame)
    storage = structs.replace(source.storage, suffix=".parquet", partitioned=True)
    note = (
        f"The table has {rows:,} rows, so {share:.1%} of its patients were drawn at random, with "
        f"{len(source.frame):,} rows."
    )
    return replace(source, storage=storage, notes=(note,) * (share < 1), sampled=share < 1)


def _lot(table: pl.LazyFrame, patient: str | None) -> pl.Expr:
    """The same number for all of a patient's rows, in whichever files they lie."""
    names = table.collect_schema().names()
    if patient is None:
        head = parquet_source(table.head(_ROWS_STUDIED).collect())
        patient = _find_key(head)
    if patient is not None and patient not in names:
        raise unknown("column", patient, names)
    return (pl.struct(pl.all()) if patient is None else pl.col(patient)).hash() % _LOTS


def _find_key(head: Source) -> str | None:
    """A patient's other rows may lie in later files, so a key counts even if none repeats here."""
    schema = infer_schema(head.frame, head.hints, strict=False)
    named = (name for name in schema.columns if Header.of(name).ends(PATIENT_KEY))
    return schema.patient or next(named, None)
