"""The default method's learner, made to estimate effects and not only to predict.

As it stands it shrinks what it learns. A shrunken confounder leaks into the treatment, and an
intervention then comes out about a tenth too weak. Two logistic regressions put that right: one
weighs the trend's scores before the other layers are learned, and one refits each cause on top.
"""

from dataclasses import replace

import numpy as np
from msgspec import structs

from manikin.encoding.variables import EncodedRows
from manikin.generators.boosted import Boosted, FittedBoosted
from manikin.generators.boosted.calibration import fit_shifts, sigmoid
from manikin.generators.boosted.conditional import Baseline, Conditional, Scorer
from manikin.generators.boosted.decisions import Decisions, Taken
from manikin.generators.boosted.learner import Learner
from manikin.generators.boosted.moments import plain_terms
from manikin.generators.boosted.pairs import Grouping, PairTable
from manikin.generators.boosted.terms import Terms, build_terms, normal_scores
from manikin.generators.boosted.trend import Regression
from manikin.runtime.arrays import Floats, Integers, sum_by
from manikin.runtime.randomness import stream

_FEWEST_PATIENTS = 1000  # in a smaller table, exact effects would tell on its patients
_PATIENTS_A_TERM = 50
_FIRMNESS = 10  # the precision with which a correction is held to zero
_WEIGHING_ROUNDS, _ROUNDS = 6, 2


def fit_effects(rows: EncodedRows, seed: int) -> FittedBoosted:
    usual, random = Boosted(), stream(seed, "effects")
    leaf_rows = int(usual.leaf_patients * rows.rows_per_patient)
    settings = usual.predictors, usual.trees, usual.learning_rate, leaf_rows
    learner = _EffectLearner(rows, build_terms(rows, random), plain_terms(rows), *settings)
    conditionals = [learner.learn(index, random) for index in rows.targets]
    return FittedBoosted(conditionals, balance_up_to=2 * round(len(rows), -1))


class _EffectLearner(Learner):
    def learn(self, index: int, random: np.random.Generator) -> Conditional:
        return _refitted(super().learn(index, random), self.rows, self.terms, index)

    def _line_up(
        self,
        regression: Regression,
        scores: Floats,
        decisions: Decisions,
        counts: Integers,
        taken: Taken,
    ) -> Baseline:
        if scores.shape[1] > 1 and len(taken):
            leanings = (
                scores[taken.rows] * decisions.contrasts(counts, regression.loadings)[taken.nodes]
            )
            weights = _score_weights(taken, leanings, len(decisions))
            regression = replace(regression, loadings=regression.loadings * weights)
        return super()._line_up(regression, scores, decisions, counts, taken)


def _score_weights(taken: Taken, leanings: Floats, nodes: int) -> Floats:
    """How much each score adds to the others. A square's often only echoes the mean's."""
    rates = taken.rates(nodes).clip(0.01, 0.99)
    weights, log_odds = np.zeros(leanings.shape[1]), np.log(rates / (1 - rates))[taken.nodes]
    for _ in range(_WEIGHING_ROUNDS):
        chances = sigmoid(log_odds)
        errors, curvatures = taken.answers - chances, chances * (1 - chances)
        totals = sum_by(taken.nodes, curvatures, nodes) + 1
        means = np.array(
            [sum_by(taken.nodes, curvatures * one, nodes) / totals for one in leanings.T]
        )
        centred = leanings - means.T[taken.nodes]
        information = (centred.T * curvatures) @ centred + _FIRMNESS * np.eye(len(weights))
        step = np.linalg.solve(information, centred.T @ errors + _FIRMNESS * (1 - weights)).clip(
            -0.5, 0.5
        )
        weights += step
        log_odds = (
            log_odds
            + centred @ step
            + (sum_by(taken.nodes, errors, nodes) / totals).clip(-1, 1)[taken.nodes]
        )
    return weights.clip(0, 2)


def _refitted(conditional: Conditional, rows: EncodedRows, terms: Terms, index: int) -> Conditional:
    reaches, design = _reaches(conditional, rows, index), terms.matrix[: terms.starts[index]]
    patients = len(terms.rows) / rows.rows_per_patient
    if not (reaches.any() and len(design)) or patients < max(
        _FEWEST_PATIENTS, _PATIENTS_A_TERM * len(design)
    ):
        return conditional
    symbols, allowed = rows.symbols[:, terms.rows], rows.allowed[index]
    options = None if allowed is None else allowed[terms.rows]
    taken = conditional.decisions.taken_by(np.arange(len(terms.rows)), symbols[index], options)
    scorer = Scorer(conditional.baseline, conditional.forest, symbols)
    log_odds = scorer.log_odds(taken.rows, taken.nodes) + conditional.shifts[taken.nodes]
    weights, shifts = _regress(taken, log_odds, design, reaches)
    tables = list(conditional.baseline.tables)
    for source, table in enumerate(terms.tables[:index]):
        effects = reaches @ weights[:, terms.starts[source] : terms.starts[source + 1]] @ table
        each = Grouping(source, np.arange(table.shape[1], dtype=np.uint8))
        tables.append(PairTable(each, effects.ravel().astype(np.float32)))
    baseline = structs.replace(conditional.baseline, tables=tables)
    return structs.replace(conditional, baseline=baseline, shifts=conditional.shifts + shifts)


def _reaches(conditional: Conditional, rows: EncodedRows, index: int) -> Floats:
    """By node: how far apart its two sides lie, in the normal score and in its square."""
    ordered, counts = rows.variables[index].ordered, rows.counts[index]
    ordered = ordered | (len(ordered) == 2)
    scores = np.zeros(len(counts))
    scores[ordered] = normal_scores(counts[ordered])
    reaches = conditional.decisions.contrasts(counts, np.column_stack([scores, scores**2]))
    among_labels = np.asarray((conditional.decisions.sides & ~ordered).any(axis=(1, 2)))
    return np.where(among_labels[:, None], 0, reaches)[:, : 1 + (ordered.sum() > 2)]


def _regress(
    taken: Taken, log_odds: Floats, design: Floats, reaches: Floats
) -> tuple[Floats, Floats]:
    """Weights (reaches by terms) and shifts (by node), by Newton's method."""
    reach, rows = reaches[taken.nodes].T, design.shape[1]
    weights = np.zeros((len(reach), len(design)))
    corrected = log_odds
    for _ in range(_ROUNDS):
        chances = sigmoid(corrected)
        errors, curvatures = taken.answers - chances, chances * (1 - chances)
        slope = np.array([design @ sum_by(taken.rows, errors * one, rows) for one in reach])
        information = np.block(
            [
                [(design * sum_by(taken.rows, curvatures * a * b, rows)) @ design.T for b in reach]
                for a in reach
            ]
        )
        information += _FIRMNESS * np.eye(weights.size)
        step = np.linalg.solve(information, (slope - _FIRMNESS * weights).ravel())
        weights += step.reshape(weights.shape)
        corrected = log_odds + ((weights @ design)[:, taken.rows] * reach).sum(axis=0)
        shifts = fit_shifts(taken, corrected, len(reaches))
        corrected += shifts[taken.nodes]
    return weights, shifts.astype(np.float32)
