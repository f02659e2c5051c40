"""A fitted model. It holds no real row, and samples after the real data is gone."""

from collections.abc import Iterator
from functools import cached_property
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from manikin.files.databases.address import is_database
from manikin.files.outputs import write_output
from manikin.generators.ladder import check_savable
from manikin.generators.registry import AnyGenerator
from manikin.privacy.ledger import Ledger
from manikin.runtime.atomic import check_output_file
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import choose_seed
from manikin.runtime.wording import counted
from manikin.schema.dataset import Dataset, Table, TableSchema
from manikin.synthesis.archive import read_archive, write_archive
from manikin.synthesis.body import Batch, gathered
from manikin.synthesis.causal.intervening import batches_under
from manikin.synthesis.codes.model import CodeModel
from manikin.synthesis.conditions import Where
from manikin.synthesis.linked.model import LinkedModel
from manikin.synthesis.notes.template import Template, read_template
from manikin.synthesis.notes.writing import with_notes
from manikin.synthesis.table_model import TableModel
from manikin.synthesis.typed import typed_frames

AnyBody: TypeAlias = CodeModel | LinkedModel | TableModel

MAX_ROWS = 10**9


class Model(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    generator: AnyGenerator
    body: AnyBody
    ledger: Ledger | None = None  # of a differentially private model, whose `rows` has noise

    def __repr__(self) -> str:
        tables = len(self.body.forms())
        size = f"{tables} tables" if tables > 1 else counted(len(self.schema.columns), "column")
        return f"<Model: {self.generator.name}, {size}, {counted(self.rows, 'patient')}>"

    @property
    def rows(self) -> int:
        """How many patients it learned from, which is how many it gives by default."""
        return self.body.rows

    @property
    def schema(self) -> TableSchema:
        """That of the lone table, or of the first of several that holds patients."""
        schemas = [form.schema for form in self.body.forms().values()]
        return next((schema for schema in schemas if schema.patient), schemas[0])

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
        do: Where = (),
        notes: str | PathLike[str] | None = None,
    ) -> Any:
        """New rows: a pandas frame if the model was fitted on one, and otherwise a Polars frame.

        Linked tables come as a dictionary of frames, and `rows` counts their patients.
        `where` gives columns a value, a list of values or a (low, high) range, as in
        `{"sex": "F", "age": (40, 65)}`. `balance` names a column whose classes get equal shares.
        `do` is written like `where`, and sets those columns for everyone in a causal model.
        `notes` is a template file, from which a column of notes is written.
        """
        text = gathered(self._batches(rows, seed, where, balance, do), self.body.forms())
        return self.typed(text, read_template(notes))

    def typed(self, text: Dataset, notes: Template | None = None) -> Any:
        return typed_frames(text, self.body.forms(), notes)

    def write(
        self,
        path: str | PathLike[str],
        rows: int | None = None,
        seed: int | None = None,
        *,
        where: Where = (),
        balance: str | None = None,
        notes: str | PathLike[str] | Template | None = None,
        do: Where = (),
        force: bool | None = None,
    ) -> None:
        """Like `sample`, but streams the rows to a file, a folder or a database URL.

        A file's ending picks its format. Files are replaced; a database's tables only with `force`.
        """
        batches = self._batches(rows, seed, where, balance, do)
        force = not is_database(path) if force is None else force
        template = notes if isinstance(notes, Template) else read_template(notes)
        inputs = [*self.inputs, *([template.path] if template else [])]
        noted, forms = with_notes(batches, self.body.forms(), template)
        write_output(noted, forms, path, force=force, inputs=inputs)

    def sample_table(self, rows: int | None, seed: int) -> Table:
        return self.sample_dataset(rows, seed).table

    def sample_dataset(self, rows: int | None, seed: int) -> Dataset:
        return self.body.dataset(self._checked(rows), seed)

    def save(self, path: str | PathLike[str]) -> None:
        check_savable(self.generator.name)
        check_output_file(Path(path), force=True, inputs=self.inputs)
        write_archive(self, Path(path))

    def _batches(
        self, rows: int | None, seed: int | None, where: Where, balance: str | None, do: Where
    ) -> Iterator[Batch]:
        asked = self._checked(rows), choose_seed(seed), where, balance
        return batches_under(self.body, do, *asked) if do else self.body.batches(*asked)

    def _checked(self, rows: int | None) -> int:
        rows = self.rows if rows is None else rows
        if not isinstance(rows, Integral) or not 1 <= rows <= MAX_ROWS:
            raise ManikinError(f"Cannot sample {rows!r} rows. Give an integer, 1 to {MAX_ROWS:,}.")
        return rows


def load(path: str | PathLike[str]) -> Model:
    """Open a model that `Model.save` or `manikin fit` wrote."""
    return read_archive(Path(path), Model)
