from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from manikin.generators.codes import network, training
from manikin.generators.codes.drawing import Drawer
from manikin.generators.codes.method import CodeChain
from manikin.generators.codes.network import Pass, Questions, new_network
from manikin.generators.codes.pairs import exclusions, strong_ties
from manikin.schema.codes.lists import Lists


@pytest.fixture
def blocked(monkeypatch):
    """A network of 14 classes, 4 chosen directly and the rest in blocks, and questions for it."""
    monkeypatch.setattr(network, "DIRECT", 4)
    monkeypatch.setattr(network, "_BLOCK", 4)
    random = np.random.default_rng(0)
    made = new_network(6, np.arange(14, 0, -1), np.array([[0, 1, 1], [2, 5, 13]]), 8, random)
    for weights in made.embedding, made.output, made.ties:
        weights[:] = random.normal(0, 0.5, weights.shape)
    features = sparse.csr_array(random.random((30, 6)) < 0.6, dtype=np.float32)
    shut = np.zeros((30, 14), bool)
    shut[:, [1, 6]], shut[:10, 9:] = True, True
    return made, Questions(features, shut)


def chances(made, asked):
    """Of every class, in every row."""
    table = np.ones(asked.shut.shape)
    for answer, column in enumerate(table.T):
        for stage, right in Pass(made, asked).marked(np.full(len(column), answer)):
            column[stage.rows] *= stage.chances[right]
    return table


def test_chances_add_up_to_one_and_a_shut_class_has_none(blocked):
    made, asked = blocked
    table = chances(made, asked)
    assert made.blocks == 2
    assert table.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert table[asked.shut].max() < 1e-12


@pytest.mark.parametrize("name", ["embedding", "inner", "output", "bias", "ties"])
def test_the_gradient_is_the_slope_of_the_loss(blocked, name):
    made, asked = blocked
    answers = np.array([0, 2, 5, 7, 3] * 2 + [2, 5, 13, 10] * 5)
    weights = getattr(made, name)
    slope, learner = np.zeros_like(weights), training._Learner(made)

    def note(which, rows, part):
        if which == name:
            slope[rows] += part

    learner._step = note
    learner.learn(asked, answers)
    losses, step = [], 2e-3 * slope / np.linalg.norm(slope)
    for move in step, -2 * step:
        weights += move
        losses.append(training._surprise(made, asked, answers))
    assert (losses[0] - losses[1]) / 4e-3 == pytest.approx(np.linalg.norm(slope), rel=0.05)


def test_draws_follow_the_chances_more_closely_than_luck_would(blocked):
    made, asked = blocked
    drawer = Drawer(made, np.random.default_rng(0))
    drawn = np.array([drawer.choose(asked) for _ in range(400)])
    expected = 400 * chances(made, asked)
    by_row = np.array([np.bincount(row, minlength=14) for row in drawn.T])
    assert not by_row[asked.shut].any()
    assert np.abs(by_row - expected).max() < 60
    # Plain draws would average 1.
    totals = expected.sum(axis=0)
    assert np.mean((by_row.sum(axis=0) - totals) ** 2 / (totals + 1)) < 0.35


def test_ties_and_exclusions_need_enough_patients():
    cells = np.zeros((4000, 6), np.float32)
    cells[:2000, 0], cells[2000:2100, 1], cells[2000:2010, 2] = 1, 1, 1
    cells[3000:3004, [3, 4]] = 1
    matrix = sparse.csr_array(cells)
    tied = {(f, c) for f, c in strong_ties(matrix, matrix).T.tolist() if f < c}
    assert tied == {(1, 2)}
    alone = exclusions(matrix, matrix, in_runs=False)
    assert {f: np.flatnonzero(codes).tolist() for f, codes in alone.items()} == {0: [1], 1: [0]}


def test_a_rare_code_is_barred_with_its_neighbours_but_not_on_its_own():
    cells = np.zeros((4000, 5), np.float32)
    cells[:100, 0], cells[:6, 1], cells[:, 2], cells[:6, 3], cells[:, 4] = 1, 1, 1, 1, 1
    men = sparse.csr_array(np.arange(4000)[:, None] >= 2000, dtype=np.float32)
    barred = exclusions(men, sparse.csr_array(cells), in_runs=True)
    assert np.flatnonzero(barred[0]).tolist() == [0, 1]


@pytest.mark.parametrize("ordered", [False, True])
def test_a_list_has_its_length_and_no_code_twice_even_when_it_takes_all_codes(ordered):
    random = np.random.default_rng(0)
    owners, codes = np.nonzero(random.random((300, 12)) < 0.3)
    lists, context = Lists(300, 12, owners, codes, codes * 0 + 1), sparse.csr_array((300, 0))
    lists = replace(lists, counts=1 + (codes == 0) * (owners % 3))
    fitted = CodeChain(width=8, passes=1).fit_lists(lists, context.astype(np.float32), ordered, 0)
    lengths = np.arange(300) % 13
    drawn = fitted.draw(context.astype(np.float32), lengths, random)
    assert (drawn.matrix.astype(bool).sum(axis=1) == lengths).all()
    assert drawn.most.tolist() == [3] + [1] * 11
