"""What every kind of column can do. Cells are text throughout, and an empty one is null."""

from collections.abc import Iterable
from typing import ClassVar

import msgspec
import numpy as np
import polars as pl

from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.errors import ManikinError
from manikin.schema.inventors.base import Inventor
from manikin.schema.inventors.real import Real
from manikin.schema.values import NO_LABEL, Values


class Kind(
    msgspec.Struct,
    frozen=True,
    kw_only=True,
    tag_field="kind",
    omit_defaults=True,
    forbid_unknown_fields=True,
):
    """Its fields go into schema files and saved models, so none holds a rare real value."""

    reason: str = ""

    @property
    def name(self) -> str:
        return str(self.__struct_config__.tag)


class Learned(Kind, frozen=True, kw_only=True):
    """A column whose values the generator learns."""

    def read(self, cells: pl.Series) -> Values:
        raise NotImplementedError

    def write(self, values: Values) -> pl.Series:
        raise NotImplementedError


class Labelled(Learned, frozen=True, kw_only=True):
    """A column of labels, each written as it was read."""

    ordered: ClassVar[bool] = False

    levels: tuple[str, ...] = ()  # every label that may occur; only ever declared, never inferred

    def arrange(self, levels: list[str]) -> list[str]:
        """The levels in their natural order."""
        return sorted(levels)

    def parent(self, level: str) -> str | None:
        """A broader level that a rare one may fall back to."""
        return None

    def ancestors(self, levels: Iterable[str | None]) -> set[str | None]:
        """All that these levels may fall back to, the empty cell among them."""
        found: set[str | None] = {None}
        for level in filter(None, levels):
            parent = self.parent(level)
            while parent is not None and parent not in found:
                found.add(parent)
                parent = self.parent(parent)
        return found

    def read(self, cells: pl.Series) -> Values:
        levels = self.arrange(cells.drop_nulls().unique().to_list())
        return Values.of_labels(*_label(cells, levels, cells.has_nulls()))

    def write(self, values: Values) -> pl.Series:
        return pl.Series(values.levels, dtype=pl.String).gather(values.labels)


class Measured(Learned, frozen=True, kw_only=True):
    """A column of numbers on a scale, among which marks and empty cells may stand."""

    scale: ClassVar[str] = "number"  # or "instant" or "clock"; only like scales are comparable

    marks: tuple[str, ...] = ()  # cells that look like numbers or dates but are codes, such as 999
    # The least and the greatest value, with dates and times as text. Only ever declared.
    bounds: tuple[float | str, float | str] | None = None

    @property
    def step(self) -> float:
        """The least difference that can be written: 0.01 for two decimals, 1 for a date."""
        raise NotImplementedError

    def parse(self, cells: pl.Series) -> pl.Series:
        """Text to Float64: finite, or null where the text is no such value."""
        raise NotImplementedError

    def format(self, numbers: pl.Series) -> pl.Series:
        """Float64 to text, as the input wrote it. Null stays null."""
        raise NotImplementedError

    def limits(self, column: str) -> tuple[float, float] | None:
        """The declared bounds as numbers."""
        if self.bounds is None:
            return None
        low, high = (
            self.parse(pl.Series([end])).item()
            if isinstance(end, str)
            else (end if self.scale == "number" else None)
            for end in self.bounds
        )
        if low is None or high is None or not -np.inf < low <= high < np.inf:
            raise ManikinError(
                f"The bounds of column {column!r} are not two of its values, lowest first. Write"
                ' bounds = [0, 120], or with dates in quotes: ["2020-01-01", "2024-12-31"].'
            )
        return float(low), float(high)

    def snap(self, numbers: Floats) -> Floats:
        """The nearest numbers that can be written, exactly as `parse` would give them back."""
        per_unit = round(1 / self.step)
        return np.rint(numbers * per_unit) / per_unit

    def read(self, cells: pl.Series) -> Values:
        numbers = self.parse(cells)
        if self.marks:
            numbers = numbers.set(cells.is_in(self.marks).fill_null(False), None)
        if not numbers.has_nulls():
            return Values(numbers.to_numpy(), np.full(len(cells), NO_LABEL, np.int32), ())
        others = cells.filter(numbers.is_null())
        found, levels = _label(others, sorted(others.drop_nulls().unique()), others.has_nulls())
        labels = np.full(len(cells), NO_LABEL, np.int32)
        labels[numbers.is_null().to_numpy()] = found
        return Values(numbers.to_numpy(), labels, levels)

    def write(self, values: Values) -> pl.Series:
        cells = self.format(pl.Series(values.numbers, nan_to_null=True))
        if not any(values.levels):
            return cells
        marks = pl.Series([*values.levels, None], dtype=pl.String).gather(values.labels)
        return cells.fill_null(marks)


class Replaced(Kind, frozen=True, kw_only=True):
    """A column whose values never pass through. The generator learns only where it is empty."""

    def inventor(self, cells: pl.Series, patients: Integers | None, seed: int = 0) -> Inventor:
        """Learn the form of the cells, and nothing that fewer than five patients share."""
        return self._imitate(Real(cells, patients, seed))

    def _imitate(self, real: Real) -> Inventor:
        raise NotImplementedError


def _label(
    cells: pl.Series, levels: list[str], some_empty: bool
) -> tuple[Integers, tuple[str | None, ...]]:
    positions = cells.cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(len(levels))
    return positions.to_numpy(), (*levels, None) if some_empty else tuple(levels)
