"""How far a patient can still be picked out by what a stranger may know of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from manikin.deid.tables.sheets import Sheet
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.schema.recognition.header import Header

PLACES = r"region|state|province|district|area|country|postcode|zip"
_KNOWABLE = (
    rf"(\w+ )?(sex|gender|male|female|race|ethnic\w*|hispanic|marital|married|occupation|job"
    rf"|education|language|religion|nationality|{PLACES})"
    r"( (group|status|code|level|category|concept id|source value|of birth))?"
)


@dataclass(frozen=True)
class Risk:
    keys: tuple[str, ...]
    patients: int
    k: int  # the fewest patients who look alike on the keys
    alone: float  # the share of patients who look like nobody else
    in_small_groups: float
    mean: float  # the chance of picking the right patient, for one who is known to be there


def knowable_columns(sheet: Sheet, cleaned: pl.DataFrame) -> list[str]:
    """The quasi-identifiers: what a neighbour, an employer or a public register knows."""
    return [
        name
        for name, label in sheet.labels.items()
        if cleaned[name].count()
        and label.action != "text"
        and (
            label.action in ("birth year", "postcode")
            or name in sheet.columns_with("age")[:1]
            or label.what == "date of birth"
            or (Header.of(name).reads(_KNOWABLE) and not Header.of(name).has("surface|mental"))
        )
    ]


def measure_risk(cleaned: pl.DataFrame, owners: pl.Series, keys: Sequence[str]) -> Risk:
    """Pseudonyms link a patient's rows, so two look alike only if all their rows do."""
    looks = cleaned[list(keys)].to_struct().rank("dense")
    rows = pl.DataFrame({"patient": owners, "look": looks}).unique().sort("look")
    patients = rows.group_by("patient").agg("look")
    sizes = patients.group_by("look").len()["len"].to_numpy()
    count = len(patients)
    return Risk(
        tuple(keys),
        count,
        int(sizes.min()),
        float((sizes == 1).sum() / count),
        float(sizes[sizes < MIN_PATIENTS].sum() / count),
        len(sizes) / count,
    )
