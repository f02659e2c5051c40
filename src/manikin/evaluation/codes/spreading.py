"""The commonest codes as columns, so that the metrics of ordinary tables see them too."""

import numpy as np
import polars as pl
from msgspec import structs

from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.schema.codes.shelves import alike
from manikin.schema.codes.unpacking import code_sets, with_lengths
from manikin.schema.dataset import Table
from manikin.schema.kinds import Category

_COMMONEST = 60  # over all sets


def spread(table: Table, real: Table) -> Table:
    """For each set, the number of codes and a column for each of the real table's commonest."""
    if not (sets := code_sets(real.schema)):
        return table
    own, columns = {}, []
    for name, kind in sets.items():
        lists, names = alike([real, table], name)
        first, own[name] = lists.rows(0, len(real)), lists.rows(len(real), lists.patients)
        people = None if real.patients is None else real.patients[first.owners]
        holders = count_patients(first.codes, first.size, people)
        commonest = np.argsort(-holders, kind="stable")[: _COMMONEST // len(sets)]
        commonest = commonest[holders[commonest] >= MIN_PATIENTS]
        flags = own[name].matrix[:, commonest].astype(np.uint8).T.toarray()
        columns += [
            pl.Series(kind.label(name, names[code]), row).cast(pl.String)
            for code, row in zip(commonest, flags, strict=True)
        ]
    table = with_lengths(table, own)
    kinds = table.schema.columns | {cells.name: Category() for cells in columns}
    return Table(table.frame.with_columns(columns), structs.replace(table.schema, columns=kinds))
