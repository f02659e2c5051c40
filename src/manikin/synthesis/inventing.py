"""Puts invented cells where a drawn row has only a mark that the cell is filled."""

from collections.abc import Mapping

import polars as pl

from manikin.runtime.arrays import Integers
from manikin.runtime.randomness import derive_seed
from manikin.schema.dataset import FILLED
from manikin.schema.inventors.base import Inventor
from manikin.schema.kinds.base import Kind, Learned
from manikin.schema.values import Values


def spell(kind: Kind, values: Values) -> pl.Series:
    if isinstance(kind, Learned):
        return kind.write(values)
    return pl.Series([None, FILLED]).gather(values.has(FILLED) * 1)


def with_invented(
    frame: pl.DataFrame, inventors: Mapping[str, Inventor], positions: Integers, seed: int
) -> pl.DataFrame:
    """Rows with the same position get the same cells."""
    return frame.with_columns(
        inventor.invent(positions, derive_seed(seed, f"invent {name}"))
        .set(frame[name].is_null(), None)
        .alias(name)
        for name, inventor in inventors.items()
    )
