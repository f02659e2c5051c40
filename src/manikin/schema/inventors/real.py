"""The little that an inventor may learn from a real column."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import polars as pl

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Integers

Trait = TypeVar("Trait", bound=Hashable)
_MOST_EXAMPLES = 1000


@dataclass(frozen=True)
class Real:
    cells: pl.Series
    patients: Integers | None
    seed: int

    @cached_property
    def distinct(self) -> pl.Series:
        return self.cells.drop_nulls().unique(maintain_order=True)

    @cached_property
    def _owned(self) -> pl.DataFrame:
        """Each patient's different cells."""
        owners = (
            pl.int_range(len(self.cells), eager=True) if self.patients is None else self.patients
        )
        pairs = pl.DataFrame({"cell": self.cells, "patient": owners}).drop_nulls()
        return pairs if self.patients is None else pairs.unique(maintain_order=True)

    @cached_property
    def examples(self) -> list[str]:
        """Cells of different patients, so that whatever five of them show, five patients share."""
        cells = self._owned.unique("patient", keep="first", maintain_order=True)["cell"]
        return cells.gather_every(len(cells) // _MOST_EXAMPLES + 1).str.strip_chars().to_list()

    @property
    def separator(self) -> str:
        """What usually stands between groups of digits."""
        return usual((" " if " " in cell else "-" * ("-" in cell) for cell in self.examples), "")

    @cached_property
    def pool(self) -> int:
        """Roughly how many values there are, where patients share them. Otherwise 0."""
        holders = self._owned["cell"].unique_counts()
        return 0 if (holders == 1).sum() >= 0.8 * len(holders) else round_up(len(holders))


def usual(traits: Iterable[Trait], default: Trait) -> Trait:
    """The commonest trait of the examples, provided that enough of them have it."""
    for trait, count in Counter(traits).most_common(1):
        if count >= MIN_PATIENTS:
            return trait
    return default


def round_up(number: int) -> int:
    """To one significant figure."""
    unit = 10 ** (len(str(number)) - 1)
    return int(-(-number // unit) * unit)
