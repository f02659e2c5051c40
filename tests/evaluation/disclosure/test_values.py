from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from auditing import measured, planted, population, privacy
from leaks import fresh_rows
from msgspec import structs

from manikin.evaluation.comparison import Comparison, Roles
from manikin.evaluation.disclosure.released import release_metrics
from manikin.evaluation.runner import run_metrics
from manikin.schema.dataset import Table
from manikin.schema.kinds import Identifier


def with_identifiers(real, made, held):
    comparison = planted(fresh_rows, rows=len(real), held=len(held))
    schema = comparison.real.schema
    schema = structs.replace(schema, columns={**schema.columns, "id": Identifier()})
    tables = comparison.real, comparison.synthetic, comparison.holdout
    return Comparison(
        *(
            table and Table(table.frame.with_columns(id=pl.Series(ids).cast(str)), schema)
            for table, ids in zip(tables, (real, made, held), strict=True)
        ),
        Roles(),
        0,
    )


def outcome(comparison, name):
    return privacy(comparison, name)[1][name].outcome


@pytest.mark.parametrize("held", [500, 0])
def test_one_real_record_number_fails_however_it_is_spelt(held):
    random = np.random.default_rng(0)
    real, others = (random.integers(4 * 10**9, 7 * 10**9, n).astype(str) for n in (500, held))
    made = [str(number) for number in random.integers(999 * 10**7, 10**10, 500)]
    assert outcome(with_identifiers(real, made, others), "identifiers") == "pass"
    made[7] = f"{real[3][:3]} {real[3][3:6]} {real[3][6:]}"
    assert outcome(with_identifiers(real, made, others), "identifiers") == "fail"


@pytest.mark.parametrize("seed", range(5))
def test_short_numbers_and_names_may_meet_by_chance(seed):
    random = np.random.default_rng(seed)
    numbers = [random.choice(9000, 500, replace=False) + 1000 for _ in range(3)]
    names = [["".join(random.choice(list("aeklmnrst"), 4)) for _ in range(500)] for _ in range(3)]
    for real, made, held in numbers, names:
        assert set(real) & set(made)
        assert outcome(with_identifiers(real, made, held), "identifiers") == "pass"
        assert outcome(with_identifiers(real, real, held), "identifiers") == "fail"


def shuffled_columns(train, fresh, random):
    frame = train.frame.select(cells.shuffle(seed) for seed, cells in enumerate(train.frame))
    return Table(frame, train.schema)


def test_real_values_in_new_rows_fail_as_rare_values_and_not_as_copies():
    _, findings = privacy(planted(shuffled_columns), "rare_values", "copies")
    assert (findings["rare_values"].outcome, findings["copies"].outcome) == ("fail", "pass")


def test_repu_and_disco_agree_with_their_definitions():
    keys = ["age", "sex", "unit"]
    comparison = planted(fresh_rows, rows=400, roles=Roles(sensitive=("died",), keys=tuple(keys)))
    real, made = (
        t.frame.select(*keys, "died").rows() for t in (comparison.real, comparison.synthetic)
    )

    def secrets(row, rows):
        return [other[-1] for other in rows if other[:-1] == row[:-1]]

    findings = measured(comparison, "repu", "disco")
    unique = [len(secrets(row, real)) == len(secrets(row, made)) == 1 for row in real]
    assert findings["repu"].value == pytest.approx(np.mean(unique))
    disclosed = [set(secrets(row, made)) == {row[-1]} for row in real]
    assert findings["disco"].value == pytest.approx(np.mean(disclosed))


def test_the_release_is_checked_against_decoys():
    def with_a_rare_unit(rows, seed):
        frame = population(rows, seed)
        return frame.with_columns(frame["unit"].scatter(0, f"only {seed}"))

    decoy = planted(fresh_rows, with_a_rare_unit, rows=500, held=500)
    everyone = Table(pl.concat([decoy.real.frame, decoy.holdout.frame]), decoy.real.schema)

    def excess(release):
        final = Comparison(everyone, release, None, Roles(), 0)
        findings = run_metrics(release_metrics([replace(decoy, synthetic=honest(8))]), final)
        return {finding.name: finding.value - finding.reference for finding in findings}

    def honest(seed):
        return Table(population(1000, seed).cast(pl.String), everyone.schema)

    assert max(excess(honest(9)).values()) < 0.04
    reused = excess(shuffled_columns(everyone, None, None))
    assert reused["released_rare_values"] > 0.2
    assert reused["released_rare_labels"] == 0.002
    assert reused["released_copies"] == 0
