"""Tables that describe no patient. Only the rows that new rows may refer to are kept."""

from collections.abc import Mapping
from dataclasses import replace

import msgspec
import numpy as np
import polars as pl
from msgspec import structs

from manikin.files.form import Form
from manikin.files.source import Storage
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.randomness import derive_seed
from manikin.schema.course import BIRTH
from manikin.schema.dataset import Dataset, Table, TableSchema
from manikin.schema.kinds import Category
from manikin.schema.kinds.base import Replaced
from manikin.schema.recognition.header import Header
from manikin.schema.rules.forms import thresholds
from manikin.schema.structure import Place, Relation, key_text
from manikin.synthesis.table_fitting import learn_inventors


class Dictionary(msgspec.Struct, frozen=True, kw_only=True):
    schema: TableSchema
    storage: Storage
    place: Place
    cells: dict[str, list[str | None]]

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(self.cells, schema=dict.fromkeys(self.cells, pl.String))


def referring(places: Mapping[str, Place | None], parent: str) -> list[tuple[str, Relation]]:
    tables = ((name, place) for name, place in places.items() if place)
    return [
        (name, one) for name, place in tables for one in place.relations if one.parent == parent
    ]


def common_keys(table: Table, columns: tuple[str, ...], real_people: bool) -> pl.Series:
    """The keys that enough patients have, sorted."""
    keys = key_text(table.frame, columns).alias("key")
    if real_people and table.schema.patient:
        pairs = pl.DataFrame({"key": keys, "patient": table.frame[table.schema.patient]})
        keys = pairs.unique().filter(pl.len().over("key") >= MIN_PATIENTS)["key"]
    return keys.drop_nulls().unique().sort()


def disguise_dictionaries(dataset: Dataset, seed: int) -> Dataset:
    """Invents the identifiers of dictionaries, and moves the cells that refer to them along."""
    tables = dict(dataset.tables)
    places = {name: dataset.places[name] for name in tables if name in dataset.places}
    for name in (one for one, place in places.items() if place.treatment == "dictionary"):
        real, references = tables[name], referring(places, name)
        keys = {key for _, relation in references for key in relation.keys}
        own = {column for relation in places[name].relations for column in relation.columns}
        tables[name] = _invent(real, keys, own, derive_seed(seed, f"dictionary {name}"))
        for child, relation in references:
            for column, key in zip(relation.columns, relation.keys, strict=True):
                moved = isinstance(real.schema.columns[key], Replaced)
                moves = (real.frame[key], tables[name].frame[key]) if moved else None
                tables[child] = _as_labels(tables[child], column, moves)
    return replace(dataset, tables=tables)


def _invent(table: Table, keys: set[str], references: set[str], seed: int) -> Table:
    frame = table.frame
    inventors = learn_inventors(table, seed)
    for name in inventors.keys() - references:
        inventor = structs.replace(inventors[name], pool=0) if name in keys else inventors[name]
        # Shuffled, since new serial numbers in the order of the real would give those away.
        ranks = frame[name].rank("dense").fill_null(0).to_numpy()
        positions = np.random.default_rng(derive_seed(seed, name)).permutation(len(frame) + 1)
        cells = inventor.invent(positions[ranks], derive_seed(seed, f"invent {name}"))
        frame = frame.with_columns(cells.set(frame[name].is_null(), None).alias(name))
    births = [name for name in frame.columns if Header.of(name).has(BIRTH) and name not in keys]
    return Table(frame.with_columns(pl.lit(None, pl.String).alias(n) for n in births), table.schema)


def _as_labels(table: Table, column: str, moves: tuple[pl.Series, pl.Series] | None) -> Table:
    """A code that fell back to a broader one would name no row of the dictionary."""
    if table.schema.columns[column].name == "category" and not moves:
        return table
    schema = structs.replace(table.schema, columns=table.schema.columns | {column: Category()})
    if not moves:
        return Table(table.frame, schema)
    old, new = moves
    first = old.is_first_distinct() & old.is_not_null()
    cells = table.frame[column].replace_strict(old.filter(first), new.filter(first), default=None)
    rules = [rule for rule in schema.rules if column not in (t[0] for t in thresholds(rule.holds))]
    return Table(table.frame.with_columns(cells), structs.replace(schema, rules=tuple(rules)))


def keep_dictionaries(dataset: Dataset, forms: Mapping[str, Form]) -> dict[str, Dictionary]:
    """Parents first."""
    tables, kept = dict(dataset.tables), {}
    places = {name: form.place for name, form in forms.items()}
    for name, form in reversed(list(forms.items())):
        if form.place and form.place.treatment == "dictionary":
            frame, wanted = tables[name].frame, np.zeros(len(tables[name]), bool)
            for child, relation in referring(places, name):
                keys = common_keys(tables[child], relation.columns, dataset.describes_real_people)
                own = key_text(frame, relation.keys)
                wanted |= (
                    (own.is_in(keys.implode()) & own.is_first_distinct())
                    .fill_null(False)
                    .to_numpy()
                )
            frame = frame.filter(wanted).sort(form.place.key or frame.columns)
            tables[name] = Table(frame, form.schema)
            kept[name] = Dictionary(
                schema=structs.replace(form.schema, rules=()),
                storage=form.storage.keeping({cells.name: set(cells) for cells in frame}),
                place=form.place,
                cells=frame.to_dict(as_series=False),
            )
    return dict(reversed(kept.items()))
