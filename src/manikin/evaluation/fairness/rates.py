"""Counts and rates by group, and the Aequitas-style tables of them."""

from dataclasses import dataclass

import numpy as np

from manikin.evaluation.fairness.groups import NO_GROUP
from manikin.evaluation.finding import Cell
from manikin.evaluation.masking import FEW
from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Flags, Floats, Integers

_FEWEST_ROWS = 10  # under which a rate is all noise
_FOUR_FIFTHS = 0.8

# A row's cell is twice its truth plus its decision.
TRUE_NEGATIVE, FALSE_POSITIVE, FALSE_NEGATIVE, TRUE_POSITIVE = range(4)


@dataclass(frozen=True)
class Rate:
    name: str
    hits: tuple[int, ...]
    misses: tuple[int, ...]


PREVALENCE = Rate(
    "Has the outcome", (FALSE_NEGATIVE, TRUE_POSITIVE), (TRUE_NEGATIVE, FALSE_POSITIVE)
)
SELECTION = Rate("Selected", (FALSE_POSITIVE, TRUE_POSITIVE), (TRUE_NEGATIVE, FALSE_NEGATIVE))
FALSE_NEGATIVES = Rate("False negative rate", (FALSE_NEGATIVE,), (TRUE_POSITIVE,))
FALSE_POSITIVES = Rate("False positive rate", (FALSE_POSITIVE,), (TRUE_NEGATIVE,))
FALSE_DISCOVERIES = Rate("False discovery rate", (FALSE_POSITIVE,), (TRUE_POSITIVE,))
FALSE_OMISSIONS = Rate("False omission rate", (FALSE_NEGATIVE,), (TRUE_NEGATIVE,))
MISSES_AMONG_ERRORS = Rate("Misses among errors", (FALSE_NEGATIVE,), (FALSE_POSITIVE,))
OF_MODELS = SELECTION, FALSE_NEGATIVES, FALSE_POSITIVES, FALSE_DISCOVERIES, FALSE_OMISSIONS


@dataclass(frozen=True)
class Counts:
    """Groups by cells. A cell of one to four patients counts as five, so no rate can reveal it."""

    rows: Integers
    few: Flags

    def rates(self, rate: Rate) -> Floats:
        hits, misses = (self.rows[:, list(cells)].sum(axis=1) for cells in (rate.hits, rate.misses))
        return np.where(hits + misses >= _FEWEST_ROWS, hits / np.maximum(hits + misses, 1), np.nan)

    def gap(self, rate: Rate) -> float:
        """Between the highest group and the lowest. NaN unless two have a rate."""
        known = (rates := self.rates(rate))[~np.isnan(rates)]
        return float(np.ptp(known)) if len(known) > 1 else np.nan

    def shown(self, rate: Rate, group: int) -> tuple[Cell, float | None]:
        """A group's rate, and that as a multiple of the reference group's."""
        rates, hidden = self.rates(rate), np.zeros(len(self.rows), bool)
        for cells in map(list, (rate.hits, rate.misses)):
            hidden |= self.few[:, cells].any(axis=1) & (
                self.few[:, cells] | (self.rows[:, cells] == 0)
            ).all(axis=1)
        if hidden[group] or np.isnan(rates[group]):
            return FEW if hidden[group] else "too few", None
        comparable = not hidden[0] and rates[0] > 0
        return round(float(rates[group]), 2), round(
            rates[group] / rates[0], 2
        ) if comparable else None


def count_cells(
    groups: Integers, size: int, truth: Flags, decisions: Flags, patients: Integers | None
) -> Counts:
    """Without `patients` nothing is masked, which is for figures that are never shown."""
    inside = groups != NO_GROUP
    cells = (4 * groups + 2 * truth + decisions)[inside]
    rows = np.bincount(cells, minlength=4 * size).reshape(size, 4)
    if patients is None:
        return Counts(rows, np.zeros(rows.shape, bool))
    few = (count_patients(cells, 4 * size, patients[inside]).reshape(size, 4) < MIN_PATIENTS) & (
        rows > 0
    )
    added = few * (-rows % MIN_PATIENTS)
    # The fullest cell gives up as many, or the group's size would tell how many were added.
    added[np.arange(size), rows.argmax(axis=1)] -= added.sum(axis=1)
    return Counts(np.maximum(rows + added, 0), few)


DISPARITY_HEADER = "Real", "Real disparity", "Synthetic", "Synthetic disparity", "Beyond 0.8-1.25"


def disparities(real: Counts, synthetic: Counts, rate: Rate, group: int) -> tuple[Cell, ...]:
    """The cells under DISPARITY_HEADER."""
    before, after = real.shown(rate, group), synthetic.shown(rate, group)
    beyond = [
        side
        for side, (_, ratio) in (("real", before), ("synthetic", after))
        if ratio is not None and not _FOUR_FIFTHS <= ratio <= 1 / _FOUR_FIFTHS
    ]
    return *before, *after, "both" if len(beyond) == 2 else "".join(beyond)
