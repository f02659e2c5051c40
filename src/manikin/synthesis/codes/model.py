"""The model of a code matrix. A patient's other columns are drawn, and then the codes."""

from collections.abc import Iterator

import msgspec
import numpy as np
import polars as pl
from msgspec import structs

from manikin.encoding.codec import ColumnCodec
from manikin.files.form import Form
from manikin.files.source import Storage
from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.errors import ManikinError
from manikin.runtime.parallel import parallel_map, worker_count
from manikin.runtime.randomness import stream
from manikin.schema.codes.lists import Lists
from manikin.schema.codes.unpacking import code_sets, length_column, unpacked, written_kinds
from manikin.schema.dataset import LONE_TABLE, Dataset, Table, TableSchema
from manikin.synthesis.body import Batch, Body
from manikin.synthesis.codes.conditions import CodeConditions
from manikin.synthesis.codes.context import context_of
from manikin.synthesis.codes.makers import AnyMaker
from manikin.synthesis.codes.protection import Vocabulary
from manikin.synthesis.conditions import Where
from manikin.synthesis.table_model import CHUNK_ROWS, TableModel

_TEXT_CELLS = 4_000_000  # that are spelt out at a time
_MOST_DRAWS_A_ROW, _FEWEST_DRAWS = 2000, 200_000


class SetModel(msgspec.Struct, frozen=True):
    vocabulary: Vocabulary
    maker: AnyMaker
    longest: int | None  # where the shape has no room for more
    stopgap: Floats | None  # where all real patients have a code: each symbol's share

    def fitted_in(self, lists: Lists, random: np.random.Generator) -> Lists:
        """Only the chain knows each list's length beforehand."""
        if self.longest is not None:
            places = np.arange(len(lists.codes)) - lists.starts[lists.owners]
            lists = lists.entries(places < self.longest)
        if self.stopgap is None:
            return lists
        empty = np.flatnonzero(lists.lengths == 0)
        at, codes = lists.starts[empty], random.choice(lists.size, len(empty), p=self.stopgap)
        added = zip(
            (lists.owners, lists.codes, lists.counts),
            (empty, codes, np.ones_like(empty)),
            strict=True,
        )
        return Lists(lists.patients, lists.size, *(np.insert(old, at, new) for old, new in added))


class CodeModel(Body, frozen=True, kw_only=True, tag="codes"):
    schema: TableSchema  # with a packed column for each set
    storage: Storage
    others: TableModel  # of the other columns, and of each set's number of codes
    hidden: list[str]  # those of them that no maker sees
    sets: dict[str, SetModel]

    @property
    def codecs(self) -> list[ColumnCodec]:
        """Those of the input's columns that are not codes."""
        return [codec for codec in self.others.codecs if codec.name in self.schema.columns]

    def forms(self) -> dict[str, Form]:
        kinds = written_kinds(self.schema)
        places = {name: place for place, name in enumerate(self.storage.layout.order)}
        kinds = dict(sorted(kinds.items(), key=lambda column: places.get(column[0], len(places))))
        return {LONE_TABLE: Form(structs.replace(self.schema, columns=kinds), self.storage)}

    def batches(self, rows: int, seed: int, where: Where, balance: str | None) -> Iterator[Batch]:
        names = list(self.forms()[LONE_TABLE].schema.columns)
        return (
            {LONE_TABLE: part.cast(pl.String)}
            for frame in self._chunks(rows, seed, where, balance)
            for part in unpacked(Table(frame, self.schema))[names].iter_slices(
                max(_TEXT_CELLS // len(names), 1)
            )
        )

    def dataset(
        self, rows: int, seed: int, where: Where = (), balance: str | None = None
    ) -> Dataset:
        """With the codes still packed, as the audit takes them."""
        table = Table(pl.concat(self._chunks(rows, seed, where, balance)), self.schema)
        return Dataset({LONE_TABLE: table}, describes_real_people=False)

    def _chunks(
        self, rows: int, seed: int, where: Where, balance: str | None
    ) -> Iterator[pl.DataFrame]:
        known = {name: model.vocabulary for name, model in self.sets.items()}
        wanted = CodeConditions(
            self.others.conditions, code_sets(self.schema), known, where, balance
        )
        most = max(rows * _MOST_DRAWS_A_ROW, _FEWEST_DRAWS) if wanted.tests else rows
        numbered = enumerate(self.others.chunks(most, seed, wanted.groups))
        chunks = parallel_map(
            lambda chunk: wanted.keep(self._with_codes(chunk[1], stream(seed, "codes", chunk[0]))),
            numbered,
            ahead=worker_count(),
        )
        return _first_rows(chunks, rows)

    def _with_codes(self, frame: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
        earlier: list[Lists] = []
        for name, model in self.sets.items():
            context = context_of(frame, self.others, [*self.hidden, length_column(name)], earlier)
            lengths: Integers = frame[length_column(name)].cast(pl.Int64).fill_null(0).to_numpy()
            lists = model.fitted_in(model.maker.draw(context, lengths, random), random)
            frame = frame.with_columns(model.vocabulary.spell(lists, random).alias(name))
            earlier.append(lists)
        return frame[list(self.schema.columns)]


def _first_rows(chunks: Iterator[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    found = 0
    for done, chunk in enumerate(chunks, 1):
        yield chunk.head(rows - found)
        if (found := found + len(chunk)) >= rows:
            return
        if done * CHUNK_ROWS > max(_FEWEST_DRAWS, _MOST_DRAWS_A_ROW * found):
            break
    raise ManikinError(
        f"Fewer than 1 in {_MOST_DRAWS_A_ROW:,} patients have the codes asked for. Ask for fewer."
    )
