"""How each column of the real table is turned into numbers, the same way for every table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.dataset import Table
from manikin.schema.kinds import CodeSet
from manikin.schema.kinds.base import Kind, Labelled, Measured
from manikin.schema.values import NO_LABEL, Values

MOST_BINS = 10
MOST_MARKS = 2
MOSTLY_EMPTY = 0.99
LARGEST = 1e30  # a number beyond it is held there, so that no square overflows
_MISSING_WORDS = {"?", ".", "na", "n/a", "nan", "null", "#n/a"}


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    levels: tuple[str | None, ...]  # the real labels, commonest first; one more code is "unseen"
    common: int  # how many of the levels five or more patients have; only these may be named
    kept: tuple[int, ...]  # the levels that have a coarse code of their own
    edges: Floats  # the upper edges of the coarse bins, but for the last
    centre: float
    spread: float

    @property
    def numeric(self) -> bool:
        return isinstance(self.kind, Measured)

    @property
    def bins(self) -> int:
        return len(self.edges) + 1 if self.numeric else 0

    @property
    def size(self) -> int:
        """The number of coarse codes: the bins, then the kept levels, then all other labels."""
        return self.bins + len(self.kept) + 1

    @cached_property
    def means_missing(self) -> Flags:
        """Indexed by label code, so it ends with entries for "unseen" and for NO_LABEL."""
        marks = self.kind.marks if isinstance(self.kind, Measured) else ()
        found = [v is None or v in marks or v.casefold() in _MISSING_WORDS for v in self.levels]
        return np.array([*found, False, False])

    def encode(self, values: Values) -> tuple[Integers, Integers]:
        """Each cell's label code and its coarse code."""
        known = {level: code for code, level in enumerate(self.levels)}
        codes = [known.get(level, len(known)) for level in values.levels]
        labels = np.array([*codes, NO_LABEL], np.int32)[values.labels]
        by_label = np.full(len(known) + 1, self.size - 1, np.uint8)
        by_label[list(self.kept)] = self.bins + np.arange(len(self.kept))
        coarse = by_label[labels]
        if self.numeric:
            bins = np.zeros(len(values), np.uint8)
            for edge in self.edges:  # with so few edges, far faster than a binary search
                bins += values.numbers > edge
            coarse = np.where(labels == NO_LABEL, bins, coarse)
        return labels, coarse


def describe_column(name: str, part: Table, whole: Table) -> Column:
    """`part` is a sample of `whole`, which is read only for labels that the sample lacks."""
    kind, values = part.schema.columns[name], part.values[name]
    labelled = values.labels != NO_LABEL
    labels, size = values.labels[labelled], len(values.levels)
    patients = None if part.patients is None else part.patients[labelled]
    common = count_patients(labels, size, patients) >= MIN_PATIENTS
    order = np.lexsort((-np.bincount(labels, minlength=size), ~common))
    levels = dict.fromkeys([*(values.levels[code] for code in order), None])
    if len(part) < len(whole) and isinstance(kind, Labelled):
        levels |= dict.fromkeys(whole.frame[name].unique().sort())

    # Fewer bins for fewer rows, or a table of two columns would be all noise.
    bins = int(np.clip(round(len(part) ** (1 / 3)), 3, MOST_BINS))
    numeric = isinstance(kind, Measured)
    own = min(int(common.sum()), MOST_MARKS if numeric else MOST_BINS)
    numbers = np.sort(values.numbers[~labelled]).clip(-LARGEST, LARGEST)
    return Column(
        name=name,
        kind=kind,
        levels=tuple(levels),
        common=int(common.sum()),
        kept=tuple(sorted({*range(max(own, not numeric)), list(levels).index(None)})),
        edges=_edges(numbers, bins),
        centre=float(numbers.mean()) if len(numbers) else 0.0,
        spread=float(numbers.std()) if len(numbers) and numbers[0] < numbers[-1] else 1.0,
    )


def _edges(ordered: Floats, bins: int) -> Floats:
    below_top = ordered[ordered < ordered[-1]] if len(ordered) else ordered
    if not len(below_top):
        return ordered[:1]
    quantiles = ordered[np.arange(1, bins) * len(ordered) // bins]
    return np.unique(np.minimum(quantiles, below_top[-1]))


def why_left_out(table: Table, name: str) -> str:
    """Why a column's values are not compared, or "" where they are."""
    if name == table.schema.patient or not isinstance(
        table.schema.columns[name], Labelled | Measured | CodeSet
    ):
        return "identifies people"
    return "is mostly empty" if table.frame[name].null_count() > MOSTLY_EMPTY * len(table) else ""
