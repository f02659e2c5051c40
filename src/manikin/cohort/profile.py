"""What is known of a disease, once it has been read and checked."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl

from manikin.cohort.entries import Entry, Sections, folded
from manikin.cohort.figures import Curve
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.runtime.wording import counted
from manikin.schema.dataset import Table, TableSchema
from manikin.schema.kinds import Category, Grade, Number
from manikin.schema.rules.check import breaks
from manikin.schema.rules.rule import Rule
from manikin.schema.rules.syntax import columns_in, parse
from manikin.schema.values import Values

ASSUMED = "assumed"


@dataclass(frozen=True)
class Feature:
    """A column, and every value that it can take. A row holds a position among them: a code."""

    label: str
    kind: Category | Grade | Number
    texts: tuple[str, ...]

    @cached_property
    def cells(self) -> pl.Series:
        return pl.Series(self.texts, dtype=pl.String)

    @cached_property
    def values(self) -> Values:
        return self.kind.read(self.cells)

    def codes(self, cells: pl.Series) -> Integers:
        """Of cells that it takes."""
        if isinstance(self.kind, Number):
            return np.searchsorted(self.values.numbers, self.kind.read(cells).numbers)
        return cells.cast(pl.Enum(self.texts)).to_physical().to_numpy()

    def takes(self, cells: pl.Series) -> Flags:
        if isinstance(self.kind, Number):
            return np.isin(self.kind.read(cells).numbers, self.values.numbers)
        return cells.is_in(self.texts).fill_null(False).to_numpy()


@dataclass(frozen=True)
class Figure:
    diagnosis: str  # empty where it serves every diagnosis that has none of its own
    when: str
    given: Floats | Curve
    entry: Entry


@dataclass(frozen=True)
class Total:
    """A published share of all patients."""

    name: str
    holds: str
    share: float


@dataclass(frozen=True)
class Fork:
    """Where patients can go from one state, and how long each way takes."""

    when: str
    states: list[str]
    shares: Floats
    days: list[Floats]  # for each way, the chance of 0, 1, 2... days
    entry: Entry


@dataclass(frozen=True)
class Pathway:
    tables: dict[str, str]  # by state; patients start in the first
    forks: dict[str, list[Fork]]  # by state; the first that applies is taken
    starts: tuple[date, date]
    follow_up_days: int


@dataclass(frozen=True, repr=False)
class Profile:
    title: str
    column: str
    features: dict[str, Feature]  # the diagnosis first
    shares: Floats  # of the diagnoses
    pooled_percent: float  # what the prevalences added up to before they were scaled
    figures: dict[str, list[Figure]]  # by feature; the first that applies is taken
    rules: tuple[Rule, ...]
    totals: list[Total]
    pathway: Pathway | None
    settings: dict[str, str]
    sections: Sections

    @property
    def diagnoses(self) -> tuple[str, ...]:
        return self.features[self.column].texts

    @property
    def schema(self) -> TableSchema:
        kinds = {name: feature.kind for name, feature in self.features.items()}
        return TableSchema(columns={**kinds}, rules=self.rules)

    def holds(self, condition: str, codes: Mapping[str, Integers]) -> Flags:
        names = columns_in(parse(condition))
        values = {name: self.features[name].values.take(codes[name]) for name in names}
        return ~breaks(condition, values, self.schema.columns)

    def spell(self, codes: Mapping[str, Integers]) -> pl.DataFrame:
        return pl.DataFrame(
            {name: one.cells.gather(codes[name]) for name, one in self.features.items()}
        )

    def remarks(self) -> list[str]:
        """What anyone who uses the cohort must know of its figures."""
        cited = [e["source"] for part in ("figures", "steps") for e in self.sections[part]]
        guessed = Counter(source for source in cited if is_assumed(source))
        kinds = "".join(f" {count} say {source!r}." for source, count in guessed.most_common(3))
        said = [f"{guessed.total()} of the profile's {len(cited)} figures have no source.{kinds}"]
        if abs(self.pooled_percent - 100) > 0.05:
            total = f"{self.pooled_percent:.1f}%"
            said.insert(0, f"The prevalences add up to {total}, and were scaled to 100%.")
        return [*said, *filter(None, [self.settings.get("caution")])]

    def __repr__(self) -> str:
        counts = {
            "feature": len(self.features) - 1,
            "rule": len(self.rules),
            "state": len(self.pathway.tables) if self.pathway else 0,
        }
        diagnoses = counted(len(self.diagnoses), "diagnosis", "diagnoses")
        sizes = ", ".join([diagnoses, *(counted(n, name) for name, n in counts.items() if n)])
        return "\n".join([f"{self.title}: {sizes}.", *self.remarks()])


def is_assumed(source: str) -> bool:
    return folded(source).startswith((ASSUMED, "assumption"))


def holds_in(table: Table, condition: str) -> Flags:
    return ~breaks(condition, table.values, table.schema.columns)


def keeps_rules(table: Table, rules: Sequence[Rule]) -> Flags:
    return np.all([np.ones(len(table), bool), *(holds_in(table, r.holds) for r in rules)], axis=0)
