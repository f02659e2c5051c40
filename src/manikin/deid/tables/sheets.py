"""Labelled columns whose rows belong to patients: a table, or the fields of JSON records."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from manikin.deid.tables.labels import Label, label_column
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.schema.hints import Hint
from manikin.schema.inference import infer_schema
from manikin.schema.kinds import AnyKind, Category
from manikin.schema.recognition.column import Column
from manikin.schema.recognition.dates import spell_date


@dataclass(frozen=True)
class Wishes:
    """What the user said about columns. Each name applies in every table that has it."""

    patient: str | None = None
    kinds: Mapping[str, AnyKind] = field(default_factory=dict)
    keep: Collection[str] = ()
    drop: Collection[str] = ()


@dataclass(eq=False)
class Sheet:
    frame: pl.DataFrame
    kinds: dict[str, AnyKind]
    labels: dict[str, Label]
    key: str | None  # the column that tells whose row it is
    owners: pl.Series = field(default_factory=pl.Series)  # each row's patient, once traced

    @classmethod
    def of(cls, frame: pl.DataFrame, hints: Mapping[str, Hint], wishes: Wishes) -> "Sheet":
        given = {name: kind for name, kind in wishes.kinds.items() if name in frame.columns}
        patient = wishes.patient if wishes.patient in frame.columns else None
        schema = infer_schema(frame, hints, given=given, patient=patient, strict=False)
        columns = {cells.name: Column(cells, hints.get(cells.name, Hint())) for cells in frame}
        kinds = {name: _dated(columns[name], kind) for name, kind in schema.columns.items()}
        labels = {
            name: _wished(name, wishes) or _label(columns[name], kinds[name]) for name in kinds
        }
        return cls(frame, kinds, labels, schema.patient)

    def columns_with(self, *actions: str) -> list[str]:
        return [name for name, label in self.labels.items() if label.action in actions]

    def rename(self, names: Mapping[str, str]) -> None:
        self.frame = self.frame.rename(names.__getitem__)
        self.kinds = {names[name]: kind for name, kind in self.kinds.items()}
        self.labels = {names[name]: label for name, label in self.labels.items()}
        self.key = self.key and names[self.key]

    def pseudonymise(self, name: str, reason: str) -> None:
        if self.labels[name].action in ("screen", "count of days"):
            self.labels[name] = Label("pseudonym", "other unique number", reason, "number")


def _dated(column: Column, kind: AnyKind) -> AnyKind:
    """Inference takes one or two dates for labels, but one patient's file may have no more."""
    is_label = isinstance(kind, Category) and 0 < len(column.answers) < MIN_PATIENTS
    return (is_label and spell_date(column)) or kind


def _wished(name: str, wishes: Wishes) -> Label | None:
    if name in wishes.drop:
        return Label("empty", "named by the user", "--drop names it")
    return Label("keep", reason="--keep names it") if name in wishes.keep else None


def _label(column: Column, kind: AnyKind) -> Label:
    """A statistics file may call a column V7, and keep "Age in years" for its label."""
    label, longer = label_column(column, kind), column.hint.label
    if label.is_vulnerable or not 0 < len(longer.split()) <= 4:
        return label
    return label_column(replace(column, cells=column.cells.alias(longer)), kind)


def header_words(name: str) -> str:
    """Alike for patient_id and PatientID, but not for V1 and V2."""
    return re.sub(r"[\W_]", "", name).casefold() or name


def mapped(cells: pl.Series, change: Callable[[str], str | None]) -> pl.Series:
    """Each different cell is changed once."""
    distinct = cells.drop_nulls().unique()
    changed = pl.Series([change(cell) for cell in distinct.to_list()], dtype=pl.String)
    return cells.replace_strict(distinct, changed, default=None, return_dtype=pl.String)
