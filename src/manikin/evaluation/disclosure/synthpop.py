"""repU and DiSCO, as R's synthpop defines them, with held-out patients beside them."""

import numpy as np

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import Cells, controlled_cells
from manikin.evaluation.disclosure.check import Check, Trials
from manikin.evaluation.disclosure.estimates import Estimate, success
from manikin.evaluation.disclosure.keys import occurrences, row_keys
from manikin.evaluation.disclosure.secrets import key_columns, secret_columns
from manikin.evaluation.finding import NotApplicable
from manikin.evaluation.wording import listed
from manikin.runtime.arrays import Flags, Integers
from manikin.runtime.randomness import stream


def replicated_uniques(comparison: Comparison) -> Trials:
    cells = controlled_cells(comparison)
    real, synthetic, names = _keys(cells, comparison)
    # A control is unique if it would be, were it added to the training rows.
    unique = occurrences(real, real[cells.is_member]) == cells.is_member
    random = stream(cells.seed, "repU")
    shuffled = row_keys(
        [random.permutation(c.synthetic) for c in key_columns(cells, comparison.roles)]
    )
    hits, guessed = (unique & (occurrences(real, made) == 1) for made in (synthetic, shuffled))
    return Trials(
        {listed(names, len(names)): _shares(cells, hits, float(guessed[cells.is_member].mean()))}
    )


def disclosive_and_correct(comparison: Comparison) -> Trials:
    cells = controlled_cells(comparison)
    real, synthetic, names = _keys(cells, comparison)
    with_key, judged = occurrences(real, synthetic), {}
    positions, basis = secret_columns(cells, comparison.roles)
    for column in (cells.columns[position] for position in positions):
        if column.name not in names:
            pairs = row_keys([real, column.real]), row_keys([synthetic, column.synthetic])
            hits = (with_key > 0) & (occurrences(*pairs) == with_key)
            guess = np.mean((with_key > 0) * column.shares[column.real] ** with_key)
            judged[column.name] = _shares(cells, hits, float(guess))
    if not judged:
        raise NotApplicable("Every column is a key, so none is left to disclose.")
    return Trials(judged, basis=f"The keys are {listed(names, len(names))}. {basis}".strip())


def _keys(cells: Cells, comparison: Comparison) -> tuple[Integers, Integers, list[str]]:
    if not (keys := key_columns(cells, comparison.roles)):
        raise NotApplicable("Every column is sensitive, so none is left as a key.")
    real, synthetic = row_keys([c.real for c in keys]), row_keys([c.synthetic for c in keys])
    return real, synthetic, [column.name for column in keys]


def _shares(cells: Cells, hits: Flags, guess: float) -> Estimate:
    members, controls = np.split(hits[cells.first_rows], [cells.members])
    return success(members, controls, guess)


REPU = Check(
    "repu",
    "Replicated uniques (repU)",
    "The share of patients whose keys are unique in both the real and the synthetic table. Only "
    "the excess over held-out patients is a leak.",
    "On {label}, {members} of training patients are unique in both tables, and {controls} of "
    "held-out ones.",
    replicated_uniques,
)
DISCO = Check(
    "disco",
    "Disclosive and correct (DiSCO)",
    "The share of patients whose keys lead to one value in the synthetic table, and the right "
    "one. Only the excess over held-out patients is a leak.",
    "The keys give away {label} for {members} of training patients, and {controls} of "
    "held-out ones.",
    disclosive_and_correct,
)
