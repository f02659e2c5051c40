import lightgbm
import numpy as np
import polars as pl
import pytest
from clinic import synthetic

from manikin.encoding.variables import Variable, as_sets
from manikin.generators.boosted.balanced import draw_balanced
from manikin.generators.boosted.boosting import choose_telling
from manikin.generators.boosted.calibration import sigmoid
from manikin.generators.boosted.decisions import plan_decisions
from manikin.generators.boosted.forest import MAX_LEAVES, compile_forest


@pytest.mark.parametrize("trees", [1, 8, 13])
def test_the_bit_tables_score_as_lightgbm_does(trees):
    random, sizes = np.random.default_rng(trees), [2, 7, 200, 30]
    features = random.integers(0, sizes, (3000, 4))
    answers = random.random(3000) < sigmoid(np.sin(features @ [1, 1, 0.05, 0]) * 3)
    settings = {"objective": "binary", "num_leaves": MAX_LEAVES, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(features, answers), trees)
    forest = compile_forest([t["tree_structure"] for t in booster.dump_model()["tree_info"]], sizes)
    scores = forest.total(forest.narrow(forest.all_possible(3000), enumerate(features.T)))
    assert scores == pytest.approx(booster.predict(features, raw_score=True), abs=1e-5)


def test_a_walk_ends_only_where_it_is_allowed_and_retraces_real_symbols():
    random = np.random.default_rng(0)
    variable = Variable(np.concatenate([np.full(70, np.nan), np.arange(60.0)]))
    decisions = plan_decisions(variable, random.integers(0, 50, 130), random.normal(size=(130, 2)))
    rows, symbols = np.arange(500), random.integers(0, 130, 500).astype(np.uint8)
    allowed = random.random((500, 130)) < 0.05
    allowed[rows, symbols] = True
    ends = np.zeros(500, np.uint8)
    decisions.walk(rows, as_sets(allowed), lambda at, _: random.random(len(at)) < 0.5, ends)
    assert allowed[rows, ends].all() and (ends != symbols).any()
    decisions.walk(rows, None, lambda at, nodes: decisions.sides[nodes, 1, symbols[at]], ends)
    assert (ends == symbols).all()


def test_balanced_draws_keep_each_rows_chance_with_less_noise():
    random = np.random.default_rng(0)
    log_odds, cells = random.normal(-1, 1, 800).astype(np.float32), np.arange(800) % 4
    draws = np.array([draw_balanced(log_odds, [cells], [], random) for _ in range(600)])
    chances = sigmoid(log_odds)
    errors = (draws.mean(axis=0) - chances) / np.sqrt(chances * (1 - chances) / 600)
    assert abs(errors.mean()) < 0.15 and errors.std() < 1.1
    coins = (chances * (1 - chances))[cells == 0].sum()
    assert draws[:, cells == 0].sum(axis=1).var() < coins / 8


def test_thinned_decisions_stay_calibrated():
    random = np.random.default_rng(0)
    log_odds = random.normal(-4, 2, 200_000).astype(np.float32)
    answers = random.random(200_000) < sigmoid(log_odds)
    kept, corrected = choose_telling(answers, log_odds, random)
    assert len(kept) < 80_000
    assert sigmoid(corrected).mean() == pytest.approx(answers[kept].mean(), rel=0.02)


@pytest.fixture(scope="module")
def tables():
    random, rows = np.random.default_rng(0), 5000
    weak, first, second = random.normal(size=(3, rows)).round(2)
    specialty = random.integers(0, 30, rows)
    real = pl.DataFrame(
        {
            "weak": weak,
            "first": first,
            "second": second,
            "specialty": [f"team {i}" for i in specialty],
            "ward": [f"ward {i}" for i in (specialty * 7 + random.integers(0, 3, rows)) % 30],
            "crossed": np.where((first * second > 0) ^ (random.random(rows) < 0.05), "yes", "no"),
            "result": (0.04 * weak + random.normal(size=rows)).round(2),
        }
    )
    return real, synthetic(real)


def test_it_keeps_an_interaction_that_no_line_shows(tables):
    agrees = (pl.col("first") * pl.col("second") > 0) == (pl.col("crossed") == "yes")
    assert tables[1].select(agrees.mean()).item() > 0.88


def test_it_keeps_which_of_many_levels_go_together(tables):
    real, rows = tables
    assert rows.join(real, on=["specialty", "ward"], how="anti").height < 0.03 * len(rows)


def test_it_keeps_a_weak_correlation_whole(tables):
    real, rows = (frame.select(pl.corr("weak", "result")).item() for frame in tables)
    assert rows == pytest.approx(real, abs=0.008)


def test_balancing_leaves_a_certain_answer_alone():
    taken = np.random.default_rng(0).random((8, 6000)) < 0.15
    real = pl.DataFrame({f"drug {i}": np.where(row, "yes", "no") for i, row in enumerate(taken)})
    real = real.with_columns(several=np.where(taken.sum(axis=0) > 1, "yes", "no"))
    count = pl.sum_horizontal(pl.col("^drug.*$") == "yes")
    assert (
        synthetic(real).select(((count > 1) == (pl.col("several") == "yes")).mean()).item() > 0.99
    )


def test_answering_every_node_at_once_ends_where_the_walk_does():
    random = np.random.default_rng(0)
    variable = Variable(np.append(np.nan, np.arange(12.0)))
    decisions = plan_decisions(variable, random.integers(1, 99, 13), np.zeros((13, 0)))
    answers = random.random((500, len(decisions))) < 0.5
    for allowed in None, as_sets(random.random((500, 13)) < 0.4):
        walked = np.empty(500, np.uint8)
        decisions.walk(np.arange(500), allowed, lambda rows, nodes: answers[rows, nodes], walked)
        assert (decisions.descend(answers, allowed) == walked).all()
