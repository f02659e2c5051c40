"""A Gaussian copula: each variable is cut from a hidden normal score, and the scores correlate.

A variable with both labels and numbers has two scores: one for which label it has, if any, and
one for its number. So a column that is often empty does not bend the correlations of its numbers.
"""

import msgspec
import numpy as np

from manikin.encoding.variables import Canvas, EncodedRows, Symbols
from manikin.generators.base import Fitted, Generator
from manikin.generators.row_draws import Margin, scaling_rows
from manikin.runtime.arrays import Floats, Integers, sum_by

_ABSENT = -1  # the rank of a symbol that a score says nothing of
_FEWEST_PAIRS = 10  # patients with both scores, for a correlation to be believed
_CAUTION = 10  # as many imagined patients, among whom nothing correlates
_LEAST_VARIANCE = 0.01
_ORDERING_ROUNDS = 8
_DEGREES, _HALVINGS = 40, 12


class Score(msgspec.Struct, frozen=True):
    variable: int
    ranks: Integers  # by symbol: which slice of the score gives it
    shares: Floats  # by slice

    def cuts(self) -> Floats:
        from scipy import special

        inner = np.cumsum(self.shares)[:-1].clip(1e-9, 1 - 1e-9)
        return np.array([-9, *special.ndtri(inner), 9])

    def means(self) -> Floats:
        """By symbol: the mean of the score in its slice, and 0 where it has none."""
        return np.append(self._integrals()[0] / self.shares, 0)[self.ranks]

    def series(self) -> Floats:
        """Those means as a sum of normalised Hermite polynomials of the score, from the first."""
        integrals = self._integrals()
        return integrals @ (integrals[0] / self.shares)

    def _integrals(self) -> Floats:
        """Of each polynomial times the normal density, over each slice."""
        cuts = self.cuts()
        terms = [0 * cuts, np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi)]
        for degree in range(1, _DEGREES):
            terms.append((cuts * terms[-1] - np.sqrt(degree - 1) * terms[-2]) / np.sqrt(degree))
        return -np.diff(terms[1:]) / np.sqrt(np.arange(1, _DEGREES + 1))[:, None]


class FittedCopula(Fitted, frozen=True, tag="copula"):
    scores: list[Score]
    slopes: Floats  # of each score on those before it
    spreads: Floats  # what those leave of it
    margins: list[Margin]  # of the variables that are drawn

    def fill(self, canvas: Canvas, random: np.random.Generator) -> None:
        hidden = np.zeros((len(self.scores), len(canvas)))
        context = len(canvas.symbols) - len(self.margins)
        for index in range(len(canvas.symbols)):
            if index >= context:
                chances = self.chances(index, hidden[:, canvas.origins])
                canvas.put(self.margins[index - context].draw(chances, canvas, random))
            for place in self._places(index):
                centres = self.slopes[place, :place] @ hidden[:place, canvas.origins]
                found = self._within_slice(place, centres, canvas.symbols[index], random)
                hidden[place, canvas.origins] = found

    def chances(self, index: int, hidden: Floats) -> Floats:
        """Rows by symbols, given the hidden scores of the earlier variables."""
        from scipy import special

        chances = np.ones(1)
        places = self._places(index)
        for place in places:
            score, centres = (
                self.scores[place],
                self.slopes[place, : places[0]] @ hidden[: places[0]],
            )
            below = special.ndtr((score.cuts() - centres[:, None]) / self.spreads[place])
            chances = chances * np.where(score.ranks == _ABSENT, 1, np.diff(below)[:, score.ranks])
        return chances

    def _places(self, index: int) -> list[int]:
        return [place for place, score in enumerate(self.scores) if score.variable == index]

    def _within_slice(
        self, place: int, centres: Floats, symbols: Symbols, random: np.random.Generator
    ) -> Floats:
        """A hidden score that agrees with each row's symbol, whoever chose it."""
        from scipy import special

        cuts, ranks, spread = (
            self.scores[place].cuts(),
            self.scores[place].ranks,
            self.spreads[place],
        )
        ends = np.where(ranks == _ABSENT, cuts[[0, -1], None], [cuts[ranks], cuts[ranks + 1]])
        low, high = ends[:, symbols]
        least, most = (special.ndtr((end - centres) / spread) for end in (low, high))
        spots = (least + (most - least) * random.random(len(centres))).clip(1e-9, 1 - 1e-9)
        return np.clip(centres + spread * special.ndtri(spots), low, high)


class Copula(Generator, frozen=True, kw_only=True, tag="copula"):
    def fit(self, rows: EncodedRows, seed: int) -> FittedCopula:
        scores = _plan_scores(rows)
        factor = np.linalg.cholesky(_correlations(rows, scores))
        spreads = np.diag(factor).copy()
        slopes = np.tril(-spreads[:, None] * np.linalg.inv(factor), -1)
        fitted = FittedCopula(scores, slopes, spreads, [])
        hidden = _means(scores, rows.symbols[:, scaling_rows(rows)])
        fitted.margins.extend(
            Margin.learn(rows, i, fitted.chances(i, hidden)) for i in rows.targets
        )
        return fitted


def _plan_scores(rows: EncodedRows) -> list[Score]:
    scores = []
    for index, (variable, leanings) in enumerate(zip(rows.variables, _leanings(rows), strict=True)):
        ordered, counts = variable.ordered, rows.counts[index] + 1e-3
        if not ordered.all():
            order = np.argsort(np.argsort(leanings, kind="stable"))
            # The numbers share the last slice, and labels that lean alike lie side by side.
            ranks = np.unique(np.where(ordered, variable.size, order), return_inverse=True)[1]
            scores.append(Score(index, ranks, sum_by(ranks, counts) / counts.sum()))
        if ordered.any():
            ranks = np.where(ordered, np.cumsum(ordered) - 1, _ABSENT)
            scores.append(Score(index, ranks, counts[ordered] / counts[ordered].sum()))
    return scores


def _leanings(rows: EncodedRows) -> list[Floats]:
    """For each variable, a figure a symbol that correlates well with the other variables.

    Labels have no order of their own. Alternating regressions give them the most telling one.
    """
    symbols = rows.symbols[:, scaling_rows(rows)]
    leanings = [np.arange(variable.size, dtype=float) for variable in rows.variables]
    table = np.array([_standard(one[row]) for one, row in zip(leanings, symbols, strict=True)])
    free = [i for i, variable in enumerate(rows.variables) if (~variable.ordered).sum() > 2]
    for index in free * _ORDERING_ROUNDS:
        weights = table @ table[index]
        weights[index] = 0
        size = rows.variables[index].size
        counts = np.bincount(symbols[index], minlength=size)
        leanings[index] = sum_by(symbols[index], weights @ table, size) / (counts + 1)
        table[index] = _standard(leanings[index][symbols[index]])
    return leanings


def _standard(numbers: Floats) -> Floats:
    return (numbers - numbers.mean()) / (numbers.std() + 1e-9)


def _means(scores: list[Score], symbols: Symbols) -> Floats:
    return np.array([score.means()[symbols[score.variable]] for score in scores], np.float32)


def _correlations(rows: EncodedRows, scores: list[Score]) -> Floats:
    """Each pair over the rows that have both."""
    means = _means(scores, rows.symbols)
    known = np.array([(s.ranks != _ABSENT)[rows.symbols[s.variable]] for s in scores], np.float32)
    pairs = (known @ known.T).astype(float)
    centres = means @ known.T / np.maximum(pairs, 1)
    covariances = (means @ means.T - pairs * centres * centres.T) / (
        pairs + _CAUTION * rows.rows_per_patient
    )
    matrix = _hidden_correlations(covariances, np.array([score.series() for score in scores]))
    owners = np.array([score.variable for score in scores])
    matrix[(pairs < _FEWEST_PAIRS * rows.rows_per_patient) | (owners == owners[:, None])] = 0
    np.fill_diagonal(matrix, 1)
    variances, axes = np.linalg.eigh(matrix)
    matrix = (axes * np.maximum(variances, _LEAST_VARIANCE)) @ axes.T
    return np.asarray(matrix / np.sqrt(np.outer(np.diag(matrix), np.diag(matrix))))


def _hidden_correlations(covariances: Floats, series: Floats) -> Floats:
    """Those that give these covariances once the scores are sliced, by Mehler's formula."""
    matrix = np.zeros(covariances.shape)
    for halving in range(1, _HALVINGS + 1):
        implied = np.zeros(covariances.shape)
        for terms in series.T[::-1]:
            implied = (implied + np.outer(terms, terms)) * matrix
        matrix += np.sign(covariances - implied) / 2**halving
    return matrix
