"""A fitted model. It holds no real row, and samples after the real data is gone."""

from collections.abc import Iterator
from functools import cached_property
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import polars as pl

from manikin.files.form import Form
from manikin.files.frames import to_frame
from manikin.files.writing import write_table
from manikin.generators.registry import AnyGenerator
from manikin.runtime.atomic import atomic_file, check_output_file
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import choose_seed
from manikin.schema.dataset import LONE_TABLE, Dataset, Table, TableSchema
from manikin.synthesis.archive import read_archive, write_archive
from manikin.synthesis.conditions import Where
from manikin.synthesis.table_model import TableModel

AnyBody: TypeAlias = TableModel

MAX_ROWS = 10**9


class Model(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    generator: AnyGenerator
    body: AnyBody

    def __repr__(self) -> str:
        columns = len(self.schema.columns)
        return f"<Model: {self.generator.name}, {columns} columns, {self.rows:,} patients>"

    @property
    def rows(self) -> int:
        """How many patients it learned from, which is how many rows it gives by default."""
        return self.body.rows

    @property
    def schema(self) -> TableSchema:
        return self._form.schema

    @cached_property
    def inputs(self) -> list[Path]:
        """Files that it came from, and will not write over. They are not saved with it."""
        return []

    def protections(self) -> list[str]:
        """What was replaced, limited or left out, in words that may be shared."""
        return list(self.body.protections)

    def sample(
        self,
        rows: int | None = None,
        *,
        seed: int | None = None,
        where: Where = (),
        balance: str | None = None,
    ) -> Any:
        """New rows: a pandas frame if the model was fitted on one, and otherwise a Polars frame.

        `where` gives columns a value, a list of values or a (low, high) range, as in
        `{"sex": "F", "age": (40, 65)}`. `balance` names a column whose classes get equal shares.
        """
        return self.typed(pl.concat(self._chunks(rows, seed, where, balance)))

    def typed(self, text: pl.DataFrame) -> Any:
        """Synthetic text rows as a frame like the input, whose types list no rare category."""
        return to_frame(text, self._form.storage, self.schema)

    def write(
        self,
        path: str | PathLike[str],
        rows: int | None = None,
        seed: int | None = None,
        *,
        where: Where = (),
        balance: str | None = None,
    ) -> None:
        """Like `sample`, but streams the rows to a file, whose ending picks its format."""
        check_output_file(Path(path), force=True, inputs=self.inputs)
        chunks = self._chunks(rows, seed, where, balance)
        with atomic_file(Path(path)) as scratch:
            write_table(chunks, scratch, self._form.storage, self.schema)

    def sample_table(self, rows: int | None, seed: int) -> Table:
        return self.sample_dataset(rows, seed).table

    def sample_dataset(self, rows: int | None, seed: int) -> Dataset:
        return self.body.dataset(self._checked(rows), seed)

    def save(self, path: str | PathLike[str]) -> None:
        check_output_file(Path(path), force=True, inputs=self.inputs)
        write_archive(self, Path(path))

    @property
    def _form(self) -> Form:
        return next(iter(self.body.forms().values()))

    def _checked(self, rows: int | None) -> int:
        rows = self.rows if rows is None else rows
        if not isinstance(rows, Integral) or not 1 <= rows <= MAX_ROWS:
            raise ManikinError(f"Cannot sample {rows!r} rows. Give an integer, 1 to {MAX_ROWS:,}.")
        return rows

    def _chunks(
        self, rows: int | None, seed: int | None, where: Where, balance: str | None
    ) -> Iterator[pl.DataFrame]:
        batches = self.body.batches(self._checked(rows), choose_seed(seed), where, balance)
        return (batch[LONE_TABLE] for batch in batches)


def load(path: str | PathLike[str]) -> Model:
    """Open a model that `Model.save` or `manikin fit` wrote."""
    return read_archive(Path(path), Model)
