"""The page on which a clinician rates patients. It is one file, and needs no network."""

import hashlib
from typing import Any

import polars as pl

from manikin.cohort.features import label_of
from manikin.cohort.profile import Profile
from manikin.cohort.ratings import VERSION, fingerprint
from manikin.report.writing import templates
from manikin.runtime.arrays import Integers
from manikin.schema.kinds import Number

_MOST_CHOICES = 40


def review_page(
    frame: pl.DataFrame, rows: Integers, by: str | None, profile: Profile | None, step: str = ""
) -> str:
    """`step` tells the pages of one protocol apart, in the title and the saved file's name."""
    table = fingerprint(frame)
    review = {
        "version": VERSION,
        "table": table,
        "id": hashlib.sha256(f"{table} {rows.tolist()}".encode()).hexdigest()[:16],
        "by": by,
        "step": step,
        "fields": [_field(cells, profile) for cells in frame],
        "rows": (rows + 1).tolist(),
        "patients": frame[rows].fill_null("").rows(),
    }
    title = ", ".join(filter(None, [profile.title if profile else "Patients", step]))
    return templates().get_template("cohort/review.html").render({"title": title, "review": review})


def _field(cells: pl.Series, profile: Profile | None) -> dict[str, Any]:
    """What a correction may be: one of some choices, a number between limits, or any text."""
    field: dict[str, Any] = {"name": cells.name, "label": label_of(cells.name)}
    if feature := profile and profile.features.get(cells.name):
        field["label"] = feature.label
        if isinstance(feature.kind, Number):
            limits = {"min": feature.texts[0], "max": feature.texts[-1]}
            return field | {"number": limits | {"step": feature.kind.step}}
        return field | {"choices": feature.texts}
    levels = cells.drop_nulls().unique().sort()
    if len(levels) and not levels.cast(pl.Float64, strict=False).has_nulls():
        return field | {"number": {"step": "any"}}
    return field | ({"choices": levels.to_list()} if len(levels) <= _MOST_CHOICES else {})
