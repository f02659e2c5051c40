"""Real rows to the symbols that a generator learns from."""

from collections.abc import Mapping

import numpy as np

from manikin.encoding.codec import UNLINKED, ColumnCodec
from manikin.encoding.given import Cells, granted
from manikin.encoding.learning import Encoding
from manikin.encoding.variables import EncodedRows, Symbols, SymbolSets, draw_symbols, only
from manikin.runtime.arrays import Floats
from manikin.schema.kinds.base import Measured
from manikin.schema.rules.evaluation import Evaluator
from manikin.schema.values import Values


def encode(
    table: Cells,
    encoding: Encoding,
    random: np.random.Generator,
    wishes: Mapping[str, SymbolSets] | None = None,
) -> EncodedRows:
    kinds = table.schema.columns
    evaluator = Evaluator(encoding.values, kinds)
    by_column = {name: one.encode(encoding.values[name]) for name, one in encoding.given.items()}
    steps: list[tuple[Symbols, SymbolSets | None]] = []
    for codec in encoding.codecs:
        cells, kind = encoding.values[codec.name], kinds[codec.name]
        open_range = codec.open_range(encoding.values, len(table))
        allowed = codec.allowed_values(by_column, len(table), open_range)
        allowed = granted(allowed, (wishes or {}).get(codec.name))
        symbols = by_column[codec.name] = _value_symbols(codec, cells, allowed, random)
        if codec.links:
            assert isinstance(kind, Measured) and allowed is not None
            bases = [link.bases(evaluator, kind) for link in codec.links]
            links = _link_symbols(codec, cells.numbers, bases)
            steps.append((links, codec.allowed_links(allowed, bases, open_range)))
            settled = only(symbols, codec.alphabet.size)
            linked = (links != UNLINKED)[:, None]
            allowed = np.where(linked, settled, codec.allowed_unlinked(allowed, bases))
        steps.append((symbols, allowed))
    return EncodedRows(
        variables=[variable for codec in encoding.codecs for variable in codec.variables()],
        symbols=np.stack([symbols for symbols, _ in steps]),
        allowed=[allowed for _, allowed in steps],
        patients=table.patients,
    )


def _value_symbols(
    codec: ColumnCodec, cells: Values, allowed: SymbolSets | None, random: np.random.Generator
) -> Symbols:
    """A cell too rare to keep is given one of the column's common values, drawn at random."""
    symbols = codec.alphabet.encode(cells)
    forgotten = np.flatnonzero(symbols < 0)
    options = None if allowed is None else allowed[forgotten]
    symbols[forgotten] = draw_symbols(codec.alphabet.shares, options, len(forgotten), random)
    return symbols.astype(np.uint8)


def _link_symbols(codec: ColumnCodec, numbers: Floats, bases: list[Floats]) -> Symbols:
    symbols = np.full(len(numbers), UNLINKED, np.uint8)
    # In reverse, so that a row which follows several links gets the first.
    for link, base, start in reversed(
        list(zip(codec.links, bases, codec.link_starts, strict=False))
    ):
        follows, offsets = link.symbols(numbers, base)
        symbols[follows] = start + offsets
    return symbols
