"""One variable's chances, given the earlier ones."""

from collections.abc import Iterator

import msgspec
import numpy as np

from manikin.encoding.variables import Canvas, Symbols
from manikin.generators.boosted.balanced import anchor, draw_balanced
from manikin.generators.boosted.decisions import Decisions
from manikin.generators.boosted.forest import Forest
from manikin.generators.boosted.moments import Moments
from manikin.generators.boosted.pairs import Grouping, PairTable
from manikin.generators.boosted.trend import Trend
from manikin.runtime.arrays import Flags, Floats, Integers

GRADES = 128  # how finely the trees see a score or log-odds
_DECISION_FEATURES = 3  # they come before the row's features
_SCORE_FEATURES = 2
_FEW = 3000  # decisions that cost less all at once than a level at a time
_BANDS = 16  # of log-odds, within which draws are balanced
_BLOCK_CELLS = 2**17  # rows times trees that stay in the processor's cache


class Baseline(msgspec.Struct, frozen=True):
    """The log-odds from which the trees start, and the features that they see."""

    trend: Trend
    intercepts: Floats  # by node
    slopes: Floats  # nodes by scores
    depths: Integers  # by node: twice the number of halvings of the rows that lead to it
    groupings: list[Grouping]  # the most relevant earlier variables, most relevant first
    tables: list[PairTable]

    def log_odds(self, symbols: Symbols, scores: Floats, rows: Integers, nodes: Integers) -> Floats:
        log_odds = np.einsum("ij,ij->i", scores.take(rows, 0), self.slopes.take(nodes, 0))
        log_odds += self.intercepts[nodes]
        for table in self.tables:
            log_odds += table.effects.take(table.grouping.cells(symbols, rows, nodes))
        return log_odds

    def decision_features(self, nodes: Integers, log_odds: Floats) -> list[Integers]:
        return [nodes, self.depths[nodes], _grade(log_odds)]

    def row_features(self, symbols: Symbols, scores: Floats) -> list[Integers]:
        sources = (symbols[grouping.source] for grouping in self.groupings)
        return [*sources, *_grade(2 * scores.T[:_SCORE_FEATURES])]

    def feature_sizes(self) -> list[int]:
        sources = (len(grouping.groups) for grouping in self.groupings)
        scores = [GRADES] * min(self.slopes.shape[1], _SCORE_FEATURES)
        return [max(len(self.depths), 1), GRADES, GRADES, *sources, *scores]


class Conditional(msgspec.Struct, frozen=True):
    decisions: Decisions
    baseline: Baseline
    forest: Forest
    shifts: Floats  # by node
    rates: Floats  # by node: the share of real rows that said yes
    moments: Moments | None

    def draw(self, canvas: Canvas, random: np.random.Generator, *, balanced: bool) -> Symbols:
        symbols, drawn = canvas.symbols, np.zeros(len(canvas), np.uint8)
        if not len(self.decisions):
            return drawn
        scorer = Scorer(self.baseline, self.forest, symbols)
        if len(canvas) * len(self.decisions) <= _FEW and not (balanced or canvas.representative):
            rows, nodes = np.divmod(
                np.arange(len(canvas) * len(self.decisions)), len(self.decisions)
            )
            log_odds = (scorer.log_odds(rows, nodes) + self.shifts[nodes]).reshape(
                -1, len(self.decisions)
            )
            answers = random.logistic(size=log_odds.shape) < log_odds
            return self.decisions.descend(answers, canvas.allowed())
        moments = self.moments if balanced and canvas.representative else None
        terms = moments.terms(symbols) if moments else np.empty(0)

        def decide(rows: Integers, nodes: Integers) -> Flags:
            log_odds = scorer.log_odds(rows, nodes) + self.shifts[nodes]
            if canvas.representative:
                log_odds += anchor(log_odds, nodes, self.rates)
            margins = []
            if balanced:
                margins = [one.cells(symbols, rows, nodes) for one in self.baseline.groupings[::-1]]
                margins += [nodes * _BANDS + _grade(log_odds) // (GRADES // _BANDS), nodes]
            pulls = moments.pulls(terms, rows, nodes, self.rates) if moments else []
            return draw_balanced(log_odds, margins, pulls, random)

        self.decisions.walk(np.arange(len(drawn)), canvas.allowed(), decide, drawn)
        return drawn


class Scorer:
    """Log-odds for decisions of the given rows. What depends on the row alone is done once."""

    def __init__(self, baseline: Baseline, forest: Forest, symbols: Symbols) -> None:
        self._baseline, self._forest, self._symbols = baseline, forest, symbols
        self._scores = baseline.trend.scores(symbols)
        self._possible = forest.all_possible(symbols.shape[1])
        features = baseline.row_features(symbols, self._scores) if len(forest) else []
        for block in self._blocks(symbols.shape[1]):
            own = enumerate((values[block] for values in features), _DECISION_FEATURES)
            forest.narrow(self._possible[block], own)

    def log_odds(self, rows: Integers, nodes: Integers) -> Floats:
        log_odds = self._baseline.log_odds(self._symbols, self._scores, rows, nodes)
        for block in self._blocks(len(rows)):
            possible = self._possible.take(rows[block], axis=0)
            own = enumerate(self._baseline.decision_features(nodes[block], log_odds[block]))
            log_odds[block] += self._forest.total(self._forest.narrow(possible, own))
        return log_odds

    def _blocks(self, count: int) -> Iterator[slice]:
        if trees := len(self._forest):
            size = _BLOCK_CELLS // trees
            yield from (slice(start, start + size) for start in range(0, count, size))


def _grade(numbers: Floats) -> Integers:
    """Whole numbers from 0 to GRADES - 1, finest around zero."""
    return ((GRADES - 0.01) / 2 * (1 + numbers / (np.abs(numbers) + 3))).astype(np.uint8)
