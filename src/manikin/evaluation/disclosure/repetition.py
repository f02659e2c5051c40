"""A table copied as a whole, which shows even where every single row is common."""

from collections.abc import Iterator

import numpy as np

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import Cells, cells_of
from manikin.evaluation.disclosure.check import Check, Trials
from manikin.evaluation.disclosure.estimates import Estimate
from manikin.evaluation.disclosure.keys import scatter
from manikin.runtime.arrays import Integers
from manikin.runtime.randomness import stream

_REDRAWS = 200
_MANY_KINDS = 2000  # of row; past this the other checks see a copied table
_FEW_KINDS = 20  # below this, leaving out a column leaves only a small table of counts


def repeated_table(comparison: Comparison) -> Trials:
    cells = cells_of(comparison)
    random = stream(cells.seed, "repeated table")
    return Trials({label: _repetition(*keys, random) for label, keys in _views(cells)})


def _views(cells: Cells) -> Iterator[tuple[str, tuple[Integers, Integers]]]:
    real, synthetic = cells.real_keys[cells.is_member], cells.synthetic_keys
    yield "all columns", (real, synthetic)
    if not _FEW_KINDS <= len(np.unique(real)) <= min(_MANY_KINDS, len(real) / 2):
        return
    for position, column in enumerate(cells.columns):
        rest = real - scatter(column.real[cells.is_member], position)
        if len(np.unique(rest)) >= _FEW_KINDS:
            yield f"all but {column.name}", (rest, synthetic - scatter(column.synthetic, position))


def _repetition(real: Integers, synthetic: Integers, random: np.random.Generator) -> Estimate:
    """How much of the mismatch between two honest samples is missing: 1 for a copy."""
    kind = np.unique(np.concatenate([real, synthetic]), return_inverse=True)[1]
    both, share = np.bincount(kind), len(real) / len(kind)
    seen = np.abs(np.bincount(kind[: len(real)], minlength=len(both)) - share * both).sum()
    # Kinds beyond the first few thousand add little noise, so they are dealt out only once.
    varied, steady = both[:_MANY_KINDS], both[_MANY_KINDS:]
    dealt = random.binomial(varied, share, (_REDRAWS, len(varied)))
    chance = np.abs(dealt - share * varied).sum(axis=1) + 1e-9
    chance += np.abs(random.binomial(steady, share) - share * steady).sum()
    least, usual, most = np.quantile(chance, [0.025, 0.5, 0.975])
    value, low, high = np.clip([1 - seen / usual, 1 - (seen + 0.5) / least, 1 - seen / most], 0, 1)
    return Estimate(value, low, high, controls=0.0, guess=0.0)


REPEATED_TABLE = Check(
    "repeated_table",
    "The table copied as a whole",
    "0 if the rows differ from the real ones as much as a fresh sample's would, and 1 for a copy.",
    "On {label}, the output is {members} of the way from a fresh sample to the real table.",
    repeated_table,
)
