import math

import numpy as np
import pytest
from auditing import population
from ward import table

from manikin.evaluation.attacks.shadow.attackers import all_guesses
from manikin.evaluation.attacks.shadow.findings import epsilon_bound, shadow_findings
from manikin.evaluation.attacks.shadow.game import Shadow, play
from manikin.evaluation.attacks.shadow.targets import choose_cast


@pytest.fixture(scope="module")
def cast():
    patients = population(500, 0)
    return choose_cast(
        table(patients.with_columns(patients["age"].scatter(9, 190))), ("smoker",), 0
    )


def attacked(cast, learn):
    guesses = list(all_guesses(play(cast, learn, 30, 100, False, 0), cast))
    return {finding.name: finding for finding in shadow_findings(guesses, cast.secret)}


def test_targets_are_the_outliers_and_differ_only_in_the_secret(cast):
    assert "190" in [own["age"].item() for own, _ in cast.targets[:10]]
    assert "190" not in cast.others.frame["age"]
    for own, other in cast.targets:
        assert own.drop("smoker").equals(other.drop("smoker"))
        assert own["smoker"].item() != other["smoker"].item()


def test_a_method_that_copies_is_caught_at_every_level(cast):
    sizes = set()

    def learn(rows, seed):
        sizes.add(len(rows))
        return Shadow(lambda count, seed: rows.take(np.arange(count) % len(rows)), {})

    findings = attacked(cast, learn)
    assert sizes == {100}
    for level in "data", "method", "model":
        assert findings[f"shadow_membership_{level}"].value > 0.95
        assert findings[f"shadow_attribute_{level}"].value > 0.95
        assert findings[f"epsilon_{level}"].value > 2


def test_a_method_that_ignores_its_input_shows_nothing(cast):
    def learn(rows, seed):
        return Shadow(lambda count, seed: table(population(count, seed), rows), {})

    findings = attacked(cast, learn)
    assert findings["epsilon_model"].value == 0
    assert findings["shadow_membership_model"].interval[0] < 0.5


@pytest.mark.parametrize("epsilon", [0, 1, 2])
def test_the_bound_is_valid_and_close_for_randomised_response(epsilon):
    random, bounds = np.random.default_rng(0), []
    for _ in range(200):
        truth = random.random(2000) < 0.5
        honest = random.random(2000) < 1 / (1 + math.exp(-epsilon))
        bounds.append(epsilon_bound((truth == honest) + random.random(2000) / 9, truth))
    assert np.mean(np.array(bounds) > epsilon) <= 0.05
    assert np.median(bounds) > epsilon - 0.25
