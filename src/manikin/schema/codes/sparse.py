"""A table whose cells are nearly all alike, held as the cells that differ."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from manikin.runtime.arrays import Floats, Integers

FEWEST_COLUMNS = 20
_ROWS_STUDIED, _COMMONEST = 200, 10
_WORDS = dict.fromkeys(("true", "t", "yes", "y", "x", "checked"), "1") | dict.fromkeys(
    ("false", "f", "no", "n", "unchecked"), "0"
)
_GAPS = ["na", "nan", "null", "."]


@dataclass(frozen=True)
class SparseFrame:
    names: list[str]
    height: int
    filler: str | None  # every cell that is not listed
    rows: Integers
    columns: Integers
    texts: pl.Series

    @cached_property
    def counts(self) -> Floats:
        """What each listed cell counts: NaN for an empty one, and -1 for one that is no number."""
        return read_counts(self.texts)

    def dense(self, names: Sequence[str]) -> pl.DataFrame:
        order = np.argsort(self.columns, kind="stable")
        cells = np.split(order, np.searchsorted(self.columns[order], range(1, len(self.names))))
        by_name = dict(zip(self.names, cells, strict=True))
        return pl.DataFrame(
            pl.repeat(self.filler, self.height, dtype=pl.String, eager=True)
            .scatter(self.rows[by_name[name]], self.texts.gather(by_name[name]))
            .alias(name)
            for name in names
        )


def read_counts(texts: pl.Series) -> Floats:
    distinct = texts.drop_nulls().unique()
    plain = distinct.str.to_lowercase().replace(_WORDS).str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False).fill_null(-1).set(plain.is_in(_GAPS), None)
    return texts.replace_strict(distinct, numbers, default=None, return_dtype=pl.Float64).to_numpy()


def looks_sparse(frame: pl.DataFrame) -> bool:
    return frame.width >= FEWEST_COLUMNS and _usual_zero(frame)[1] > 0.5


def _usual_zero(frame: pl.DataFrame) -> tuple[str | None, float]:
    """The commonest cell of the first rows that says "no" or nothing, and its share."""
    cells = pl.concat(frame.head(_ROWS_STUDIED).get_columns()).alias("cell")
    tally = cells.value_counts().sort("count", "cell").tail(_COMMONEST)
    tally = tally.filter(np.nan_to_num(read_counts(tally["cell"])) == 0)
    cell, count = tally.row(-1) if len(tally) else (None, 0)
    return cell, count / len(cells)


def squeeze(parts: Iterable[tuple[int, pl.DataFrame]]) -> SparseFrame:
    """Each part has some of the rows and some of the columns, and comes with its first row."""
    places: dict[str, int] = {}
    rows, columns, texts, height, filler = [], [], [], 0, None
    for start, frame in parts:
        if not places:
            filler = _usual_zero(frame)[0]
        for cells in frame:
            differing = cells.ne_missing(filler).arg_true()
            rows.append(differing.to_numpy() + start)
            columns.append(np.full(len(differing), places.setdefault(cells.name, len(places))))
            texts.append(cells.gather(differing).alias(""))
        height = max(height, start + frame.height)
    listed = np.concatenate(rows, dtype=np.int64), np.concatenate(columns)
    return SparseFrame(list(places), height, filler, *listed, pl.concat(texts, rechunk=True))
