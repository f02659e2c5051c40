"""From one table to a differentially private model.

Real rows reach the model through the accountant alone. What is free is the columns' names and
kinds, and whatever the user has declared.
"""

from collections.abc import Mapping
from typing import cast

import numpy as np
import polars as pl
from msgspec.structs import replace

from manikin.encoding.codec import UNLINKED, ColumnCodec
from manikin.encoding.links import Link, LinkSearch
from manikin.encoding.order import drawing_order
from manikin.encoding.plan import Plan
from manikin.encoding.private.columns import (
    OTHER,
    SEARCHES_A_COLUMN,
    ColumnBuyer,
    PrivateColumn,
    histogram_price,
)
from manikin.files.source import Storage
from manikin.generators.base import Generator
from manikin.generators.private.base import FittedPrivate, PrivateGenerator, PrivateRows, refusal
from manikin.generators.private.marginal import FittedMarginal
from manikin.generators.registry import AnyFitted, AnyGenerator
from manikin.privacy import noise
from manikin.privacy.accountant import Accountant
from manikin.runtime.errors import ManikinError, unknown
from manikin.runtime.parallel import one_blas_thread
from manikin.runtime.randomness import stream
from manikin.schema.codes.unpacking import has_codes
from manikin.schema.dataset import FILLED, LONE_TABLE, Dataset, Table, TableSchema
from manikin.schema.hints import Hint
from manikin.schema.inventors.serial import Serial
from manikin.schema.kinds import AnyInventor, AnyKind, Identifier
from manikin.schema.kinds.base import Learned, Replaced
from manikin.schema.recognition.column import Column
from manikin.schema.recognition.patient import certain_keys
from manikin.schema.rules.forms import dependence
from manikin.synthesis.model import Model
from manikin.synthesis.private_storage import public_storage
from manikin.synthesis.table_model import TableModel

MOST_COLUMNS = 300
_PLANNING_ROWS = 5000


def fit_private(
    dataset: Dataset, generator: PrivateGenerator, storages: Mapping[str, Storage], seed: int
) -> Model:
    epsilon, table = generator.checked_epsilon(), lone_table(dataset, generator)
    declared = dataset.declared or TableSchema(columns={})
    frame, kinds, random = _one_row_each(table), table.schema.columns, stream(seed, "private")
    accountant = Accountant(epsilon, generator.delta, len(frame), SEARCHES_A_COLUMN * len(kinds))
    buyer = ColumnBuyer(accountant, histogram_price(kinds, accountant.remaining))
    columns = buyer.buy(frame, kinds, declared.columns)
    with one_blas_thread():
        fitted = _learn(columns, generator, accountant, random)
    schema = TableSchema(
        columns={name: column.kind for name, column in columns.items()}, rules=declared.rules
    )
    codecs = _codecs(schema, columns, fitted, random)
    levels = {name: list(filter(None, one.alphabet.levels)) for name, one in columns.items()}
    body = TableModel(
        schema=replace(schema, rules=tuple(replace(rule, reason="") for rule in schema.rules)),
        storage=public_storage(storages[LONE_TABLE], levels),
        rows=accountant.patients,
        codecs=codecs,
        inventors={
            name: _inventor(kind)
            for name, kind in schema.columns.items()
            if isinstance(kind, Replaced)
        },
        fitted=cast(AnyFitted, _in_drawing_order(fitted, list(columns), codecs)),
        protections=_protections(columns),
    )
    return Model(generator=cast(AnyGenerator, generator), body=body, ledger=accountant.ledger())


def lone_table(dataset: Dataset, generator: Generator) -> Table:
    """The table, if a private method can take it."""
    if len(dataset.tables) > 1 or has_codes(dataset):
        raise refusal(generator)
    kinds = dataset.table.schema.columns
    if len(kinds) > MOST_COLUMNS:
        raise ManikinError(
            f"A budget cannot be spread over {len(kinds):,} columns, since noise would drown each. "
            f"Keep the columns that you need, {MOST_COLUMNS} at most."
        )
    if (target := getattr(generator, "target", None)) not in (None, *kinds):
        raise unknown("column", str(target), kinds)
    return dataset.table


def _one_row_each(table: Table) -> pl.DataFrame:
    """A row of each patient's, at random. A row without a key could be anyone's second."""
    # A key counts even if it never repeats, or one patient's second row would drop the keyless.
    columns = {cells.name: Column(cells, Hint()) for cells in table.frame}
    certain = (key.cells.name for key in certain_keys(columns, table.schema.columns))
    if (key := table.schema.patient or next(certain, None)) is None:
        return table.frame
    shuffled = table.frame[np.argsort(noise.uniforms(len(table)))]
    return shuffled.filter(shuffled[key].is_first_distinct() & shuffled[key].is_not_null())


def _learn(
    columns: Mapping[str, PrivateColumn],
    generator: PrivateGenerator,
    accountant: Accountant,
    random: np.random.Generator,
) -> FittedPrivate:
    """Its slots are in the table's order. A column of one symbol needs no learning."""
    varied = [column for column in columns.values() if column.alphabet.size > 1]
    fitted: FittedPrivate = FittedMarginal(conditionals=[])
    if varied:
        rows = PrivateRows(
            [name for name, column in columns.items() if column.alphabet.size > 1],
            [one.alphabet.variable(getattr(one.kind, "ordered", False)) for one in varied],
            [one.margin for one in varied],
            np.stack([one.symbols for one in varied]),
        )
        fitted = generator.learn(rows, accountant, random)
    places = iter(range(len(varied)))
    slots = [next(places) if one.alphabet.size > 1 else ~0 for one in columns.values()]
    return replace(fitted, slots=tuple(slots))


class _NoSearch(LinkSearch):
    def find(self, name: str, earlier: list[str], orderings: list[tuple[str, str]]) -> list[Link]:
        return []


def _codecs(
    schema: TableSchema,
    columns: Mapping[str, PrivateColumn],
    fitted: FittedPrivate,
    random: np.random.Generator,
) -> list[ColumnCodec]:
    """The way to keep each declared rule is planned on the model's own rows."""
    values, cells = {}, {}
    drawn = fitted.by_slot(_PLANNING_ROWS if schema.rules else 1, random)
    for (name, column), symbols in zip(columns.items(), drawn, strict=True):
        alphabet, kind = column.alphabet, column.kind
        values[name] = own = alphabet.draw(
            alphabet.choose_pieces(symbols, random), np.asarray, random
        )
        flags = pl.Series([None, FILLED]).gather(own.has(FILLED) * 1)
        cells[name] = kind.write(own) if isinstance(kind, Learned) else flags
    alphabets = {name: column.alphabet for name, column in columns.items()}
    rules = {rule.holds: dependence(rule.holds) for rule in schema.rules}
    order = drawing_order(Table(pl.DataFrame(cells), schema), rules, alphabets)
    plan = Plan(_NoSearch(values, schema.columns, {n: alphabets[n] for n in order}, None, random))
    for rule, found in rules.items():
        plan.keep(rule, found)
    plan.network.look_ahead()
    return [plan.codec(name, order[:place]) for place, name in enumerate(order)]


def _in_drawing_order(
    fitted: FittedPrivate, names: list[str], codecs: list[ColumnCodec]
) -> FittedPrivate:
    """A column with a formula has a variable before its own, which says to follow the formula."""
    own, slots = dict(zip(names, fitted.slots, strict=True)), []
    for codec in codecs:
        slots += [~(UNLINKED + 1)] * bool(codec.links) + [own[codec.name]]
    return replace(fitted, slots=tuple(slots))


def _inventor(kind: AnyKind) -> AnyInventor:
    """Real cells may not even be avoided, so a key has a form that no real one is likely to."""
    assert isinstance(kind, Replaced)
    if isinstance(kind, Identifier):
        return Serial(bound=0, width=7, prefix="SYN-", suffix="", pool=0)
    return cast(AnyInventor, kind.inventor(pl.Series([], dtype=pl.String), None))


def _protections(columns: Mapping[str, PrivateColumn]) -> list[str]:
    """From the noisy alphabets alone."""
    few = "too few patients to show through the noise"
    sentences: dict[str, list[str]] = {}
    for name, column in columns.items():
        kind, levels = column.kind, column.alphabet.levels
        if isinstance(kind, Replaced):
            said, name = "No real value or form was kept from", f"{name} ({kind.name})"
        elif column.alphabet.size == 1 and levels == (None,):
            said = f"Every value, if any, has {few}, so these are left empty"
        elif OTHER in levels:
            said = f"Labels with {few} are written as {OTHER} in"
        else:
            continue
        sentences.setdefault(said, []).append(name)
    return [
        "Each patient gave one row at most, and each synthetic row is a separate patient. Where "
        "the input had no patient key, each row was taken for another patient.",
        f"Labels and extremes with {few} were left out, unless the schema declares them.",
        *(f"{said}: {', '.join(names)}." for said, names in sentences.items()),
    ]
