"""All that a report says. It is report.json, and the HTML and the PDF are drawn from it."""

from collections.abc import Mapping, Sequence
from datetime import date
from importlib.metadata import version
from typing import Any

import msgspec

from manikin.evaluation.charts import Bars, Chart, Density
from manikin.evaluation.codebook import why_left_out
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Detail, Finding, Outcome
from manikin.evaluation.masking import shown_share
from manikin.evaluation.pictures import column_chart
from manikin.evaluation.samples import compared_columns, samples
from manikin.evaluation.verdict import Judgement

FORMAT_VERSION = 1
_WORST = 3


class Size(msgspec.Struct, frozen=True):
    rows: int
    patients: int


class Variable(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    kind: str
    left_out: str = ""  # why its values are not compared
    missing: tuple[str, str]  # real, synthetic
    distance: float | None = None
    reference: float | None = None
    chart: Bars | Density | None = None


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    format: str = "manikin-report"
    version: int = FORMAT_VERSION
    manikin: str
    date: str
    title: str = "Synthetic data audit"
    subject: str = ""  # what was examined, where it is not one synthetic table
    meaning: str = ""  # what the verdict means, where it is not about sharing that table
    verdict: Outcome
    policy: str
    purpose: str
    fit_for: tuple[str, ...]
    unfit_for: tuple[str, ...]
    advice: tuple[str, ...]
    worst: tuple[str, ...]  # names of findings
    tables: dict[str, Size]
    about: dict[str, Any]
    notes: tuple[str, ...]
    findings: tuple[Finding, ...]
    variables: tuple[Variable, ...]  # worst first
    overview: tuple[Detail, ...] = ()  # tables and pictures that stand under the verdict
    pictures: tuple[Chart, ...] = ()

    def finding(self, name: str) -> Finding:
        return {finding.name: finding for finding in self.findings}[name]


def summarise(comparison: Comparison, judgement: Judgement, about: Mapping[str, Any]) -> Summary:
    """`about` is shown as it is, but for its list of "notes"."""
    tables = {
        "real": comparison.real,
        "synthetic": comparison.synthetic,
        "holdout": comparison.holdout,
    }
    findings = tuple(judgement.findings)
    return Summary(
        manikin=version("manikin"),
        date=date.today().isoformat(),
        verdict=judgement.verdict,
        policy=judgement.policy,
        purpose=judgement.purpose,
        fit_for=judgement.fit_for,
        unfit_for=judgement.unfit_for,
        advice=judgement.advice,
        worst=tuple(finding.name for finding in _worst(findings)),
        tables={name: Size(len(t), t.patient_count) for name, t in tables.items() if t is not None},
        about={label: fact for label, fact in about.items() if label != "notes"},
        notes=tuple(about.get("notes", ())),
        findings=findings,
        variables=describe_variables(comparison, findings),
    )


def concern(finding: Finding) -> tuple[int, bool, float]:
    """Sorts findings, worst first: by outcome, privacy before the rest, then by limit used."""
    rank = {"fail": 0, "inconclusive": 1, "pass": 3, None: 4}[finding.outcome]
    if finding.status == "failed":
        rank = min(rank, 2)
    used = -1.0
    if finding.value is not None and finding.limit is not None:
        start = next(v for v in (finding.reference, finding.baseline, 0.0) if v is not None)
        used = (finding.value - start) / max(finding.limit - start, 1e-9)
    return rank, rank < 3 and finding.area != "privacy", -used


def _worst(findings: Sequence[Finding]) -> list[Finding]:
    # Without a holdout many checks are skipped for one reason, which is worth saying once.
    by_reason: dict[str, Finding] = {}
    for finding in sorted(findings, key=concern):
        if finding.outcome or finding.status == "failed":
            by_reason.setdefault(finding.reason, finding)
    ranked = list(by_reason.values())
    # Nor should three forms of one attack crowd out other findings of the same outcome.
    families = [finding.name.split("_")[0] for finding in ranked]
    places = [(concern(f)[0], families[i] in families[:i], i) for i, f in enumerate(ranked)]
    return [ranked[i] for *_, i in sorted(places)[:_WORST]]


def describe_variables(comparison: Comparison, findings: Sequence[Finding]) -> tuple[Variable, ...]:
    kinds = comparison.real.schema.columns
    compared = []
    if compared_columns(comparison.real):
        tables = samples(comparison)
        details = next((f.details for f in findings if f.name == "column_distance"), ())
        distances: dict[Any, Any] = {row[0]: row[1:] for table in details for row in table.rows}
        for i, column in enumerate(tables[0].columns):
            distance, reference = distances.get(column.name, (None, None))
            first, second = (shown_share(table.missing(i), table.patients) for table in tables)
            variable = Variable(
                name=column.name,
                kind=column.kind.name,
                missing=(first, second),
                distance=distance,
                reference=reference,
                chart=column_chart(*tables, i),
            )
            compared.append(variable)
    compared.sort(key=lambda variable: (variable.reference or 0) - (variable.distance or 0))
    left_out = [
        Variable(name=name, kind=kinds[name].name, left_out=why, missing=_empty(comparison, name))
        for name in kinds
        if (why := why_left_out(comparison.real, name))
    ]
    return (*compared, *left_out)


def _empty(comparison: Comparison, name: str) -> tuple[str, str]:
    tables = comparison.real, comparison.synthetic
    first, second = (shown_share(t.frame[name].is_null().to_numpy(), t.patients) for t in tables)
    return first, second


def closing_lines(summary: Summary) -> list[str]:
    """The summary for a terminal."""
    lines = [f"Verdict: {summary.verdict} (policy {summary.policy}, purpose {summary.purpose})"]
    for finding in map(summary.finding, summary.worst):
        if finding.outcome != "pass" and finding.reason not in " ".join(summary.advice):
            lines.append(f"  {finding.title}: {finding.reason}")
    return [*lines, *(f"  {sentence}" for sentence in summary.advice)]
