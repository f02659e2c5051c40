"""Each fidelity and usefulness metric moves the right way when the data is damaged."""

from dataclasses import replace
from functools import cache

import polars as pl
import pytest
from ward import NAMES, ROLES, RULES, compare, findings, shifted, shuffled, ward, without_a_class

REAL, FRESH = ward(900, 1), ward(900, 2)
MODELLED = replace(ROLES, covariates=("age", "smoker"))
DAMAGE = {
    "none": FRESH,
    "shuffled": shuffled(FRESH),
    "shifted": shifted(FRESH),
    "dropped class": without_a_class(FRESH),
    "new class": FRESH.with_columns(pl.col("unit").replace({"B": "Z"})),
    "emptied": FRESH.with_columns(weight=pl.when(pl.col("age") > 60).then("weight")),
    "copied": REAL,
    "one column changed": REAL.with_columns(pl.col("days") + 1),
}
# The damage, and the least that it must add to the figure (or, if negative, take from it).
EXPECTED = {
    "column_distance": ("shifted", 0.05),
    "pair_distance": ("shuffled", 0.04),
    "detection_auc": ("shuffled", 0.3),
    "detection_logistic": ("shifted", 0.3),
    "detection_svm": ("shuffled", 0.3),
    "broken_rules": ("shuffled", 0.05),
    "missing_values": ("emptied", 0.04),
    "unseen_values": ("new class", 0.2),
    "rare_group_coverage": ("dropped class", -0.2),
    "kolmogorov_smirnov": ("shifted", 0.1),
    "chi_squared": ("dropped class", 0.05),
    "kullback_leibler": ("dropped class", 0.1),
    "jensen_shannon": ("dropped class", 0.01),
    "wasserstein": ("shifted", 0.1),
    "entropy": ("dropped class", 0.05),
    "correlation_similarity": ("shuffled", -0.05),
    "discrete_pair_divergence": ("shuffled", 0.02),
    "continuous_pair_divergence": ("shuffled", 0.1),
    "voas_williamson": ("shuffled", 3),
    "pmse": ("shifted", 0.05),
    "s_pmse": ("shifted", 10),
    "network_likelihood": ("shuffled", -0.01),
    "network_log_likelihood": ("shuffled", -0.2),
    "mixture_log_likelihood": ("shuffled", -1),
    "support_rules": ("shuffled", -0.3),
    "pca_view": ("shuffled", 0.1),
    "tsne_view": ("shifted", 0.1),
    "duplicates": ("copied", 0.99),
    "duplicates_minus_one": ("one column changed", 0.99),
    "record_linkage": ("copied", 0.99),
    "kernel_mmd": ("shifted", 0.05),
    "gower_distance": ("shuffled", 0.02),
    "matrix_distance": ("shifted", 0.05),
    "euclidean_distance": ("copied", -0.5),
    "cosine_distance": ("shifted", 0.01),
    "train_on_synthetic": ("shuffled", 0.2),
    "table_one": ("shifted", 0.1),
    "coefficient_overlap": ("shuffled", -0.4),
    "kaplan_meier": ("shifted", 0.1),
    "hazard_ratios": ("shuffled", -0.4),
    "same_dataset_ratio": ("shuffled", 1),
    "cross_dataset_validation": ("shuffled", 0.2),
}


@cache
def audited(damage):
    wanted = [name for name, (its, _) in EXPECTED.items() if damage in (its, "none")]
    return findings(compare(REAL, DAMAGE[damage], roles=MODELLED, rules=RULES), *wanted)


@pytest.mark.parametrize("name", NAMES)
def test_damage_moves_the_figure(name):
    damage, change = EXPECTED[name]
    moved = audited(damage)[name].value - audited("none")[name].value
    assert moved > change if change > 0 else moved < change


@pytest.mark.parametrize("name", ["detection_auc", "detection_logistic", "detection_svm"])
def test_a_detector_names_the_column_that_gives_the_data_away(name):
    older = FRESH.with_columns(pl.col("weight") + 12)
    found = findings(compare(REAL, older), name)[name]
    assert found.details[0].rows[0][0] == "weight"
    assert "weight" in found.reason


def test_lost_effects_are_counted():
    assert audited("none")["hazard_ratios"].reason.endswith("2 of 2.")
    assert audited("shuffled")["hazard_ratios"].reason.endswith("0 of 2.")


def test_no_broken_rule_in_a_whole_table_is_certain():
    assert audited("none")["broken_rules"].interval == (0, 0)
    assert audited("shuffled")["broken_rules"].interval[0] > 0.05


def test_a_lost_rare_category_is_named():
    assert audited("dropped class")["rare_group_coverage"].details[0].rows == (("unit", "D"),)
