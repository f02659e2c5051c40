"""What was learned from one table, and how its new rows are drawn."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from manikin.encoding.codec import ColumnCodec
from manikin.encoding.draft import Draft
from manikin.files.form import Form
from manikin.files.source import Storage
from manikin.generators.registry import AnyFitted
from manikin.runtime.cluster import spread
from manikin.runtime.errors import ManikinError
from manikin.runtime.progress import report
from manikin.runtime.randomness import stream
from manikin.schema.dataset import LONE_TABLE, TableSchema
from manikin.schema.kinds import AnyInventor
from manikin.schema.values import Values
from manikin.synthesis.body import Batch, Body
from manikin.synthesis.conditions import ConditionReader, Conditions, Where
from manikin.synthesis.inventing import spell, with_invented

CHUNK_ROWS = 2**14
_LARGEST_DRAFT = 2**16
_MOST_DRAWS_A_ROW = 200_000
_FEWEST_DRAWS = 2_000_000  # before a request is given up as impossible


class TableModel(Body, frozen=True, kw_only=True, tag="table"):
    schema: TableSchema
    storage: Storage
    codecs: list[ColumnCodec]
    inventors: dict[str, AnyInventor]
    fitted: AnyFitted

    @cached_property
    def conditions(self) -> ConditionReader:
        alphabets = {codec.name: codec.alphabet for codec in self.codecs}
        return ConditionReader(self.schema.columns, alphabets)

    def forms(self) -> dict[str, Form]:
        return {LONE_TABLE: Form(self.schema, self.storage)}

    def batches(self, rows: int, seed: int, where: Where, balance: str | None) -> Iterator[Batch]:
        groups = self.conditions.groups(where, balance)
        return ({LONE_TABLE: frame} for frame in self.chunks(rows, seed, groups))

    def chunks(self, rows: int, seed: int, groups: Sequence[Conditions]) -> Iterator[pl.DataFrame]:
        """Text rows, shared equally between the groups. Only a few chunks are held at a time."""

        def make(start: int) -> pl.DataFrame:
            positions = np.arange(start, min(start + CHUNK_ROWS, rows))
            random = stream(seed, "sample", start)
            quotas = np.bincount(positions % len(groups), minlength=len(groups))
            parts = [
                self._spell(values)
                for conditions, quota in zip(groups, quotas.tolist(), strict=True)
                for values in self._draw(quota, rows, conditions, random)
            ]
            frame = pl.concat(parts, rechunk=False)
            if len(groups) > 1:
                frame = frame[random.permutation(len(frame))]
            return with_invented(frame, self.inventors, positions, seed)

        done = 0
        for frame in spread(make, range(0, rows, CHUNK_ROWS)):
            done += len(frame)
            report("Sampling", done, rows)
            yield frame

    def _draw(
        self, rows: int, whole: int, conditions: Conditions, random: np.random.Generator
    ) -> Iterator[dict[str, Values]]:
        """Batches with exactly this many rows between them that meet the conditions."""
        drawn = found = 0
        while found < rows:
            if drawn > max(_FEWEST_DRAWS, _MOST_DRAWS_A_ROW * found):
                raise _too_rare(conditions)
            # A little over what the yield so far suggests, to spare another round.
            wanted = (rows - found + 2) * (drawn + 1) / (found + 1) * (1.3 if drawn else 1.02)
            size = min(int(wanted), _LARGEST_DRAFT)
            draft = Draft(self.codecs, self.schema.columns, conditions, size, whole, random)
            self.fitted.fill(draft, random)
            values = draft.finished()
            taken = min(len(draft), rows - found)
            drawn, found = drawn + size, found + taken
            if taken:
                yield {name: cells.take(slice(taken)) for name, cells in values.items()}

    def _spell(self, values: dict[str, Values]) -> pl.DataFrame:
        kinds = self.schema.columns.items()
        return pl.DataFrame({name: spell(kind, values[name]) for name, kind in kinds})


def _too_rare(conditions: Conditions) -> ManikinError:
    if conditions:
        return ManikinError(
            f"Fewer than 1 in {_MOST_DRAWS_A_ROW:,} rows meet the conditions on "
            f"{', '.join(conditions)}. Widen one, or leave one out."
        )
    return ManikinError("Almost no row keeps all the rules. Remove or correct one in the schema.")
