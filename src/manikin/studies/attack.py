"""Tests a method, rather than one output, with shadow models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

from manikin.evaluation.attacks.shadow.attackers import GOALS, KNOWLEDGE, all_guesses
from manikin.evaluation.attacks.shadow.findings import shadow_findings
from manikin.evaluation.attacks.shadow.game import Shadow, play
from manikin.evaluation.attacks.shadow.targets import EACH_GROUP, MOST_CANDIDATES, Cast, choose_cast
from manikin.evaluation.comparison import Roles
from manikin.evaluation.finding import Finding
from manikin.evaluation.policy import Policy
from manikin.evaluation.verdict import judge_method
from manikin.generators.private.base import PrivateGenerator
from manikin.generators.registry import AnyGenerator
from manikin.report.summary import Size, Summary
from manikin.report.writing import write_report
from manikin.runtime.atomic import atomic_folder
from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.dataset import Table
from manikin.studies.audit import Audit, check_report_folder
from manikin.studies.choosing import Choice
from manikin.studies.inputs import Input
from manikin.studies.private import against_the_claim
from manikin.studies.synth import about_input, method_settings, open_checked
from manikin.synthesis.fitting import fit_model
from manikin.synthesis.linked.model import LinkedModel

FEWEST_MODELS, MOST_MODELS = 20, 10_000
_FEWEST_PATIENTS = 50  # in a shadow model
_USUAL_PATIENTS = 1000
_MEANING = {
    "pass": "No attack of this attacker's was stronger than the policy allows.",
    "fail": "An attack was stronger than the policy allows. Do not let such an attacker have this "
    "method's output.",
    "inconclusive": "An attack may be stronger than the policy allows.",
}


@dataclass(frozen=True, kw_only=True)
class Threat:
    choice: Choice
    policy: Policy
    seed: int
    knowledge: str  # the attacker whom the verdict is about
    knows_others: bool
    models: int
    patients: int | None
    sensitive: tuple[str, ...]

    def __post_init__(self) -> None:
        if self.knowledge not in KNOWLEDGE:
            raise unknown("kind of knowledge", self.knowledge, KNOWLEDGE)
        if not FEWEST_MODELS <= self.models <= MOST_MODELS:
            raise ManikinError(
                f"Cannot attack with {self.models:,} shadow models. Ask for {FEWEST_MODELS} to "
                f"{MOST_MODELS:,}."
            )
        if len(self.sensitive) > 1:
            raise ManikinError("An attack guesses one column at a time. Give --sensitive once.")


class MethodAudit(Audit):
    """The result of the shadow attacks. In a notebook it shows as the report."""

    def __repr__(self) -> str:
        lines = [f"Verdict: {self.verdict} (policy {self.summary.policy})"]
        lines += [f"  {'The attacker knows':22}{'Membership':>12}{'Attribute':>12}{'Epsilon':>12}"]
        for name, knows in KNOWLEDGE.items():
            aucs = (self.findings[f"shadow_{goal}_{name}"].value for goal in GOALS)
            figures = [f"AUC {auc:.2f}" for auc in aucs]
            figures.append(f">= {self.findings[f'epsilon_{name}'].value:.2f}")
            lines.append(f"  {knows:22}" + "".join(f"{text:>12}" for text in figures))
        return "\n".join([*lines, self.summary.meaning, *self.summary.advice])


def run_attack(
    data: Any,
    threat: Threat,
    reading: Mapping[str, Any],
    folder: Path | None,
    pdf: bool,
    force: bool,
) -> MethodAudit:
    if folder is not None:
        check_report_folder(folder, force, ())
    opened, inputs = open_checked(
        data, reading, threat.choice, Roles(sensitive=threat.sensitive), folder, force
    )
    if opened.dataset.places:
        raise ManikinError("Shadow attacks take one table. Give one of the files, or use `synth`.")
    table = opened.dataset.table
    if table.patient_count < (fewest := 2 * (_FEWEST_PATIENTS + EACH_GROUP)):
        raise ManikinError(f"Shadow attacks need at least {fewest} patients. Give more rows.")
    cast = choose_cast(table, threat.sensitive, threat.seed)
    patients, generator = _patients_each(cast, threat), threat.choice.generator(opened.dataset)

    def learn(part: Table, seed: int) -> Shadow:
        dataset = replace(opened.dataset, tables=dict.fromkeys(opened.dataset.tables, part))
        model = fit_model(dataset, generator, opened.storages, seed)
        saved = model.body.patients if isinstance(model.body, LinkedModel) else model.body
        alphabets = {c.name: c.alphabet for c in saved.codecs if c.name in part.schema.columns}
        return Shadow(model.sample_table, alphabets)

    runs = play(cast, learn, threat.models, patients, threat.knows_others, threat.seed)
    findings = shadow_findings(list(all_guesses(runs, cast)), cast.secret)
    summary = _summary(opened, threat, generator, cast, findings, patients)
    if isinstance(generator, PrivateGenerator):
        summary = against_the_claim(summary, generator.checked_epsilon(), threat.models)
    result = MethodAudit(summary, inputs)
    if folder is not None:
        with atomic_folder(folder) as fresh:
            write_report(result.summary, fresh, pdf)
    return result


def _patients_each(cast: Cast, threat: Threat) -> int:
    others = int(cast.patients[-1]) + 1
    if threat.patients is None:
        return min(_USUAL_PATIENTS, others if threat.knows_others else others // 2)
    if not _FEWEST_PATIENTS <= threat.patients <= others + 2 * EACH_GROUP:
        raise ManikinError(
            f"A shadow model cannot learn from {threat.patients:,} patients here. Give --rows "
            f"from {_FEWEST_PATIENTS} to {others + 2 * EACH_GROUP:,}."
        )
    return min(threat.patients, others)


def _summary(
    opened: Input,
    threat: Threat,
    generator: AnyGenerator,
    cast: Cast,
    findings: list[Finding],
    patients: int,
) -> Summary:
    table, judged = opened.dataset.table, [f"shadow_{goal}_{threat.knowledge}" for goal in GOALS]
    judgement = judge_method(findings, threat.policy, judged, threat.models)
    # Runs that draw from few others all hold much the same patients.
    overlap = 1.0 if threat.knows_others else patients / (int(cast.patients[-1]) + 1)
    attacker = (
        f"The verdict is about an attacker who knows {KNOWLEDGE[threat.knowledge]}, and "
        f"{overlap:.0%} of the other patients."
    )
    notes = [
        *opened.notes,
        f"The targets are the {EACH_GROUP} patients furthest from any others, and {EACH_GROUP} "
        "planted ones with odd or extreme values. Coins decide which of them each model sees.",
        "Attackers learn from half of the models, and are scored on the other half.",
    ]
    if len(table) > MOST_CANDIDATES:
        notes.append(f"All patients come from {MOST_CANDIDATES:,} rows drawn at random.")
    return Summary(
        manikin=version("manikin"),
        date=date.today().isoformat(),
        title="Shadow-model attacks",
        subject=f"{threat.models:,} models of the method {generator.name}, each learned "
        f"from {patients:,} patients.",
        meaning=f"{_MEANING[judgement.verdict]} {attacker}",
        verdict=judgement.verdict,
        policy=judgement.policy,
        purpose="",
        fit_for=(),
        unfit_for=(),
        advice=judgement.advice,
        worst=(*judged, f"epsilon_{threat.knowledge}"),
        tables={"real": Size(len(table), table.patient_count)},
        about={**about_input(opened, threat.seed), **method_settings(generator)},
        notes=tuple(notes),
        findings=judgement.findings,
        variables=(),
    )
