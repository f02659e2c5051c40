"""The mapping from the OMOP common data model."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from manikin.files.fhir.mapping import Entry, MappingFile, mapped_rows
from manikin.files.source import Source
from manikin.schema.linking.keys import without_idle_decimals

_SYSTEMS = {
    "SNOMED": "http://snomed.info/sct",
    "LOINC": "http://loinc.org",
    "RxNorm": "http://www.nlm.nih.gov/research/umls/rxnorm",
    "ICD9CM": "http://hl7.org/fhir/sid/icd-9-cm",
    "ICD10": "http://hl7.org/fhir/sid/icd-10",
    "ICD10CM": "http://hl7.org/fhir/sid/icd-10-cm",
    "CVX": "http://hl7.org/fhir/sid/cvx",
    "NDC": "http://hl7.org/fhir/sid/ndc",
    "CPT4": "http://www.ama-assn.org/go/cpt",
}
_CONCEPT_SYSTEM = "https://fhir-terminology.ohdsi.org"
_NO_CONCEPT = "0"
_GENDERS = {"8507": "male", "8532": "female", "8521": "other", "8551": "unknown"}
_CLASSES = {"9201": "IMP", "262": "IMP", "9202": "AMB", "9203": "EMER", "581476": "HH"}
_RESULT = {"value": "value_as_number", "text": "value_as_string", "unit": "unit_source_value"}
# For each table: its resource, the prefix of its concept, and the fields that it fills.
_TABLES: dict[str, tuple[str, str, dict[str, str]]] = {
    "visit_occurrence": ("Encounter", "visit", {"time": "visit_start", "end": "visit_end"}),
    "condition_occurrence": (
        "Condition",
        "condition",
        {"time": "condition_start", "end": "condition_end"},
    ),
    "measurement": ("Observation", "measurement", {"time": "measurement", **_RESULT}),
    "observation": ("Observation", "observation", {"time": "observation", **_RESULT}),
    "drug_exposure": (
        "MedicationRequest",
        "drug",
        {"time": "drug_exposure_start", "end": "drug_exposure_end", "text": "sig"},
    ),
}


def omop_rows(sources: Mapping[str, Source], zone: str) -> dict[str, pl.DataFrame]:
    tables = {name.casefold(): _in_lower_case(source) for name, source in sources.items()}
    concepts = tables["concept"].frame if "concept" in tables else None
    people = _people(tables["person"].frame, tables["death"].frame if "death" in tables else None)
    tables["person"] = replace(tables["person"], frame=people)
    patient: Entry = {"table": "person", "id": "person_id", "gender": "gender", "death": "death"}
    entries: dict[str, list[Entry]] = {"Patient": [patient]}
    for name, (resource, prefix, fields) in _TABLES.items():
        if name in tables:
            frame = _coded(tables[name].frame, prefix, concepts)
            tables[name] = replace(tables[name], frame=frame)
            entries.setdefault(resource, []).append(_entry(name, resource, fields, frame))
    rows = mapped_rows(MappingFile(**entries), tables, zone)  # type: ignore[arg-type]
    # A year alone is a valid date of birth in FHIR, so this one needs no reading.
    return rows | {"Patient": rows["Patient"].with_columns(birth=people["birth"])}


def _in_lower_case(source: Source) -> Source:
    frame = source.frame.rename(str.casefold)
    keys = [
        without_idle_decimals(cells) for cells in frame if cells.name.endswith(("_id", "_birth"))
    ]
    hints = {name.casefold(): hint for name, hint in source.hints.items()}
    return replace(source, frame=frame.with_columns(keys), hints=hints)


def _or_empty(frame: pl.DataFrame, name: str) -> pl.Expr:
    return pl.col(name) if name in frame.columns else pl.lit(None, pl.String)


def _people(person: pl.DataFrame, death: pl.DataFrame | None) -> pl.DataFrame:
    year, month, day = (_or_empty(person, f"{part}_of_birth") for part in ("year", "month", "day"))
    parts = year, month.str.zfill(2), day.str.zfill(2)
    whole = (
        pl.concat_str(parts, separator="-").str.to_date("%Y-%m-%d", strict=False).cast(pl.String)
    )
    died = pl.lit(None, pl.String)
    if death is not None and {"person_id", "death_date"} <= set(death.columns):
        died = _looked_up(pl.col("person_id"), death, "person_id", "death_date")
    return person.with_columns(
        birth=pl.coalesce(whole, pl.concat_str(parts[:2], separator="-"), year),
        gender=pl.col("gender_concept_id").replace_strict(_GENDERS, default=None),
        death=died,
    )


def _looked_up(keys: pl.Expr, table: pl.DataFrame, key: str, column: str) -> pl.Expr:
    rows = table.drop_nulls(key).unique(key, keep="first")
    found = rows.select(_or_empty(rows, column).alias("found"), key)["found"]
    return keys.replace_strict(rows[key], found, default=None, return_dtype=pl.String)


def _coded(frame: pl.DataFrame, prefix: str, concepts: pl.DataFrame | None) -> pl.DataFrame:
    """The vocabulary's own code where the concept table has it, and otherwise the concept's id."""
    concept = _or_empty(frame, f"{prefix}_concept_id").replace(_NO_CONCEPT, None)

    def about(column: str, of: pl.Expr = concept) -> pl.Expr:
        if concepts is None:
            return pl.lit(None, pl.String)
        return _looked_up(of, concepts, "concept_id", column)

    system = about("vocabulary_id").replace_strict(_SYSTEMS, default=None, return_dtype=pl.String)
    known = system.is_not_null() & about("concept_code").is_not_null()
    unit = _or_empty(frame, "unit_concept_id").replace(_NO_CONCEPT, None)
    return frame.with_columns(
        code=pl.when(known).then(about("concept_code")).otherwise(concept),
        system=pl.when(known).then(system).otherwise(pl.lit(_CONCEPT_SYSTEM)),
        display=about("concept_name").fill_null(_or_empty(frame, f"{prefix}_source_value")),
        unit_source_value=about("concept_code", unit).fill_null(
            _or_empty(frame, "unit_source_value")
        ),
        encounter_class=concept.replace_strict(_CLASSES, default=None, return_dtype=pl.String),
    )


def _entry(name: str, resource: str, fields: Mapping[str, str], frame: pl.DataFrame) -> Entry:
    wanted = {"id": f"{name}_id", "patient": "person_id", **fields}
    for moment in fields.keys() & {"time", "end"}:
        exact = f"{fields[moment]}_datetime"
        whole = exact in frame.columns and frame[exact].count() == len(frame)
        wanted[moment] = exact if whole else f"{fields[moment]}_date"
    if resource == "Encounter":
        wanted["class"] = "encounter_class"
    else:
        wanted["encounter"] = "visit_occurrence_id"
        wanted |= {field: field for field in ("code", "system", "display")}
    return {"table": name, **{f: column for f, column in wanted.items() if column in frame.columns}}
