"""The schema as a file that people edit."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from manikin.runtime.errors import ManikinError, unknown
from manikin.runtime.toml import convert_toml, load_toml
from manikin.schema.dataset import TableSchema
from manikin.schema.kinds import AnyKind
from manikin.schema.rules.rule import Rule
from manikin.schema.structure import ADDED_PATIENT, Place, Relation, Treatment

VERSION = 1

_PREFACE = """\
# What Manikin inferred, and why. Edit it, then pass it with --schema.
# A column that is left out is inferred again. Kinds: docs/kinds.md. Rules: docs/rules.md.
# Only the rules below are kept; set find_rules = true to add those found in the data.
# It was read from real rows. Under --epsilon only its kinds, and any bounds and levels that you
# add, are used, until you set public = true: docs/differential-privacy.md.

"""
_TREATMENTS = """\
# A table's treatment is "patients", "events", "dictionary" or "left out": docs/linked.md.

"""


class TableFile(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One of several tables. What is left out is inferred."""

    treatment: Treatment | None = None
    reason: str = ""
    key: tuple[str, ...] = ()
    relations: tuple[Relation, ...] | None = None
    columns: dict[str, AnyKind] = {}
    rules: tuple[Rule, ...] = ()


class SchemaFile(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: int = VERSION
    patient: str | None = None
    find_rules: bool = True
    find_codes: bool = True  # whether columns that are left out may be taken for a code matrix
    public: bool = True  # what a person wrote is public; `schema_text` marks its own as not
    columns: dict[str, AnyKind] = {}
    rules: tuple[Rule, ...] = ()
    tables: dict[str, TableFile] = {}


def schema_text(schema: TableSchema) -> str:
    import tomli_w

    parts = [_head(schema.patient)]
    parts.append(tomli_w.dumps({"columns": msgspec.to_builtins(schema.columns)}))
    parts += ["[[rules]]\n" + _rule_text(rule) for rule in schema.rules]
    return _PREFACE + "\n".join(parts)


def linked_schema_text(schemas: Mapping[str, TableSchema], places: Mapping[str, Place]) -> str:
    import tomli_w

    patient = next(filter(None, (schema.patient for schema in schemas.values())))
    parts = [_head(patient)]
    for name, place in places.items():
        fields = msgspec.to_builtins(place)
        if schema := schemas.get(name):
            kinds = {c: kind for c, kind in schema.columns.items() if c != ADDED_PATIENT}
            fields["columns"] = msgspec.to_builtins(kinds)
        else:
            fields = {"treatment": place.treatment, "reason": place.reason}
        parts.append(tomli_w.dumps({"tables": {name: fields}}))
        heading = tomli_w.dumps({"tables": {name: {"rules": {}}}}).strip()
        parts += [f"[{heading}]\n{_rule_text(rule)}" for rule in (schema.rules if schema else ())]
    return _PREFACE + _TREATMENTS + "\n".join(parts)


def _head(patient: str | None) -> str:
    import tomli_w

    head = {
        "version": VERSION,
        "patient": patient,
        "find_rules": False,
        "find_codes": False,
        "public": False,
    }
    return tomli_w.dumps({key: value for key, value in head.items() if value is not None})


def _rule_text(rule: Rule) -> str:
    import tomli_w

    # In single quotes, the rule's own double quotes need no backslashes.
    if "'" not in rule.holds and rule.holds.isprintable():
        return f"holds = '{rule.holds}'\n" + tomli_w.dumps({"reason": rule.reason})
    return tomli_w.dumps(msgspec.to_builtins(rule))


def read_schema(path: Path) -> SchemaFile:
    contents = load_toml(path, "schema", VERSION)
    tables = contents.get("tables")
    for table in (contents, *(tables.values() if isinstance(tables, dict) else ())):
        if isinstance(table, dict) and isinstance(columns := table.get("columns"), dict):
            for name, fields in columns.items():
                _check_column(name, fields, path)
    return convert_toml(contents, SchemaFile, path)


def _check_column(name: str, fields: object, path: Path) -> None:
    """Says which column is wrong, which a check of the whole file cannot."""
    kinds = [str(kind.__struct_config__.tag) for kind in AnyKind.__args__]
    if isinstance(fields, dict) and fields.get("kind") not in kinds:
        raise ManikinError(
            f"{path}, column {name!r}: {unknown('kind', str(fields.get('kind')), kinds)}"
        )
    try:
        msgspec.convert(fields, AnyKind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("$.", "")
        raise ManikinError(f"{path}, column {name!r}: {cause}. Correct or remove it.") from None
