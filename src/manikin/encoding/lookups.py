"""A column that another determines, such as a code's label."""

import msgspec
import numpy as np

from manikin.encoding.alphabet import NO_PIECE, Alphabet
from manikin.runtime.arrays import Flags, Integers
from manikin.schema.rules.evaluation import commonest_by
from manikin.schema.values import Values


class Lookup(msgspec.Struct, frozen=True):
    source: str
    results: Integers  # a piece for each of the source's pieces; NO_PIECE leaves the cell free

    def permitted(self, source: Alphabet, own: Alphabet) -> Flags:
        """The source's symbols by this column's. An empty cell keeps the rule too."""
        permitted = np.zeros((source.size, own.size), bool)
        known = self.results != NO_PIECE
        permitted[source.symbols[known], own.symbols[self.results[known]]] = True
        permitted[source.symbols[~known]] = True
        if own.empty_piece != NO_PIECE:
            permitted[:, own.symbols[own.empty_piece]] = True
        return permitted

    def apply(self, keys: Integers, pieces: Integers, own: Alphabet) -> tuple[Integers, Flags]:
        """The drawn pieces, replaced where the source settles them; and where that is."""
        results = self.results[keys]
        settled = (results != NO_PIECE) & (pieces != own.empty_piece)
        return np.where(settled, results, pieces), settled


def learn_lookup(
    name: str, source: Alphabet, source_cells: Values, own: Alphabet, cells: Values
) -> Lookup:
    keys, results = source.pieces_of(source_cells), own.pieces_of(cells)
    known = (keys != NO_PIECE) & (results != NO_PIECE)
    known &= ~source_cells.has(None) & ~cells.has(None)
    table = np.full(len(source.symbols), NO_PIECE)
    seen = np.unique(keys[known])
    table[seen] = commonest_by(keys[known], results[known])[seen]
    # A value whose own result was too rare to keep must still have just one.
    if len(seen):
        unseen = (table == NO_PIECE) & (np.arange(len(table)) != source.empty_piece)
        table[unseen] = np.bincount(results[known]).argmax()
    return Lookup(name, table)
