import numpy as np
import polars as pl
import pytest
from brief import SAVABLE, briefly
from clinic import clinic, synthetic

RULES = {
    "bmi": (pl.col("bmi") - pl.col("weight") / (pl.col("height") / 100) ** 2).abs() <= 0.051,
    "total": (pl.col("total") - pl.col("ward") - pl.col("drugs")).abs() < 0.005,
    "stay": pl.col("admitted") <= pl.col("discharged"),
    "pregnant": (pl.col("sex") == "F") | (pl.col("pregnant") == "no"),
    "smoker": pl.col("smoker").is_null() == (pl.col("age") < 16),
    "band": (pl.col("band") == "child") == (pl.col("age") < 18),
    "floor": pl.col("floor").n_unique().over("unit") == 1,
}


@pytest.mark.parametrize("method", SAVABLE)
@pytest.mark.parametrize("order", [1, -1])
def test_every_method_keeps_every_rule_in_either_column_order(method, order):
    real = clinic()
    rows = synthetic(
        real.select(real.columns[::order]), 4000, method=method, options=briefly(method)
    )
    kept = rows.select(rule.all().alias(name) for name, rule in RULES.items())
    assert kept.row(0, named=True) == dict.fromkeys(RULES, True)
    if method == "structural":
        return
    # Keeping them has not bent what they touch.
    for share in pl.col("admitted") == pl.col("discharged"), pl.col("pregnant") == "yes":
        assert rows.select(share.mean()).item() == pytest.approx(
            real.select(share.mean()).item(), abs=0.03
        )


@pytest.mark.parametrize("method", SAVABLE)
def test_a_users_rule_on_three_columns_is_kept(method, tmp_path):
    path = tmp_path / "schema.toml"
    path.write_text("[[rules]]\nholds = 'if sex == \"F\" then weight + height < 240'")
    women = synthetic(clinic(), method=method, options=briefly(method), schema=path).filter(sex="F")
    assert len(women) > 300 and (women["weight"] + women["height"]).max() < 240


def test_frequent_ties_and_tight_ratios_are_kept():
    random = np.random.default_rng(0)
    relapse, charge = random.integers(30, 4000, 2000), random.lognormal(9, 1.2, 2000).round()
    death = relapse + np.where(random.random(2000) < 0.4, 0, random.integers(1, 3000, 2000))
    cost = np.where(random.random(2000) < 0.1, 0, charge * random.normal(0.6, 0.01, 2000)).round()
    rows = synthetic(
        pl.DataFrame({"relapse": relapse, "end": death, "charge": charge, "cost": cost})
    )
    assert (rows["relapse"] == rows["end"]).mean() == pytest.approx(0.4, abs=0.04)
    assert (rows["cost"] == 0).mean() == pytest.approx(0.1, abs=0.03)
    paid = rows.filter(pl.col("cost") > 0)
    assert (paid["cost"] / paid["charge"]).is_between(0.56, 0.64).mean() > 0.99
