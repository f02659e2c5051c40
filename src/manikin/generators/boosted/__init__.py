"""The default method: each variable is a few yes-or-no decisions, learned by boosted trees."""

from typing import Annotated

import msgspec
import numpy as np

from manikin.encoding.variables import Canvas, EncodedRows
from manikin.generators.base import Fitted, Generator
from manikin.generators.boosted.boosting import boost
from manikin.generators.boosted.calibration import fit_lines, fit_shifts
from manikin.generators.boosted.conditional import (
    DECISION_FEATURES,
    GRADES,
    Baseline,
    Conditional,
    Scorer,
)
from manikin.generators.boosted.decisions import Decisions, Taken, plan_decisions
from manikin.generators.boosted.forest import Forest, compile_forest
from manikin.generators.boosted.knobs import K
from manikin.generators.boosted.terms import Terms, build_terms
from manikin.generators.boosted.trend import Regression, fit_trend
from manikin.runtime.arrays import Flags, Integers
from manikin.runtime.parallel import parallel_map
from manikin.runtime.progress import track
from manikin.runtime.randomness import stream

_MOST_DECISIONS = 600_000


class FittedBoosted(Fitted, frozen=True, tag="boosted"):
    conditionals: list[Conditional]

    def fill(self, canvas: Canvas, random: np.random.Generator) -> None:
        for conditional in self.conditionals:
            canvas.put(conditional.draw(canvas.symbols, canvas.allowed(), random))


class Boosted(Generator, frozen=True, kw_only=True, tag="boosted"):
    trees: Annotated[int, msgspec.Meta(ge=0, le=2000)] = int(K("trees", 150))
    learning_rate: Annotated[float, msgspec.Meta(gt=0, le=1)] = K("lr", 0.2)
    leaf_patients: Annotated[int, msgspec.Meta(ge=5)] = int(K("leaf", 20))
    predictors: Annotated[int, msgspec.Meta(ge=1)] = int(K("pred", 16))

    def fit(self, rows: EncodedRows, seed: int) -> FittedBoosted:
        terms = build_terms(rows, stream(seed, "terms"))

        def learn(index: int) -> Conditional:
            return self._learn(rows, terms, index, stream(seed, "boosted", index))

        # The last variables have the most predictors, so starting with them evens out the cores.
        learned = track(parallel_map(learn, reversed(rows.targets)), "Fitting", len(rows.targets))
        return FittedBoosted(list(learned)[::-1])

    def _learn(
        self, rows: EncodedRows, terms: Terms, index: int, random: np.random.Generator
    ) -> Conditional:
        variable, symbols, allowed = rows.variables[index], rows.symbols[index], rows.allowed[index]
        choosing = (
            np.ones(len(rows), bool)
            if allowed is None
            else np.bitwise_count(allowed).sum(axis=1) > 1
        )
        counts = np.bincount(symbols[choosing], minlength=variable.size)
        regression = fit_trend(rows, terms, index, choosing)
        decisions = plan_decisions(variable, counts, regression.loadings)
        taken = decisions.taken_by(np.flatnonzero(choosing), symbols, allowed)
        baseline = self._baseline(rows, regression, decisions, counts, taken)
        forest = self._forest(rows, baseline, decisions, taken, random)
        log_odds = Scorer(baseline, forest, rows.symbols).log_odds(taken.rows, taken.nodes)
        shifts = fit_shifts(taken, log_odds, len(decisions))
        return Conditional(decisions, baseline, forest, shifts.astype(np.float32))

    def _baseline(
        self,
        rows: EncodedRows,
        regression: Regression,
        decisions: Decisions,
        counts: Integers,
        taken: Taken,
    ) -> Baseline:
        weights = decisions.sides * (counts + 0.01)
        means = weights @ regression.loadings / weights.sum(axis=2, keepdims=True)
        contrasts = means[:, 1] - means[:, 0]
        scores = regression.trend.scores(rows.symbols)
        leanings = np.einsum("ij,ij->i", scores[taken.rows], contrasts[taken.nodes])
        intercepts, slopes = fit_lines(taken, leanings, len(decisions))
        shares = weights.sum(axis=(1, 2)) / (counts + 0.01).sum()
        return Baseline(
            trend=regression.trend,
            intercepts=intercepts.astype(np.float32),
            slopes=(contrasts * slopes[:, None]).astype(np.float32),
            widths=np.minimum(-2 * np.log2(shares) + 0.5, GRADES - 1).astype(np.uint8),
            sources=sorted(
                np.argsort(-regression.relevance, kind="stable")[: self.predictors].tolist()
            ),
        )

    def _forest(
        self,
        rows: EncodedRows,
        baseline: Baseline,
        decisions: Decisions,
        taken: Taken,
        random: np.random.Generator,
    ) -> Forest:
        scores = baseline.trend.scores(rows.symbols)
        log_odds = baseline.log_odds(scores[taken.rows], taken.nodes)
        features = baseline.decision_features(taken.nodes, log_odds)
        features += [values[taken.rows] for values in baseline.row_features(rows.symbols, scores)]
        sources = [rows.variables[source] for source in baseline.sources]
        sizes = [max(len(decisions), 1), GRADES, GRADES, *(source.size for source in sources)]
        sizes += [GRADES] * (len(features) - len(sizes))
        patients = np.arange(len(rows)) if rows.patients is None else rows.patients
        aside: Flags = (random.random(patients.max() + 1) < K("aside", 0.15))[patients[taken.rows]]
        leaf_rows = int(self.leaf_patients * rows.rows_per_patient)
        if (
            not sources
            or not aside.any()
            or (~aside).sum() < 2 * leaf_rows
            or taken.answers.all()
            or not taken.answers.any()
        ):
            return compile_forest([], sizes)
        unordered = [
            i
            for i, source in enumerate(sources, DECISION_FEATURES)
            if not source.ordered.any() and source.size > 2 and K("cat", 1)
        ]
        settings = {
            "trees": self.trees,
            "learning_rate": self.learning_rate,
            "min_data_in_leaf": leaf_rows,
        }
        return boost(features, sizes, unordered, taken.answers, log_odds, aside, settings)
