"""Subsamples that do not depend on the order of a file's rows."""

import numpy as np

from manikin.runtime.arrays import Integers
from manikin.runtime.randomness import stream
from manikin.schema.dataset import Table


def shuffled_rows(table: Table, seed: int) -> Integers:
    """Row numbers in random order, each patient's together, so any start of them is a sample."""
    random = stream(seed, "shuffle")
    # Sorting by content forgets the file's order; shuffling then parts the identical rows.
    rows = random.permutation(np.argsort(table.frame.hash_rows().to_numpy()))
    if table.patients is None:
        return rows
    turn = random.permutation(table.patient_count)[table.patients[rows]]
    return rows[np.argsort(turn, kind="stable")]
