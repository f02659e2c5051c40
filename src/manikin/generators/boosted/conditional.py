"""One variable's chances, given the earlier ones."""

from collections.abc import Iterator

import msgspec
import numpy as np

from manikin.encoding.variables import Symbols, SymbolSets
from manikin.generators.boosted.balanced import draw_balanced
from manikin.generators.boosted.calibration import sigmoid
from manikin.generators.boosted.decisions import Decisions
from manikin.generators.boosted.forest import Forest
from manikin.generators.boosted.knobs import K
from manikin.generators.boosted.trend import Trend
from manikin.runtime.arrays import Flags, Floats, Integers

GRADES = 128  # how finely the trees see a score or log-odds
DECISION_FEATURES = 3  # the node, its width and its log-odds; then come the row's features
_BLOCK_CELLS = 2**16  # rows times trees that stay in the processor's cache


class Baseline(msgspec.Struct, frozen=True):
    """The log-odds from which the trees start, and the features that they see."""

    trend: Trend
    intercepts: Floats  # by node
    slopes: Floats  # nodes by scores
    widths: Integers  # by node
    sources: list[int]

    def log_odds(self, scores: Floats, nodes: Integers) -> Floats:
        return self.intercepts[nodes] + np.einsum(
            "ij,ij->i", scores, self.slopes.take(nodes, axis=0)
        )

    def row_features(self, symbols: Symbols, scores: Floats) -> list[Integers]:
        return [
            *(symbols[source] for source in self.sources),
            *_grade(scores.T[: int(K("sf", 2))] * 2),
        ]

    def decision_features(self, nodes: Integers, log_odds: Floats) -> list[Integers]:
        return [nodes, self.widths[nodes], _grade(log_odds)]


class Conditional(msgspec.Struct, frozen=True):
    decisions: Decisions
    baseline: Baseline
    forest: Forest
    shifts: Floats  # by node

    def draw(
        self, symbols: Symbols, allowed: SymbolSets | None, random: np.random.Generator
    ) -> Symbols:
        drawn = np.empty(symbols.shape[1], np.uint8)
        scorer = Scorer(self.baseline, self.forest, symbols)

        def decide(rows: Integers, nodes: Integers) -> Flags:
            log_odds = scorer.log_odds(rows, nodes) + self.shifts[nodes]
            chances = sigmoid(log_odds)
            if K("iid", 0):
                return random.random(len(rows)) < chances
            strata = nodes * GRADES + _grade(log_odds)
            return draw_balanced(chances, strata, random)

        self.decisions.walk(np.arange(len(drawn)), allowed, decide, drawn)
        return drawn


class Scorer:
    """Log-odds for decisions of the given rows. What depends on the row alone is done once."""

    def __init__(self, baseline: Baseline, forest: Forest, symbols: Symbols) -> None:
        self._baseline, self._forest = baseline, forest
        self._scores = baseline.trend.scores(symbols)
        self._possible = forest.all_possible(symbols.shape[1])
        features = baseline.row_features(symbols, self._scores)
        for block in self._blocks(symbols.shape[1]):
            own = enumerate((values[block] for values in features), DECISION_FEATURES)
            forest.narrow(self._possible[block], own)

    def log_odds(self, rows: Integers, nodes: Integers) -> Floats:
        log_odds = self._baseline.log_odds(self._scores.take(rows, axis=0), nodes)
        features = self._baseline.decision_features(nodes, log_odds)
        for block in self._blocks(len(rows)):
            possible = self._possible.take(rows[block], axis=0)
            own = enumerate(values[block] for values in features)
            log_odds[block] += self._forest.total(self._forest.narrow(possible, own))
        return log_odds

    def _blocks(self, count: int) -> Iterator[slice]:
        if trees := len(self._forest):
            size = max(2 * _BLOCK_CELLS // trees, 1)
            yield from (slice(start, start + size) for start in range(0, count, size))


def _grade(numbers: Floats) -> Integers:
    """Whole numbers from 0 to GRADES - 1, finest around zero."""
    return (GRADES / 2 * (1 + numbers / (np.abs(numbers) + 3))).astype(np.uint8).clip(0, GRADES - 1)
