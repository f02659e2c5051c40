"""How likely the synthetic rows are under models of the real ones."""

from functools import partial
from typing import Any

import numpy as np
from scipy import special

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.fidelity.pairs import pair_tables
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import Sample, samples
from manikin.evaluation.uncertainty import mean_interval
from manikin.evaluation.wording import figure
from manikin.runtime.arrays import Floats

_MIXTURE_SIZES = (1, 3, 6)
_ROWS_PER_COMPONENT = 10


def network_likelihood(comparison: Comparison, *, logarithm: bool) -> Finding:
    real, synthetic = samples(comparison)
    if not real.positions(numeric=False):
        raise NotApplicable("No column holds categories.")
    own, scores = (comparison.once(_network_scores, real, table) for table in (real, synthetic))
    if not logarithm:
        own, scores = np.exp(own), np.exp(scores)
    return _finding(own, scores, synthetic)


def _network_scores(real: Sample, scored: Sample) -> Floats:
    """Each row's log-probability under a Chow-Liu tree of the real categories."""
    labelled = real.positions(numeric=False)
    real, scored = real.keep(labelled), scored.keep(labelled)
    total = np.zeros(len(scored))
    for child, parent in enumerate(_parents(real)):
        size = real.columns[child].size
        given = [t.coarse[parent] * (parent != child) for t in (real, scored)]
        counts = np.full((real.columns[parent].size, size), 1 / size)
        np.add.at(counts, (given[0], real.coarse[child]), 1)
        total += np.log(counts / counts.sum(axis=1, keepdims=True))[given[1], scored.coarse[child]]
    return total


def _parents(real: Sample) -> list[int]:
    """The tree with the most mutual information. Its root is its own parent."""
    from scipy.sparse import csgraph

    if len(real.columns) == 1:
        return [0]
    joint = pair_tables(real) / len(real)
    apart = joint.sum(axis=2, keepdims=True) * joint.sum(axis=1, keepdims=True)
    cost = np.zeros((len(real.columns),) * 2)
    cost[np.triu_indices(len(cost), 1)] = -1 - special.rel_entr(joint, apart).sum(axis=(1, 2))
    tree = csgraph.minimum_spanning_tree(cost)
    return csgraph.breadth_first_order(tree, 0, directed=False)[1].clip(0).tolist()


def mixture_log_likelihood(comparison: Comparison) -> Finding:
    real, synthetic = samples(comparison)
    if not real.positions(numeric=True):
        raise NotApplicable("No column holds numbers.")
    mixture = comparison.once(_fit_mixture, real)
    own, scores = (mixture.score_samples(_numbers(table)) for table in (real, synthetic))
    return _finding(own, scores, synthetic)


def _numbers(sample: Sample) -> Floats:
    return np.nan_to_num([sample.standardised(i) for i in sample.positions(numeric=True)]).T


def _fit_mixture(real: Sample) -> Any:
    from sklearn.mixture import GaussianMixture

    numbers = _numbers(real)
    # The floor on variance stops a component from collapsing onto a heaped value.
    settings = {"reg_covar": 0.01, "tol": 0.02, "init_params": "k-means++", "random_state": 0}
    sizes = [size for size in _MIXTURE_SIZES if size * _ROWS_PER_COMPONENT <= len(real)] or [1]
    fitted = [GaussianMixture(size, **settings).fit(numbers) for size in sizes]
    return min(fitted, key=lambda mixture: mixture.bic(numbers))


def _finding(own: Floats, scores: Floats, synthetic: Sample) -> Finding:
    return Finding(
        value=float(scores.mean()),
        interval=mean_interval(scores, synthetic.patients),
        reason=f"The real rows that the model was fitted to score {figure(own.mean())}.",
    )


_READING = (
    "Near the reference is best: lower means implausible rows, and higher too little variety."
)

METRICS = (
    Metric(
        "network_likelihood",
        "Bayesian-network likelihood",
        "fidelity",
        f"The mean probability of a row's categories under a model of the real ones. {_READING}",
        partial(network_likelihood, logarithm=False),
        rows=10_000,
        columns=100,
    ),
    Metric(
        "network_log_likelihood",
        "Bayesian-network log-likelihood",
        "fidelity",
        f"The mean log-probability of a row's categories under that model. {_READING}",
        partial(network_likelihood, logarithm=True),
        rows=10_000,
        columns=100,
    ),
    Metric(
        "mixture_log_likelihood",
        "Gaussian-mixture log-likelihood",
        "fidelity",
        f"The mean log-density of a row's numbers under a model of the real ones. {_READING}",
        mixture_log_likelihood,
        rows=3_000,
        columns=60,
    ),
)
