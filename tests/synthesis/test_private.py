"""What every private method must do, from the table to the release."""

import json
import zipfile

import numpy as np
import polars as pl
import pytest
from seeded_noise import seed_the_noise

import manikin
from manikin.cli.main import main
from manikin.privacy import noise
from manikin.privacy.accountant import Accountant
from manikin.runtime.errors import ManikinError

BRIEF = {"mst": {}, "aim": {}, "dp-vae": {"steps": 60, "batch": 256, "learning_rate": 0.03}}
every_method = pytest.mark.parametrize("method", BRIEF)


@pytest.fixture
def seeded(monkeypatch):
    seed_the_noise(monkeypatch)


def patients(rows=3000, seed=0):
    random = np.random.default_rng(seed)
    age = random.integers(20, 90, rows)
    return pl.DataFrame(
        {
            "age": age,
            "retired": np.where((age > 60) ^ (random.random(rows) < 0.05), "yes", "no"),
            "ward": random.choice(["north", "south", "east"], rows, p=[0.5, 0.3, 0.2]),
            "weight": random.normal(75, 12, rows).round(1),
        }
    )


def fit(data, method="aim", epsilon=3, **settings):
    return manikin.fit(data, method=method, options=BRIEF[method], epsilon=epsilon, **settings)


def manifest(model, path):
    model.save(path)
    return zipfile.ZipFile(path).read("manifest.json").decode()


@every_method
def test_it_keeps_margins_and_a_relation_within_the_budget(method, seeded, tmp_path):
    fit(patients(), method, seed=1).save(tmp_path / "model")
    model = manikin.load(tmp_path / "model")
    rows = model.sample(seed=1)
    assert rows.schema == patients().schema and len(rows) == pytest.approx(3000, abs=100)
    assert (rows["ward"] == "north").mean() == pytest.approx(0.5, abs=0.05)
    ages = dict(rows.group_by("retired").agg(pl.col("age").mean()).rows())
    assert ages["yes"] > ages["no"] + 12
    assert 0.5 * model.ledger.rho < model.ledger.spent <= model.ledger.rho
    assert sum(entry.delta for entry in model.ledger.entries) <= model.ledger.delta / 4
    assert model.sample(20, where={"ward": "east"}, seed=1)["ward"].to_list() == ["east"] * 20


def test_the_seed_never_reaches_the_noise(tmp_path):
    # The count's noise has a deviation over 20, so eight fits agree under once in 10**11 runs.
    path, wards = tmp_path / "public.toml", patients().select("ward")
    path.write_text('columns.ward = { kind = "category", levels = ["north", "south", "east"] }')
    assert len({fit(wards, "mst", epsilon=1, schema=path, seed=1).rows for _ in range(8)}) > 1


def _with_odd_patients(path, seed):
    """Another table of the same kinds, with all that one patient could show in a model."""
    frame = patients(900 + 100 * seed, seed).cast(pl.String)
    odd = {"age": "999", "retired": "Zoë", "ward": 'say "hi"', "weight": "80.12345"}
    frame = pl.concat([frame, pl.DataFrame([odd] * 6 * seed, frame.schema)])
    keys = [f"{'AB'[seed]}{1000 * (1 + 7 * seed) + row}" for row in range(len(frame))]
    frame = frame.with_columns(mrn=pl.Series(keys), twin=pl.col("ward" if seed else "retired"))
    path.write_bytes(frame.write_csv().encode("cp1252"))
    return path


@every_method
def test_real_rows_reach_the_model_only_through_the_mechanisms(method, monkeypatch, tmp_path):
    """Given the answers that one table got, quite another gives the very same file."""
    from manikin.generators.private.descent import ClippedGradients

    answers, replay = [], None

    def tap(owner, name):
        honest = getattr(owner, name)

        def tapped(*arguments):
            answer = honest(*arguments)
            if replay is not None:
                return next(replay)
            answers.append(answer)
            return answer

        monkeypatch.setattr(owner, name, tapped)

    seed_the_noise(monkeypatch)
    for name in "measure", "discover", "choose", "vote":
        tap(Accountant, name)
    tap(ClippedGradients, "noisy_sum")
    fit(_with_odd_patients(tmp_path / "a.csv", 0), method, seed=1).save(tmp_path / "a")
    replay = iter(answers)
    fit(_with_odd_patients(tmp_path / "b.csv", 1), method, seed=1).save(tmp_path / "b")
    assert next(replay, None) is None
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_one_patient_moves_no_answer_by_more_than_was_paid_for(monkeypatch):
    """Neighbouring tables are given the same answers, and their questions are compared."""
    table = patients(1500).with_columns(mrn=pl.format("P{}", pl.int_range(1500)))
    odd = pl.DataFrame([(500, "yes", "west", 0.123, "P9999")] * 40, table.schema, orient="row")
    asked, answers = [[], []], []
    for questions, frame in zip(asked, (table, pl.concat([table, odd])), strict=True):
        with monkeypatch.context() as patch:
            seed_the_noise(patch)
            # Cells that the alphabets lack are filled at random, which is alike for the same row.
            patch.setattr(noise, "uniforms", lambda size: np.full(size, 0.5))
            for name in "with_noise", "noisy_best":
                patch.setattr(noise, name, _noting(name, questions, answers))
            fit(frame, patient="mrn", seed=1)
    moves = [(name, b - a) for (name, a), (_, b) in zip(*asked, strict=True)]
    assert max(np.abs(move).sum() for name, move in moves if name == "with_noise") == 1
    assert max(np.abs(move).max() for name, move in moves if name == "noisy_best") == 1


@pytest.mark.parametrize(("blanks", "patient"), [(150, None), (199, "mrn")])
def test_one_patient_moves_the_count_by_one_where_keys_are_blank(blanks, patient, monkeypatch):
    """The added rows make the key repeat, and make blanks common enough for merged cells."""
    seed_the_noise(monkeypatch, loudness=0)
    keys = [f"P{7000 + row}" for row in range(1000 - blanks)] + [None] * blanks
    added = ["P9999", "P9999", None, None, None]
    before = patients(1000).with_columns(mrn=pl.Series(keys))
    after = pl.concat([before, patients(5).with_columns(mrn=pl.Series(added))])
    counts = [fit(frame, "mst", patient=patient, seed=1).rows for frame in (before, after)]
    assert counts == [1000 - blanks, 1001 - blanks]


def test_a_row_without_a_key_is_not_given_to_the_patient_above(seeded):
    keys = [key for row in range(1500) for key in (f"P{7000 + row}", None)]
    table = patients().with_columns(mrn=pl.Series(keys), keyed=pl.Series(["yes", "no"] * 1500))
    assert fit(table, "mst", patient="mrn", seed=1).sample(seed=1)["keyed"].eq("yes").all()


def _noting(name, questions, answers):
    honest = getattr(noise, name)

    def noted(values, scale):
        questions.append((name, values))
        if len(answers) < len(questions):
            answers.append(honest(values, scale))
        return answers[len(questions) - 1]

    return noted


def test_each_row_of_a_batch_adds_at_most_the_clipping_norm(monkeypatch):
    import torch

    from manikin.generators.private.descent import ClippedGradients

    seed_the_noise(monkeypatch, loudness=0)
    gradients = ClippedGradients(torch.nn.Linear(2, 1, bias=False), 0.5)
    for rows in [[300.0, 400.0], [0.1, 0.0]], [[float("nan"), float("inf")], [0.0, -9.0]]:
        gradients.add(gradients.network(torch.tensor(rows))[:, 0])
    assert gradients.noisy_sum(1)[0].tolist() == [pytest.approx([0.4, -0.1], abs=1e-4)]
    seed_the_noise(monkeypatch)
    drawn = [gradients.noisy_sum(6)[0] for _ in range(500)]
    assert float(torch.cat(drawn).std()) == pytest.approx(3, rel=0.15)


def test_one_patient_with_many_rows_leaves_no_label_or_extreme(seeded, tmp_path):
    table = patients().with_columns(mrn=pl.format("P{}", pl.int_range(3000)))
    odd = pl.DataFrame([(777, "yes", "secret", 4321.5, "P7")] * 900, table.schema, orient="row")
    model = fit(pl.concat([table, odd]), epsilon=100, seed=1)
    rows = model.sample(20_000, seed=1)
    assert "secret" not in manifest(model, tmp_path / "model")
    assert rows["age"].max() < 100 and rows["weight"].max() < 200
    assert model.rows == pytest.approx(3000, abs=20) and rows["mrn"].str.starts_with("SYN").all()


def test_a_schema_that_inspect_wrote_is_public_only_once_the_user_says_so(seeded, tmp_path):
    table, path = patients().with_columns(double=pl.col("age") * 2), tmp_path / "schema.toml"
    manikin.inspect(table).save(path)
    assert fit(table, schema=path, seed=1).schema.rules == ()
    path.write_text(path.read_text().replace("\npublic = false", "\npublic = true"))
    rows = fit(table, schema=path, seed=1).sample(seed=1)
    assert (rows["double"] == 2 * rows["age"]).all()


def test_declared_rules_and_bounds_hold_in_every_row(seeded, tmp_path):
    (tmp_path / "public.toml").write_text(
        'columns.age = { kind = "number", bounds = [30, 80] }\n'
        "rules = [{ holds = 'age < weight' }, { holds = 'determines(ward, retired)' }]"
    )
    rows = fit(patients(), schema=tmp_path / "public.toml", seed=1).sample(seed=1)
    assert rows["age"].is_between(30, 80).all() and (rows["age"] < rows["weight"]).all()
    assert rows.select("ward", "retired").n_unique() == 3


@every_method
@pytest.mark.parametrize("rows", [1, 30])
def test_a_tiny_table_gives_rows_with_nothing_real(method, rows, seeded):
    drawn = fit(patients(rows), method, epsilon=1, seed=1).sample(10, seed=1)
    assert drawn.null_count().row(0) == (10,) * 4


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": "boosted", "epsilon": 1}, "no guarantee"),
        ({"method": "mst"}, "needs a budget"),
        ({"delta": 1e-6}, "needs a budget"),
        ({"epsilon": 0}, "Epsilon cannot be 0"),
        ({"epsilon": float("nan")}, "Epsilon cannot be nan"),
        ({"epsilon": 1, "delta": 0.5}, "Delta cannot be 0.5"),
        ({"epsilon": 1, "options": {"target": "wadr"}}, "Did you mean 'ward'"),
    ],
)
def test_a_wrong_budget_names_the_cause(settings, cause):
    with pytest.raises(ManikinError, match=cause):
        manikin.fit(patients(100), **settings)


def test_linked_tables_are_refused():
    people = patients(200).with_columns(patient_id=pl.int_range(200))
    visits = pl.DataFrame({"patient_id": list(range(200)) * 2, "pulse": list(range(50, 90)) * 10})
    with pytest.raises(ManikinError, match="not for linked tables"):
        manikin.fit({"patients": people, "visits": visits}, epsilon=1)


def test_synth_releases_on_the_ledger_even_where_the_audit_would_not(seeded, tmp_path):
    patients(90).write_csv(tmp_path / "real.csv")
    out = tmp_path / "out"
    flags = ["-o", str(out), "--epsilon", "1.5", "--seed", "1"]
    assert main(["synth", str(tmp_path / "real.csv"), *flags]) == 0
    card, report = (out / "release/data-card.md").read_text(), (out / "report.json").read_text()
    assert "ε = 1.5, δ = 1e-05" in card and "| Patient count | discrete Gaussian | 1 |" in card
    assert card.count("had no patient key, each row was taken for another patient") == 2
    assert "Checks" not in card and "about 90 real" not in card
    assert json.loads(report)["verdict"] == "pass" and "Its own verdict would be pass" not in report
