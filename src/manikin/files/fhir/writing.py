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
    frames = {name: _with_valid_ids(frame) for name, frame in _with_own_encounters(rows).items()}
    # A table of visits repeats its patients.
    patients = frames["Patient"].drop_nulls("id").unique("id", keep="first", maintain_order=True)
    encounters = pl.DataFrame(schema={"id": pl.String, "patient": pl.String})
    counts = {}
    for resource, frame in track(frames.items(), "Writing", len(frames)):
        kept = patients if resource == "Patient" else _linked(frame, patients["id"], encounters)
        if resource == "Encounter":
            encounters = kept
        with (folder / f"{resource}.ndjson").open("wb") as file:
            for part in kept.iter_slices():
                built = [build(resource, row) for row in part.iter_rows(named=True)]
                file.write(msgspec.json.Encoder().encode_lines(built))
        counts[resource] = len(kept), 0 if resource == "Patient" else len(frame) - len(kept)
    return counts


def _with_own_encounters(rows: Mapping[str, pl.DataFrame]) -> Mapping[str, pl.DataFrame]:
    """Visits that are numbered 1, 2, 3 for each patient take the patient's id into their own."""
    if "Encounter" not in rows:
        return rows
    visits = rows["Encounter"]["id", "patient"].drop_nulls().unique()
    shared = visits["id"].filter(visits["id"].is_duplicated()).implode()

    def qualified(frame: pl.DataFrame, name: str) -> pl.DataFrame:
        if name not in frame.columns:
            return frame
        joined = pl.concat_str("patient", name, separator=".")
        is_shared = pl.col(name).is_in(shared)
        return frame.with_columns(pl.when(is_shared).then(joined).otherwise(name).alias(name))

    return {r: qualified(f, "id" if r == "Encounter" else "encounter") for r, f in rows.items()}


def _with_valid_ids(frame: pl.DataFrame) -> pl.DataFrame:
    for name in {"id", "patient", "encounter"} & set(frame.columns):
        odd = frame[name].filter(~frame[name].str.contains(_VALID_ID)).unique()
        digests = {key: sha256(key.encode()).hexdigest()[:32] for key in odd}
        frame = frame.with_columns(pl.col(name).replace(digests))
    return frame


def _linked(frame: pl.DataFrame, patients: pl.Series, encounters: pl.DataFrame) -> pl.DataFrame:
    if "encounter" in frame.columns:
        owners = frame["encounter"].replace_strict(
            encounters["id"], encounters["patient"], default=None, return_dtype=pl.String
        )
        frame = frame.with_columns(frame["patient"].fill_null(owners))
        frame = frame.with_columns(encounter=pl.when(owners == frame["patient"]).then("encounter"))
    frame = frame.filter(pl.col("patient").is_in(patients.implode()))
    row = pl.int_range(1, pl.len() + 1).cast(pl.String)
    own = pl.when(pl.col("id").is_first_distinct()).then("id")
    other = pl.concat_str("id", pl.lit("row"), row, separator=".", ignore_nulls=True)
    return frame.with_columns(id=own.fill_null(other))
