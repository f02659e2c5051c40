"""What a model holds for data of any shape: one table, linked tables or a code matrix."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

import msgspec
import polars as pl

from manikin.files.form import Form
from manikin.schema.dataset import Dataset, Table
from manikin.synthesis.conditions import Where

# Some patients' rows as text, by table. A table with no new rows may be absent.
Batch: TypeAlias = dict[str, pl.DataFrame]


class Body(msgspec.Struct, frozen=True, kw_only=True, dict=True, tag_field="shape"):
    rows: int  # the patients that it learned from
    protections: list[str]  # what was replaced, limited or left out, in words that may be shared

    def forms(self) -> dict[str, Form]:
        """The tables that it writes, parents first."""
        raise NotImplementedError

    def batches(self, rows: int, seed: int, where: Where, balance: str | None) -> Iterator[Batch]:
        """This many patients, a few thousand at a time. Bad conditions are refused at the call."""
        raise NotImplementedError

    def dataset(
        self, rows: int, seed: int, where: Where = (), balance: str | None = None
    ) -> Dataset:
        return gathered(self.batches(rows, seed, where, balance), self.forms())


def gathered(batches: Iterator[Batch], forms: dict[str, Form]) -> Dataset:
    parts = defaultdict(list)
    for batch in batches:
        for name, frame in batch.items():
            parts[name].append(frame)
    tables = {
        name: Table(pl.concat(parts[name] or [form.schema.empty()]), form.schema)
        for name, form in forms.items()
    }
    places = {name: form.place for name, form in forms.items() if form.place}
    return Dataset(tables, describes_real_people=False, places=places)
