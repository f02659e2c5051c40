"""From one table to its model."""

from typing import cast

import numpy as np

from manikin.encoding.encoder import encode
from manikin.encoding.learning import Encoding, learn_encoding
from manikin.files.source import Storage
from manikin.generators.registry import AnyGenerator
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.randomness import derive_seed, stream
from manikin.schema.dataset import Table
from manikin.schema.kinds import AnyInventor
from manikin.schema.kinds.base import Replaced
from manikin.synthesis.table_model import TableModel


def fit_table(table: Table, generator: AnyGenerator, storage: Storage, seed: int) -> TableModel:
    encoding = learn_encoding(table, seed)
    levels = {codec.name: set(filter(None, codec.alphabet.levels)) for codec in encoding.codecs}
    return TableModel(
        schema=table.schema,
        storage=storage.keeping(levels),
        rows=table.patient_count,
        codecs=encoding.codecs,
        inventors={
            name: cast(
                AnyInventor,
                kind.inventor(table.frame[name], table.patients, derive_seed(seed, name)),
            )
            for name, kind in table.schema.columns.items()
            if isinstance(kind, Replaced)
        },
        fitted=generator.fit(encode(table, encoding, stream(seed, "encode")), seed),
        protections=_protections(table, encoding),
    )


def _protections(table: Table, encoding: Encoding) -> list[str]:
    replaced, thinned, limited, emptied = [], [], [], []
    alphabets = {codec.name: codec.alphabet for codec in encoding.codecs}
    for name, kind in table.schema.columns.items():
        alphabet = alphabets[name]
        if isinstance(kind, Replaced):
            replaced.append(f"{name} ({kind.name})")
        elif alphabet.size == 1 and alphabet.levels == (None,) and table.frame[name].count():
            emptied.append(name)
        elif set(table.values[name].levels) - {None, *alphabet.levels}:
            thinned.append(name)
        numbers = table.values[name].numbers
        if alphabet.has_numbers and not (alphabet.covers(numbers) | np.isnan(numbers)).all():
            limited.append(name)
    few = f"fewer than {MIN_PATIENTS} patients"
    sentences = {
        "No real value was kept from": replaced,
        f"Values that {few} have were left out of": thinned,
        f"Every value is one that {few} have, so these are left empty": emptied,
        f"Extremes that {few} reach were cut from": limited,
    }
    said = [f"{text}: {', '.join(names)}." for text, names in sentences.items() if names]
    if table.patient_count < MIN_PATIENTS:
        return [f"The table has {few}, so nothing was learned from it but its columns."]
    if table.patients is not None:
        said.append("Real patients have several rows; each synthetic row is a separate patient.")
    return said
