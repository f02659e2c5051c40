import numpy as np
import polars as pl
import pytest
from clinic import clinic, synthetic
from referrals import referrals

import manikin
from manikin.encoding.variables import EncodedRows, Variable
from manikin.evaluation.comparison import Roles
from manikin.generators.bayesnet import Bayesnet
from manikin.generators.copula import Copula
from manikin.generators.ladder import LEVELS, level_of
from manikin.generators.registry import METHODS
from manikin.generators.smote import Smote
from manikin.runtime.errors import ManikinError
from manikin.studies.choosing import Choice
from manikin.studies.inputs import open_input
from manikin.synthesis.fitting import fit_model


def labelled(*columns, patients=None):
    variables = [Variable(np.full(int(one.max()) + 1, np.nan)) for one in columns]
    return EncodedRows(variables, np.array(columns, np.uint8), [None] * len(columns), patients)


def smoted(frame, target=None):
    opened = open_input(frame)
    generator = Choice("smote", roles=Roles(target)).generator(opened.dataset)
    return fit_model(opened.dataset, generator, opened.storages, 1)


def test_every_level_has_a_method():
    found = {level_of(name, rules).split(" (")[0].lower() for name in METHODS for rules in (0, 1)}
    assert found == set(LEVELS)


@pytest.mark.parametrize(
    ("purpose", "method", "level"),
    [
        ("structure", "structural", "Structural (1 of 6"),
        ("testing", "independent", "Plausible (3 of 6"),
        ("teaching", "copula", "Multivariate plausible (4 of 6"),
    ],
)
def test_a_purpose_picks_the_lowest_rung_which_passes_and_is_on_the_card(
    purpose, method, level, tmp_path
):
    result = manikin.synthesize(referrals(4000, 0), tmp_path / "out", purpose=purpose, seed=1)
    assert (result.model.generator.name, result.verdict) == (method, "pass")
    assert level in (tmp_path / "out/release/data-card.md").read_text()


def test_the_usual_purpose_gets_boosted_and_a_named_method_wins():
    dataset = open_input(referrals(50, 0)).dataset
    assert Choice().generator(dataset).name == "boosted"
    assert Choice("cart", purpose="testing").generator(dataset).name == "cart"
    with pytest.raises(ManikinError, match="Did you mean 'testing'"):
        manikin.fit(referrals(50, 0), purpose="tseting")


def test_structural_keeps_a_range_and_labels_but_not_their_shares():
    random = np.random.default_rng(0)
    real = pl.DataFrame(
        {
            "stay": random.exponential(10, 3000).round(1),
            "ward": random.choice(["big", "small"], 3000, p=[0.95, 0.05]),
        }
    )
    rows = synthetic(real, method="structural")
    assert (rows["ward"] == "small").mean() == pytest.approx(0.5, abs=0.05)
    assert rows["stay"].median() > 2.5 * real["stay"].median()
    assert rows["stay"].is_between(0, real["stay"].max()).all()


@pytest.mark.parametrize("hidden", [-0.9, 0.0, 0.5])
def test_the_copula_finds_the_correlation_behind_two_yes_or_no_columns(hidden):
    scores = np.random.default_rng(0).multivariate_normal(
        [0, 0], [[1, hidden], [hidden, 1]], 20_000
    )
    fitted = Copula().fit(labelled(*(scores > [0.8, -0.3]).T), 1)
    assert fitted.slopes[1, 0] == pytest.approx(hidden, abs=0.04)


def test_empty_cells_do_not_bend_the_copulas_correlation():
    random = np.random.default_rng(0)
    first, second = random.multivariate_normal([50, 50], [[100, -70], [-70, 100]], 4000).round().T
    real = pl.DataFrame({"a": first, "b": second})
    real = real.select(pl.when(pl.Series(random.random(4000) < 0.6)).then(pl.all()).name.keep())
    rows = synthetic(real.with_columns(site=pl.lit("one")), method="copula").drop_nulls()
    assert rows.select(pl.corr("a", "b")).item() == pytest.approx(-0.7, abs=0.06)


def test_the_network_finds_two_parents_and_passes_over_noise():
    random = np.random.default_rng(0)
    first, noise, second = random.integers(0, 2, (3, 4000))
    child = (first & second) ^ (random.random(4000) < 0.1)
    nodes = Bayesnet().fit(labelled(first, noise, second, child), 1).nodes
    assert [sorted(p.source for p in node.parents) for node in nodes] == [[], [], [], [0, 2]]
    assert nodes[3].table[:, 1] == pytest.approx([0.1, 0.1, 0.1, 0.9], abs=0.04)


def test_a_cell_of_few_patients_leaves_no_trace_in_the_network():
    parent = np.repeat([0, 1, 2], [500, 500, 40])
    patients = np.minimum(np.arange(1040), 1000)  # the last 40 rows are one patient's
    node = Bayesnet().fit(labelled(parent, parent > 0, patients=patients), 1).nodes[1]
    assert node.table[:, 1] == pytest.approx([0, 1, 540 / 1040], abs=0.02)


def test_smote_evens_out_the_classes_and_stays_within_them():
    real = referrals(2000, 0).with_columns(rare=pl.when(pl.col("need") > 65).then(1).otherwise(0))
    rows = smoted(real, "rare").sample(seed=1)
    assert rows["rare"].mean() == pytest.approx(0.5, abs=0.05)
    assert (rows.filter(rare=1)["need"] > 60).all()
    with pytest.raises(ManikinError, match="cannot rebalance"):
        smoted(real, "hours")


def test_smote_keeps_the_rules_and_the_margins():
    real = clinic()
    rows = smoted(real).sample(seed=1)
    assert rows.schema == real.schema and (rows["admitted"] <= rows["discharged"]).all()
    assert rows["age"].mean() == pytest.approx(real["age"].mean(), abs=2.5)


def test_smotes_neighbours_are_other_patients():
    patients = np.arange(200) // 4
    fitted = Smote(neighbours=3).fit(labelled(patients, patients=patients), 1)
    assert (patients[fitted.neighbours] != patients[:, None]).all()


def test_smotes_model_is_never_saved(tmp_path):
    with pytest.raises(ManikinError, match="never saved"):
        manikin.fit(referrals(100, 0), method="smote")
    with pytest.raises(ManikinError, match="never saved"):
        smoted(referrals(100, 0)).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())
