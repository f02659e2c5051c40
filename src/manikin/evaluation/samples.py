"""The tables as arrays, encoded once and shared by all the fidelity and usefulness metrics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from manikin.evaluation.codebook import LARGEST, Column, describe_column, why_left_out
from manikin.evaluation.codes.spreading import spread
from manikin.evaluation.comparison import Comparison, Roles
from manikin.evaluation.finding import NotApplicable
from manikin.evaluation.masking import is_few
from manikin.evaluation.sampling import shuffled_rows
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.runtime.randomness import stream
from manikin.schema.dataset import Table
from manikin.schema.values import NO_LABEL

MOST_ROWS = 100_000
_MOST_CELLS = 5_000_000
_FARTHEST = 6  # standard deviations; one typing error must not decide a distance


@dataclass(frozen=True)
class Sample:
    """Rows in random order. The arrays have a row for each column of the table."""

    columns: tuple[Column, ...]
    numbers: Floats  # NaN where the cell is a label
    labels: Integers  # codes into Column.levels; NO_LABEL where the cell is a number
    coarse: Integers  # a few codes a column, for tables of two or more columns
    patients: Integers  # numbered from 0 in order of appearance

    def __len__(self) -> int:
        return len(self.patients)

    def take(self, rows: slice | Flags | Integers) -> "Sample":
        arrays = self.numbers[:, rows], self.labels[:, rows], self.coarse[:, rows]
        return Sample(self.columns, *arrays, self.patients[rows])

    def split(self, near: int) -> tuple["Sample", "Sample"]:
        """In two, between patients, at about the row `near`."""
        cut = int(np.searchsorted(self.patients, self.patients[near]))
        if not cut:
            raise NotApplicable("One patient has most of the rows.")
        return self.take(slice(cut)), self.take(slice(cut, None))

    def keep(self, positions: Sequence[int]) -> "Sample":
        at = list(positions)
        columns = tuple(self.columns[i] for i in at)
        return Sample(columns, self.numbers[at], self.labels[at], self.coarse[at], self.patients)

    def position(self, name: str) -> int:
        names = [column.name for column in self.columns]
        if name not in names:
            raise NotApplicable(f"The values of {name} are not compared.")
        return names.index(name)

    def positions(self, *, numeric: bool) -> list[int]:
        return [i for i, column in enumerate(self.columns) if column.numeric == numeric]

    def fine(self, position: int) -> Integers:
        """As `coarse`, but with a code for every category."""
        coarse = self.coarse[position]
        if self.columns[position].numeric:
            return coarse
        return np.where(coarse == 0, 0, self.labels[position])

    def present(self, position: int) -> Floats:
        return self.numbers[position][self.labels[position] == NO_LABEL]

    def missing(self, position: int) -> Flags:
        return self.columns[position].means_missing[self.labels[position]]

    def standardised(self, position: int) -> Floats:
        column = self.columns[position]
        scores = (self.numbers[position] - column.centre) / column.spread
        return np.clip(scores, -_FARTHEST, _FARTHEST)

    @property
    def patient_count(self) -> int:
        return int(np.count_nonzero(np.diff(self.patients, prepend=-1)))

    @cached_property
    def owners(self) -> Integers:
        """The column that each coordinate of `points` comes from."""
        widths = [column.numeric + column.size - column.bins for column in self.columns]
        return np.repeat(np.arange(len(widths)), widths)

    @property
    def points(self) -> Floats:
        """A row for each row: standardised numbers, and an indicator for each coarse label."""
        parts: list[Floats | Flags] = []
        for i, column in enumerate(self.columns):
            if column.numeric:
                parts.append(np.nan_to_num(self.standardised(i))[None])
            parts.append(self.coarse[i] == np.arange(column.bins, column.size)[:, None])
        return np.concatenate(parts, dtype=np.float32).T

    @property
    def features(self) -> Floats:
        """For trees: a row for each row, with numbers as they are and labels as codes."""
        features = np.empty(self.numbers.shape, np.float32)
        for i, column in enumerate(self.columns):
            codes = np.minimum(self.labels[i], column.common)
            features[i] = self.numbers[i] - column.centre if column.numeric else codes
        return features.T


def row_limit(table: Table) -> int:
    return min(MOST_ROWS, _MOST_CELLS // max(table.frame.width, 1))


def compared_columns(table: Table) -> list[str]:
    return [name for name in table.schema.columns if not why_left_out(table, name)]


def samples(comparison: Comparison) -> tuple[Sample, Sample]:
    """The real and the synthetic rows, as many as the metric is to use."""
    extent = comparison.extent
    real = sample_of(comparison, comparison.real, extent.real_rows)
    if extent.halves:
        return real.split(len(real) // 2)
    return real, sample_of(comparison, comparison.synthetic, extent.synthetic_rows)


def sample_of(comparison: Comparison, table: Table, rows: int | None) -> Sample:
    once, seed = comparison.once, comparison.seed
    real, table = (once(spread, one, comparison.real) for one in (comparison.real, table))
    columns = once(_describe, once(drawn_rows, real, seed), real)
    if not columns:
        raise NotApplicable("Every column identifies people or is empty, so none is compared.")
    whole = once(_encode, once(drawn_rows, table, seed), columns)
    width = min(comparison.extent.columns or len(columns), len(columns))
    return once(_cut, whole, min(rows or len(whole), len(whole)), width, comparison.roles, seed)


def drawn_rows(table: Table, seed: int) -> Table:
    return table.take(shuffled_rows(table, seed)[: row_limit(table)])


def _describe(part: Table, whole: Table) -> tuple[Column, ...]:
    return tuple(describe_column(name, part, whole) for name in compared_columns(whole))


def _encode(table: Table, columns: tuple[Column, ...]) -> Sample:
    shape = len(columns), len(table)
    numbers, labels, coarse = np.empty(shape), np.empty(shape, np.int32), np.empty(shape, np.uint8)
    patients = patients_in_turn(table)
    for i, column in enumerate(columns):
        values = table.values[column.name]
        numbers[i] = values.numbers.clip(-LARGEST, LARGEST)
        labels[i], coarse[i] = column.encode(values)
        # Or a column's distance, times the number of rows, would be a count under five.
        if is_few(rare := labels[i] >= column.common, patients):
            coarse[i, rare] = column.bins // 2
    return Sample(columns, numbers, labels, coarse, patients)


def patients_in_turn(table: Table) -> Integers:
    """Numbers the patients of a shuffled table from 0, so that `% k` deals them into folds."""
    if table.patients is None:
        return np.arange(len(table))
    return np.cumsum(np.diff(table.patients, prepend=-1) != 0) - 1


def _cut(whole: Sample, rows: int, width: int, roles: Roles, seed: int) -> Sample:
    start = whole.take(slice(rows))
    if width == len(whole.columns):
        return start
    return start.keep(choose_columns(whole.columns, width, roles, seed))


def choose_columns(columns: Sequence[Column], count: int, roles: Roles, seed: int) -> list[int]:
    """The columns that the user named, and others at random."""
    order = stream(seed, "columns").permutation(len(columns)).tolist()
    return sorted(sorted(order, key=lambda i: columns[i].name not in roles.columns)[:count])
