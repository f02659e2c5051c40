"""Real rows in the output: single rows that chance would not give, and the table as a whole."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import Cells, Column, as_cells, cells_of
from manikin.evaluation.disclosure.check import Check, Trials
from manikin.evaluation.disclosure.estimates import Estimate, exposure, success
from manikin.evaluation.disclosure.exposed import describe_exposed
from manikin.evaluation.disclosure.keys import columns_until_alone, occurrences, row_keys, scatter
from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.runtime.randomness import stream
from manikin.schema.dataset import Table

CHANCE = 1e-4  # of an honest generator hitting on a telling row
_REDRAWS = 200
_MANY_KINDS = 2000  # of row; past this the other checks see a copied table
_FEW_KINDS = 20  # below this, leaving out a column leaves only a small table of counts


def copied_rows(comparison: Comparison) -> Trials:
    cells = cells_of(comparison)
    copied = occurrences(cells.real_keys, cells.synthetic_keys) > 0
    telling = _telling(cells, copied)
    members, controls = cells.by_group(telling)
    # With no control copied, the choice of rows bounds chance better than a small group can.
    chance = (int(controls.sum()), cells.controls) if controls.any() else (0, round(1 / CHANCE))
    estimate = exposure(int(members.sum()), cells.members, *chance, of=cells.members)
    shown = {}
    if not cells.control_fault:
        shown["Any copied row, common ones too"] = success(*cells.by_group(copied), guess=0)
    cause = describe_exposed(cells, np.flatnonzero(telling & cells.is_member))
    return Trials({"A copied row that chance would not give": estimate}, shown, cause=cause)


def same_people(table: Table) -> Integers:
    """Numbers each row's patient from 0. Equal rows that chance would not give are one person's."""
    if table.patients is not None:
        return table.patients
    cells, rows = as_cells([table, table.take(np.arange(1))], seed=0), np.arange(len(table))
    if not cells.columns:
        return rows
    _, first, kind = np.unique(cells.real_keys, return_index=True, return_inverse=True)
    repeats = _telling(cells, first[kind] != rows)
    return np.unique(np.where(repeats, first[kind], rows), return_inverse=True)[1]


def _telling(cells: Cells, copied: Flags) -> Flags:
    """The copied rows that are too particular to come up by chance.

    Columns are taken from coarse to fine until a row is the only real one of its kind. Chance may
    match that much, so it is the remaining columns that must be improbable.
    """
    if not copied.any():
        return copied
    kinds, kind = np.unique(cells.real_keys, return_inverse=True)
    rare = count_patients(kind, len(kinds), cells.patients)[kind] < MIN_PATIENTS
    rows = np.flatnonzero(copied & rare)
    columns = sorted(cells.columns, key=lambda column: column.entropy)
    used = columns_until_alone([c.real for c in columns], rows, np.ones_like(copied), kind)
    surprise = np.zeros(len(rows))
    for position, (before, column) in enumerate(itertools.pairwise(columns), 1):
        if (left := used <= position).any():
            surprise[left] += _surprise_given(column, before, rows[left], kind)
    telling = np.zeros_like(copied)
    telling[rows] = surprise >= -math.log(CHANCE)
    return telling


def _surprise_given(column: Column, before: Column, rows: Integers, kind: Integers) -> Floats:
    """A column that follows from the one before it adds nothing, as other rows show."""
    pairs = row_keys([before.real, column.real])
    itself = np.bincount(kind)[kind[rows]]
    agreeing = occurrences(pairs[rows], pairs) - itself
    alike = np.bincount(before.real)[before.real[rows]] - itself
    return -np.log(np.maximum(column.shares[column.real[rows]], agreeing / (alike + 1)))


def repeated_table(comparison: Comparison) -> Trials:
    """Where every row is common no single row tells, but the counts of each kind of row do."""
    cells = cells_of(comparison)
    random = stream(cells.seed, "repeated table")
    return Trials({label: _repetition(*keys, random) for label, keys in _views(cells)})


def _views(cells: Cells) -> Iterator[tuple[str, tuple[Integers, Integers]]]:
    real, synthetic = cells.real_keys[cells.is_member], cells.synthetic_keys
    yield "all columns", (real, synthetic)
    if not _FEW_KINDS <= len(np.unique(real)) <= _MANY_KINDS:
        return
    for position, column in enumerate(cells.columns):
        rest = real - scatter(column.real[cells.is_member], position)
        if len(np.unique(rest)) >= _FEW_KINDS:
            yield f"all but {column.name}", (rest, synthetic - scatter(column.synthetic, position))


def _repetition(real: Integers, synthetic: Integers, random: np.random.Generator) -> Estimate:
    """How much of the mismatch between two honest samples is missing: 1 for a copy."""
    kind = np.unique(np.concatenate([real, synthetic]), return_inverse=True)[1]
    both, share = np.bincount(kind), len(real) / len(kind)
    seen = np.abs(np.bincount(kind[: len(real)], minlength=len(both)) - share * both).sum()
    # Kinds beyond the first few thousand add little noise, so they are dealt out only once.
    varied, steady = both[:_MANY_KINDS], both[_MANY_KINDS:]
    dealt = random.binomial(varied, share, (_REDRAWS, len(varied)))
    chance = np.abs(dealt - share * varied).sum(axis=1) + 1e-9
    chance += np.abs(random.binomial(steady, share) - share * steady).sum()
    least, usual, most = np.quantile(chance, [0.025, 0.5, 0.975])
    value, low, high = np.clip([1 - seen / usual, 1 - (seen + 0.5) / least, 1 - seen / most], 0, 1)
    return Estimate(value, low, high, controls=0.0, guess=0.0)


COPIES = Check(
    "copies",
    "Copied patients",
    "The share of patients with a row in the output that is too particular to come up by chance.",
    "{members} of training patients have a row copied that chance would not give.",
    copied_rows,
)
REPEATED_TABLE = Check(
    "repeated_table",
    "The table copied as a whole",
    "0 if the rows differ from the real ones as much as a fresh sample's would, and 1 for a copy.",
    "On {label}, the output is {members} of the way from a fresh sample to the real table.",
    repeated_table,
)
