"""Exact matches between the tables, on every row: whole, but for one column, or on known keys."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Cell, Detail, Finding, NotApplicable
from manikin.evaluation.masking import FEW, is_few, masked_share, shown_share
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import compared_columns
from manikin.evaluation.uncertainty import share_interval
from manikin.evaluation.wording import detail, listed
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Flags, Integers
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Measured

_DEFAULT_KEYS = 8
_LISTED_COLUMNS = 10


def _column_keys(table: Table, names: list[str]) -> Iterator[Integers]:
    """A hash of each cell. They add up to a hash of the row, from which any one can be taken."""
    for seed, name in enumerate(names):
        kind, cells = table.schema.columns[name], table.frame[name]
        keys = cells.hash(seed)
        if isinstance(kind, Measured):  # 1.0 is 1
            numbers = kind.parse(cells)
            keys = keys.zip_with(numbers.is_null(), numbers.hash(seed))
        # Mixed, so that no two columns' hashes can cancel out in a sum.
        yield keys.hash(seed).to_numpy()


def _row_keys(table: Table, real: Table) -> Integers:
    if not (names := compared_columns(real)):
        raise NotApplicable("Every column identifies people or is empty, so none is compared.")
    return sum(_column_keys(table, names), np.zeros(len(table), np.uint64))


def _among(keys: Integers, others: Integers) -> Flags:
    return pl.Series(keys).is_in(pl.Series(others).implode()).to_numpy()


def _finding(matched: Flags, table: Table, what: str, *details: Detail) -> Finding:
    share = masked_share(matched, table.patients)
    return Finding(
        value=share,
        interval=share_interval(share, table.patient_count),
        reason=f"Synthetic rows that {what}: {shown_share(matched, table.patients)}.",
        details=details,
    )


def duplicates(comparison: Comparison) -> Finding:
    real, synthetic = comparison.real, comparison.synthetic
    first, second = (comparison.once(_row_keys, table, real) for table in (real, synthetic))
    return _finding(_among(second, first), synthetic, "equal a real row")


def duplicates_minus_one(comparison: Comparison) -> Finding:
    real, synthetic = tables = comparison.real, comparison.synthetic
    names = compared_columns(real)
    if len(names) < 2:
        raise NotApplicable("It needs two columns to compare.")
    first, second = (comparison.once(_row_keys, table, real) for table in tables)
    matched, rows = np.zeros(len(synthetic), bool), []
    for name, mine, theirs in zip(names, *(_column_keys(t, names) for t in tables), strict=True):
        if (flags := _among(second - theirs, first - mine)).any():
            matched |= flags
            rows.append((-int(flags.sum()), name, shown_share(flags, synthetic.patients)))
    worst = [row[1:] for row in sorted(rows)[:_LISTED_COLUMNS]]
    table = detail("Matches with each column left out", ("Column", "Synthetic rows"), worst)
    return _finding(matched, synthetic, "equal a real row in all but one column, or all", table)


def record_linkage(comparison: Comparison) -> Finding:
    """Blocks on the first key, then matches on one more key at a time."""
    real, synthetic, roles = comparison.real, comparison.synthetic, comparison.roles
    others = [name for name in compared_columns(real) if name not in roles.sensitive]
    if not (names := list(roles.keys) or others[:_DEFAULT_KEYS]):
        raise NotApplicable("There is no column to link on.")
    first: Integers = np.zeros(len(real), np.uint64)
    second: Integers = np.zeros(len(synthetic), np.uint64)
    rows: list[tuple[Cell, ...]] = []
    steps = zip(names, _column_keys(real, names), _column_keys(synthetic, names), strict=True)
    for name, mine, theirs in steps:
        first, second = first + mine, second + theirs
        rows.append((f"+ {name}" if rows else name, *_links(first, second, real)))
    header = "Known columns", "Matching pairs", "Real patients matched"
    table = detail("Links as more is known", header, rows)
    return _finding(_among(second, first), synthetic, f"match a real one on {listed(names)}", table)


def _links(real_keys: Integers, synthetic_keys: Integers, real: Table) -> tuple[Cell, Cell]:
    linked = _among(real_keys, synthetic_keys)
    if is_few(linked, real.patients):
        return None, FEW
    patients = int(linked.sum()) if real.patients is None else len(np.unique(real.patients[linked]))
    if 0 < real.patient_count - patients < MIN_PATIENTS:
        return None, f"all but {FEW}"
    keys, counts = np.unique(synthetic_keys, return_counts=True)
    return int(counts[np.searchsorted(keys, np.sort(real_keys[linked]))].sum()), patients


_BY_CHANCE = "Some match by chance, so it is the excess over the reference that matters."

METRICS = (
    Metric(
        "duplicates",
        "Duplicates",
        "privacy",
        f"The share of synthetic rows that equal a real row. {_BY_CHANCE}",
        duplicates,
    ),
    Metric(
        "duplicates_minus_one",
        "Duplicates but for one column",
        "privacy",
        f"The share that equal a real row once any one column is left out. {_BY_CHANCE}",
        duplicates_minus_one,
    ),
    Metric(
        "record_linkage",
        "Record linkage",
        "privacy",
        f"The share that match a real row on columns that an outsider may know. {_BY_CHANCE}",
        record_linkage,
    ),
)
