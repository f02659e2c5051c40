"""The small-count rule for what a report shows.

It is applied to both tables, since the second may be a copy, or another hospital's patients.
"""

from collections.abc import Sequence

import numpy as np

from manikin.evaluation.wording import percent
from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Flags, Floats, Integers

FEW = f"<{MIN_PATIENTS}"
_SHADES = 9

# For each table and each group: some of its patients, and all of them if there are under five.
Witnesses = Sequence[Sequence[set[int]]]


def is_few(flags: Flags, patients: Integers | None) -> bool:
    """Whether the flagged rows belong to one to four patients."""
    rows = flags if patients is None else np.bincount(patients[flags])
    return 0 < int(np.count_nonzero(rows)) < MIN_PATIENTS


def shown_share(flags: Flags, patients: Integers | None) -> str:
    if is_few(flags, patients):
        return f"{FEW} patients"
    return f"all but {FEW}" if is_few(~flags, patients) else percent(float(flags.mean()))


def masked_share(flags: Flags, patients: Integers | None) -> float:
    """The share flagged, moved to that of five rows where it would give away one to four."""
    step = min(MIN_PATIENTS / len(flags), 0.5)
    if is_few(flags, patients):
        return max(step, round(float(flags.mean()), 2))
    return 1 - step if is_few(~flags, patients) else float(flags.mean())


def witnesses(groups: Integers, size: int, patients: Integers) -> list[set[int]]:
    span = int(patients.max(initial=0)) + 1
    keys = np.sort(groups.astype(np.int64) * span + patients)
    keys = keys[np.diff(keys, prepend=-1) != 0]
    starts = np.searchsorted(keys, np.arange(1, size) * span)
    return [set((part[:MIN_PATIENTS] % span).tolist()) for part in np.split(keys, starts)]


def too_few(tables: Witnesses, groups: Sequence[int]) -> bool:
    """Whether these groups together have one to four patients in either table."""
    return any(0 < len(set().union(*(t[g] for g in groups))) < MIN_PATIENTS for t in tables)


def merge_neighbours(tables: Witnesses) -> list[int]:
    """Where runs of ordered groups start, so that no run is small. Empty if all together are."""
    size, starts = len(tables[0]), [0]
    for end in range(1, size + 1):
        if not too_few(tables, range(starts[-1], end)):
            starts.append(end)
    while starts and starts[-1] < size and too_few(tables, range(starts[-1], size)):
        starts.pop()
    return [start for start in starts if start < size]


def shades(
    cells: Integers, shape: tuple[int, int], patients: Integers, fullest: float
) -> list[list[int]]:
    """A heat map of rows, too coarse to read counts from. Small cells are blank."""
    share = np.bincount(cells, minlength=shape[0] * shape[1]) / max(len(cells), 1)
    depth = np.ceil(_SHADES * np.sqrt(np.minimum(share / fullest, 1))).astype(int)
    depth[count_patients(cells, len(share), patients) < MIN_PATIENTS] = 0
    return depth.reshape(shape)[::-1].tolist()


def safe_range(numbers: Floats, patients: Integers) -> tuple[float, float] | None:
    """The range that five patients reach at each end, or None where there is none."""
    known = ~np.isnan(numbers)
    numbers, patients = numbers[known], patients[known]
    starts = np.flatnonzero(np.diff(patients, prepend=-1))
    if len(starts) < MIN_PATIENTS:
        return None
    low = np.sort(np.minimum.reduceat(numbers, starts))[MIN_PATIENTS - 1]
    high = np.sort(np.maximum.reduceat(numbers, starts))[-MIN_PATIENTS]
    return (float(low), float(high)) if low <= high else None
