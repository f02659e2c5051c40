import pytest
from auditing import planted
from leaks import fresh_rows

from manikin.evaluation.comparison import Roles
from manikin.evaluation.finding import Finding
from manikin.evaluation.policy import POLICIES, load_policy
from manikin.evaluation.verdict import judge
from manikin.runtime.errors import ManikinError

FIDELITY = "column_distance", "pair_distance", "detection_auc", "broken_rules"


def found(name, value=0.0, margin=0.0, reference=0.0):
    interval = value - margin, value + margin
    return Finding(name=name, title=name, value=value, interval=interval, reference=reference)


def judged(*changes, without=(), purpose="analysis", **settings):
    findings = {name: found(name) for name in (*load_policy().limits, *FIDELITY)}
    findings |= {finding.name: finding for finding in changes}
    kept = [finding for name, finding in findings.items() if name not in without]
    return judge(
        kept, load_policy(), purpose, planted(fresh_rows, rows=100, **{"held": 100} | settings)
    )


@pytest.mark.parametrize(
    ("auc", "verdict"), [(0.55, "pass"), (0.58, "inconclusive"), (0.65, "fail")]
)
def test_the_interval_decides(auc, verdict):
    assert judged(found("membership_distance", auc, 0.04)).verdict == verdict


def test_an_unsettled_check_says_how_many_patients_would_settle_it():
    (advice,) = judged(found("membership_distance", 0.58, 0.039)).advice
    assert "About 770 real patients in place of 200" in advice


@pytest.mark.parametrize("status", ["skipped", "failed"])
def test_a_check_that_was_not_measured_forbids_a_pass(status):
    assert judged().verdict == "pass"
    assert judged(Finding(name="linkability", status=status)).verdict == "inconclusive"
    assert judged(Finding(name="released_copies", status=status)).verdict == "inconclusive"
    assert judged(without=["linkability"]).verdict == "inconclusive"
    assert judged(held=0).verdict == "inconclusive"


def test_sensitive_columns_get_tighter_limits():
    guessed = found("attribute_model", 0.66, 0.01, reference=0.5)
    assert judged(guessed).verdict == "pass"
    assert judged(guessed, roles=Roles(sensitive=("died",))).verdict == "fail"


def test_the_purpose_sets_the_fidelity_needed():
    blurred = found("pair_distance", 0.3, 0.01, reference=0.2)
    judgement = judged(blurred)
    assert (judgement.verdict, judgement.privacy) == ("fail", "pass")
    assert judgement.advice[-1] == "It passes as it is with --purpose teaching."
    assert len(judgement.fit_for) == 3
    assert judged(blurred, purpose="teaching").verdict == "pass"
    assert judged(purpose="ml").verdict == "inconclusive"
    assert judged(found("train_on_synthetic"), purpose="ml").verdict == "pass"


def test_what_leaks_is_fit_for_nothing():
    assert judged(found("copies", 0.5)).fit_for == ()


def test_the_shipped_policies_loosen_in_order():
    public, partner, internal = (load_policy(name).limits for name in POLICIES)
    assert public.keys() == partner.keys() == internal.keys()
    assert all(public[n].limit <= partner[n].limit <= internal[n].limit for n in public)


def test_a_policy_file_changes_limits_and_keeps_the_other_checks(tmp_path):
    path = tmp_path / "public.toml"
    path.write_text('version = 1\nbased_on = "public"\n[limits.copies]\nlimit = 0.5\nsource = "Us"')
    policy = load_policy(path)
    assert policy.name == "public (edited)"
    assert policy.limits["copies"].limit == 0.5
    assert policy.limits["linkability"] == load_policy("public").limits["linkability"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2", "Upgrade Manikin"),
        ("name = 'ours'", "version 1"),
        ("version = ", "not valid TOML"),
        ('version = 1\nbased_on = "publik"', "Did you mean 'public'"),
        ('version = 1\nlimits.copys = {limit = 0.1, source = "Us"}', "Did you mean 'copies'"),
        ("version = 1\nlimits.copies = {limit = 0.1}", "source"),
        ('version = 1\nlimits.copies = {limit = nan, source = "Us"}', "Expected `float` >= 0"),
        ('version = 1\nlimits.copies = {limit = 0, sensitive = 1, source = "Us"}', "looser"),
    ],
)
def test_a_bad_policy_is_refused(tmp_path, text, message):
    (tmp_path / "ours.toml").write_text(text)
    with pytest.raises(ManikinError, match=message):
        load_policy(tmp_path / "ours.toml")
