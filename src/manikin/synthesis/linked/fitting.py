"""From linked tables, or one with several rows a patient, to their model."""

from collections.abc import Mapping

import polars as pl
from msgspec.structs import replace

from manikin.files.form import Form
from manikin.files.source import Storage
from manikin.generators.registry import AnyGenerator
from manikin.runtime.errors import ManikinError
from manikin.runtime.progress import track
from manikin.schema.dataset import Dataset, Table, TableSchema
from manikin.schema.inventors.real import round_up
from manikin.synthesis.linked.dictionaries import (
    disguise_dictionaries,
    keep_dictionaries,
    referring,
)
from manikin.synthesis.linked.events import Events
from manikin.synthesis.linked.events_fitting import fit_events
from manikin.synthesis.linked.model import LinkedModel
from manikin.synthesis.linked.patients import gather_patients, treated_as
from manikin.synthesis.linked.real_events import walk_events
from manikin.synthesis.linked.teaching import Teacher
from manikin.synthesis.linked.wording import describe_events, describe_rest
from manikin.synthesis.table_fitting import fit_table, learn_inventors

_CELLS_A_BATCH = 4_000_000
_FEWEST_A_BATCH = 10
_KEY, _PATIENT = "key", "patient"


def fit_linked(
    dataset: Dataset, generator: AnyGenerator, storages: Mapping[str, Storage], seed: int
) -> LinkedModel:
    teacher = Teacher(generator, dataset.describes_real_people, seed)
    dataset = disguise_dictionaries(dataset, seed)
    forms = {
        name: Form(table.schema, storages[name], dataset.places.get(name))
        for name, table in dataset.tables.items()
    }
    patients = gather_patients(dataset)
    own = forms.get(patients.name)
    storage = own.storage if own else Storage()
    root = fit_table(patients.table, generator, storage, seed, real_people=teacher.real_people)
    events: dict[str, Events] = {}
    said = []
    tables = walk_events(dataset, patients, {name: form.key for name, form in forms.items()})
    for real in track(tables, "Fitting tables", len(treated_as(dataset, "events"))):
        digests = [table.digest for table in events.values() if not table.single]
        keys = {k for _, one in referring(dataset.places, real.name) for k in one.keys}
        form = forms[real.name]
        table = fit_events(
            teacher.at(real.name), real, form, digests, {*keys, *form.key}, root.codecs
        )
        events[real.name] = _avoiding_orphans(table, real.name, dataset, seed)
        said += describe_events(real, table, linked=bool(dataset.places))
    if not own and not any(table.strands for table in events.values()):
        raise ManikinError("No table has rows of 5 patients, so there is nothing to learn from.")
    dictionaries = keep_dictionaries(dataset, forms)
    cells = sum(len(dataset.tables[name]) * len(forms[name].schema.columns) for name in events)
    return LinkedModel(
        rows=len(patients.table),
        protections=describe_rest(dataset, patients, root, said),
        root=patients.name,
        written=(own.schema, own.place) if own and own.place else None,
        patients=replace(root, inventors={}),
        inventors=root.inventors,
        events=events,
        dictionaries=dictionaries,
        order=list(forms),
        batch_size=max(round_up(_CELLS_A_BATCH * root.rows // (cells + 1) + 1), _FEWEST_A_BATCH),
    )


def _avoiding_orphans(events: Events, name: str, dataset: Dataset, seed: int) -> Events:
    """An orphan's foreign key is a real key too, of a row that the extract lacks."""
    inventors, table = dict(events.inventors), dataset.tables[name]
    for key in events.inventors:
        orphans = [
            _with_patient(dataset.tables[child], column)
            .drop_nulls()
            .filter(~pl.col(_KEY).is_in(table.frame[key].implode()))
            for child, relation in referring(dataset.places, name)
            for column, own in zip(relation.columns, relation.keys, strict=True)
            if own == key
        ]
        if any(map(len, orphans)):
            rows = pl.concat([_with_patient(table, key), *orphans])
            schema = TableSchema(columns={_KEY: table.schema.columns[key]}, patient=_PATIENT)
            inventors[key] = replace(learn_inventors(Table(rows, schema), seed)[_KEY], pool=0)
    return replace(events, inventors=inventors)


def _with_patient(table: Table, column: str) -> pl.DataFrame:
    return pl.DataFrame(
        {_KEY: table.frame[column], _PATIENT: table.frame[str(table.schema.patient)]}
    )
