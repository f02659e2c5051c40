import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from manikin.evaluation.disclosure.estimates import (
    Estimate,
    chance_hits,
    exposure,
    flagged,
    pool,
    ranking,
    success,
)
from manikin.evaluation.scales import Scale


def test_the_auc_counts_ties_half():
    random = np.random.default_rng(0)
    members, controls = random.integers(1, 5, 300), random.integers(0, 5, 70)
    expected = roc_auc_score(np.arange(370) < 300, np.concatenate([members, controls]))
    assert ranking(members, controls).members == pytest.approx(expected)


@pytest.mark.parametrize(("members", "controls"), [(400, 400), (1000, 100), (100, 1000)])
def test_intervals_cover_the_control_when_nothing_leaks(members, controls):
    random, misses = np.random.default_rng(0), np.zeros(3)
    is_member = np.arange(members + controls) < members
    for _ in range(400):
        scores = random.random(len(is_member))
        hit = flagged(scores, is_member, 0.01)
        estimates = (
            ranking(scores[is_member].round(1), scores[~is_member].round(1)),
            success(scores[is_member] < 0.2, scores[~is_member] < 0.2, guess=0),
            exposure(hit[is_member].sum(), members, hit[~is_member].sum(), controls, members),
        )
        misses += [not e.low <= e.controls <= e.high + 1e-12 for e in estimates]
    assert (misses / 400 < 0.08).all()
    assert (misses[:2] / 400 > 0.02).all()


@pytest.mark.parametrize(("seen", "among", "people"), [(3, 500, 2000), (40, 100, 50), (1, 9, 9)])
def test_chance_hits_are_beta_binomial_quantiles(seen, among, people):
    assert chance_hits(seen, among, people) == (
        stats.betabinom.ppf(0.025, people, seen, among - seen + 1),
        stats.betabinom.ppf(0.975, people, seen + 1, among - seen),
    )


def test_no_hit_is_certain_only_if_everyone_was_looked_at():
    assert exposure(0, 300, 0, 60, of=300).high == 0
    assert exposure(0, 300, 0, 60, of=30_000).high == pytest.approx(0.0126, abs=1e-4)


def test_ties_with_controls_are_never_flagged():
    scores, is_member = np.array([5.0, 3, 3, 3, 3, 1]), np.arange(6) < 3
    assert flagged(scores, is_member, 0.01).tolist() == [True] + [False] * 5
    assert not flagged(scores, is_member, 0.01, floor=9).any()


def test_pooling_gives_students_interval_widened_for_a_second_look():
    rates = np.array([0.2, 0.3, 0.25, 0.4, 0.35])
    pooled = pool([Estimate(rate, 0, 1, 0.1, 0) for rate in rates], Scale.EXCESS)
    margin = stats.t.ppf(0.975, 4) * stats.sem(rates) * 2.178 / 1.96
    assert (pooled.low, pooled.high) == pytest.approx((0.3 - margin, 0.3 + margin), abs=1e-4)
