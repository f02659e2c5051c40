"""A column under study. Recognisers decide on a sample, and read every cell only to confirm."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Integers
from manikin.schema.hints import Hint
from manikin.schema.recognition.header import Header

SAMPLE_SIZE = 1000
_FEW = 30
_LONGEST = 500  # characters of a cell that patterns are tried on
_NINES = str.maketrans("012345678", "9" * 9)
_FLAG = re.compile(r"[yntf]|yes|no|true|false|-?\d(\.0)?|(un)?checked", re.IGNORECASE)
_NO_ANSWER = re.compile(
    r"[^\w+]*|n/?[adk]|nan|null|none|nil|missing|unk(nown)?|other|pending|refused|declined|tbc|"
    r"-?inf|#\w.*|\.[a-z]|(not|no|don't|do not|prefer not)( [a-z]+){1,2}",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Column:
    cells: pl.Series
    hint: Hint
    keys: pl.Series | None = None  # the patient column, once it is known

    @cached_property
    def header(self) -> Header:
        return Header.of(self.cells.name)

    @cached_property
    def filled(self) -> pl.Series:
        return self.cells.drop_nulls()

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each cell comes in a sample of those that are filled."""
        filled = self.filled
        if len(filled) > SAMPLE_SIZE:
            filled = filled[_spread(len(filled))]
        counts = Counter(filled.to_list())
        if len(counts) < _FEW and len(filled) < len(self.filled):
            # The sample may be all zeros or all "?", so it is joined by the cells that it missed.
            missed = self.filled.filter(~self.filled.is_in(list(counts)))
            counts.update(missed.gather_every(len(missed) // SAMPLE_SIZE + 1).to_list())
        return counts

    @cached_property
    def answers(self) -> list[str]:
        """The sample's different cells, trimmed, without those such as "?" and "not done"."""
        answered = (cell for cell in self.counts if cell[-1:].isdigit() or not is_no_answer(cell))
        return [cell.strip()[:_LONGEST] for cell in answered]

    @cached_property
    def shapes(self) -> Counter[str]:
        """The answers with every digit as a 9. A thousand numbers have a handful of shapes."""
        return Counter(shapes_of(self.answers))

    @cached_property
    def distinct(self) -> pl.Series:
        return self.filled.unique(maintain_order=True)

    @cached_property
    def uniqueness(self) -> float:
        """The share of sampled answers that differ: 1 where none comes twice."""
        blanks = sum(n for cell, n in self.counts.items() if n > 1 and is_no_answer(cell))
        return len(self.answers) / max(1, self.counts.total() - blanks)

    @cached_property
    def varies(self) -> bool:
        """Whether it holds more than the answer to "is there one?"."""
        return self.share(_FLAG) < 1

    def share(self, pattern: re.Pattern[str]) -> float:
        """The share of different answers that match, judged on the first hundred."""
        some = self.answers[:100]
        return sum(map(bool, map(pattern.fullmatch, some))) / max(1, len(some))

    def shape_share(self, pattern: re.Pattern[str]) -> float:
        """The same for a pattern that treats all digits alike, which is much quicker."""
        matching = sum(n for shape, n in self.shapes.items() if pattern.fullmatch(shape))
        return matching / max(1, len(self.answers))

    def common(self, cells: Iterable[str]) -> tuple[str, ...]:
        """Those of the cells that enough patients have for a schema to hold them."""
        return tuple(cell for cell in cells if self._patients_with(cell) >= MIN_PATIENTS)

    def _patients_with(self, cell: str) -> int:
        rows = self.cells == cell
        return int(rows.sum()) if self.keys is None else self.keys.filter(rows).n_unique()


def is_no_answer(cell: str) -> bool:
    return _NO_ANSWER.fullmatch(cell.strip()[:_LONGEST]) is not None


def shapes_of(cells: list[str]) -> list[str]:
    shapes = "\0".join(cells).translate(_NINES).split("\0")  # far quicker than one by one
    return shapes if len(shapes) == len(cells) else [cell.translate(_NINES) for cell in cells]


@cache
def _spread(rows: int) -> Integers:
    """Rows from all over the table. A fixed stride could fall in step with a patient's visits."""
    return np.sort(np.random.default_rng(0).choice(rows, SAMPLE_SIZE, replace=False))
