import numpy as np
import polars as pl
import pytest
from causal import confounded
from clinic import clinic
from referrals import referrals

import manikin
from manikin.cli.main import main
from manikin.evaluation.models import fit_logistic
from manikin.runtime.errors import ManikinError

REAL = referrals(8000, 0)
YES = pl.col("referred") == "yes"


def fair(fairness, frame=REAL, target="referred", **roles):
    settings = {"options": {"fairness": fairness}, "target": target, "protected": "sex", **roles}
    return manikin.fit(frame, method="causal", seed=1, **settings)


def gap(rows, outcome=YES):
    return np.ptp(rows.group_by("sex").agg(outcome.mean().alias("mean"))["mean"].to_numpy())


def effects(rows):
    """On the log-odds of referral: of being male, of ten hours, and of ten points of need."""
    terms = rows.select(pl.col("sex") == "male", pl.col("hours", "need") / 10).to_numpy()
    return fit_logistic(terms, rows.select(YES).to_series().to_numpy())[0][1:]


def test_without_fairness_every_effect_is_kept():
    assert effects(fair("none").sample(30_000, seed=1)) == pytest.approx([1.2, 1, 1.5], abs=0.25)


def test_unawareness_removes_the_direct_effect_and_leaves_the_proxy():
    rows = fair("unawareness").sample(30_000, seed=1)
    assert abs(effects(rows)[0]) < 0.15 and gap(rows) > 0.2


def test_parity_closes_the_gap_and_keeps_the_rate_and_the_fair_cause(tmp_path):
    fair("parity").save(tmp_path / "model")
    model = manikin.load(tmp_path / "model")
    rows = model.sample(30_000, seed=1)
    assert gap(rows) < 0.03 < 0.3 < gap(REAL)
    assert rows.select(YES.mean()).item() == pytest.approx(
        REAL.select(YES.mean()).item(), abs=0.025
    )
    assert effects(rows)[2] > 1
    assert "sex -> referred, hours -> referred." in " ".join(model.protections())


def test_parity_levels_what_a_weak_cause_leaves_even_of_a_number():
    tilted = REAL.with_columns(need=pl.col("need") + 3 * (pl.col("sex") == "male"))
    noise = np.random.default_rng(1).normal(0, 3, len(REAL)).round()
    real = tilted.drop("referred").with_columns(dose=pl.col("need") + noise)
    rows = fair("parity", real, "dose").sample(30_000, seed=1)
    assert gap(rows, pl.col("dose")) < 1 < 2.5 < gap(real, pl.col("dose"))
    assert rows.select(pl.corr("need", "dose")).item() > 0.85


def test_conditional_fairness_leaves_only_the_explained_gap():
    found = effects(fair("conditional", explained_by="hours").sample(30_000, seed=1))
    assert abs(found[0]) < 0.25 and found[1] > 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"fairness": "parity", "target": None}, "Give --target and --protected"),
        ({"fairness": "conditional"}, "--explained-by"),
        ({"fairness": "parity", "target": "refered"}, "Did you mean 'referred'"),
        ({"fairness": "equal"}, "An option of causal is wrong"),
    ],
)
def test_fairness_says_what_it_lacks(settings, cause):
    with pytest.raises(ManikinError, match=cause):
        fair(frame=REAL.head(200), **settings)


def test_an_intervention_recovers_the_effect_that_choosing_rows_reverses():
    real = pl.DataFrame(confounded(np.random.default_rng(2), 20_000))
    model = manikin.fit(real.with_columns(pl.col(pl.Float64).round(1)), method="causal", seed=1)
    off, on = (model.sample(100_000, do={"drug": one}, seed=1) for one in (0, 1))
    assert on["outcome"].mean() - off["outcome"].mean() == pytest.approx(-6, rel=0.1)
    assert on["drug"].min() == 1 and abs(on["severity"].mean()) < 0.05
    off, on = (model.sample(10_000, where={"drug": one}, seed=1) for one in (0, 1))
    assert on["outcome"].mean() > off["outcome"].mean() + 2


@pytest.fixture(scope="module")
def model():
    return manikin.fit(clinic(), method="causal", seed=1)


def test_an_intervention_keeps_the_rules_and_leaves_its_causes_alone(model):
    rows = model.sample(4000, do=["pregnant=no", "weight=90..100"], seed=1)
    assert (rows["sex"] == "F").mean() == pytest.approx((clinic()["sex"] == "F").mean(), abs=0.035)
    assert rows["height"].mean() == pytest.approx(clinic()["height"].mean(), abs=1.5)
    assert rows["weight"].is_between(90, 100).all()
    assert ((rows["bmi"] - rows["weight"] / (rows["height"] / 100) ** 2).abs() < 0.051).all()


def test_a_date_that_follows_another_can_be_set(model):
    rows = model.sample(500, do="discharged=2022-06", seed=1)
    assert (rows["discharged"].dt.month() == 6).all()
    assert (rows["admitted"] <= rows["discharged"]).all()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"do": "bmi=30"}, "A rule works 'bmi' out"),
        ({"do": "age=400"}, "no such value"),
        ({"do": "sex=F", "where": "sex=M"}, "both set and chosen"),
    ],
)
def test_an_impossible_intervention_is_refused(settings, cause, model):
    with pytest.raises(ManikinError, match=cause):
        model.sample(10, seed=1, **settings)


def test_do_on_the_command_line_needs_a_causal_model(model, tmp_path, capsys):
    command = ["sample", str(tmp_path / "model"), "-o", str(tmp_path / "rows.csv"), "--do", "sex=M"]
    manikin.fit(clinic(200), method="independent", seed=1).save(tmp_path / "model")
    assert main(command) == 2 and "--method causal" in capsys.readouterr().err
    model.save(tmp_path / "model")
    assert main([*command, "--seed", "1"]) == 0
    assert set(pl.read_csv(tmp_path / "rows.csv")["sex"]) == {"M"}
