"""Each patient as one row, so that every metric and attack sees whole patients."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from manikin.evaluation.linked.outline import PATIENT, TIME, VALUE, Outline, outline_of, timeline
from manikin.schema.dataset import Dataset, Table, TableSchema
from manikin.schema.kinds import AnyKind, Identifier, Number
from manikin.schema.structure import ADDED_PATIENT

_MOST_SUMMARIES = 60
_DECIMALS = 4


@dataclass(frozen=True)
class PatientView(Table):
    source: Dataset  # it may have more patients than the view
    outlines: Mapping[str, Outline]
    origins: Mapping[str, str]  # the table that each column comes from

    @cached_property
    def dataset(self) -> Dataset:
        """The rows of the view's patients."""
        keys, tables = self.frame[ADDED_PATIENT].implode(), dict(self.source.tables)
        for name in self.outlines:
            table = tables[name]
            kept = _keys(table).is_in(keys).fill_null(True)
            tables[name] = table if kept.all() else table.take(kept.to_numpy())
        return replace(self.source, tables=tables)


def audited_tables(real: Dataset, synthetic: Dataset) -> tuple[Table, Table]:
    """Patient views where both have several rows a patient, and otherwise the lone tables."""
    if len(real.tables) == 1 and (real.table.patients is None or synthetic.table.patients is None):
        return real.table, synthetic.table
    view = patient_view(real)
    return view, patient_view(synthetic, view)


def audited_like(real: Table, dataset: Dataset) -> Table:
    return patient_view(dataset, real) if isinstance(real, PatientView) else dataset.table


def row_count(view: Table) -> int:
    if not isinstance(view, PatientView):
        return len(view)
    return sum(len(view.dataset.tables[name]) for name in view.outlines)


def dataset_of(part: Table, whole: Dataset) -> Dataset:
    """The rows behind some of an audited table's."""
    if isinstance(part, PatientView):
        return part.dataset
    return replace(whole, tables=dict.fromkeys(whole.tables, part))


def patient_view(dataset: Dataset, like: PatientView | None = None) -> PatientView:
    """`like` is the real patients' view, whose columns another dataset's must have."""
    tables = {name: table for name, table in dataset.tables.items() if table.schema.patient}
    outlines = like.outlines if like else {name: outline_of(tables[name]) for name in tables}
    everyone = pl.concat([_keys(tables[name]).unique(maintain_order=True) for name in outlines])
    patients = everyone.drop_nulls().unique(maintain_order=True).alias(PATIENT).to_frame()
    columns = {ADDED_PATIENT: patients[PATIENT]}
    kinds: dict[str, AnyKind] = {ADDED_PATIENT: Identifier()}
    origins, room = {}, max(_MOST_SUMMARIES // len(outlines), 4)
    for name, outline in outlines.items():
        table, prefix = tables[name], f"{name}: " * (len(outlines) > 1)
        rows = _first_rows(table, patients)
        for column in outline.constants:
            title = prefix + column if column in columns else column
            columns[title], kinds[title] = table.frame[column][rows], table.schema.columns[column]
            origins[title] = name
        if _is_one_a_patient(name, dataset):
            continue
        for _, (title, numbers) in zip(
            range(room), _summaries(table, outline, patients), strict=False
        ):
            title = f"{prefix}{title}"
            columns[title] = numbers.cast(pl.Float64).round(_DECIMALS).cast(pl.String)
            kinds[title] = Number(decimals=_DECIMALS if numbers.dtype.is_float() else 0)
            origins[title] = name
    schema = like.schema if like else TableSchema(columns=kinds, patient=ADDED_PATIENT)
    return PatientView(pl.DataFrame(columns), schema, dataset, outlines, origins)


def _keys(table: Table) -> pl.Series:
    assert table.schema.patient is not None
    return table.frame[table.schema.patient]


def _is_one_a_patient(name: str, dataset: Dataset) -> bool:
    return name in dataset.places and dataset.places[name].treatment == "patients"


def _for_each(patients: pl.DataFrame, figures: pl.DataFrame) -> pl.DataFrame:
    return patients.join(figures, PATIENT, "left", maintain_order="left").drop(PATIENT)


def _first_rows(table: Table, patients: pl.DataFrame) -> pl.Series:
    rows = _keys(table).alias(PATIENT).to_frame().with_row_index()
    return _for_each(patients, rows.unique(PATIENT, keep="first")).to_series()


def _summaries(
    table: Table, outline: Outline, patients: pl.DataFrame
) -> Iterator[tuple[str, pl.Series]]:
    """The most telling come first, since a dataset of many tables has room for only some."""

    def count(chosen: pl.Series) -> pl.Series:
        counts = _keys(table).filter(chosen).alias(PATIENT).value_counts()
        return _for_each(patients, counts).to_series().fill_null(0)

    def figure(rows: pl.DataFrame, of: pl.Expr) -> pl.Series:
        return _for_each(patients, rows.group_by(PATIENT).agg(of)).to_series()

    yield "number of rows", count(pl.Series(np.ones(len(table), bool)))
    if outline.time:
        times, time = timeline(table, outline), pl.col(TIME)
        yield f"first {outline.time}", figure(times, time.first())
        yield f"span of {outline.time}", figure(times, time.last() - time.first())
    histories = [(series.title, timeline(table, outline, series)) for series in outline.series]
    for title, rows in histories:
        yield f"mean {title}", figure(rows, pl.col(VALUE).mean())
    for place in range(max((len(levels) for _, levels in outline.labels), default=0)):
        for column, levels in outline.labels:
            if place < len(levels):
                chosen = table.frame[column] == levels[place]
                yield f"rows with {column} {levels[place]}", count(chosen)
    for title, rows in histories:
        yield f"usual step of {title}", figure(rows, pl.col(VALUE).diff().abs().median())
