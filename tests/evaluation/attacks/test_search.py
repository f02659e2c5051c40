import numpy as np
import pytest
from auditing import measured, planted
from leaks import copy
from scipy.spatial.distance import cdist

from manikin.evaluation.attacks.agreement import heaviest, rounded
from manikin.evaluation.attacks.search import nearest, nearest_without


@pytest.mark.parametrize("pool_rows", [7, 33, 1000])
def test_neighbours_agree_with_brute_force_across_blocks(pool_rows):
    random = np.random.default_rng(0)
    queries, pool = (random.normal(size=(n, 6)).astype(np.float32) for n in (90, pool_rows))
    distances, rows = nearest(queries, np.array_split(pool, 3), 5)
    exact = cdist(queries, pool)
    assert distances == pytest.approx(np.sort(exact)[:, :5], abs=1e-3)
    assert (rows == np.argsort(exact)[:, :5]).all()


def test_a_pool_that_is_too_small_repeats_its_last_row():
    _, rows = nearest(np.zeros((1, 1), np.float32), [np.array([[2], [1]], np.float32)], 4)
    assert rows.tolist() == [[1, 0, 0, 0]]


def test_a_patient_is_never_their_own_neighbour():
    points = np.random.default_rng(0).normal(size=(200, 3)).astype(np.float32)
    owners = np.arange(200) // 4
    exact = np.where(owners[:, None] == owners, np.inf, cdist(points, points))
    assert (
        nearest(points, np.array_split(points, 3), 2, owners)[1] == np.argsort(exact)[:, :2]
    ).all()


def test_an_unknown_column_plays_no_part():
    random = np.random.default_rng(0)
    queries, pool = (random.normal(size=(n, 5)).astype(np.float32) for n in (80, 300))
    spans = [slice(0, 1), slice(2, 5)]
    for span, rows in zip(
        spans, nearest_without(queries, np.array_split(pool, 2), spans), strict=True
    ):
        exact = cdist(*(np.delete(points, span, axis=1) for points in (queries, pool)))
        assert exact[np.arange(80), rows] ** 2 == pytest.approx(exact.min(1) ** 2, abs=1e-3)


@pytest.mark.parametrize(("width", "pool_rows"), [(3, 40_000), (60, 300)])
def test_the_heaviest_agreements_are_those_of_brute_force(width, pool_rows):
    random = np.random.default_rng(0)
    pool = random.integers(9, size=(width, pool_rows)).astype(np.uint8)
    queries, owners = pool[:, :50], np.arange(50) // 2
    weights = rounded(random.uniform(0, 12, queries.shape))
    exact = ((queries[:, :, None] == pool[:, None]) * weights[:, :, None]).sum(axis=0)
    assert (heaviest(queries, weights, pool, 1)[:, 0] == exact.max(axis=1)).all()
    others = np.where(owners[:, None] == owners, 0, exact[:, :50])
    assert (heaviest(queries, weights, queries, 3, owners) == -np.sort(-others)[:, :3]).all()


def test_the_cosine_table_follows_the_records_known():
    table = measured(planted(copy, rows=2000, held=2000), "membership_cosine")
    known, precision, recall = zip(*table["membership_cosine"].details[-1].rows, strict=True)
    assert known == (100, 1000, 2000)
    assert precision[-1] > 0.9
    assert recall[-1] == 1
