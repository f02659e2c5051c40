"""Fits a table along its graph."""

import numpy as np
from msgspec import structs

from manikin.encoding.codec import ColumnCodec
from manikin.encoding.encoder import encode
from manikin.encoding.learning import Encoding, learn_encoding
from manikin.generators.causal import Causal, FittedCausal, learn_mechanisms
from manikin.runtime.randomness import stream
from manikin.schema.dataset import Table
from manikin.schema.rules.syntax import columns_in, parse
from manikin.synthesis.causal.discovery import Structure, arranged


def fit_along(
    table: Table, structure: Structure, settings: Causal, seed: int
) -> tuple[Encoding, FittedCausal]:
    table = arranged(table, structure.order, structure.rules)
    encoding = learn_encoding(table, seed)
    codecs = [_within_graph(codec, structure, settings) for codec in encoding.codecs]
    assert [codec.name for codec in codecs] == structure.order
    encoding = Encoding(codecs, encoding.values)
    rows = encode(table, encoding, stream(seed, "encode"))
    variables = variables_of(codecs)

    def values(names: list[str] | tuple[str, ...]) -> list[int]:
        return [variables[name][-1] for name in names]

    families = [(values(structure.causes(name)), own) for name, own in variables.items()]
    mechanisms = learn_mechanisms(rows, families, seed)
    if settings.levels:
        groups = values(settings.protected), values(settings.strata)
        mechanisms[-1] = mechanisms[-1].levelled(rows, *groups, seed)
    return encoding, FittedCausal(mechanisms)


def variables_of(codecs: list[ColumnCodec]) -> dict[str, list[int]]:
    """Each column's variables. The last is its value."""
    ends = np.cumsum([0, *(len(codec.variables()) for codec in codecs)]).tolist()
    return {codec.name: list(range(ends[i], ends[i + 1])) for i, codec in enumerate(codecs)}


def _within_graph(codec: ColumnCodec, structure: Structure, settings: Causal) -> ColumnCodec:
    """A link to a column that is no cause would be an edge that the graph does not show."""
    known = {codec.name, *structure.causes(codec.name)}
    free = not (settings.levels and codec.name == settings.target)
    links = [link for link in codec.links if free and known >= set(columns_in(parse(link.base)))]
    return structs.replace(codec, links=links)
