"""The cohort that a profile gives, in the shape that a fitted model has."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from manikin.cohort.distribution import Conditional, fit_distribution
from manikin.cohort.journeys import walk
from manikin.cohort.pathways import PATIENT_KEY, PATIENTS
from manikin.cohort.profile import Pathway, Profile
from manikin.cohort.quotas import draw_codes
from manikin.files.form import Form
from manikin.files.source import Storage
from manikin.runtime.errors import ManikinError
from manikin.runtime.progress import report
from manikin.runtime.randomness import stream
from manikin.schema.dataset import LONE_TABLE, TableSchema
from manikin.schema.kinds import Category, Date, Identifier, Number
from manikin.schema.structure import Place, Relation
from manikin.synthesis.body import Batch, Body
from manikin.synthesis.conditions import Where

BASE_ROWS, MAX_ROWS = 200, 20_000_000
_BATCH_ROWS = 2**14
_EVENTS = TableSchema(
    columns={
        PATIENT_KEY: Identifier(),
        "step": Number(decimals=0),
        "state": Category(),
        "date": Date(spelling="%Y-%m-%d"),
        "day": Number(decimals=0),
    },
    patient=PATIENT_KEY,
)


class BaseCohort(Body, frozen=True, kw_only=True, dict=True, tag="cohort"):
    profile: Profile
    distribution: list[Conditional]

    @classmethod
    def of(cls, profile: Profile) -> "BaseCohort":
        distribution = fit_distribution(profile)
        return cls(rows=BASE_ROWS, protections=[], profile=profile, distribution=distribution)

    def forms(self) -> dict[str, Form]:
        schema, pathway = self.profile.schema, self.profile.pathway
        if pathway is None:
            return {LONE_TABLE: Form(schema, Storage())}
        keyed = TableSchema(
            columns={PATIENT_KEY: Identifier(), **schema.columns},
            patient=PATIENT_KEY,
            rules=schema.rules,
        )
        link = Relation(columns=(PATIENT_KEY,), parent=PATIENTS, keys=(PATIENT_KEY,))
        root = Place(treatment="patients", key=(PATIENT_KEY,))
        branch = Place(treatment="events", key=(PATIENT_KEY, "step"), relations=(link,))
        return {PATIENTS: Form(keyed, Storage(name=PATIENTS), root)} | {
            name: Form(_EVENTS, Storage(name=name), branch) for name in pathway.tables.values()
        }

    def batches(self, rows: int, seed: int, where: Where, balance: str | None) -> Iterator[Batch]:
        if not isinstance(rows, int | np.integer) or not 1 <= rows <= MAX_ROWS:
            raise ManikinError(f"Cannot build {rows!r} rows. Give an integer, 1 to {MAX_ROWS:,}.")
        codes = draw_codes(self.profile, self.distribution, rows, seed)
        for start in range(0, rows, _BATCH_ROWS):
            own = {name: column[start : start + _BATCH_ROWS] for name, column in codes.items()}
            patients = self.profile.spell(own)
            if pathway := self.profile.pathway:
                events = walk(self.profile, pathway, own, stream(seed, "walk", start))
                yield _linked(patients, events, pathway, start + 1)
            else:
                yield {LONE_TABLE: patients}
            report("Building", start + len(patients), rows)


def _linked(patients: pl.DataFrame, events: pl.DataFrame, pathway: Pathway, first: int) -> Batch:
    keyed = events.with_columns((pl.col("row") + first).alias(PATIENT_KEY))
    text = keyed.select(*_EVENTS.columns).cast(pl.String)
    homes = text["state"].replace_strict(pathway.tables)
    return {PATIENTS: patients.with_row_index(PATIENT_KEY, first).cast(pl.String)} | {
        name: text.filter(homes == name) for name in dict.fromkeys(pathway.tables.values())
    }
