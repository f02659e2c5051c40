from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest
from registry_export import KEY

import manikin

KEYS = "age", "sex", "postcode"


def visits(patients=300, each=1):
    random = np.random.default_rng(0)
    people = pl.DataFrame(
        {
            "patient_id": np.arange(patients) + 1000,
            "age": random.integers(20, 85, patients),
            "sex": random.choice(["F", "M"], patients),
            "postcode": random.choice(["LS6 2AB", "LS7 1AA", "RG1 4QT", "BA1 1AA"], patients),
            "diagnosis": ["kuru", *random.choice(["asthma", "gout"], patients - 1)],
        }
    )
    rows = pl.concat(people.with_columns(pl.col("age") + visit) for visit in range(each))
    return rows.with_columns(weight=np.r_[400, random.normal(80, 12, len(rows) - 1)].round(1))


@pytest.fixture
def key(tmp_path):
    (tmp_path / "key").write_text(KEY)
    return tmp_path / "key"


def group_sizes(frame):
    looks = defaultdict(set)
    for patient, *look in frame.select("patient_id", *KEYS).rows():
        looks[patient].add(tuple(look))
    return list(Counter(map(frozenset, looks.values())).values())


@pytest.mark.parametrize("each", [1, 3])
def test_the_risk_is_what_counting_by_hand_gives(key, each):
    result = manikin.deidentify(visits(each=each), key_file=key)
    sizes, risk = group_sizes(result.data), result.findings["reidentification_risk"]
    assert risk.value == pytest.approx(len(sizes) / 300)
    assert risk.details[0].rows[0][1:5] == (", ".join(KEYS), 300, 1, sizes.count(1) / 300)


@pytest.mark.parametrize(("k", "each"), [(5, 1), (5, 3), (20, 2)])
def test_k_holds_by_patient_and_each_cell_covers_the_truth(key, k, each):
    real = visits(each=each)
    eroded = manikin.deidentify(real, key_file=key, erode=True, k=k).data
    assert k <= min(group_sizes(eroded)) < 2 * k
    for age, cell in zip(real["age"], eroded["age"].cast(pl.String), strict=True):
        assert int(cell.split()[0]) <= age <= int(cell.split()[-1])


def test_outliers_and_rare_labels_go_and_the_loss_is_measured(key):
    real = visits()
    result = manikin.deidentify(real, key_file=key, erode=True)
    eroded, losses = result.data, result.findings["erosion_loss"].details[0].rows
    assert eroded["diagnosis"].to_list() == ["*", *real["diagnosis"][1:]]
    assert eroded["weight"].max() == real["weight"].sort()[-5]
    change = np.sqrt(((eroded["weight"] - real["weight"]) ** 2).mean()) / real["weight"].std(ddof=0)
    assert {row[0]: row[3] for row in losses}["weight"] == pytest.approx(change)
    assert (eroded["weight"] != real["weight"]).mean() > 0.9
    coarser = manikin.deidentify(real, key_file=key, erode=True, k=50)
    assert coarser.findings["erosion_loss"].value > result.findings["erosion_loss"].value


def test_a_value_that_many_have_gets_no_noise(key):
    real = visits().with_columns(units=pl.Series([0] * 200 + list(range(100, 200))))
    units = manikin.deidentify(real, key_file=key, erode=True).data["units"]
    assert units[:200].sum() == 0
    assert (units[200:] != real["units"][200:]).mean() > 0.7


def test_relocation_moves_some_patients_and_keeps_each_places_count(key):
    real = visits()
    districts = real["postcode"].str.head(3)
    moved = manikin.deidentify(real, key_file=key, erode=True, keys="postcode", relocate=0.2).data
    assert 0.08 < (moved["postcode"] != districts).mean() <= 0.2
    assert Counter(moved["postcode"]) == Counter(districts)


def test_eroded_rows_are_never_called_synthetic(key, tmp_path):
    manikin.deidentify(visits(), tmp_path / "out", key_file=key, erode=True)
    card = (tmp_path / "out/release/data-card.md").read_text()
    page = (tmp_path / "out/report.html").read_text().split("</style>")[1]
    assert "Eroded real data" in card
    assert "synthetic" not in (card + page + (tmp_path / "out/report.json").read_text()).lower()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"erode": True, "k": 1}, "under 2"),
        ({"erode": True, "k": 400}, "fewer"),
        ({"k": 5}, "--erode"),
    ],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(manikin.ManikinError, match=message):
        manikin.deidentify(visits(), **settings)
