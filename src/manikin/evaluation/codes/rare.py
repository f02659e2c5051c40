"""Rare codes: the check that a release has none, and records of them for an attack to plant."""

import numpy as np

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.estimates import Estimate
from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.schema.codes.lists import Lists, unpack
from manikin.schema.codes.shelves import alike
from manikin.schema.codes.unpacking import code_sets
from manikin.schema.dataset import Table
from manikin.schema.kinds import Code


def rare_codes_released(release: Comparison) -> dict[str, Estimate]:
    """For each list of codes, the share of patients with a rare one that is in the output.

    A wide matrix has every column whoever has it, so there only the attacks can tell.
    """
    real, found = release.real, {}
    people = np.arange(len(real)) if real.patients is None else real.patients
    for name, kind in code_sets(real.schema).items():
        if kind.shape == "wide":
            continue
        lists, names = alike([real, release.synthetic], name)
        own, made = lists.rows(0, len(real)), lists.rows(len(real), lists.patients)
        holders = count_patients(own.codes, own.size, people[own.owners])
        # A code that stands in for its rarer children is theirs too.
        parents = Code(system=kind.system).ancestors(names[c] for c in np.flatnonzero(holders))
        leaked = (holders < MIN_PATIENTS) & (made.holders > 0) & [n not in parents for n in names]
        exposed = np.unique(people[own.owners[leaked[own.codes]]])
        found[name] = Estimate.counted(len(exposed) / real.patient_count)
    return found


def unusual_codes(table: Table, random: np.random.Generator) -> dict[str, str | None]:
    """For each set, a long list of real codes that do not go together, rare ones above all."""
    cells = {}
    for name in code_sets(table.schema):
        lists, names = unpack(table.frame[name])
        length, odds = int(lists.lengths.max()), np.sqrt(lists.holders)
        codes = random.choice(lists.size, length, replace=False, p=odds / odds.sum())
        cells[name] = Lists(1, lists.size, codes * 0, codes, np.ones_like(codes)).packed(names)[0]
    return cells
