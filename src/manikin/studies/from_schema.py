"""Rows from a schema file alone. No real data is read, so there is nobody to protect."""

from dataclasses import replace
from datetime import date
from importlib.metadata import version
from pathlib import Path

import numpy as np

from manikin.evaluation.finding import Finding, Outcome
from manikin.evaluation.policy import check_purpose, load_purposes
from manikin.evaluation.verdict import Judgement
from manikin.generators.ladder import level_of
from manikin.report.card import Section, write_sections
from manikin.report.summary import Size, Summary
from manikin.report.writing import write_report
from manikin.runtime.atomic import atomic_folder, check_output_folder
from manikin.schema.dataset import Table
from manikin.schema.rules.check import breaks
from manikin.studies.fit import fit_schema
from manikin.studies.synth import Plan, Synthesis
from manikin.synthesis.model import Model

_PURPOSE = "structure"
_MEANING = "No real data was read, so there is nobody to attack and nothing to compare with."


def synth_schema(path: Path, plan: Plan, folder: Path | None, pdf: bool, force: bool) -> Synthesis:
    check_purpose(plan.purpose)
    if folder is not None:
        check_output_folder(folder, force=force, inputs=[path])
    model = fit_schema(path, plan.choice, plan.seed)
    dataset = model.sample_dataset(plan.rows, plan.seed)
    table = dataset.table
    judgement = _judge(table, plan.policy.name)
    summary, notes = _summary(path, table, judgement, model), tuple(model.protections())
    result = Synthesis(summary, (path,), model=model, dataset=dataset, notes=notes)
    if folder is None:
        return result
    file = Path("release" if judgement.verdict == "pass" else "withheld", "synthetic.csv")
    with atomic_folder(folder) as fresh:
        model.write(fresh / file, plan.rows, plan.seed)
        write_sections(fresh / file.parent, len(table), _card(model, judgement, plan.origin))
        write_report(summary, fresh, pdf)
    return replace(result, file=folder / file)


def _card(model: Model, judgement: Judgement, origin: str) -> dict[str, Section]:
    schema = model.schema
    return {
        "Verdict": f"**{judgement.verdict}**, for the purpose {_PURPOSE}. {_MEANING}",
        "Fit for": list(judgement.fit_for),
        "Unfit for": list(judgement.unfit_for),
        "Level of fidelity": level_of(model.generator.name, len(schema.rules)),
        "Where it came from": ["A schema file.", *filter(None, [origin]), *model.protections()],
        "Columns": (
            ("Column", "Kind"),
            [(name, kind.name) for name, kind in schema.columns.items()],
        ),
    }


def _judge(table: Table, policy: str) -> Judgement:
    rules, purposes = table.schema.rules, load_purposes()
    broken = np.zeros(len(table), bool)
    for rule in rules:
        broken |= breaks(rule.holds, table.values, table.schema.columns)
    outcome: Outcome = "fail" if broken.any() else "pass"
    finding = Finding(
        name="broken_rules",
        title="Rules between columns",
        outcome=outcome,
        value=float(broken.mean()),
        limit=0.0,
        reason=f"Rules in the schema: {len(rules)}. Rows that break one: {broken.sum():,}.",
    )
    return Judgement(
        verdict=outcome,
        privacy="pass",
        findings=(finding,),
        policy=policy,
        purpose=_PURPOSE,
        fit_for=(purposes[_PURPOSE].use,) * (outcome == "pass"),
        unfit_for=tuple(one.use for name, one in purposes.items() if name != _PURPOSE),
        advice=(),
    )


def _summary(path: Path, table: Table, judgement: Judgement, model: Model) -> Summary:
    return Summary(
        manikin=version("manikin"),
        date=date.today().isoformat(),
        title="Structural data",
        subject=f"{len(table):,} rows in {table.frame.width:,} columns, made from a schema alone.",
        meaning=_MEANING,
        verdict=judgement.verdict,
        policy=judgement.policy,
        purpose=judgement.purpose,
        fit_for=judgement.fit_for,
        unfit_for=judgement.unfit_for,
        advice=(),
        worst=("broken_rules",),
        tables={"made": Size(len(table), table.patient_count)},
        about={"Input": str(path), "Method": model.generator.name},
        notes=tuple(model.protections()),
        findings=judgement.findings,
        variables=(),
    )
