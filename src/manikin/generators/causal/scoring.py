"""How well some variables explain another: BIC for a regression of its terms on theirs.

Graphs that imply the same independences get the same score (Andrews, Ramsey and Cooper, 2019).
"""

from collections.abc import Sequence

import numpy as np

from manikin.encoding.variables import EncodedRows, Variable
from manikin.generators.boosted.terms import normal_scores
from manikin.runtime.arrays import Flags, Floats, Integers

_WIDTH = 8  # the most terms that a variable has
_MOST_ROWS = 100_000
_ROWS_FOR_CURVES = 1000
_SPIKE_SHARE = 0.15
_RIDGE = 1e-3  # keeps the score finite where one column determines another


class Scorer:
    def __init__(self, rows: EncodedRows) -> None:
        symbols = rows.symbols[:, :: -(-len(rows) // _MOST_ROWS)]
        tables = list(map(_terms, rows.variables, rows.counts))
        self._widths = np.array([np.count_nonzero(table.any(axis=1)) for table in tables])
        matrix = np.vstack([table[:, row] for table, row in zip(tables, symbols, strict=True)])
        self._covariances = matrix @ matrix.T / matrix.shape[1] + _RIDGE * np.eye(len(matrix))
        self._patients = max(len(rows) / rows.rows_per_patient, 2)
        self._gains: dict[tuple[int, frozenset[int]], Floats] = {}

    def __len__(self) -> int:
        return len(self._widths)

    def best_parents(self, child: int, possible: Flags, kept: Flags) -> tuple[list[int], float]:
        """Adds the best parent while one helps, then drops any that later ones made needless."""
        parents, score = frozenset[int](), 0.0
        while True:
            gains = self.gains(child, parents)
            wanted = [one for one in np.flatnonzero(kept).tolist() if one not in parents]
            best = wanted[0] if wanted else int(np.where(possible, gains, 0).argmax())
            if not wanted and not (possible[best] and gains[best] > 0):
                break
            parents, score = parents | {best}, score + gains[best]
        for one in sorted(parents):
            if not kept[one] and (gain := self.gains(child, parents - {one})[one]) < 0:
                parents, score = parents - {one}, score - gain
        return sorted(parents), float(score)

    def gains(self, child: int, parents: frozenset[int]) -> Floats:
        """What each variable would add to the score as a further parent."""
        if (child, parents) not in self._gains:
            unexplained = np.eye(_WIDTH) - self._overlaps(child, sorted(parents))
            fit = -self._patients / 2 * np.linalg.slogdet(unexplained)[1]
            gains = fit - self._widths * self._widths[child] * np.log(self._patients) / 2
            gains[[child, *parents]] = -np.inf
            self._gains[child, parents] = gains
        return self._gains[child, parents]

    def correlations(self, index: int, given: Sequence[int]) -> Floats:
        """Each variable's strongest correlation with this one, once the given ones are known."""
        squares = np.linalg.eigvals(self._overlaps(index, given)).real.max(axis=1)
        return np.sqrt(squares.clip(0, 1))

    def _overlaps(self, index: int, given: Sequence[int]) -> Floats:
        """For each variable, a matrix whose eigenvalues are its squared canonical correlations."""
        every, whole = np.arange(len(self)), self._covariances
        known, own = _places(given), _places([index])
        factor = np.linalg.cholesky(whole[np.ix_(known, known)])
        explained = np.linalg.solve(factor, whole[known])
        parts = explained.T.reshape(len(self), _WIDTH, len(known))
        blocks = whole.reshape(len(self), _WIDTH, len(self), _WIDTH)[every, :, every]
        blocks = blocks - parts @ parts.mT + 1e-9 * np.eye(_WIDTH)
        across = (whole[:, own] - explained.T @ explained[:, own]).reshape(-1, _WIDTH, _WIDTH)
        return np.linalg.inv(blocks[index]) @ across.mT @ np.linalg.solve(blocks, across)


def _places(variables: Sequence[int]) -> Integers:
    return (np.array(variables, int)[:, None] * _WIDTH + np.arange(_WIDTH)).ravel()


def _terms(variable: Variable, counts: Integers) -> Floats:
    """_WIDTH terms by symbols, uncorrelated and of variance 1, and then rows of zeros."""
    ordered, shares = variable.ordered, counts / counts.sum()
    curves = np.zeros((3, variable.size))
    if counts[ordered].any():
        scores, positions = normal_scores(counts[ordered]), variable.positions[ordered]
        curves[:, ordered] = (
            scores,
            (positions - positions[0]) / (np.ptp(positions) or 1),
            scores**2,
        )
    curves = curves[: (1 + 2 * (counts.sum() >= _ROWS_FOR_CURVES)) * ordered.any()]
    marked = np.where(~ordered | (shares >= _SPIKE_SHARE), shares, 0)
    commonest = np.argsort(-marked, kind="stable")[: np.count_nonzero(marked)]
    terms = np.zeros((_WIDTH, variable.size), np.float32)
    found = 0
    for term in *curves, *np.eye(variable.size)[commonest]:
        centred = term - term @ shares
        rest = centred - (terms * shares) @ centred @ terms
        if found < _WIDTH and rest**2 @ shares > 0.005 * centred**2 @ shares + 1e-9:
            terms[found], found = rest / np.sqrt(rest**2 @ shares), found + 1
    return terms
