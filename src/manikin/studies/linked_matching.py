"""Lines up another set of tables with the real ones, table by table."""

from dataclasses import dataclass, field, replace

import polars as pl

from manikin.files.source import Sources
from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import Dataset, Table
from manikin.schema.linking.keys import folded
from manikin.schema.linking.places import Links
from manikin.schema.linking.tracing import trace_patients
from manikin.schema.structure import ADDED_PATIENT
from manikin.studies.inputs import Input
from manikin.studies.matching import match_columns


@dataclass
class LinkedMatch:
    dataset: Dataset
    unmatched: list[str] = field(
        default_factory=list
    )  # tables and columns that the real data lacks
    notes: list[str] = field(default_factory=list)


def match_tables(opened: Input, sources: Sources, what: str) -> LinkedMatch:
    real = opened.dataset
    theirs = {folded(name): name for name in sources.tables}
    if not theirs.keys() & map(folded, real.tables):
        raise ManikinError(f"The {what} has none of the real tables. Give both the same names.")
    result, frames = LinkedMatch(real), {}
    for name, table in real.tables.items():
        own = Table(table.frame.drop(ADDED_PATIENT, strict=False), table.schema)
        source = sources.tables.get(theirs.pop(folded(name), ""))
        if source is None or source.frame.is_empty():
            frames[name] = own.frame.clear()
            result.notes.append(f"The {what} has no rows of {name}.")
            continue
        match = match_columns(own, opened.storages[name], source, f"{what}'s {name}")
        frames[name] = match.table(own).frame
        result.unmatched += [f"{name}.{column}" for column in match.unmatched]
        result.notes += match.notes
    result.unmatched += theirs.values()
    patients = {name: t.schema.patient for name, t in real.tables.items() if t.schema.patient}
    traced = trace_patients(frames, Links(dict(real.places), patients), mend=False)
    tables = {name: _like(traced.frames[name], table) for name, table in real.tables.items()}
    return replace(result, dataset=replace(real, tables=tables))


def _like(frame: pl.DataFrame, real: Table) -> Table:
    return Table(frame[real.frame.columns], real.schema)
