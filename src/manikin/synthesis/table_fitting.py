"""From one table to its model."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from manikin.encoding.codec import ColumnCodec
from manikin.files.source import Storage
from manikin.generators.registry import AnyGenerator
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.randomness import derive_seed
from manikin.schema.dataset import Table
from manikin.schema.kinds import AnyInventor
from manikin.schema.kinds.base import Replaced
from manikin.synthesis.named import learn
from manikin.synthesis.table_model import TableModel


def fit_table(
    table: Table, generator: AnyGenerator, storage: Storage, seed: int, *, real_people: bool = True
) -> TableModel:
    table, encoding, fitted, notes = learn(table, generator, seed, real_people=real_people)
    levels = {codec.name: set(filter(None, codec.alphabet.levels)) for codec in encoding.codecs}
    return TableModel(
        schema=table.schema,
        storage=storage.keeping(levels),
        rows=table.patient_count,
        codecs=encoding.codecs,
        inventors=learn_inventors(table, seed),
        fitted=fitted,
        protections=[*value_protections(table, encoding.codecs), *notes],
    )


def learn_inventors(table: Table, seed: int) -> dict[str, AnyInventor]:
    return {
        name: cast(
            AnyInventor, kind.inventor(table.frame[name], table.patients, derive_seed(seed, name))
        )
        for name, kind in table.schema.columns.items()
        if isinstance(kind, Replaced)
    }


def value_protections(table: Table, codecs: Sequence[ColumnCodec]) -> list[str]:
    """A column may have several codecs, each for some of its rows, or none."""
    replaced, thinned, limited, emptied = [], [], [], []
    for name, kind in table.schema.columns.items():
        alphabets = [codec.alphabet for codec in codecs if codec.name == name]
        levels = {level for alphabet in alphabets for level in alphabet.levels}
        numbers, measured = table.values[name].numbers, [a for a in alphabets if a.has_numbers]
        if isinstance(kind, Replaced):
            replaced.append(f"{name} ({kind.name})")
        elif levels == {None} and not measured and table.frame[name].count():
            emptied.append(name)
        elif alphabets and set(table.values[name].levels) - {None, *levels}:
            thinned.append(name)
        covered = [np.isnan(numbers), *(alphabet.covers(numbers) for alphabet in measured)]
        if measured and not np.any(covered, axis=0).all():
            limited.append(name)
    few = f"fewer than {MIN_PATIENTS} patients"
    sentences = {
        "No real value was kept from": replaced,
        f"Values that {few} have were left out of": thinned,
        f"Every value is one that {few} have, so these are left empty": emptied,
        f"Extremes that {few} reach were cut from": limited,
    }
    if table.patient_count < MIN_PATIENTS:
        return [f"The table has {few}, so nothing was learned from it but its columns."]
    return [f"{text}: {', '.join(names)}." for text, names in sentences.items() if names]
