"""Learns one variable in three layers, each from what the last left: trend, tables, trees."""

from dataclasses import dataclass

import numpy as np
from msgspec import structs

from manikin.encoding.variables import EncodedRows
from manikin.generators.boosted.boosting import Lesson, boost, choose_telling
from manikin.generators.boosted.calibration import fit_lines, fit_shifts
from manikin.generators.boosted.conditional import GRADES, Baseline, Conditional, Scorer
from manikin.generators.boosted.decisions import Decisions, Taken, plan_decisions
from manikin.generators.boosted.forest import Forest, compile_forest
from manikin.generators.boosted.moments import PlainTerms, fit_moments
from manikin.generators.boosted.pairs import Grouping, fit_pair_tables, group_symbols
from manikin.generators.boosted.terms import Terms
from manikin.generators.boosted.trend import Regression, fit_trend
from manikin.runtime.arrays import Floats, Integers

MOST_DECISIONS = 600_000
_FEW_NODES = 6
_ASIDE = 0.15


@dataclass(frozen=True)
class Learner:
    rows: EncodedRows
    terms: Terms
    plain_terms: PlainTerms | None
    predictors: int
    trees: int
    learning_rate: float
    leaf_rows: int

    def learn(self, index: int, random: np.random.Generator) -> Conditional:
        symbols, allowed = self.rows.symbols[index], self.rows.allowed[index]
        choosing = np.ones(len(self.rows), bool)
        if allowed is not None:
            choosing = np.bitwise_count(allowed).sum(axis=1) > 1
        counts = np.bincount(symbols[choosing], minlength=self.rows.variables[index].size)
        regression = fit_trend(self.rows, self.terms, index, choosing)
        decisions = plan_decisions(self.rows.variables[index], counts, regression.loadings)
        everything = taken = decisions.taken_by(np.flatnonzero(choosing), symbols, allowed)
        if len(taken) > MOST_DECISIONS:
            taken = taken.take(random.random(len(taken), np.float32) < MOST_DECISIONS / len(taken))
        scores = regression.trend.scores(self.rows.symbols)
        baseline = self._line_up(regression, scores, decisions, counts, taken)
        baseline, log_odds = self._add_tables(baseline, scores, taken)
        forest = self._grow(baseline, scores, taken, log_odds, random)
        if len(forest) or taken is not everything:
            scorer = Scorer(baseline, forest, self.rows.symbols)
            log_odds = scorer.log_odds(everything.rows, everything.nodes)
        shifts = fit_shifts(everything, log_odds, len(decisions)).astype(np.float32)
        moments = None
        if self.plain_terms:
            moments = fit_moments(
                self.rows, self.plain_terms, index, regression.ranking, decisions, everything
            )
        return Conditional(
            decisions, baseline, forest, shifts, everything.rates(len(decisions)), moments
        )

    def _line_up(
        self,
        regression: Regression,
        scores: Floats,
        decisions: Decisions,
        counts: Integers,
        taken: Taken,
    ) -> Baseline:
        """Gives each decision a line on the scores, in the direction that parts its two sides."""
        contrasts = decisions.contrasts(counts, regression.loadings).astype(np.float32)
        leanings = np.einsum("ij,ij->i", scores.take(taken.rows, 0), contrasts.take(taken.nodes, 0))
        intercepts, slopes = fit_lines(taken, leanings, len(decisions))
        shares = (decisions.sides * (counts + 0.01)).sum(axis=(1, 2)) / (counts + 0.01).sum()
        relevant = regression.ranking[: self.predictors if len(taken) else 0]
        return Baseline(
            trend=regression.trend,
            intercepts=intercepts.astype(np.float32),
            slopes=(contrasts * slopes[:, None]).astype(np.float32),
            depths=np.minimum(0.5 - 2 * np.log2(shares), GRADES - 1).astype(np.uint8),
            groupings=[group_symbols(self.rows, source) for source in relevant],
            tables=[],
        )

    def _add_tables(
        self, baseline: Baseline, scores: Floats, taken: Taken
    ) -> tuple[Baseline, Floats]:
        groupings = list(baseline.groupings)
        if len(baseline.depths) <= _FEW_NODES:
            # With few decisions there are rows enough for an effect of each single bin.
            coarse = [one for one in groupings if one.size < len(one.groups)]
            groupings += [
                Grouping(c.source, np.arange(len(c.groups), dtype=np.uint8)) for c in coarse
            ]
        log_odds = baseline.log_odds(self.rows.symbols, scores, taken.rows, taken.nodes)
        tables = fit_pair_tables(self.rows, groupings, taken, log_odds, baseline.depths)
        return structs.replace(baseline, tables=tables), log_odds

    def _grow(
        self,
        baseline: Baseline,
        scores: Floats,
        taken: Taken,
        log_odds: Floats,
        random: np.random.Generator,
    ) -> Forest:
        kept, starts = choose_telling(taken.answers, log_odds, random)
        taken = taken.take(kept)
        patients = np.arange(len(self.rows)) if self.rows.patients is None else self.rows.patients
        aside = (random.random(patients.max() + 1) < _ASIDE)[patients[taken.rows]]
        features = baseline.decision_features(taken.nodes, log_odds[kept])
        features += [one[taken.rows] for one in baseline.row_features(self.rows.symbols, scores)]
        sizes = baseline.feature_sizes()
        enough = aside.any() and (~aside).sum() >= 2 * self.leaf_rows
        if not (
            enough
            and baseline.groupings
            and self.trees
            and len(set(taken.answers[~aside][:10_000])) > 1
        ):
            return compile_forest([], sizes)
        lesson = Lesson(np.stack(features, axis=1, dtype=np.float32), taken.answers, starts, aside)
        settings = {"learning_rate": self.learning_rate, "min_data_in_leaf": self.leaf_rows}
        return boost(lesson, sizes, self.trees, settings)
