"""The rows in which rules are looked for, and how much it takes to believe one."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from manikin.privacy.rounding import roundest_within
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.randomness import stream
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Kind, Measured
from manikin.schema.rules.evaluation import distinct_cells
from manikin.schema.rules.rule import Rule
from manikin.schema.rules.syntax import literal_text
from manikin.schema.values import Values

MAX_COLUMNS = 1000
SLIP_COST = 25  # how many more exceptions chance must predict, for each one that is let pass
_MOST_CELLS = 2_000_000
_MOST_ROWS = 30_000
_FALSE_ALARM = 1e-3  # the chance, over all the tests of one search, of a rule that is only luck


@dataclass(frozen=True)
class Proposal:
    rule: Rule
    tolerance: float  # the share of all rows that may break it, as typing errors


@dataclass(frozen=True)
class Evidence:
    """Shuffled rows, one for each patient, so that repeated visits are not taken for proof."""

    values: Mapping[str, Values]
    kinds: Mapping[str, Kind]
    rows: int

    @cached_property
    def measured(self) -> dict[str, Measured]:
        kinds = self.kinds.items()
        return {
            name: kind
            for name, kind in kinds
            if isinstance(kind, Measured) and np.isfinite(self.values[name].numbers).any()
        }

    @cached_property
    def numbers(self) -> Floats:
        """The measured columns by rows."""
        return np.array([self.values[name].numbers for name in self.measured]).reshape(
            -1, self.rows
        )

    @cached_property
    def cells(self) -> dict[str, Integers]:
        return {name: distinct_cells(values) for name, values in self.values.items()}

    def literal(self, name: str, number: float) -> str:
        kind = self.measured[name]
        if kind.scale == "number":
            return literal_text(number)
        return literal_text(kind.format(pl.Series([number], dtype=pl.Float64)).item())

    def cut_between(self, name: str, below: float, above: float) -> str:
        """A round number above one real value and not above the next."""
        kind = self.measured[name]
        cut = kind.snap(roundest_within(np.array(below + kind.step), np.array(above), kind.step))
        return self.literal(name, cut.item())


def gather_evidence(table: Table) -> Evidence:
    names = list(table.schema.columns)[:MAX_COLUMNS]
    rows = stream(0, "rules").permutation(len(table))
    if table.patients is not None:
        rows = rows[np.sort(np.unique(table.patients[rows], return_index=True)[1])]
    rows = rows[: min(_MOST_ROWS, _MOST_CELLS // len(names))]
    values = {name: table.values[name].take(rows) for name in names}
    return Evidence(values, {name: table.schema.columns[name] for name in names}, len(rows))


def surprise_needed(tests: float) -> float:
    """How many exceptions chance must lead one to expect, before having none means something."""
    return float(np.log(max(tests, 1) / _FALSE_ALARM))


def slips_allowed(expected: Floats | float) -> Floats:
    """Exceptions that count as typing errors. Five patients would be a real group."""
    return np.minimum(np.floor(np.divide(expected, SLIP_COST)), MIN_PATIENTS - 1)
