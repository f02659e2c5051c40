"""The columns beside a set of codes, and the sets before it, as features of zeros and ones."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from manikin.encoding.alphabet import Alphabet
from manikin.runtime.arrays import Integers
from manikin.schema.codes.lists import Lists
from manikin.schema.kinds.base import Learned
from manikin.schema.values import Values
from manikin.synthesis.table_model import TableModel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_RANGES = 6  # a number is one of its bins, and one of so many wide ranges


def context_of(
    frame: pl.DataFrame, model: TableModel, hidden: Collection[str], earlier: Sequence[Lists] = ()
) -> "csr_array":
    """Only what the model may hold is a feature, so a rare real value is none."""
    from scipy.sparse import csr_array, hstack

    rows, columns, width = [np.zeros(0, int)], [np.zeros(0, int)], 0
    for codec in model.codecs:
        kind = model.schema.columns[codec.name]
        if isinstance(kind, Learned) and codec.alphabet.size > 1 and codec.name not in hidden:
            for features, size in _features(kind.read(frame[codec.name]), codec.alphabet):
                rows.append(np.flatnonzero(features >= 0))
                columns.append(width + features[rows[-1]])
                width += size
    cells = np.concatenate(rows), np.concatenate(columns)
    own = csr_array((np.ones(len(cells[0]), np.float32), cells), (frame.height, width))
    return hstack([own, *(lists.matrix for lists in earlier)], "csr")


def _features(values: Values, alphabet: Alphabet) -> Iterator[tuple[Integers, int]]:
    """Each row's feature or -1, and how many there are to choose from."""
    places = {level: place for place, level in enumerate(alphabet.levels)}
    labels = np.array([*(places.get(level, -1) for level in values.levels), -1])
    yield labels[values.labels], len(places)
    if alphabet.has_numbers:
        count, unknown = alphabet.size - alphabet.first_bin, np.isnan(values.numbers)
        bins = (alphabet.bins_of(values.numbers) - alphabet.first_bin).clip(max=count - 1)
        yield np.where(unknown, -1, bins), count
        if count > 2 * _RANGES:
            yield np.where(unknown, -1, bins * _RANGES // count), _RANGES
