"""Applies the form of kinds, rules and treatments to a schema. Fields go by position."""

from dataclasses import replace
from typing import TypeAlias, get_args

import msgspec
from werkzeug.datastructures import MultiDict

from manikin.runtime.errors import unknown
from manikin.schema.dataset import TableSchema
from manikin.schema.kinds import AnyKind, AnyReplaced, CodeSet, Date, Grade
from manikin.schema.rules.rule import Rule
from manikin.schema.rules.syntax import columns_in, parse
from manikin.schema.structure import Place, Treatment
from manikin.studies.inspection import Inspection

Form: TypeAlias = "MultiDict[str, str]"

YOURS = "your choice"
_KINDS = {kind().name: kind for kind in get_args(AnyKind) if kind is not CodeSet}
INVENTED = [name for name, kind in _KINDS.items() if kind in get_args(AnyReplaced)]
LEARNED = [name for name in _KINDS if name not in INVENTED]


def corrected(inspection: Inspection, form: Form) -> Inspection:
    """A table that is to be treated in another way has its columns inferred again."""
    places = {
        title: _place(place, form.get(f"treatment-{number}", place.treatment))
        for number, (title, place) in enumerate(inspection.places.items())
    }
    schemas = {}
    for number, title in enumerate(inspection.places or inspection.schemas):
        if schema := inspection.schemas.get(title):
            same = places.get(title) == inspection.places.get(title)
            blank = TableSchema(columns={}, patient=schema.patient)
            schemas[title] = _table(schema, number, form) if same else blank
    return replace(inspection, schemas=schemas, places=places)


def _place(place: Place, treatment: str) -> Place:
    if treatment == place.treatment:
        return place
    if treatment not in get_args(Treatment):
        raise unknown("treatment", treatment, get_args(Treatment))
    return msgspec.structs.replace(place, treatment=treatment, reason=YOURS)


def _table(schema: TableSchema, number: int, form: Form) -> TableSchema:
    columns = {
        name: _kind(kind, f"{number}-{position}", form)
        for position, (name, kind) in enumerate(schema.columns.items())
    }
    changed = {name for name, kind in columns.items() if kind.name != schema.columns[name].name}
    known = {rule.holds: rule for rule in schema.rules}
    written = [*form.getlist(f"rule-{number}"), *form.get(f"new-rules-{number}", "").splitlines()]
    rules = [known.get(text) or Rule(text.strip(), YOURS) for text in written if text.strip()]
    # What was found under a wrong kind is no longer evidence, and may quote an identifier.
    kept = (
        rule
        for rule in rules
        if rule.reason in ("", YOURS) or changed.isdisjoint(columns_in(parse(rule.holds)))
    )
    patient = form.get("patient", schema.patient) or None
    return TableSchema(columns=columns, patient=patient, rules=tuple(kept))


def _kind(kind: AnyKind, place: str, form: Form) -> AnyKind:
    name = form.get(f"kind-{place}", kind.name)
    if name != kind.name:
        if name not in _KINDS:
            raise unknown("kind", name, _KINDS)
        kind = _KINDS[name](reason=YOURS)
    if isinstance(kind, Date) and (spelling := form.get(f"format-{place}")):
        return Date(spelling=spelling, reason=YOURS)
    if isinstance(kind, Grade):
        order = tuple(filter(None, map(str.strip, form.get(f"order-{place}", "").splitlines())))
        return kind if order == kind.order else Grade(order=order, reason=YOURS)
    return kind
