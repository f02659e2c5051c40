"""Value protection for labels: one that fewer than five patients have goes no further."""

import numpy as np

from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Integers
from manikin.schema.dataset import FILLED
from manikin.schema.kinds.base import Kind, Labelled, Replaced
from manikin.schema.values import NO_LABEL, Values

_MOST_GENERATIONS = 8


def protect_labels(
    values: Values, kind: Kind, patients: Integers | None, *, new_parents: bool = True
) -> Values:
    """A rare label becomes its parent if that is common enough, and is otherwise forgotten.

    A forgotten cell is neither number nor label. `new_parents` allows parents that no row has.
    """
    if isinstance(kind, Labelled):
        values = _climb(values, kind, patients, new_parents)
    common = _patients_by_level(values, patients) >= MIN_PATIENTS
    kept = [level for level, keep in zip(values.levels, common, strict=True) if keep]
    if isinstance(kind, Replaced) and not kept:
        kept = [FILLED]  # its cells will be invented, so they need not be left empty
    if isinstance(kind, Labelled):
        texts = kind.arrange([level for level in kept if level is not None])
        kept = [*texts, *[None] * (None in kept)]
    return _relabel(values, list(values.levels), kept)


def _climb(values: Values, kind: Labelled, patients: Integers | None, new_parents: bool) -> Values:
    for _ in range(_MOST_GENERATIONS):
        rare = _patients_by_level(values, patients) < MIN_PATIENTS
        known = set(values.levels)
        renamed = list(values.levels)
        for position in np.flatnonzero(rare):
            level = values.levels[position]
            parent = None if level is None else kind.parent(level)
            if parent is not None and (new_parents or parent in known):
                renamed[position] = parent
        if tuple(renamed) == values.levels:
            break
        values = _relabel(values, renamed, list(dict.fromkeys(renamed)))
    return values


def _patients_by_level(values: Values, patients: Integers | None) -> Integers:
    return count_patients(values.labels + 1, len(values.levels) + 1, patients)[1:]


def _relabel(values: Values, renamed: list[str | None], kept: list[str | None]) -> Values:
    place = {level: position for position, level in enumerate(kept)}
    moves = np.array([place.get(level, NO_LABEL) for level in renamed] + [NO_LABEL], np.int32)
    return Values(values.numbers, moves[values.labels], tuple(kept))
