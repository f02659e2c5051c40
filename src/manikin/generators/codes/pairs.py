"""Which features go with a code far more often than chance has it, and which never do."""

from typing import TYPE_CHECKING

import numpy as np

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Flags, Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LEAST_EVIDENCE = 6  # in nats
_MOST_TIES = 24  # of one feature
_NEVER_DESPITE = 20  # patients whom chance would give both
_FEATURES_AT_ONCE = 256


def strong_ties(features: "csr_array", codes: "csr_array") -> Integers:
    """Two rows: features, and codes. Both matrices have a row of 0 and 1 for each patient."""
    both = (features.T @ codes).tocoo()
    seen = both.data.astype(float)
    chance = features.sum(axis=0)[both.row] * (codes.sum(axis=0) / codes.shape[0])[both.col]
    evidence = seen * np.log(seen / chance) - seen + chance
    strong = np.flatnonzero((seen >= MIN_PATIENTS) & (seen > chance) & (evidence > _LEAST_EVIDENCE))
    strong = strong[np.lexsort((-evidence[strong], both.row[strong]))]
    ranks = np.arange(len(strong)) - np.searchsorted(both.row[strong], both.row[strong])
    return np.array([both.row[strong], both.col[strong]], np.int64)[:, ranks < _MOST_TIES]


def exclusions(features: "csr_array", codes: "csr_array", *, in_runs: bool) -> dict[int, Flags]:
    """For each feature that has any, the codes that never come with it, and not by chance.

    With `in_runs`, neighbours are judged together: men lack a whole chapter, rare codes and all.
    """
    holders, shares = features.sum(axis=0), codes.sum(axis=0) / codes.shape[0]
    most = shares.sum() if in_runs else shares.max()
    able, by_feature = np.flatnonzero(holders * most >= _NEVER_DESPITE), features.T.tocsr()
    found: dict[int, Flags] = {}
    for some in np.array_split(able, len(able) // _FEATURES_AT_ONCE + 1):
        never = (by_feature[some] @ codes).toarray() == 0
        chance = holders[some, None] * shares * never
        if in_runs:
            runs = np.cumsum(~never, axis=1) + np.arange(len(some))[:, None] * (len(shares) + 1)
            chance = np.bincount(runs.ravel(), chance.ravel())[runs]
        never &= chance >= _NEVER_DESPITE
        found |= {int(f): row for f, row in zip(some, never, strict=True) if row.any()}
    return found
