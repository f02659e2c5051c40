"""The figures equal SciPy's, or those of a slow and plain calculation."""

from collections import Counter
from itertools import combinations, permutations

import numpy as np
import polars as pl
import pytest
from scipy import spatial, stats
from ward import by_column, compare, finding, findings, shuffled, ward

from manikin.evaluation.comparison import Roles

REAL, OTHER = ward(400, 1), shuffled(ward(330, 2))
NUMBERS = ["age", "diastolic", "systolic", "weight", "days"]
LABELS = ["sex", "smoker", "unit", "died"]


@pytest.fixture(scope="module")
def found():
    return findings(compare(REAL, OTHER))


def counts(*names):
    tallies = [Counter(frame[list(names)].rows()) for frame in (REAL, OTHER)]
    return np.array([[tally[cell] for cell in tallies[0] | tallies[1]] for tally in tallies])


@pytest.mark.parametrize("name", NUMBERS)
def test_numbers(found, name):
    real, other = (frame[name].drop_nulls().to_numpy() for frame in (REAL, OTHER))
    test = stats.ks_2samp(real, other)
    statistic, _, chance = by_column(found["kolmogorov_smirnov"])[name]
    assert statistic == pytest.approx(test.statistic)
    assert chance == pytest.approx(test.pvalue, abs=0.04)
    moved = stats.wasserstein_distance(real, other) / real.std()
    assert by_column(found["wasserstein"])[name][0] == pytest.approx(moved)


@pytest.mark.parametrize("name", LABELS)
def test_categories(found, name):
    real, other = both = counts(name)
    test = stats.chi2_contingency(both, correction=False)
    assert by_column(found["chi_squared"])[name][1:] == pytest.approx((test.statistic, test.pvalue))
    expected = {
        "kullback_leibler": stats.entropy(real, other),
        "jensen_shannon": spatial.distance.jensenshannon(real, other, base=2) ** 2,
        "entropy": abs(stats.entropy(real, base=2) - stats.entropy(other, base=2)),
        "column_distance": np.abs(real / real.sum() - other / other.sum()).sum() / 2,
    }
    for metric, value in expected.items():
        assert by_column(found[metric])[name][0] == pytest.approx(value, abs=1e-6)


def test_the_spread_over_columns(found):
    values = [row[0] for row in by_column(found["jensen_shannon"]).values()]
    (spread,) = found["jensen_shannon"].details[0].rows
    assert spread == pytest.approx((min(values), np.mean(values), max(values), np.std(values)))


def test_pairs_of_categories():
    found = findings(compare(REAL[LABELS], OTHER[LABELS], roles=Roles()))
    for pair in combinations(LABELS, 2):
        real, other = both = counts(*pair)
        test = stats.chi2_contingency(both, correction=False)
        expected = {
            "pair_distance": np.abs(real / real.sum() - other / other.sum()).sum() / 2,
            "discrete_pair_divergence": stats.entropy(real, other),
            # Pearson's statistic allows for chance in both tables, and this in one.
            "voas_williamson": test.statistic / test.dof * both.sum() / real.sum(),
        }
        for metric, value in expected.items():
            assert by_column(found[metric])[" with ".join(pair)][0] == pytest.approx(value, 1e-4)


def test_correlations_of_each_kind(found):
    correlations = by_column(found["correlation_similarity"])
    weighed = REAL.drop_nulls("weight")
    table = stats.contingency.crosstab(REAL["sex"], REAL["smoker"]).count
    expected = {
        "age with diastolic": stats.pearsonr(REAL["age"], REAL["diastolic"]).statistic,
        "sex with smoker": stats.contingency.association(table),
        "sex with weight": stats.pearsonr(weighed["sex"] == "male", weighed["weight"]).statistic,
    }
    for pair, value in expected.items():
        assert correlations[pair][0] == pytest.approx(value, abs=0.005)


def test_distances_between_rows():
    frames = [frame[["age", "days", "sex"]] for frame in (REAL, OTHER)]
    found = findings(compare(*frames, roles=Roles()))
    real, other = (frame.to_dummies("sex").to_numpy().astype(float) for frame in frames)
    cosine = spatial.distance.cdist(other, real, "cosine")
    assert found["cosine_distance"].value == pytest.approx(cosine.mean())

    spread = [*real[:, :2].std(axis=0), 1, 1]
    straight = spatial.distance.cdist(other / spread, real / spread)
    assert found["matrix_distance"].value == pytest.approx(straight.mean(), 1e-4)
    assert found["euclidean_distance"].value == pytest.approx(straight.min(axis=1).mean(), 1e-3)

    ordered = np.sort(real, axis=0)
    gaps = np.minimum(np.abs(other[:, None] - real) / (ordered[-5] - ordered[4]), 1)[..., :3]
    assert found["gower_distance"].value == pytest.approx(
        gaps.mean(axis=2).min(axis=1).mean(), 1e-3
    )


def test_association_rules(found):
    def rules(frame):
        rows = [set(row.items()) for row in frame[LABELS].iter_rows(named=True)]
        items, kept = set().union(*rows), set()
        for *given, then in (*permutations(items, 2), *permutations(items, 3)):
            both = sum({*given, then} <= row for row in rows)
            if both >= 0.2 * len(rows) and both >= 0.5 * sum({*given} <= row for row in rows):
                kept.add((frozenset(given), then))
        return kept

    real, other = rules(REAL), rules(OTHER)
    shared = len(real & other)
    assert found["support_rules"].details[0].rows == (
        ("Real", len(real), shared / len(real)),
        ("Synthetic", len(other), shared / len(other)),
    )


def test_duplicates_see_through_spelling_and_row_order():
    near = REAL[40:60].with_columns(pl.col("days") + 1)
    mixed = pl.concat([OTHER[:50], REAL[:30].reverse(), near]).cast({"age": pl.Float64})
    found = findings(compare(REAL, mixed), "duplicates", "duplicates_minus_one")
    assert (found["duplicates"].value, found["duplicates_minus_one"].value) == (0.3, 0.5)
    assert found["duplicates_minus_one"].details[0].rows[0] == ("days", "50.0%")


def test_linkage_counts_pairs_and_patients():
    keys = ["age", "sex", "diastolic"]
    joined = REAL.with_row_index().join(OTHER, on=keys)
    found = finding("record_linkage", REAL, OTHER, roles=Roles(keys=tuple(keys)))
    assert found.details[0].rows[-1] == ("+ diastolic", len(joined), joined["index"].n_unique())


def test_a_question_mark_is_a_missing_value():
    asked = REAL.with_columns(pl.col("weight").cast(pl.String).fill_null("?"))
    found = finding("missing_values", asked, asked[:300])
    missing = [frame["weight"].null_count() for frame in (REAL, REAL[:300])]
    assert found.reason == "Missing cells: {} real, {} synthetic.".format(*missing)
