import numpy as np
import polars as pl
import pytest

import manikin
from manikin.cli.main import main
from manikin.studies import compare


@pytest.fixture(scope="module")
def patients():
    random = np.random.default_rng(0)
    age = random.integers(20, 90, 8200)
    pressure = (90 + 0.8 * age + random.normal(0, 6, len(age))).round().astype(int)
    sex = random.choice(["F", "M"], len(age))
    return pl.DataFrame(
        {"patient_id": np.arange(len(age)), "age": age, "sex": sex, "pressure": pressure}
    )


def test_it_recommends_the_simplest_that_serves_and_confirms_on_other_patients(
    patients, monkeypatch, tmp_path
):
    seen, fit = [], compare.fit_model

    def watched(dataset, *rest):
        seen.append(frozenset(dataset.table.frame["patient_id"]))
        return fit(dataset, *rest)

    monkeypatch.setattr(compare, "fit_model", watched)
    methods = "boosted:trees=20,independent,copula"
    result = manikin.compare(patients, tmp_path, methods=methods, seeds=1, seed=1, pdf=True)
    assert result.recommended == "copula" and result.verdict == "pass"
    assert [trial.outcome for trial in result.trials] == ["fail", "pass", "pass"]
    assert len(set(seen[:3])) == 1 and not seen[3] & seen[0]
    assert "--method copula" in repr(result)
    assert "Likeness against privacy risk" in (tmp_path / "report.html").read_text()


def test_nothing_is_recommended_when_nothing_passes(patients, tmp_path, capsys):
    patients.write_csv(tmp_path / "in.csv")
    flags = ["--methods", "independent", "--seeds", "1", "--seed", "1"]
    assert main(["compare", str(tmp_path / "in.csv"), "-o", str(tmp_path / "out"), *flags]) == 1
    assert "No method was shown" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"methods": "bosted"}, "Did you mean 'boosted'"),
        ({"methods": "boosted:50"}, "boosted:trees=50"),
        ({"methods": "boosted", "options": {"tree": 3}}, "Did you mean 'trees'"),
        ({"methods": "boosted", "epsilon": 1}, "no guarantee"),
        ({"seeds": 0}, "1 to 100"),
    ],
)
def test_a_wrong_request_names_the_cause(patients, settings, cause):
    with pytest.raises(manikin.ManikinError, match=cause):
        manikin.compare(patients[:500], **settings)
