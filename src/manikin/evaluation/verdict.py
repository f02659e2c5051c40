"""Sets each finding against its limit, and the audit against a policy and a purpose."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec
from msgspec import structs

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Finding, Outcome
from manikin.evaluation.policy import Limit, Policy, Purpose, check_purpose, load_purposes
from manikin.evaluation.scales import scale_of
from manikin.evaluation.verdict_advice import NEVER_FIT_FOR, advise, more_evidence, remedy_for

# The checks that are rerun on a released file, and the limits that hold them.
RELEASE_LIMITS = {
    "released_copies": "copies",
    "released_certain_copies": "certain_copies",
    "released_table": "repeated_table",
    "released_identifiers": "identifiers",
    "released_rare_labels": "identifiers",
    "released_rare_values": "rare_values",
}
_ROUNDING = 1e-9


class Judgement(msgspec.Struct, frozen=True, kw_only=True):
    verdict: Outcome
    privacy: Outcome  # the verdict on the policy alone
    findings: tuple[Finding, ...]
    policy: str
    purpose: str = ""
    fit_for: tuple[str, ...] = ()
    unfit_for: tuple[str, ...] = ()
    advice: tuple[str, ...]


@dataclass(frozen=True)
class _Evidence:
    amount: int
    unit: str
    sensitive: bool = False  # whether sensitive columns were named


def judge(
    findings: Sequence[Finding], policy: Policy, purpose: str, comparison: Comparison
) -> Judgement:
    purposes = load_purposes()
    chosen = purposes[check_purpose(purpose)]
    limits = policy.limits | {name: policy.limits[like] for name, like in RELEASE_LIMITS.items()}
    absent = [name for name in policy.limits if all(f.name != name for f in findings)]
    findings = [*findings, *map(_not_run, absent)]
    evidence = _Evidence(patients_in(comparison), "real patients", bool(comparison.roles.sensitive))

    private = {f.name: _held(f, limits[f.name], evidence) for f in findings if f.name in limits}
    privacy = overall(f.outcome for f in private.values())
    if privacy == "pass" and comparison.holdout is None:
        privacy = "inconclusive"
    faithful = _for_purpose(findings, chosen, evidence)
    fidelity = _fitness(faithful, chosen)
    fitness = {
        name: _fitness(_for_purpose(findings, other, evidence), other)
        for name, other in purposes.items()
    }
    fit = [name for name in purposes if fitness[name] == "pass"] if privacy == "pass" else []
    unfit = [
        *([] if privacy == "pass" else [f"Release under the {policy.name} policy"]),
        *(
            purposes[name].use + (" (not enough evidence)" if outcome == "inconclusive" else "")
            for name, outcome in fitness.items()
            if outcome != "pass"
        ),
    ]
    judged = private | faithful
    # While privacy stands in the way, likeness that is merely unsettled is beside the point.
    causes = private if privacy != "pass" and fidelity != "fail" else judged
    return Judgement(
        verdict=overall([privacy, fidelity]),
        privacy=privacy,
        findings=tuple(judged.get(f.name, f) for f in findings),
        policy=policy.name,
        purpose=purpose,
        fit_for=tuple(purposes[name].use for name in fit),
        unfit_for=(*unfit, *NEVER_FIT_FOR),
        advice=advise(list(causes.values()), fit if fidelity != "pass" else []),
    )


def judge_method(
    findings: Sequence[Finding], policy: Policy, required: Sequence[str], models: int
) -> Judgement:
    """The verdict on shadow attacks, which has no purpose to meet."""
    assert policy.shadow is not None
    evidence = _Evidence(models, "shadow models")
    judged = {f.name: _held(f, policy.shadow, evidence) for f in findings if f.name in required}
    verdict = overall(f.outcome for f in judged.values())
    return Judgement(
        verdict=verdict,
        privacy=verdict,
        findings=tuple(judged.get(f.name, f) for f in findings),
        policy=policy.name,
        advice=advise(list(judged.values()), []),
    )


def patients_in(comparison: Comparison) -> int:
    groups = comparison.real, comparison.holdout
    return sum(group.patient_count for group in groups if group is not None)


def _not_run(name: str) -> Finding:
    reason = "This required check was not run."
    return Finding(name=name, title=name, area="privacy", status="skipped", reason=reason)


def overall(outcomes: Iterable[Outcome | None]) -> Outcome:
    seen = set(outcomes)
    return "fail" if "fail" in seen else "inconclusive" if "inconclusive" in seen else "pass"


def _for_purpose(
    findings: Sequence[Finding], purpose: Purpose, evidence: _Evidence
) -> dict[str, Finding]:
    """A check with nothing to measure, such as the rules of a table that has none, is let be."""
    return {
        f.name: _held(f, purpose.limits[f.name], evidence)
        for f in findings
        if f.name in purpose.limits
        and (f.status != "skipped" or f.name in (*purpose.needs, "detection_auc"))
    }


def _fitness(judged: dict[str, Finding], purpose: Purpose) -> Outcome:
    outcomes = [f.outcome for f in judged.values()]
    if not judged or any(name not in judged for name in purpose.needs):
        outcomes.append("inconclusive")
    return overall(outcomes)


def _held(finding: Finding, rule: Limit, evidence: _Evidence) -> Finding:
    finding = structs.replace(finding, limit_source=rule.source)
    if finding.status != "measured" or finding.value is None or finding.interval is None:
        return structs.replace(finding, outcome="inconclusive", remedy=finding.reason)
    allowed = rule.sensitive if evidence.sensitive and rule.sensitive is not None else rule.limit
    limit = scale_of(finding.name).figure(allowed, finding.reference or 0.0)
    low, high = finding.interval
    if high <= limit + _ROUNDING:
        return structs.replace(finding, outcome="pass", limit=limit, remedy="")
    failed = low > limit + _ROUNDING
    steps = []
    if finding.value > limit:
        steps += [finding.remedy, remedy_for(RELEASE_LIMITS.get(finding.name, finding.name))]
    if not failed and allowed:
        steps.append(
            more_evidence(finding.value, (low, high), limit, evidence.amount, evidence.unit)
        )
    return structs.replace(
        finding,
        outcome="fail" if failed else "inconclusive",
        limit=limit,
        remedy=" ".join(filter(None, steps)),
    )
