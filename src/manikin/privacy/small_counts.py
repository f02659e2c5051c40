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
        # Sorting is several times faster than the hashing of np.unique.
        pairs = np.sort(groups.astype(np.int64) * span + patients)
        groups = pairs[np.diff(pairs, prepend=-1) != 0] // span
    return np.bincount(groups, minlength=size)


def blur_counts(counts: Integers, random: np.random.Generator) -> Integers:
    """Rounds up or down to fives at random, without bias, so that no stored count is exact."""
    fives = (counts + random.integers(MIN_PATIENTS, size=len(counts))) // MIN_PATIENTS
    return np.maximum(fives, 1) * MIN_PATIENTS
