"""Writes one NDJSON file a resource, with valid ids and no reference that leads nowhere."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

import msgspec
import polars as pl

from manikin.files.fhir.mapping import FIELDS
from manikin.files.fhir.resources import build
from manikin.runtime.progress import track

FILE_NAMES = tuple(f"{resource}.ndjson" for resource in FIELDS)
_VALID_ID = r"^[A-Za-z0-9.-]{1,48}$"  # FHIR allows 64, and a repeated id needs room for a count


def write_resources(rows: Mapping[str, pl.DataFrame], folder: Path) -> dict[str, tuple[int, int]]:
    """For each resource, how many were written and how many rows had no known patient."""
    frames = {resource: _with_valid_ids(frame) for resource, frame in rows.items()}
    # A table of visits repeats its patients.
    patients = frames["Patient"].drop_nulls("id").unique("id", keep="first", maintain_order=True)
    encounters = pl.Series(dtype=pl.String)
    counts = {}
    for resource, frame in track(frames.items(), "Writing", len(frames)):
        kept = patients if resource == "Patient" else _linked(frame, patients["id"], encounters)
        if resource == "Encounter":
            encounters = kept["id"]
        with (folder / f"{resource}.ndjson").open("wb") as file:
            for part in kept.iter_slices():
                built = [build(resource, row) for row in part.iter_rows(named=True)]
                file.write(msgspec.json.Encoder().encode_lines(built))
        counts[resource] = len(kept), 0 if resource == "Patient" else len(frame) - len(kept)
    return counts


def _with_valid_ids(frame: pl.DataFrame) -> pl.DataFrame:
    for name in {"id", "patient", "encounter"} & set(frame.columns):
        odd = frame[name].filter(~frame[name].str.contains(_VALID_ID)).unique()
        digests = {key: sha256(key.encode()).hexdigest()[:32] for key in odd}
        frame = frame.with_columns(pl.col(name).replace(digests))
    return frame


def _linked(frame: pl.DataFrame, patients: pl.Series, encounters: pl.Series) -> pl.DataFrame:
    frame = frame.filter(pl.col("patient").is_in(patients.implode()))
    if "encounter" in frame.columns:
        known = pl.col("encounter").is_in(encounters.implode())
        frame = frame.with_columns(pl.when(known).then("encounter").alias("encounter"))
    row = pl.int_range(1, pl.len() + 1).cast(pl.String)
    own = pl.when(pl.col("id").is_first_distinct()).then("id")
    other = pl.concat_str("id", pl.lit("row"), row, separator=".", ignore_nulls=True)
    return frame.with_columns(id=own.fill_null(other))
