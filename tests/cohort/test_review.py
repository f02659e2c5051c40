import json

import numpy as np
import polars as pl
import pytest
from profiles import write_ratings
from sklearn.metrics import cohen_kappa_score

import manikin
from manikin import ManikinError
from manikin.cli.main import main
from manikin.cohort.ratings import sample_rows
from manikin.evaluation.ratings import ordinal_alpha, weighted_kappa

ROWS = pl.DataFrame(
    {
        "diagnosis": ["type A"] * 4 + ["type B"] * 4,
        "sex": ["female", "male"] * 4,
        "age": range(40, 48),
        "severity": ["mild"] * 8,
        "admitted": ["no"] * 8,
    }
)


def fix(rating="poor", **corrections):
    return {"rating": rating, "corrections": corrections}


def test_a_stratified_sample_is_seeded_shuffled_and_has_every_class():
    frame = pl.DataFrame({"class": ["a"] * 900 + ["b"] * 98 + ["c", "d"]})
    rows = sample_rows(frame, 50, "class", 1)
    assert np.array_equal(rows, sample_rows(frame, 50, "class", 1)) and len(set(rows)) == 50
    assert frame[rows]["class"].sort().rle().struct["len"].to_list() == [43, 5, 1, 1]
    assert not frame[rows]["class"].is_sorted()
    assert set(rows) != set(sample_rows(frame, 50, "class", 2))


def test_alpha_has_krippendorffs_published_value():
    """The four observers and twelve units of his "Computing Krippendorff's Alpha-Reliability"."""
    units = ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11"]
    counts = np.array([[unit.count(mark) for mark in "12345"] for unit in units])
    assert ordinal_alpha(counts) == pytest.approx(0.815, abs=0.0005)


def test_kappa_agrees_with_scikit_learn():
    random = np.random.default_rng(1)
    first = random.integers(3, size=80)
    second = np.where(random.random(80) < 0.6, first, random.integers(3, size=80))
    expected = cohen_kappa_score(first, second, weights="linear")
    assert weighted_kappa(first, second) == pytest.approx(expected)


def test_merging_keeps_the_accepted_and_corrected_rows(tmp_path):
    one = {1: "good", 2: "good", 3: fix(age="50"), 4: fix(age="60"), 5: fix(admitted="yes")}
    two = {1: "excellent", 2: "poor", 3: "good", 4: fix(age="61"), 6: fix(age="500")}
    two[7] = {"rating": "poor", "flags": ["sex"], "comment": "<script>odd</script>"}
    files = [write_ratings(tmp_path, ROWS, *own) for own in (("one", one), ("two", two))]
    result = manikin.merge_ratings(ROWS, files, tmp_path / "out", profile="template")
    assert result.data["age"].to_list() == [40, 50]
    assert pl.read_csv(tmp_path / "out/base.csv").equals(result.data)
    share, agreement = result.findings
    assert share.value == pytest.approx(2 / 7) and agreement.status == "measured"
    assert share.interval == pytest.approx((0.082, 0.641), abs=0.001)
    tables = {detail.title: detail.rows for detail in share.details}
    assert tables["Poor ratings by diagnosis"][0][:3] == ("type B", 3, "100.0%")
    assert tables["Fields at fault"][0] == ("age", 4, 0, 4)
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;odd" in page and "<script>" not in page


def test_one_rater_gives_no_agreement(tmp_path):
    file = write_ratings(tmp_path, ROWS, "one", {1: "good", 2: "poor"})
    assert manikin.merge_ratings(ROWS, file).findings[1].status == "skipped"


def test_ratings_that_do_not_belong_are_refused(tmp_path):
    file = write_ratings(tmp_path, ROWS, "one", {1: "good"})
    (tmp_path / "cut.json").write_text(file.read_text()[:-9])
    (tmp_path / "new.json").write_text(json.dumps({"version": 2}))
    for data, files, said in (
        (ROWS.reverse(), [file], "rates another table"),
        (ROWS, [file, file], "same rater"),
        (ROWS, [tmp_path / "cut.json"], "not a ratings file"),
        (ROWS, [tmp_path / "new.json"], "newer"),
        (ROWS, [write_ratings(tmp_path, ROWS, "far", {9: "good"})], "rates another table"),
        (ROWS, [write_ratings(tmp_path, ROWS, "none", {})], "No patient is rated"),
    ):
        with pytest.raises(ManikinError, match=said):
            manikin.merge_ratings(data, files)


def test_merging_never_writes_over_its_input(tmp_path):
    ROWS.write_csv(base := tmp_path / "base.csv")
    file = write_ratings(tmp_path, ROWS, "one", {1: "good"})
    assert main(["review", str(base), str(file), "-o", str(tmp_path), "--force"]) == 2
    assert main(["review", str(base), str(file), "-o", str(tmp_path / "out")]) == 0
    assert pl.read_csv(base).equals(ROWS)
