"""From several tables to one dataset: their relations, each row's patient, kinds and rules."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from manikin.files.source import Source, Sources
from manikin.runtime.errors import ManikinError, unknown
from manikin.runtime.progress import track
from manikin.schema.dataset import Dataset, Table
from manikin.schema.linking.kinds import is_omop, kinds_by_role, settle_kinds, without_staff_names
from manikin.schema.linking.places import Links, link_tables
from manikin.schema.linking.tracing import trace_patients
from manikin.schema.structure import Keys
from manikin.schema.toml import SchemaFile, TableFile
from manikin.studies.table_inputs import settle_table


def settle_tables(
    sources: Sources, given: SchemaFile, patient: str | None, strict: bool
) -> tuple[Dataset, list[str]]:
    """The dataset, and notes for the user."""
    frames = {name: source.frame for name, source in sources.tables.items()}
    links = _links(frames, sources, given, patient)
    traced, omop = trace_patients(frames, links), is_omop(frames)
    notes = [*(["The tables follow the OMOP common data model."] if omop else []), *traced.notes]
    tables: dict[str, Table] = {}
    for name, frame in track(traced.frames.items(), "Inspecting", len(traced.frames)):
        own = given.tables.get(name, TableFile())
        by_role = kinds_by_role(name, frame, links.places, tables, omop)
        kinds = settle_kinds(name, by_role, own.columns)
        source = replace(sources.tables[name], frame=frame)
        # A dictionary's rows pass through as they are, and need no rules.
        find_rules = given.find_rules and name in traced.patients
        wanted = SchemaFile(find_rules=find_rules, columns=kinds, rules=own.rules)
        tables[name], more = _settle(name, source, wanted, traced.patients.get(name), strict)
        if name not in traced.patients:
            tables[name] = without_staff_names(name, tables[name], kinds)
        notes += [f"{name}: {note}" for note in (*source.notes, *more)]
    return Dataset(tables, places=links.places), notes


def _settle(
    name: str, source: Source, wanted: SchemaFile, patient: str | None, strict: bool
) -> tuple[Table, list[str]]:
    try:
        return settle_table(source, wanted, patient, strict)
    except ManikinError as error:
        raise ManikinError(f"Table {name!r}: {error}") from None


def _links(
    frames: Mapping[str, pl.DataFrame], sources: Sources, given: SchemaFile, patient: str | None
) -> Links:
    if given.columns or given.rules:
        raise ManikinError(
            "The schema is that of one table, and the input has several. Write one for them with "
            "`manikin inspect INPUT -o schema.toml`."
        )
    known = dict(sources.keys)
    for name, own in given.tables.items():
        for table in (name, *(relation.parent for relation in own.relations or ())):
            if table not in frames:
                raise unknown("table, as the schema has it,", table, frames)
        declared = known.get(name, Keys())
        relations = declared.relations if own.relations is None else own.relations
        known[name] = Keys(own.key or declared.key, relations, own.relations is not None)
    treatments = {name: own.treatment for name, own in given.tables.items() if own.treatment}
    links = link_tables(frames, known, treatments, patient or given.patient)
    if links.doubtful:
        raise ManikinError(
            f"The rows of {links.doubtful[0]!r} may be the patients, or a dictionary, which is "
            "copied. Name the patients' key with --patient."
        )
    return links
