"""Real rows in the output that chance would not give."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import Cells, Column, as_cells, cells_of
from manikin.evaluation.disclosure.check import Check, Trials
from manikin.evaluation.disclosure.estimates import Estimate, exposure, success
from manikin.evaluation.disclosure.exposed import describe_exposed
from manikin.evaluation.disclosure.keys import columns_until_alone, occurrences, row_keys
from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.dataset import Table

_ODDS = 10_000  # against an honest generator's hitting on a telling row
_DOUBLE_ENTRIES = 2  # so few certain copies stop a pass, but do not make a fail
_SPARE = math.log(100)


def telling_copies(comparison: Comparison, decoys: Sequence[Comparison] = ()) -> Trials:
    cells = cells_of(comparison)
    telling = _surprises(comparison) >= _bar([comparison, *decoys])
    members, controls = cells.by_group(telling)
    # With no control copied, the choice of rows bounds chance better than a small group can.
    chance = (int(controls.sum()), cells.controls) if controls.any() else (0, _ODDS)
    estimate = exposure(int(members.sum()), cells.members, *chance, of=cells.members)
    shown = {}
    if not cells.control_fault:
        shown["Any copied row, common ones too"] = success(*cells.by_group(_copied(cells)), guess=0)
    cause = describe_exposed(cells, np.flatnonzero(telling & cells.is_member))
    return Trials({"A copied row that chance would not give": estimate}, shown, cause=cause)


def certain_copies(comparison: Comparison, decoys: Sequence[Comparison] = ()) -> Trials:
    """Rows so particular that chance would give not one of them in the whole table."""
    cells = cells_of(comparison)
    bar = _bar([comparison, *decoys]) + math.log(cells.members) + _SPARE
    certain = (_surprises(comparison) >= bar) & cells.is_member
    hits = int(cells.by_group(certain)[0].sum())
    cause = describe_exposed(cells, np.flatnonzero(certain))
    doubtful = 0
    if hits and not decoys:
        # The output may be other real rows, and registers list some patients twice.
        hits = max(hits - _most_double_entries(cells, bar), 0)
        doubtful = min(hits, _DOUBLE_ENTRIES)
    share, least = hits / cells.members, (hits - doubtful) / cells.members
    estimate = Estimate(share, least, share, controls=0.0, guess=0.0)
    return Trials({"A copied row beyond any doubt": estimate}, cause=cause)


def _most_double_entries(cells: Cells, bar: float) -> int:
    """How many such rows fresh real ones would repeat, going by the real table's own repeats."""
    repeats = _surprise_of(cells, _first_alike(cells) != np.arange(len(cells.patients)))
    if repeats.max() < math.log(_ODDS):
        return 0
    pairs = cells.is_member.sum() * cells.synthetic_rows / (len(repeats) ** 2 / 2)
    return int(np.ceil(special.pdtrik(0.999, (np.count_nonzero(repeats >= bar) + 1) * pairs)))


def _first_alike(cells: Cells) -> Integers:
    """For each real row, the first that equals it."""
    _, first, kind = np.unique(cells.real_keys, return_index=True, return_inverse=True)
    return first[kind]


def same_people(table: Table) -> Integers:
    """Numbers each row's patient from 0. Equal rows that chance would not give are one person's."""
    if table.patients is not None:
        return table.patients
    cells, rows = as_cells([table, table.take(np.arange(1))], seed=0), np.arange(len(table))
    if not cells.columns:
        return rows
    first = _first_alike(cells)
    repeats = _surprise_of(cells, first != rows) >= math.log(_ODDS)
    return np.unique(np.where(repeats, first, rows), return_inverse=True)[1]


def _bar(comparisons: Sequence[Comparison]) -> float:
    """Columns that follow from others make a row less particular than it looks.

    Held-out patients' rows in the output show as much. The oddest two may be double entries.
    """
    found = []
    for comparison in comparisons:
        cells, surprises = cells_of(comparison), _surprises(comparison)
        rows = np.flatnonzero((surprises > 0) & ~cells.is_member)
        unseen = occurrences(cells.real_keys[rows], cells.real_keys[cells.is_member]) == 0
        found += surprises[rows[unseen]].tolist()
    return max([math.log(_ODDS), *(s + _SPARE / 2 for s in sorted(found)[:-_DOUBLE_ENTRIES])])


def _copied(cells: Cells) -> Flags:
    return occurrences(cells.real_keys, cells.synthetic_keys) > 0


def _surprises(comparison: Comparison) -> Floats:
    return comparison.once(_surprise_of_copies, cells_of(comparison))


def _surprise_of_copies(cells: Cells) -> Floats:
    return _surprise_of(cells, _copied(cells))


def _surprise_of(cells: Cells, chosen: Flags) -> Floats:
    """How improbable it is to hit on each chosen row, in nats. It is 0 for all others.

    Columns are taken from coarse to fine until a row is the only real one of its kind. Chance may
    match that much, so only the remaining columns count.
    """
    surprise = np.zeros(len(chosen))
    if not chosen.any():
        return surprise
    kinds, kind = np.unique(cells.real_keys, return_inverse=True)
    rare = count_patients(kind, len(kinds), cells.patients)[kind] < MIN_PATIENTS
    rows = np.flatnonzero(chosen & rare)
    columns = sorted(cells.columns, key=lambda column: column.entropy)
    used = columns_until_alone([c.real for c in columns], rows, np.ones_like(chosen), kind)
    for position, (before, column) in enumerate(itertools.pairwise(columns), 1):
        if len(left := rows[used <= position]):
            surprise[left] += _surprise_given(column, before, left, kind)
    return surprise


def _surprise_given(column: Column, before: Column, rows: Integers, kind: Integers) -> Floats:
    """A column that follows from the one before it adds nothing, as other rows show."""
    pairs = row_keys([before.real, column.real])
    itself = np.bincount(kind)[kind[rows]]
    agreeing = occurrences(pairs[rows], pairs) - itself
    alike = np.bincount(before.real)[before.real[rows]] - itself
    return -np.log(np.maximum(column.shares[column.real[rows]], agreeing / (alike + 1)))


COPIES = Check(
    "copies",
    "Copied patients",
    "The share of patients with a row in the output that is too particular to come up by chance.",
    "{members} of training patients have a row copied that chance would not give.",
    telling_copies,
)
CERTAIN_COPIES = Check(
    "certain_copies",
    "Patients copied beyond doubt",
    "The share of patients with a row in the output so particular that even one is a leak.",
    "{members} of training patients have a row copied beyond any doubt.",
    certain_copies,
)
