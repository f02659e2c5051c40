"""Fits the few methods that are told which column is which."""

from typing import cast

import numpy as np

from manikin.encoding.encoder import encode
from manikin.encoding.learning import Encoding, learn_encoding
from manikin.generators.causal import Causal
from manikin.generators.registry import AnyFitted, AnyGenerator
from manikin.generators.smote import Smote
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import stream
from manikin.schema.dataset import Table
from manikin.synthesis.causal.discovery import discover
from manikin.synthesis.causal.fitting import fit_along, variables_of

_MOST_CLASSES = 20


def learn(
    table: Table, generator: AnyGenerator, seed: int, *, real_people: bool = True
) -> tuple[Table, Encoding, AnyFitted, list[str]]:
    """The table with the rules that are kept, what was learned of it, and notes for the card."""
    if isinstance(generator, Causal):
        structure = discover(table, generator, seed)
        encoding, fitted = fit_along(table, structure, generator, seed)
        return table.with_rules(structure.rules), encoding, fitted, structure.notes
    encoding = learn_encoding(table, seed, real_people=real_people)
    rows = encode(table, encoding, stream(seed, "encode"))
    if not (isinstance(generator, Smote) and (target := generator.target)):
        return table, encoding, cast(AnyFitted, generator.fit(rows, seed)), []
    alphabet = next(codec.alphabet for codec in encoding.codecs if codec.name == target)
    if not alphabet.is_exact or alphabet.size > _MOST_CLASSES:
        raise ManikinError(
            f"{target!r} is not a column of at most {_MOST_CLASSES} classes, so smote cannot "
            "rebalance it. Name another --target."
        )
    shares = np.ones(alphabet.size)
    if None in alphabet.levels and alphabet.size > 1:
        shares[alphabet.empty_piece] = 0
    classes = rows.symbols[variables_of(encoding.codecs)[target][-1]].astype(int)
    note = f"The classes of {target} were given equal shares, so they differ from the real ones."
    return table, encoding, generator.fit_classes(rows, classes, shares, seed), [note]
