"""The small-count rule: nothing that fewer than five patients have is kept or shown."""

import numpy as np

from manikin.runtime.arrays import Integers

MIN_PATIENTS = 5


def count_patients(groups: Integers, size: int, patients: Integers | None) -> Integers:
    """How many different patients each of the groups 0 to size - 1 has.

    `patients` numbers each row's patient from 0, and is None where every row is another person.
    """
    if patients is not None and len(groups):
        span = int(patients.max()) + 1
        groups = np.unique(groups.astype(np.int64) * span + patients) // span
    return np.bincount(groups, minlength=size)
