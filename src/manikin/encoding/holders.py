"""Who holds each value, when rarity is counted."""

import numpy as np

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Integers
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Learned
from manikin.schema.rules.evaluation import distinct_cells

_SURPRISE = np.log(1e4)


def holders(table: Table) -> Integers | None:
    """Like `Table.patients`, but a row repeated too exactly for chance is one person's.

    A bad join that lists someone five times would otherwise make their rare values common.
    """
    names = [name for name, kind in table.schema.columns.items() if isinstance(kind, Learned)]
    if table.patients is not None or len(names) < 2:
        return table.patients
    hashes = table.frame.select(names).hash_rows().to_numpy()
    _, firsts, kinds, sizes = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    repeated = np.flatnonzero(sizes > 1)
    if not len(repeated):
        return None
    cells = (distinct_cells(table.values[name].take(firsts)) for name in names)
    counts = np.sort([np.bincount(column)[column[repeated]] for column in cells], axis=0)
    # Its rarest value is no coincidence. Where most rows repeat, nor is the next: a code's label.
    given = 1 if len(repeated) < len(sizes) / 2 else 2
    surprise = np.log(len(sizes) / counts[given:]).sum(axis=0)
    one_person = np.isin(kinds, repeated[(counts[0] < MIN_PATIENTS) & (surprise > _SURPRISE)])
    return np.where(one_person, firsts[kinds], np.arange(len(table))) if one_person.any() else None
