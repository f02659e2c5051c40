"""From a table with sets of codes to its model."""

import numpy as np
from msgspec import structs

from manikin.encoding.holders import holders
from manikin.files.source import Storage, StoredColumn
from manikin.generators.boosted import Boosted
from manikin.generators.codes.method import CodeChain
from manikin.generators.neural.base import Neural
from manikin.generators.registry import AnyGenerator
from manikin.privacy.small_counts import blur_counts
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import derive_seed, stream
from manikin.schema.codes.lists import Lists
from manikin.schema.codes.shelves import shelved
from manikin.schema.codes.unpacking import code_sets, length_column, with_lengths
from manikin.schema.dataset import Table
from manikin.schema.kinds.code_set import CodeSet
from manikin.synthesis.codes.context import context_of
from manikin.synthesis.codes.makers import fit_maker, takes_codes
from manikin.synthesis.codes.model import CodeModel, SetModel
from manikin.synthesis.codes.protection import protect_codes
from manikin.synthesis.table_fitting import fit_table
from manikin.synthesis.table_model import TableModel


def no_method_for_codes(method: str) -> ManikinError:
    return ManikinError(
        f"{method} learns one column at a time, which does not suit a matrix of so many codes. "
        "Choose code-chain (the default), independent, medgan, medwgan, corgan or vae; none of "
        "them takes --epsilon."
    )


def fit_codes(table: Table, generator: AnyGenerator, storage: Storage, seed: int) -> CodeModel:
    if not takes_codes(generator.name):
        raise no_method_for_codes(generator.name)
    random, kinds = stream(seed, "codes"), code_sets(table.schema)
    table = table.take(random.permutation(len(table)))
    people = holders(shelved([table])[0])
    people = np.arange(len(table)) if people is None else people
    safe = {name: protect_codes(name, table.frame[name], kinds[name], people) for name in kinds}
    beside = with_lengths(table, {name: lists for name, (lists, _, _) in safe.items()})
    others = fit_table(
        beside, Boosted() if isinstance(generator, Neural) else generator, storage, seed
    )
    # Only the chain is told how many codes to draw.
    hidden = [] if isinstance(generator, CodeChain) else list(map(length_column, kinds))
    sets, earlier = {}, list[Lists]()
    for name, (lists, vocabulary, _) in safe.items():
        kind = kinds[name]
        context = context_of(beside.frame, others, [*hidden, length_column(name)], earlier)
        maker = fit_maker(generator, lists, context, kind.is_ordered, derive_seed(seed, name))
        needs_one = kind.shape != "wide" and lists.size and not table.frame[name].has_nulls()
        shares = blur_counts(lists.holders, random)
        sets[name] = SetModel(
            vocabulary,
            maker,
            len(kind.columns) if kind.shape == "numbered" else None,
            shares / shares.sum() if needs_one else None,
        )
        earlier.append(lists)
    return CodeModel(
        rows=table.patient_count,
        protections=[*others.protections, *(line for *_, said in safe.values() for line in said)],
        schema=table.schema,
        storage=_storage(storage, others, kinds, sets),
        others=others,
        hidden=hidden,
        sets=sets,
    )


def _storage(
    storage: Storage, others: TableModel, kinds: dict[str, CodeSet], sets: dict[str, SetModel]
) -> Storage:
    """With no rare code among a type's levels, and with small integers where none was stored."""
    columns = dict(others.storage.columns)
    for name, kind in kinds.items():
        levels = dict.fromkeys(kind.columns, (*sets[name].vocabulary.codes, kind.absent))
        if kind.shape != "wide":
            kept = storage.keeping(levels).columns
            columns |= {column: kept[column] for column in kind.columns if column in kept}
        elif kind.present == "1":
            columns = (
                dict.fromkeys(map(kind.written, kind.columns), StoredColumn(type="Int32")) | columns
            )
    return structs.replace(storage, columns=columns)
