"""The three tables as exact codes, made once and shared by all the privacy checks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.keys import row_keys
from manikin.evaluation.finding import NotApplicable
from manikin.evaluation.sampling import shuffled_rows
from manikin.privacy.small_counts import count_patients
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.codes.shelves import shelved
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Learned
from manikin.schema.values import NO_LABEL

FEWEST_PATIENTS = 50  # in each group
TOO_FEW = (
    f"There are too few patients to test. It takes {2 * FEWEST_PATIENTS} at the least: "
    f"{FEWEST_PATIENTS} to learn from and {FEWEST_PATIENTS} held out."
)


@dataclass(frozen=True)
class Column:
    """Equal cells have equal codes: first the numbers, in order, and then the labels."""

    name: str
    numbers: Floats
    real: Integers  # the training rows, then the held-out ones
    synthetic: Integers
    holders: Integers  # how many real patients have each code

    @cached_property
    def shares(self) -> Floats:
        return np.maximum(self.holders, 1) / max(self.holders.sum(), 1)

    @cached_property
    def surprise(self) -> Floats:
        """How much it says of a patient to have each code, in nats."""
        return -np.log(self.shares)

    @property
    def entropy(self) -> float:
        return float(self.holders @ self.surprise / max(self.holders.sum(), 1))

    @cached_property
    def ranks(self) -> Floats:
        """Each number's place among the real ones, from 0 to 1."""
        held = self.holders[: len(self.numbers)]
        if not held.any():
            return np.zeros(len(held))
        middles = (np.cumsum(held) - held / 2) / held.sum()
        return np.interp(self.numbers, self.numbers[held > 0], middles[held > 0])

    def classes(self, ranges: int, labels: int) -> Integers:
        """A coarser code for each code: even ranges of the numbers, then the commonest labels."""
        by_frequency = np.argsort(np.argsort(-self.holders[len(self.numbers) :], kind="stable"))
        in_range = (self.ranks * ranges).astype(np.int64)
        return _compact(np.concatenate([in_range, ranges + np.minimum(by_frequency, labels)]))


@dataclass(frozen=True)
class Cells:
    """Rows are in random order, with each patient's together, so any start of them is a sample.

    The training patients, or members, come before the held-out ones, or controls. Whatever is
    worked out from real rows uses both groups alike, so that chance treats them alike.
    """

    columns: tuple[Column, ...]
    patients: Integers  # of each real row
    members: int
    controls: int
    seed: int

    @cached_property
    def is_member(self) -> Flags:
        return self.patients < self.members

    @cached_property
    def first_rows(self) -> Integers:
        return np.flatnonzero(np.diff(self.patients, prepend=-1))

    @cached_property
    def real_keys(self) -> Integers:
        return row_keys([column.real for column in self.columns])

    @cached_property
    def synthetic_keys(self) -> Integers:
        return row_keys([column.synthetic for column in self.columns])

    @property
    def synthetic_rows(self) -> int:
        return len(self.columns[0].synthetic)

    def with_synthetic(self, rows: slice) -> "Cells":
        columns = tuple(replace(c, synthetic=c.synthetic[rows]) for c in self.columns)
        return replace(self, columns=columns)

    def by_group(self, hit_rows: Flags) -> tuple[Flags, Flags]:
        """Whether each member, and each control, has any of these rows."""
        hit = np.logical_or.reduceat(hit_rows, self.first_rows)
        return hit[: self.members], hit[self.members :]

    def targets(self, most: int) -> tuple[Integers, Flags]:
        """One row each of up to `most` patients a group, and which of them are members."""
        groups = self.first_rows[: self.members], self.first_rows[self.members :]
        rows = np.concatenate([group[:most] for group in groups])
        return rows, self.is_member[rows]

    def basis(self, is_member: Flags) -> str:
        if len(is_member) == self.members + self.controls:
            return ""
        return (
            f"Drawn at random: {is_member.sum():,} of the {self.members:,} training patients and "
            f"{(~is_member).sum():,} of the {self.controls:,} held-out ones."
        )

    @property
    def control_fault(self) -> str:
        """Why the holdout cannot serve as a control group, or "" where it can."""
        if self.members + self.controls < 2 * FEWEST_PATIENTS:
            return TOO_FEW
        if not self.controls:
            return (
                "There is no control group. Give --holdout: real patients from the same "
                "population whom the generator never saw."
            )
        return TOO_FEW if min(self.members, self.controls) < FEWEST_PATIENTS else ""


def cells_of(comparison: Comparison) -> Cells:
    tables = comparison.real, comparison.holdout, comparison.synthetic
    cells = comparison.once(_encode, *tables, comparison.seed)
    if not cells.columns:
        raise NotApplicable("Every column is an identifier, so there is nothing to compare.")
    return cells


def controlled_cells(comparison: Comparison) -> Cells:
    """The cells, for a check that means nothing without a control group."""
    cells = cells_of(comparison)
    if cells.control_fault:
        raise NotApplicable(cells.control_fault)
    return cells


def _encode(real: Table, holdout: Table | None, synthetic: Table, seed: int) -> Cells:
    tables = [real, *([] if holdout is None else [holdout]), synthetic]
    return as_cells(tables, seed, [shuffled_rows(table, seed) for table in tables])


def as_cells(tables: Sequence[Table], seed: int, orders: Sequence[Integers] = ()) -> Cells:
    """Members, controls if any, and synthetic rows: each in its order, or else as it stands."""
    tables = shelved(tables, real=len(tables) - 1)
    orders = orders or [np.arange(len(table)) for table in tables]
    beginnings = list(map(_begins_patient, tables[:-1], orders))
    members, patients = int(beginnings[0].sum()), np.cumsum(np.concatenate(beginnings)) - 1
    offsets = np.cumsum([0, *map(len, tables[:-1])])
    order = np.concatenate([rows + offset for rows, offset in zip(orders, offsets, strict=True)])
    schema = tables[0].schema
    columns = tuple(
        _column(kind, pl.concat([table.frame[name] for table in tables]), order, patients)
        for name, kind in schema.columns.items()
        if isinstance(kind, Learned) and name != schema.patient
    )
    return Cells(columns, patients, members, int(patients[-1]) + 1 - members, seed)


def _begins_patient(table: Table, order: Integers) -> Flags:
    if table.patients is None:
        return np.ones(len(table), bool)
    return np.diff(table.patients[order], prepend=-1) != 0


def _column(kind: Learned, cells: pl.Series, order: Integers, patients: Integers) -> Column:
    values, real_rows = kind.read(cells), len(patients)
    is_number = values.labels == NO_LABEL
    numbers, positions = np.unique(values.numbers[is_number], return_inverse=True)
    in_real = np.bincount(values.labels[:real_rows] + 1, minlength=len(values.levels) + 1)[1:] > 0
    codes = len(numbers) + np.append(_meant(values.levels, in_real), 0)[values.labels]
    codes[is_number] = positions
    real, synthetic = np.split(_compact(codes)[order], [real_rows])
    several_rows = patients if patients[-1] + 1 < real_rows else None
    holders = count_patients(real, len(numbers) + len(values.levels), several_rows)
    return Column(cells.name, numbers, real, synthetic, holders)


def _compact(codes: Integers) -> Integers:
    return codes.astype(np.min_scalar_type(codes.max(initial=0)))


def _meant(levels: tuple[str | None, ...], in_real: Flags) -> Integers:
    """The real label that each label stands for. Capitals, or noise on a 0 or a 1, hide no copy."""
    meant = np.arange(len(levels))
    if in_real.all():
        return meant
    texts = pl.Series(levels, dtype=pl.String).str.strip_chars().str.to_lowercase()
    numbers = texts.cast(pl.Float64, strict=False).to_numpy()
    known = np.flatnonzero(in_real & np.isfinite(numbers))
    if len(known):
        known = known[np.argsort(numbers[known])]
        noisy = ~in_real & np.isfinite(numbers)
        halfway = (numbers[known][1:] + numbers[known][:-1]) / 2
        meant[noisy] = known[np.searchsorted(halfway, numbers[noisy])]
    by_text = {text: code for code, text in enumerate(texts) if in_real[code]}
    for code in np.flatnonzero(~in_real).tolist():
        meant[code] = by_text.get(texts[code], meant[code])
    return meant
