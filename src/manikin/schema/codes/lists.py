"""Each patient's codes as numbers, in memory that grows with the codes that patients have."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from manikin.runtime.arrays import Flags, Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A packed cell is one patient's codes in order, each with its count where that is not 1.
_BETWEEN, _TIMES = "\x1f", "\x1e"


@dataclass(frozen=True)
class Lists:
    """An entry is a patient and a code. A patient's entries stand together, and in order."""

    patients: int
    size: int  # the number of codes to choose from
    owners: Integers
    codes: Integers
    counts: Integers

    @cached_property
    def lengths(self) -> Integers:
        return np.bincount(self.owners, minlength=self.patients)

    @cached_property
    def starts(self) -> Integers:
        return np.concatenate([[0], np.cumsum(self.lengths)])

    @cached_property
    def holders(self) -> Integers:
        """How many rows have each code."""
        return np.bincount(self.codes, minlength=self.size)

    @cached_property
    def most(self) -> Integers:
        """The highest count of each code."""
        most = np.ones(self.size, np.int64)
        np.maximum.at(most, self.codes, self.counts)
        return most

    @cached_property
    def matrix(self) -> "csr_array":
        """A row for each patient, with 1 for each of their codes."""
        from scipy.sparse import csr_array

        ones = np.ones(len(self.codes), np.float32)
        return csr_array((ones, (self.owners, self.codes)), (self.patients, self.size))

    @classmethod
    def of_lengths(cls, lengths: Integers, size: int) -> "Lists":
        """Lists that are yet to be filled in."""
        owners = np.repeat(np.arange(len(lengths)), lengths)
        return cls(len(lengths), size, owners, np.zeros_like(owners), np.ones_like(owners))

    def entries(self, chosen: Flags | Integers) -> "Lists":
        parts = self.owners[chosen], self.codes[chosen], self.counts[chosen]
        return Lists(self.patients, self.size, *parts)

    def rows(self, start: int, stop: int) -> "Lists":
        kept = slice(self.starts[start], self.starts[stop])
        parts = self.owners[kept] - start, self.codes[kept], self.counts[kept]
        return Lists(stop - start, self.size, *parts)

    def renamed(self, codes: Integers, size: int, *, add: bool = False) -> "Lists":
        """With a new code for each entry, or -1 for none. Of equal ones, the first stays."""
        kept = np.flatnonzero(codes >= 0)
        keys = self.owners[kept].astype(np.int64) * size + codes[kept]
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        counts = np.zeros(len(firsts), np.int64)
        (np.add if add else np.maximum).at(counts, places, self.counts[kept])
        order = np.argsort(firsts)
        entries = kept[firsts[order]]
        return Lists(self.patients, size, self.owners[entries], codes[entries], counts[order])

    def sorted(self) -> "Lists":
        return self.entries(np.lexsort((self.codes, self.owners)))

    def packed(self, names: Sequence[str]) -> pl.Series:
        texts = pl.Series(names, dtype=pl.String).gather(self.codes)
        if (several := pl.Series(self.counts > 1)).any():
            texts = (texts + _TIMES + pl.Series(self.counts).cast(pl.String)).zip_with(
                several, texts
            )
        entries = pl.DataFrame({"owner": self.owners, "text": texts})
        cells = entries.group_by("owner").agg(pl.col("text").str.join(_BETWEEN))
        return pl.repeat(None, self.patients, dtype=pl.String, eager=True).scatter(*cells)


def number_codes(
    patients: int, owners: Integers, texts: pl.Series, counts: Integers
) -> tuple[Lists, list[str]]:
    """Entries, and the sorted names of their codes. A patient's repeats of a code are added up."""
    texts = texts.str.replace_all(f"[{_BETWEEN}{_TIMES}]", " ")
    names = texts.unique().sort()
    codes = texts.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)
    lists = Lists(patients, len(names), owners, codes, counts)
    lists = lists.entries(np.argsort(owners, kind="stable"))
    return lists.renamed(lists.codes, lists.size, add=True), names.to_list()


def unpack(cells: pl.Series) -> tuple[Lists, list[str]]:
    entries = (
        pl.DataFrame({"text": cells.str.split(_BETWEEN)})
        .with_row_index("owner")
        .drop_nulls()
        .explode("text")
    )
    texts, counts = entries["text"].str.splitn(_TIMES, 2).struct.unnest()
    owners = entries["owner"].to_numpy().astype(np.int64)
    return number_codes(len(cells), owners, texts, counts.cast(pl.Int64).fill_null(1).to_numpy())
