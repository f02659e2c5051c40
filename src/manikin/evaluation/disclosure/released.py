"""The copy, identifier and rare-value checks, on a release that was learned from every patient.

No patient is left as a control here. Where chance must be measured, generators that never saw
some of the patients make decoys as large as the release.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from manikin.evaluation.codes.rare import rare_codes_released
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import TOO_FEW, Cells, cells_of
from manikin.evaluation.disclosure.check import Check, Trials
from manikin.evaluation.disclosure.copies import (
    CERTAIN_COPIES,
    COPIES,
    certain_copies,
    telling_copies,
)
from manikin.evaluation.disclosure.estimates import Estimate
from manikin.evaluation.disclosure.identifiers import IDENTIFIERS, identifiers_beyond_chance
from manikin.evaluation.disclosure.rare_values import RARE_VALUES, rare_and_found
from manikin.evaluation.disclosure.repetition import REPEATED_TABLE
from manikin.evaluation.finding import NotApplicable
from manikin.evaluation.runner import Metric
from manikin.evaluation.uncertainty import Z, around
from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Floats
from manikin.schema.kinds.base import Labelled


def release_metrics(decoys: Sequence[Comparison]) -> list[Metric]:
    """For a comparison of all the real rows with the release."""

    def identifiers(release: Comparison) -> Trials:
        return identifiers_beyond_chance([release.real], release.synthetic, decoys)

    checks = (
        _again(COPIES, "released_copies", partial(telling_copies, decoys=decoys)),
        _again(CERTAIN_COPIES, "released_certain_copies", partial(certain_copies, decoys=decoys)),
        _again(REPEATED_TABLE, "released_table", REPEATED_TABLE.run),
        _again(IDENTIFIERS, "released_identifiers", identifiers),
        _again(RARE_VALUES, "released_rare_values", partial(_rare_numbers, decoys=decoys)),
        _RARE_LABELS,
    )
    return [check.metric for check in checks]


def _again(check: Check, name: str, run: Callable[[Comparison], Trials]) -> Check:
    return replace(check, name=name, title=f"{check.title}, in the released file", run=run)


def _rare_numbers(release: Comparison, decoys: Sequence[Comparison]) -> Trials:
    if not decoys:
        raise NotApplicable(TOO_FEW)
    found = _share_found(cells_of(release))
    chance = np.concatenate([_share_found(c)[c.members :] for c in map(cells_of, decoys)])
    # The decoys test the same patients again and again, so they count for no more than there are.
    error = math.sqrt(found.var() / len(found) + chance.var() / min(len(chance), len(found)))
    rate, usual = float(found.mean()), float(chance.mean())
    return Trials({"all columns": Estimate(rate, *around(rate, Z * error, 0, 1), usual, usual)})


def _share_found(cells: Cells) -> Floats:
    """For each patient, the share of their rare values that the output has too."""
    found, rare = np.zeros((2, len(cells.first_rows)))
    for column in cells.columns:
        codes = column.real[cells.first_rows]
        found += rare_and_found(column)[codes]
        rare += column.holders[codes] < MIN_PATIENTS
    return found / np.maximum(rare, 1)


def _rare_labels(release: Comparison) -> Trials:
    real, judged = release.real, rare_codes_released(release)
    for name, kind in real.schema.columns.items():
        if not isinstance(kind, Labelled):
            continue
        values = kind.read(real.frame[name])
        few = count_patients(values.labels, len(values.levels), real.patients) < MIN_PATIENTS
        # A code that stands in for its rarer children is theirs too.
        barred = set(release.synthetic.frame[name].unique()) - kind.ancestors(values.levels)
        leaked = (few & [level in barred for level in values.levels])[values.labels]
        patients = None if real.patients is None else real.patients[leaked]
        share = count_patients(np.zeros(leaked.sum(), int), 1, patients)[0] / real.patient_count
        judged[name] = Estimate.counted(share)
    return Trials(judged or {"any column": Estimate.counted(0)})


_RARE_LABELS = Check(
    "released_rare_labels",
    "Rare categories, in the released file",
    "The share of patients whose category is in the output although under five patients have it.",
    "{members} of patients have a rare category that is in the output ({label} is the worst).",
    _rare_labels,
)
