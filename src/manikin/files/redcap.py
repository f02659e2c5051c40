"""A REDCap data dictionary, as hints about the columns of an export."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from manikin.runtime.errors import ManikinError
from manikin.schema.hints import Declared, Hint

_SOURCE = "the data dictionary"
# Each part's heading in a download from the website, and through the API.
_HEADINGS = {
    "name": ("variable / field name", "field_name"),
    "form": ("form name", "form_name"),
    "type": ("field type", "field_type"),
    "label": ("field label", "field_label"),
    "choices": ("choices, calculations", "select_choices"),
    "validation": ("text validation type", "text_validation_type"),
    "identifier": ("identifier",),
}
_BY_TYPE: dict[str, Declared] = {
    **dict.fromkeys(("radio", "dropdown", "checkbox", "yesno", "truefalse", "sql"), "category"),
    "slider": "number",
    "calc": "number",
    "notes": "free text",
    "file": "identifier",  # an upload's name is often the patient's
}
_BY_VALIDATION: dict[str, Declared] = {
    r"integer|number|float": "number",
    r"datetime": "timestamp",
    r"date": "date",
    r"time(?!_mm_ss)": "time",
    r"email|phone|zipcode|postalcode|ssn|mrn|vmrn": "identifier",
}
_ADDED_BY_REDCAP: dict[str, Declared] = {
    "redcap_event_name": "category",
    "redcap_repeat_instrument": "category",
    "redcap_repeat_instance": "number",
    "redcap_data_access_group": "category",
    "redcap_survey_identifier": "identifier",
}
_NAMED_LIKE_ONE = re.compile(r"(dictionary|metadata).*\.csv$", re.IGNORECASE)

Field = Mapping[str, str]


def dictionaries_beside(path: Path) -> list[Path]:
    """Newest first, going by the date that REDCap puts in the name."""
    named = (other for other in path.parent.glob("*") if _NAMED_LIKE_ONE.search(other.name))
    return sorted((other for other in named if other != path and other.is_file()), reverse=True)


def dictionary_hints(dictionary: pl.DataFrame, columns: Sequence[str]) -> dict[str, Hint]:
    """For an export of raw codes or of labels. It must be the dictionary of most columns."""
    fields = _fields(dictionary)
    known = {name: Hint(declared, _SOURCE) for name, declared in _ADDED_BY_REDCAP.items()}
    by_label: dict[str, Hint] = {}
    for place, field in enumerate(fields):
        hint = _hint(field, is_record_id=place == 0)
        known |= dict(_raw_columns(field, hint))
        # Of two fields with one label, the one that identifies people counts.
        if by_label.get(hint.label, Hint()).declared != "identifier":
            by_label[hint.label] = replace(hint, levels=tuple(_choices(field).values()))
    hints = {}
    for name in columns:
        question, ticked, _ = name.partition(" (choice=")
        if found := known.get(name) or by_label.get(question.strip()):
            hints[name] = replace(found, levels=()) if ticked else found
    if len(hints) <= len(columns) / 2:
        raise ManikinError(
            f"The data dictionary describes only {len(hints)} of the {len(columns)} columns. "
            "Give the dictionary of the project that the data came from."
        )
    return hints


def _fields(dictionary: pl.DataFrame) -> list[Field]:
    parts = {}
    for part, headings in _HEADINGS.items():
        found = next((c for c in dictionary if c.name.lower().startswith(headings)), None)
        if found is None:
            raise ManikinError(
                f"The data dictionary has no column {headings[0]!r}. "
                "Give the CSV file from REDCap's Data Dictionary page."
            )
        parts[part] = found.fill_null("")
    return list(pl.DataFrame(parts).iter_rows(named=True))


def _hint(field: Field, is_record_id: bool) -> Hint:
    validation = field["validation"]
    validated = (kind for start, kind in _BY_VALIDATION.items() if re.match(start, validation))
    declared = _BY_TYPE.get(field["type"]) or next(validated, None)
    if is_record_id or (field["identifier"].lower() in ("y", "yes") and declared != "free text"):
        declared = "identifier"
    return Hint(
        declared,
        _SOURCE,
        label=" ".join(re.sub(r"<[^<>]*>", " ", field["label"]).split()),
        levels=tuple(_choices(field)),
        decimal_mark="," if "comma_decimal" in validation else None,
    )


def _choices(field: Field) -> dict[str, str]:
    if field["type"] in ("yesno", "truefalse"):
        return {"0": "No", "1": "Yes"} if field["type"] == "yesno" else {"0": "False", "1": "True"}
    if field["type"] not in ("radio", "dropdown", "checkbox"):
        return {}
    pairs = (choice.partition(",") for choice in field["choices"].split("|"))
    return {code.strip(): label.strip() for code, _, label in pairs if code.strip()}


def _raw_columns(field: Field, hint: Hint) -> Iterator[tuple[str, Hint]]:
    yield f"{field['form']}_complete", Hint("category", _SOURCE, levels=("0", "1", "2"))
    if field["type"] != "checkbox":
        yield field["name"], hint
        return
    for code, label in _choices(field).items():
        name = f"{field['name']}___{re.sub(r'[^a-z0-9]', '_', code.lower())}"
        yield name, replace(hint, label=f"{hint.label}: {label}", levels=("0", "1"))
