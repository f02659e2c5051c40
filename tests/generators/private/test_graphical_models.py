"""The junction tree against brute force, and the estimator against known answers."""

import numpy as np
import pytest

from manikin.generators.private.denoising import denoise
from manikin.generators.private.estimation import Estimator, Measurement
from manikin.generators.private.junction import JunctionTree, draw_rows, size_of
from manikin.generators.private.queries import View, tabulate

SIZES = [2, 3, 4, 2, 3, 2]
LOOPS = [(0, 1), (1, 2), (2, 3), (3, 0), (1, 3, 4)]  # and variable 5 stands alone
GRID = np.indices(SIZES).reshape(len(SIZES), -1)
VIEWS = [View(variable, np.arange(size), size) for variable, size in enumerate(SIZES)]


def cells(variables, symbols):
    return np.ravel_multi_index([symbols[v] for v in variables], [SIZES[v] for v in variables])


def potentials(seed):
    random = np.random.default_rng(seed)
    return {clique: random.normal(size=cells(clique, GRID).max() + 1) for clique in LOOPS}


def weights_of(logs):
    return np.exp(sum(table[cells(clique, GRID)] for clique, table in logs.items()))


@pytest.mark.parametrize("seed", range(3))
def test_inference_agrees_with_the_full_table(seed):
    logs, tree = potentials(seed), JunctionTree(SIZES, LOOPS)
    tables = [np.zeros(node.cells) for node in tree.nodes]
    for clique, table in logs.items():
        tables[tree.home(clique)] += table[cells(clique, tree.symbols_at(tree.home(clique)))]
    log_sum, _, marginals = tree.infer(tables)
    weights = weights_of(logs)
    assert log_sum == pytest.approx(np.log(weights.sum()))
    for node, marginal in zip(tree.nodes, marginals, strict=True):
        wanted = np.bincount(cells((node.variable, *node.given), GRID), weights) / weights.sum()
        assert marginal.ravel() == pytest.approx(wanted)
    assert size_of(SIZES, LOOPS) == tree.cells


def test_exact_tables_give_back_the_model_and_rows_that_follow_it():
    weights = weights_of(potentials(0))
    truth, measurements = weights / weights.sum(), []
    for clique in LOOPS:
        counts = np.bincount(cells(clique, GRID), truth) * 1e5
        query = tuple(VIEWS[variable] for variable in clique)
        measurements.append(Measurement(query, counts, np.ones(len(counts)), 0 * counts))
    model = Estimator([np.ones(size) for size in SIZES], measurements, 1e5).fit(300)
    joint = np.prod(
        [c.chances[GRID[c.variable], cells(c.given, GRID) if c.given else 0] for c in model], axis=0
    )
    assert np.abs(joint - truth).sum() < 0.005
    drawn = tabulate(tuple(VIEWS), draw_rows(model, 100_000, np.random.default_rng(0)))
    assert np.abs(drawn / 1e5 - truth).sum() < 0.02


def test_joining_a_far_variable_costs_cells_and_a_near_or_loose_one_does_not():
    growth = JunctionTree(SIZES, [(0, 1), (1, 2), (2, 3)]).growth([0])
    assert growth[1] == growth[5] == 0 and growth[3] > 0


@pytest.mark.parametrize("truth", [np.eye(12).ravel() * 600, np.full(144, 50.0)])
def test_denoising_finds_empty_cells_and_leaves_a_right_model_alone(truth):
    noisy = truth + np.random.default_rng(0).normal(0, 25, 144)
    counts = denoise(noisy, 25, np.full(144, 50.0))[0]
    assert np.abs(counts - truth).sum() < 0.35 * np.abs(noisy - truth).sum()
