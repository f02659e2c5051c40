"""The smooth part of a variable's dependence on earlier ones: a few scores, by regression.

Trees need many rows to see a weak effect or a slanted one. A regression sees both at once.
"""

from dataclasses import dataclass

import msgspec
import numpy as np

from manikin.encoding.variables import EncodedRows, Symbols
from manikin.generators.boosted.terms import Terms, normal_scores
from manikin.runtime.arrays import Flags, Floats, Integers, sum_by

_MOST_SCORES = 8
_WORK = 5e8  # multiplications for one regression, which bounds its number of terms
_RELEVANCE_ROUNDS = 8
_FEWEST_ROWS = 12
_ROWS_A_TERM = 8
_SMALL_TABLE = 700  # with this many rows, a term needs twice the evidence to stay


class Trend(msgspec.Struct, frozen=True):
    sources: list[int]
    tables: list[Floats]  # for each source, its symbols by the scores that they add to
    offsets: Floats

    def scores(self, symbols: Symbols) -> Floats:
        scores = np.repeat(self.offsets[None], symbols.shape[1], axis=0)
        for source, table in zip(self.sources, self.tables, strict=True):
            scores += table.take(symbols[source], axis=0)
        return scores


@dataclass(frozen=True)
class Regression:
    trend: Trend
    # Symbols by scores. A symbol's log-probability rises by about its loadings times the scores.
    loadings: Floats
    ranking: list[int]  # the earlier variables, most relevant first


def fit_trend(rows: EncodedRows, terms: Terms, index: int, choosing: Flags) -> Regression:
    """Learns from the rows that are `choosing`: first the bins' scores, then the labels'."""
    variable, symbols = rows.variables[index], rows.symbols[index][terms.rows]
    predictors, choosing = terms.matrix[: terms.starts[index]], choosing[terms.rows]
    measured = choosing & variable.ordered[symbols]
    parts = [
        _regress(predictors, symbols, used, describe(variable.ordered, counts))
        for used, describe in ((measured, _scale_outcomes), (choosing, _label_outcomes))
        if (counts := np.bincount(symbols[used], minlength=variable.size)).sum() >= _FEWEST_ROWS
    ]
    parts.append(_no_regression(len(predictors), variable.size))
    weights, offsets, loadings, evidence = zip(*parts, strict=True)
    tables = {}
    for source, table in enumerate(terms.tables[:index]):
        own = np.hstack([part[terms.starts[source] : terms.starts[source + 1]] for part in weights])
        if own.any():
            tables[source] = (table.T @ own).astype(np.float32)
    trend = Trend(list(tables), list(tables.values()), np.concatenate(offsets).astype(np.float32))
    relevance = sum_by(terms.owners[: len(predictors)], np.sum(evidence, axis=0), index)
    return Regression(trend, np.hstack(loadings), np.argsort(-relevance, kind="stable").tolist())


def _scale_outcomes(ordered: Flags, counts: Integers) -> Floats:
    scores = np.zeros(len(counts))
    scores[ordered] = normal_scores(counts[ordered])
    spikes = np.flatnonzero(counts > 0.08 * counts.sum())
    return _whiten(np.column_stack([scores, scores**2, np.eye(len(counts))[:, spikes]]), counts)


def _label_outcomes(ordered: Flags, counts: Integers) -> Floats:
    return _whiten(np.eye(len(counts))[:, ~ordered & (counts > 0)], counts)


def _whiten(outcomes: Floats, counts: Integers) -> Floats:
    """Symbols by outcomes that span the same space, uncorrelated and of variance 1."""
    shares = counts / counts.sum()
    centred = outcomes - shares @ outcomes
    variances, axes = np.linalg.eigh((centred.T * shares) @ centred)
    kept = variances > 1e-7
    return centred @ (axes[:, kept] / np.sqrt(variances[kept]))


def _no_regression(terms: int, size: int) -> tuple[Floats, Floats, Floats, Floats]:
    return np.zeros((terms, 0)), np.zeros(0), np.zeros((size, 0)), np.zeros(terms)


def _regress(
    predictors: Floats, symbols: Symbols, used: Flags, outcomes: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Weights (terms by scores), offsets, loadings, and each term's evidence."""
    if not outcomes.size or not len(predictors):
        return _no_regression(len(predictors), len(outcomes))
    count = int(used.sum())
    products = (predictors @ (outcomes.astype(np.float32)[symbols] * used[:, None])).astype(float)
    evidence = np.maximum((products**2).sum(axis=1) / count - outcomes.shape[1], 0)
    most = int(min(np.clip(np.sqrt(_WORK / count), 40, 200), count / _ROWS_A_TERM))
    chosen = np.sort(np.argsort(-(products**2).sum(axis=1), kind="stable")[:most])
    design = predictors[chosen] if used.all() else predictors[chosen].compress(used, axis=1)
    means = design.mean(axis=1, keepdims=True)
    design -= means
    gram, products = (design @ design.T).astype(float), products[chosen]
    axes = _strongest_axes(gram, products, count)
    weights = np.zeros((len(predictors), axes.shape[1]))
    # In a small or wide table, fitting weak effects would mostly memorise its patients.
    strictness = 1 + (_SMALL_TABLE / count) ** 2 + 2 * len(predictors) / count
    loadings = outcomes @ axes
    for score, product in enumerate((products @ axes).T):
        weights[chosen, score], unexplained = _sparse_fit(gram, product, count, strictness)
        evidence[chosen] += 3 * weights[chosen, score] ** 2 * np.diag(gram) / max(unexplained, 0.1)
        loadings[:, score] /= unexplained
    kept = weights.any(axis=0)
    weights = weights[:, kept]
    return weights, -means[:, 0] @ weights[chosen], loadings[:, kept], evidence


def _strongest_axes(gram: Floats, products: Floats, count: int) -> Floats:
    """The combinations of the outcomes that the terms predict best, while that beats chance."""
    explained = products.T @ np.linalg.solve(
        gram + np.eye(len(gram)) * (1 + count * 1e-4), products
    )
    strengths, axes = np.linalg.eigh(explained)
    chance = (np.sqrt(len(gram)) + np.sqrt(len(explained))) ** 2
    return axes[:, ::-1][:, : np.clip((strengths > chance).sum(), 1, _MOST_SCORES)]


def _sparse_fit(
    gram: Floats, product: Floats, count: int, strictness: float
) -> tuple[Floats, float]:
    """Ridge regression with a penalty for each term, re-estimated from the evidence (MacKay).

    Strong effects stay whole, doubtful ones shrink, and the rest drop out.
    """
    kept, penalties = np.arange(len(gram)), np.full(len(gram), float(len(gram)))
    for rounds_left in reversed(range(_RELEVANCE_ROUNDS)):
        inverse = np.linalg.inv(gram[np.ix_(kept, kept)] + np.diag(penalties))
        fitted = inverse @ product[kept]
        determined = 1 - penalties * np.diag(inverse)
        residual = count - fitted @ product[kept] - penalties @ fitted**2
        unexplained = float(np.clip(residual / max(count - determined.sum(), 1), 1e-3, 1))
        if rounds_left:
            penalties = strictness * unexplained * determined / (fitted**2 + 1e-30) + count * 1e-5
            useful = (penalties < 3 * np.diag(gram)[kept]) & (determined > 1e-6)
            kept, penalties = kept[useful], penalties[useful]
    weights = np.zeros(len(gram))
    weights[kept] = fitted
    return weights, unexplained
