"""What was learned from patients with several rows, and how new ones are drawn."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from math import ceil

import numpy as np
import polars as pl

from manikin.files.form import Form
from manikin.runtime.cluster import spread
from manikin.runtime.errors import ManikinError
from manikin.runtime.progress import report
from manikin.runtime.randomness import derive_seed, stream
from manikin.schema.dataset import Table, TableSchema
from manikin.schema.kinds import AnyInventor
from manikin.schema.structure import Place, key_text
from manikin.synthesis.body import Batch, Body
from manikin.synthesis.conditions import ConditionReader, Conditions, Where
from manikin.synthesis.inventing import with_invented
from manikin.synthesis.linked.dictionaries import Dictionary, referring
from manikin.synthesis.linked.events import Events
from manikin.synthesis.linked.family import Rows, World, add_table
from manikin.synthesis.linked.stage import Run
from manikin.synthesis.linked.surroundings import Digest
from manikin.synthesis.table_model import TableModel

_SPARE_ROUNDS = 50  # of drawing patients in place of those that were left without a row


class _PatientConditions(ConditionReader):
    def __init__(self, model: "LinkedModel") -> None:
        alphabets = {codec.name: codec.alphabet for codec in model.patients.codecs}
        super().__init__(model.patients.schema.columns, alphabets)
        self._others = {name for table in model.events.values() for name in table.kinds}

    def _not_learned(self, name: str) -> ManikinError:
        if name in self._others and name not in self._kinds:
            return ManikinError(
                f"{name!r} differs between a patient's rows. Choose by a column that has one "
                "value for each patient."
            )
        return super()._not_learned(name)


class LinkedModel(Body, frozen=True, kw_only=True, tag="linked"):
    root: str  # the name of the patients' table
    written: tuple[TableSchema, Place] | None  # None where the input had no such table
    patients: TableModel  # with the columns that other tables hold constant
    inventors: dict[str, AnyInventor]  # of the patients' columns
    events: dict[str, Events]  # in the order of drawing
    dictionaries: dict[str, Dictionary]
    order: list[str]  # of the input's tables
    batch_size: int

    def forms(self) -> dict[str, Form]:
        tables = (self.dictionaries | self.events).items()
        forms = {name: Form(one.schema, one.storage, one.place) for name, one in tables}
        if self.written:
            forms[self.root] = Form(self.written[0], self.patients.storage, self.written[1])
        return {name: forms[name] for name in self.order}

    def batches(self, rows: int, seed: int, where: Where, balance: str | None) -> Iterator[Batch]:
        return self._batches(rows, seed, _PatientConditions(self).groups(where, balance))

    def _batches(self, rows: int, seed: int, groups: Sequence[Conditions]) -> Iterator[Batch]:
        done, starts = 0, Counter[str]()
        unused = {name: one.frame() for name, one in self.dictionaries.items()}
        for turn in range(_SPARE_ROUNDS):
            for frame, world in self._worlds(rows - done, derive_seed(seed, "turn", turn), groups):
                batch = self._write(frame, world, starts, seed)
                starts.update({name: len(one) for name, one in batch.items()})
                if self.written:
                    done += len(frame)
                    batch[self.root] = batch[self.root].select(*self.written[0].columns)
                else:
                    done += len(np.unique(np.concatenate([world[n].patients for n in self.events])))
                self._look_up(batch, unused)
                report("Sampling histories", done, rows)
                yield {name: batch[name] for name in self.order}
            if done == rows:
                return
        raise ManikinError("Almost no patient's rows keep all the rules. Remove or correct one.")

    def _worlds(
        self, rows: int, seed: int, groups: Sequence[Conditions]
    ) -> Iterator[tuple[pl.DataFrame, World]]:
        frames = (
            part
            for chunk in self.patients.chunks(rows, seed, groups)
            for part in chunk.iter_slices(ceil(len(chunk) / ceil(len(chunk) / self.batch_size)))
        )
        return spread(partial(self._draw, rows, seed, not any(groups)), enumerate(frames))

    def _draw(
        self, rows: int, seed: int, representative: bool, numbered: tuple[int, pl.DataFrame]
    ) -> tuple[pl.DataFrame, World]:
        number, frame = numbered
        run = Run(stream(seed, "histories", number), rows / len(frame), representative)
        values = dict(Table(frame, self.patients.schema).values)
        world, digests = {self.root: Rows(values, np.arange(len(frame)))}, list[Digest]()
        for name, table in self.events.items():
            add_table(world, name, table.draw(world, digests, run), single=table.single)
            digests += [] if table.single else [table.digest]
        return frame, world

    def _write(
        self, patients: pl.DataFrame, world: World, starts: Mapping[str, int], seed: int
    ) -> Batch:
        positions = starts[self.root] + np.arange(len(patients))
        batch = {self.root: with_invented(patients, self.inventors, positions, seed)}
        for name, table in self.events.items():
            batch[name] = table.write(
                world, world[name], batch, starts[name], derive_seed(seed, name)
            )
        return batch

    def _look_up(self, batch: Batch, unused: dict[str, pl.DataFrame]) -> None:
        """Moves the dictionaries' rows that the batch is the first to refer to into it."""
        places = {name: form.place for name, form in self.forms().items()}
        for name in reversed(self.dictionaries):
            wanted = pl.repeat(False, len(unused[name]), eager=True)
            for child, relation in referring(places, name):
                keys = key_text(batch[child], relation.columns).unique().implode()
                wanted |= key_text(unused[name], relation.keys).is_in(keys).fill_null(False)
            batch[name], unused[name] = unused[name].filter(wanted), unused[name].filter(~wanted)
