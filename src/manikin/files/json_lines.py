"""JSON Lines: one record on each line. The keys of nested objects become columns too."""

import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from manikin.files.canonical import Column, from_objects, gather, number_text
from manikin.files.casting import Caster, cast_cells, casters, settled
from manikin.files.limits import MAX_NESTING, check_size, too_deep
from manikin.files.nesting import Tree, tree_of
from manikin.files.source import NESTED, Dialect, Source, Storage
from manikin.files.text import Text, write_text
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import TableSchema

Record = dict[str, Any]
_DECODER = json.JSONDecoder(parse_constant=lambda word: None if word == "NaN" else float(word))


def read_json_lines(text: Text) -> Source:
    records = _records(text.data)
    rare_keys: list[str] = []
    columns = list(_columns(records, (), min(MIN_PATIENTS, len(records)), rare_keys))
    notes = list(text.notes)
    if rare_keys and not columns:
        raise ManikinError("The records share no keys. Give one record a row, with the same keys.")
    if rare_keys:
        notes.append(
            f"Keys that under {MIN_PATIENTS} records have were left out: {len(rare_keys)}."
        )
    dialect = Dialect(line_ending="\r\n" if b"\r\n" in text.data[:100_000] else "\n")
    return gather(columns, Storage(format="jsonl", dialect=dialect), notes)


def _records(data: bytes) -> list[Record]:
    is_array = data[:1000].lstrip().startswith(b"[")
    lines = [data.decode()] if is_array else io.TextIOWrapper(io.BytesIO(data), "utf-8")
    records: list[Any] = []
    for number, line in enumerate(lines, 1):
        try:
            found = _DECODER.decode(line) if line.strip() else []
        except RecursionError:
            raise too_deep() from None
        except ValueError as error:
            raise _no_record(getattr(error, "lineno", 1) if is_array else number) from None
        found = found if is_array or found == [] else [found]
        if not all(isinstance(record, dict) for record in found):
            raise _no_record(number)
        records += found
    return records


def _no_record(line: int) -> ManikinError:
    return ManikinError(
        f"Line {line} is not a whole JSON object. Mend it, so that each line holds one record."
    )


def _columns(
    records: list[Record], path: tuple[str, ...], least: int, rare_keys: list[str]
) -> Iterator[Column]:
    """A key that few records have may be a value, such as a name or a date, and names nothing."""
    if len(path) >= MAX_NESTING:
        raise too_deep()
    counts = Counter(chain.from_iterable(records))
    keys = [key for key, count in counts.items() if count >= least]
    rare_keys += counts.keys() - keys
    check_size(len(keys), len(records))
    for key in keys:
        values, below = [record.get(key) for record in records], (*path, key)
        if set(map(type, values)) - {type(None)} == {dict}:
            yield from _columns([value or {} for value in values], below, least, rare_keys)
        else:
            yield from_objects(".".join(below), values).storing(path=below if path else ())


def write_json_lines(
    chunks: Iterable[pl.DataFrame], path: Path, storage: Storage, schema: TableSchema
) -> None:
    write_text(_blocks(chunks, storage, schema), path)


def _blocks(
    chunks: Iterable[pl.DataFrame], storage: Storage, schema: TableSchema
) -> Iterator[bytes]:
    by_name = casters(storage, schema, "jsonl")
    nested = {name for name, stored in storage.columns.items() if stored.type == NESTED}
    for position, chunk in enumerate(chunks):
        by_name = by_name if position else settled(by_name, chunk)
        tokens = {
            cells.name: _lists(cells)
            if cells.name in nested
            else _tokens(cells, by_name[cells.name])
            for cells in chunk
        }
        parts = _parts(tree_of(chunk.columns, storage), tokens)
        lines = pl.select(pl.concat_str(*parts, pl.lit(storage.dialect.line_ending)))
        yield lines.to_series().str.join("").item().encode()


def _parts(tree: Tree, tokens: dict[str, pl.Series]) -> Iterator[pl.Expr]:
    for place, (key, below) in enumerate(tree.items()):
        yield pl.lit(("," if place else "{") + json.dumps(key, ensure_ascii=False) + ":")
        if isinstance(below, str):
            yield pl.lit(tokens[below].fill_null("null"))
        else:
            yield from _parts(below, tokens)
    yield pl.lit("}")


def _tokens(cells: pl.Series, caster: Caster) -> pl.Series:
    """Each cell as JSON. Numbers and marks can share a column."""
    typed = cast_cells(cells, caster)
    if typed.dtype.is_numeric():
        bare = number_text(typed).replace(["inf", "-inf"], None)
    elif typed.dtype == pl.Boolean:
        bare = typed.cast(pl.String)
    elif typed.dtype.is_temporal() and caster.kind:
        bare = '"' + typed.dt.to_string("iso:strict").str.replace(".000000", "", literal=True) + '"'
    else:
        return _strings(cells)
    return bare if bare.null_count() == cells.null_count() else bare.fill_null(_strings(cells))


def _strings(cells: pl.Series) -> pl.Series:
    objects = cells.to_frame("k").to_struct().struct.json_encode()
    return objects.str.strip_prefix('{"k":').str.strip_suffix("}")


def _lists(cells: pl.Series) -> pl.Series:
    """A list goes back as it came. Text that was invented in its place goes as text."""
    lists = [cell for cell in cells.drop_nulls().unique() if cell[0] in "[{" and _is_json(cell)]
    return cells.zip_with(cells.is_in(lists).fill_null(False), _strings(cells))


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True
