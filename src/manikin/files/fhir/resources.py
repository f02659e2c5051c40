"""One row of mapped fields to one resource. Empty fields are left out, as FHIR requires."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

Row: TypeAlias = dict[str, str | None]
Resource: TypeAlias = dict[str, Any]

_TERMS = "http://terminology.hl7.org/CodeSystem"
_GENDERS = {
    **dict.fromkeys(("m", "male", "man"), "male"),
    **dict.fromkeys(("f", "female", "w", "woman"), "female"),
    "other": "other",
}
_CLASSES = {
    **dict.fromkeys(("imp", "inpatient"), "IMP"),
    **dict.fromkeys(("amb", "ambulatory", "outpatient"), "AMB"),
    **dict.fromkeys(("emer", "emergency"), "EMER"),
    **dict.fromkeys(("hh", "home"), "HH"),
    **dict.fromkeys(("vr", "virtual"), "VR"),
}


def build(kind: str, row: Row) -> Resource:
    return _pruned({"resourceType": kind, "id": row["id"], **_BUILDERS[kind](row)})


def _patient(row: Row) -> Resource:
    gender = row["gender"] and _GENDERS.get(row["gender"].casefold(), "unknown")
    return {"gender": gender, "birthDate": row["birth"], "deceasedDateTime": row["death"]}


def _encounter(row: Row) -> Resource:
    code = _CLASSES.get((row["class"] or "").casefold())
    system = "v3-ActCode" if code else "v3-NullFlavor"
    return {
        "status": "finished" if row["end"] else "unknown",
        "class": {"system": f"{_TERMS}/{system}", "code": code or "UNK"},
        "subject": _reference("Patient", row["patient"]),
        "period": _period(row),
    }


def _condition(row: Row) -> Resource:
    end = _period(row)["end"]
    # Invariant con-4: a condition that has ended says so.
    status = end and {"coding": [{"system": f"{_TERMS}/condition-clinical", "code": "resolved"}]}
    return {
        "clinicalStatus": status,
        "code": _concept(row),
        **_context(row),
        "onsetDateTime": row["time"],
        "abatementDateTime": end,
    }


def _observation(row: Row) -> Resource:
    number = _number(row["value"])
    result: Resource = {"valueString": row["value"] or row["text"]}
    if number is not None:
        result = {"valueQuantity": {"value": number, "unit": row["unit"]}}
    return {
        "status": "final",
        "code": _concept(row),
        **_context(row),
        "effectiveDateTime": row["time"],
        **result,
    }


def _medication_request(row: Row) -> Resource:
    return {
        "status": "unknown",
        "intent": "order",
        "medicationCodeableConcept": _concept(row),
        **_context(row),
        "authoredOn": row["time"],
        "dosageInstruction": [
            {"text": row["text"], "timing": {"repeat": {"boundsPeriod": _period(row)}}}
        ],
    }


def _context(row: Row) -> Resource:
    return {
        "subject": _reference("Patient", row["patient"]),
        "encounter": _reference("Encounter", row["encounter"]),
    }


def _reference(kind: str, key: str | None) -> Resource:
    return {"reference": key and f"{kind}/{key}"}


def _concept(row: Row) -> Resource:
    code = " ".join((row["code"] or "").split())
    coding = {"system": row["system"], "code": code} if code else {}
    return {"coding": [coding], "text": row["display"] or (None if code else "unknown")}


def _period(row: Row) -> Resource:
    """Invariant per-1: a period does not end before it starts."""
    start, end = row["time"], row["end"]
    if start and end and end[: len(start)] < start[: len(end)]:
        end = None
    return {"start": start, "end": end}


def _number(text: str | None) -> float | None:
    try:
        number = float(text or "")
    except ValueError:
        return None
    return (int(number) if number.is_integer() else number) if math.isfinite(number) else None


def _pruned(value: Any) -> Any:
    if isinstance(value, dict):
        fields = ((name, _pruned(inner)) for name, inner in value.items() if inner is not None)
        return {name: inner for name, inner in fields if inner or inner == 0}
    return [item for item in map(_pruned, value) if item] if isinstance(value, list) else value


_BUILDERS: dict[str, Callable[[Row], Resource]] = {
    "Patient": _patient,
    "Encounter": _encounter,
    "Condition": _condition,
    "Observation": _observation,
    "MedicationRequest": _medication_request,
}
