"""Opens a code matrix as a table with a row for each patient and a packed column for each set."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from msgspec import structs

from manikin.files.limits import check_cells
from manikin.files.parquet import PARQUET_ERRORS
from manikin.files.parts import read_parts
from manikin.files.source import Source, Storage
from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.codes.packing import pack_long, pack_numbered, pack_wide
from manikin.schema.codes.sparse import SparseFrame, looks_sparse, squeeze
from manikin.schema.codes.unpacking import code_sets
from manikin.schema.dataset import TableSchema
from manikin.schema.kinds.code_set import CodeSet
from manikin.studies.matching import by_name


@dataclass(frozen=True)
class Cells:
    """A table as it was read. Of a very wide one, only the cells that are not zero are held."""

    source: Source  # with no rows, where there is `squeezed`
    squeezed: SparseFrame | None = None

    @property
    def names(self) -> list[str]:
        return self.source.frame.columns

    @property
    def is_sparse(self) -> bool:
        return self.squeezed is not None or looks_sparse(self.source.frame)

    @cached_property
    def sparse(self) -> SparseFrame:
        return self.squeezed or squeeze([(0, self.source.frame)])

    def frame(self, names: Collection[str]) -> pl.DataFrame:
        if self.squeezed:
            return self.squeezed.dense(list(names))
        return pl.DataFrame([self.source.frame[name] for name in names])

    def whole(self) -> Source:
        return replace(self.source, frame=self.frame(self.names)) if self.squeezed else self.source


def read_cells(data: Any, encoding: str | None, read_whole: Callable[[], Source]) -> Cells:
    try:
        found = _in_parts(Path(data) if isinstance(data, str | PathLike) else data, encoding)
    except (ManikinError, *PARQUET_ERRORS):
        # The whole table's reader says what is wrong, and where.
        found = None
    return found or Cells(read_whole())


def _in_parts(data: Any, encoding: str | None) -> Cells | None:
    if (parts := read_parts(data, encoding)) is None:
        return None
    heads: list[Source] = []

    def fresh(start: int, part: Source) -> tuple[int, pl.DataFrame]:
        """A pandas index comes with every part."""
        seen = set(heads[0].frame.columns) if heads and not start else set()
        heads.append(replace(part, frame=part.frame.clear()))
        check_cells(part.frame)
        if len(heads) == 1 and not looks_sparse(part.frame):
            raise ManikinError("The table is dense.")
        return start, part.frame.drop(*seen, strict=False)

    sparse = squeeze(fresh(*part) for part in parts)
    stored = {name: column for head in heads for name, column in head.storage.columns.items()}
    source = Source(
        pl.DataFrame(schema=dict.fromkeys(sparse.names, pl.String)),
        structs.replace(heads[0].storage, columns=stored),
        {name: hint for head in heads for name, hint in head.hints.items()},
        tuple(dict.fromkeys(note for head in heads for note in head.notes)),
    )
    return Cells(source, sparse)


def pack(
    cells: Cells,
    sets: Mapping[str, CodeSet],
    patient: str | None,
    theirs: Mapping[str, str] | None = None,
) -> Source:
    """The other columns, and then the sets. `theirs` has the names of another tool's columns."""
    if theirs is None:
        theirs = {name: name for name in cells.names}
        for name in (name for kind in sets.values() for name in kind.members if name not in theirs):
            raise unknown("column, as the schema has it,", name, cells.names)
    taken = {theirs.get(n) for kind in sets.values() for n in _spellings(kind)}
    others, packed, notes = cells.frame([n for n in cells.names if n not in taken]), [], []
    for name, kind in sets.items():
        if kind.shape == "wide":
            codes = {theirs[n]: kind.written(n) for n in _spellings(kind) if n in theirs}
            packed.append(pack_wide(cells.sparse, codes).alias(name))
            notes += _on_gaps(cells.sparse, codes)
            continue
        own = cells.frame([theirs[n] for n in kind.members if n in theirs])
        own.columns = [n for n in kind.members if n in theirs]
        if kind.shape == "numbered":
            packed.append(pack_numbered(own, kind).alias(name))
        elif len(sets) > 1 or patient is None:
            raise ManikinError("A long list has one set of codes, and needs a patient column.")
        else:
            lacking = {"sequence": None} if kind.sequence not in own.columns else {}
            lacking |= {"count": None} if kind.count not in own.columns else {}
            others, codes_of = pack_long(
                others.hstack(own), structs.replace(kind, **lacking), patient
            )
            packed.append(codes_of.alias(name))
    if clashing := [name for name in sets if name in others.columns]:
        raise ManikinError(f"{clashing[0]!r} names both a column and a set of codes. Rename one.")
    return replace(
        cells.source,
        frame=pl.DataFrame([*others, *packed]),
        storage=_written_storage(cells.source.storage, cells.names, sets),
        notes=(*cells.source.notes, *notes),
    )


def pack_like(cells: Cells, real: TableSchema, what: str) -> Source:
    """Another table of the same codes, whose columns may be spelt otherwise."""
    sets = code_sets(real)
    ours = [name for kind in sets.values() for name in _spellings(kind)]
    theirs = by_name([*(name for name in real.columns if name not in sets), *ours], cells.names)
    for kind in sets.values():
        have = {kind.written(name) for name in _spellings(kind) if name in theirs}
        wanted = list(map(kind.written, kind.columns))
        # A list may well end before the last columns, and a tool may drop the empty ones.
        if 2 * len(have.intersection(wanted)) <= len(set(wanted)):
            lacking = next(name for name in wanted if name not in have)
            raise ManikinError(f"The {what} lacks {lacking!r}. Give it the real table's columns.")
    if real.patient not in theirs and any(kind.shape == "long" for kind in sets.values()):
        raise ManikinError(f"The {what} lacks {real.patient!r}, which tells whose each code is.")
    source = pack(cells, sets, theirs.get(real.patient or ""), theirs)
    stored = {n: column for n, column in source.storage.columns.items() if n in source.frame}
    return replace(source, storage=structs.replace(source.storage, columns=stored))


def _spellings(kind: CodeSet) -> list[str]:
    return list(dict.fromkeys([*kind.members, *map(kind.written, kind.members)]))


def _on_gaps(sparse: SparseFrame, codes: Collection[str]) -> list[str]:
    gaps = np.isnan(sparse.counts) & np.isin(sparse.names, list(codes))[sparse.columns]
    return ["An empty cell among the code columns was read as no code."] * bool(gaps.any())


def _written_storage(storage: Storage, names: list[str], sets: Mapping[str, CodeSet]) -> Storage:
    """With the columns' order, under the names that they have once their codes are cut."""
    cut = {name: kind.written(name) for kind in sets.values() for name in kind.members}
    dialect = structs.replace(
        storage.dialect,
        quoted_columns=tuple(cut.get(name, name) for name in storage.dialect.quoted_columns),
        padded={cut.get(name, name): how for name, how in storage.dialect.padded.items()},
    )
    order = tuple(dict.fromkeys(cut.get(name, name) for name in names))
    return structs.replace(
        storage,
        dialect=dialect,
        layout=structs.replace(storage.layout, order=order),
        columns={cut.get(name, name): column for name, column in storage.columns.items()},
    )
