"""A column once its text has been understood."""

from dataclasses import dataclass

import numpy as np

from manikin.runtime.arrays import Flags, Floats, Integers

NO_LABEL = -1


@dataclass(frozen=True)
class Values:
    """Each cell is a number or a label, never both.

    A label is a category, a mark among numbers ("<0.5", "?", "9999-12-31") or None for an empty
    cell. Dates are numbers too: days since 1970, with the time of day as the fraction.
    """

    numbers: Floats  # NaN where the cell is a label
    labels: Integers  # positions in `levels`; NO_LABEL where the cell is a number
    levels: tuple[str | None, ...]

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def of_labels(cls, labels: Integers, levels: tuple[str | None, ...]) -> "Values":
        return cls(np.broadcast_to(np.nan, len(labels)), labels, levels)

    def take(self, rows: Integers | Flags | slice) -> "Values":
        return Values(self.numbers[rows], self.labels[rows], self.levels)

    def has(self, *levels: str | None) -> Flags:
        # The last entry answers for NO_LABEL.
        return np.array([level in levels for level in self.levels] + [False])[self.labels]
