from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from profiles import edited, write_profile

import manikin
from manikin import ManikinError
from manikin.cli.main import main
from manikin.cohort.base import BaseCohort
from manikin.cohort.distribution import best_guesses
from manikin.cohort.profile import holds_in, keeps_rules
from manikin.cohort.quotas import draw_codes, largest_remainder

FLAGS = "a = {}\nb = {}\nc = {}\nd = {}"


def build(path, rows, seed=1):
    return manikin.build_cohort(path, rows=rows, seed=seed).data


@pytest.fixture(scope="module")
def uveitis():
    return BaseCohort.of(manikin.open_profile("uveitis"))


def test_uveitis_has_the_papers_etiologies_and_quotas(uveitis):
    profile, base = uveitis.profile, uveitis.dataset(200, 1).table.frame
    assert (len(profile.sections["prevalences"]), base.width) == (43, 28)
    assert profile.pooled_percent == pytest.approx(107.3967)
    counts = [(base["etiology"] == name).sum() for name in profile.diagnoses]
    assert counts == [90, 34, 13, 11, 9, 8, 7, 7, 6, 3, 3, 3, 2, 2, 1, 1]


def test_a_large_uveitis_cohort_keeps_its_rules_figures_and_totals(uveitis):
    profile, table = uveitis.profile, uveitis.dataset(50_000, 1).table
    assert keeps_rules(table, profile.rules).all()
    for total in profile.totals:
        assert holds_in(table, total.holds).mean() == pytest.approx(total.share, abs=0.02)
    sarcoid = table.frame.filter(etiology="sarcoidosis", site="intermediate")
    assert (sarcoid["snowballs"] == "yes").mean() == pytest.approx(0.58, abs=0.002)
    ages = sarcoid["age"].cast(int).to_numpy()
    assert np.quantile(ages, [0.25, 0.5, 0.75]) == pytest.approx([43, 52, 67], abs=1)


@pytest.mark.parametrize("rows", [1, 7, 33, 200])
def test_small_cohorts_break_no_rule(uveitis, rows):
    for seed in range(3):
        assert keeps_rules(uveitis.dataset(rows, seed).table, uveitis.profile.rules).all()


@given(st.lists(st.integers(1, 999), min_size=1, max_size=9), st.integers(0, 500))
@settings(derandomize=True, deadline=None, max_examples=60)
def test_largest_remainder_agrees_with_whole_number_arithmetic(weights, total):
    counts, rests = zip(*(divmod(w * total, sum(weights)) for w in weights), strict=True)
    lucky = sorted(range(len(weights)), key=lambda i: -rests[i])[: total - sum(counts)]
    expected = [count + (i in lucky) for i, count in enumerate(counts)]
    assert largest_remainder(np.array(weights, float), total).tolist() == expected


def test_quotas_are_exact_within_a_diagnosis_in_spite_of_rules(tmp_path):
    rules = ['if a = "yes" then b = "yes"', 'if c = "yes" then b = "no"']
    path = write_profile(tmp_path, FLAGS, ["a = 20\nb = 50\nc = 30\nd = 10"], rules)
    for seed in range(10):
        rows = build(path, 100, seed)
        counts = rows.group_by("diagnosis").agg((pl.all() == "yes").sum()).sort("diagnosis")
        assert counts.rows() == [("A", 14, 35, 21, 7), ("B", 6, 15, 9, 3)]
        assert rows.filter(a="yes", b="no").is_empty() and rows.filter(c="yes", b="yes").is_empty()


def test_the_order_of_filling_leaves_no_correlation(tmp_path):
    features = f"{FLAGS}\nage = {{ low = 0, high = 99 }}"
    path = write_profile(tmp_path, features, ['a = 50\nb = 50\nc = 30\nd = 70\nage = "50 ± 9"'])
    ranks = build(path, 20_000).select(pl.all().rank()).with_row_index().to_numpy()
    assert np.abs(np.corrcoef(ranks.T) - np.eye(7)).max() < 0.035


def test_the_distribution_is_that_of_brute_force_fitting(tmp_path):
    """The rules form a ring, which no order of filling one column after another can serve."""
    ring = list(zip("abcd", "bcda", strict=True))
    rules = [f'if {one} = "yes" then {other} = "no"' for one, other in ring]
    wanted = [0.4, 0.3, 0.5, 0.45]
    profile = manikin.open_profile(
        write_profile(tmp_path, FLAGS, ["a = 40\nb = 30\nc = 50\nd = 45"], rules)
    )
    cells = np.array(list(product((0, 1), repeat=4)))
    expected = 1.0 - (cells & np.roll(cells, 1, axis=1)).any(axis=1)
    for _, (column, share) in product(range(300), zip(cells.T, wanted, strict=True)):
        expected *= (np.array([1 - share, share]) / np.bincount(column, expected))[column]
    codes = dict(zip("abcd", cells.T, strict=True))
    factors = [
        one.chances[0, *(codes[name] for name in one.names[1:])]
        for one in BaseCohort.of(profile).distribution
    ]
    assert np.prod(factors, axis=0) == pytest.approx(expected, abs=0.001)


def test_rules_may_compare_numbers_and_cut_their_tails(tmp_path):
    features = "age = { low = 0, high = 99 }\nonset = { low = 0, high = 99 }"
    rules = ["onset <= age", 'if diagnosis = "B" then age >= 40']
    path = write_profile(tmp_path, features, ['age = "55 ± 12"\nonset = "30 ± 10"'], rules)
    rows = build(path, 20_000)
    older = rows.filter(diagnosis="B")["age"]
    assert (rows["onset"] <= rows["age"]).all() and older.min() == 40
    assert (older.mean(), older.std(), rows["onset"].mean()) == pytest.approx((55, 12, 30), abs=0.3)


@pytest.mark.parametrize(
    ("figures", "rules", "said"),
    [
        ("a = 60\nb = 40", ['if a = "yes" then b = "yes"'], r"In A, \w cannot be .*if a = "),
        ("a = 60\nb = 40", ['if diagnosis = "B" then a = "no"'], "In B, a cannot be `60`"),
        ("a = 100\nb = 0", ['if a = "yes" then b = "yes"'], "can have no value"),
        (
            "a = 40\nb = 40",
            [f'if {x} = "yes" then {y} = "no"' for x, y in ("ab", "bc", "ca")],
            "with the figures for",
        ),
    ],
)
def test_a_contradiction_is_named(tmp_path, figures, rules, said):
    with pytest.raises(ManikinError, match=f"contradicts itself.*{said}"):
        build(write_profile(tmp_path, FLAGS, [f"{figures}\nc = 40\nd = 40"], rules), 10)


def test_figures_that_only_just_fit_are_no_contradiction(tmp_path):
    rules = ['if a = "yes" then b = "yes"']
    rows = build(write_profile(tmp_path, "a = {}\nb = {}", ["a = 40\nb = 40"], rules), 100)
    assert rows["a"].equals(rows["b"]) and (rows["a"] == "yes").sum() == 40


def test_the_best_accuracy_has_its_known_value(tmp_path):
    figures = ['diagnosis = "A"\na = 10', 'diagnosis = "B"\na = 80']
    profile = manikin.open_profile(write_profile(tmp_path, "a = {}", figures))
    distribution = BaseCohort.of(profile).distribution
    codes = draw_codes(profile, distribution, 1000, 1)
    right = best_guesses(profile, distribution, codes) == codes["diagnosis"]
    assert right.mean() == pytest.approx(0.7 * 0.9 + 0.3 * 0.8)


def test_the_command_repeats_itself_writes_a_card_and_spares_files(tmp_path, capsys):
    first, second = tmp_path / "a.csv", tmp_path / "b.csv"
    for path in (first, second):
        assert main(["cohort", "uveitis", "-o", str(path), "--seed", "3"]) == 0
    assert first.read_bytes() == second.read_bytes()
    card = (tmp_path / "a.csv.data-card.md").read_text(encoding="utf-8")
    assert all(said in card for said in ("107.4%", "model-estimated", "not been reviewed"))
    assert main(["cohort", "uveitis", "-o", str(first)]) == 2
    assert main(["cohort", "uvietis", "-o", str(first)]) == 2
    assert "Did you mean 'uveitis'" in capsys.readouterr().err
    own = edited(tmp_path, "template", "My", "Our")
    assert main(["profile", str(own), "-o", str(own), "--force"]) == 2
    assert first.read_bytes() == second.read_bytes()
