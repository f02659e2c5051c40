"""Several methods side by side: the table, the trade-off plots and the recommendation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from statistics import fmean
from typing import Any

from manikin.evaluation.charts import TradeOff
from manikin.evaluation.finding import Cell, Detail, Finding, Outcome
from manikin.evaluation.verdict import Judgement, overall
from manikin.evaluation.wording import detail
from manikin.report.summary import Summary, concern

# Each is the worst of the findings whose names begin so.
_FIGURES = {
    "Detection AUC": ("detection_auc",),
    "Pair distance": ("pair_distance",),
    "Prediction lost": ("train_on_synthetic", "cross_dataset_validation"),
    "Membership AUC": ("membership_",),
}


@dataclass(frozen=True)
class Trial:
    """One method, fitted and audited with one seed."""

    label: str
    judgement: Judgement | None = None
    verdict: Outcome = "fail"  # of `synth`, which releases a private model on its ledger
    seconds: float = 0.0
    patients: int = 0
    epsilons: tuple[float, ...] = ()  # of each private fit
    refusal: str = ""

    @property
    def outcome(self) -> Outcome:
        """A guarantee answers for privacy, and the purpose must still be met."""
        if self.judgement is None or not self.epsilons:
            return self.verdict
        others = (f.outcome for f in self.judgement.findings if f.area != "privacy")
        return overall([self.verdict, *others])

    def figure(self, name: str) -> float | None:
        findings = self.judgement.findings if self.judgement else ()
        for start in _FIGURES[name]:
            if values := [
                f.value for f in findings if f.name.startswith(start) and f.value is not None
            ]:
                return max(values)
        return None

    def obstacle(self) -> str:
        if self.judgement is None or self.outcome == "pass":
            return self.refusal
        counted = [f for f in self.judgement.findings if not self.epsilons or f.area != "privacy"]
        return min(counted, key=concern).title


def meets(trials: Sequence[Trial]) -> bool:
    return all(trial.outcome == "pass" for trial in trials)


def comparison_summary(
    trials: Sequence[Trial], confirmation: Trial | None, flags: str, about: Mapping[str, Any]
) -> Summary:
    groups = {trial.label: [t for t in trials if t.label == trial.label] for trial in trials}
    meaning, advice = _recommendation(confirmation, flags, about)
    findings: tuple[Finding, ...] = ()
    if confirmation and confirmation.judgement:
        findings = tuple(finding for finding in confirmation.judgement.findings if finding.outcome)
    undecided = any(trial.outcome == "inconclusive" for trial in trials)
    seeds, patients = len(trials) // len(groups), max(trial.patients for trial in trials)
    return Summary(
        manikin=version("manikin"),
        date=date.today().isoformat(),
        title="Methods compared",
        subject=f"Each of {len(groups)} methods was audited as a release would be, with {seeds} "
        f"seed{'s' * (seeds > 1)}, on one half of the patients ({patients:,}). Any checks below "
        "are those of the chosen method on the other half.",
        meaning=meaning,
        verdict=confirmation.outcome if confirmation else "inconclusive" if undecided else "fail",
        policy="",
        purpose="",
        fit_for=(),
        unfit_for=(),
        advice=advice,
        worst=tuple(finding.name for finding in sorted(findings, key=concern)[:3]),
        tables={},
        about=dict(about),
        notes=(),
        findings=findings,
        variables=(),
        overview=(_table(groups),),
        pictures=tuple(filter(None, (_plot(groups, up) for up in ("Membership AUC", "Seconds")))),
    )


def _recommendation(
    confirmation: Trial | None, flags: str, about: Mapping[str, Any]
) -> tuple[str, tuple[str, ...]]:
    terms = f"the purpose {about['Purpose']} under the policy {about['Policy']}"
    if confirmation is None:
        return f"No method was shown to meet {terms}.", (
            "Half of the patients settle less than all of them, so `manikin synth` may still pass. "
            "Otherwise keep fewer columns, or choose a lesser purpose.",
        )
    chosen = f"{confirmation.label} is the simplest method that met {terms}"
    if confirmation.outcome != "pass":
        doubt = f"{chosen}, but patients who had no part in that choice did not confirm it."
        return doubt, (f"What stood in its way: {confirmation.obstacle()}. Try the next method.",)
    command = f"manikin synth INPUT -o DIR {flags} --purpose {about['Purpose']}"
    return f"{chosen}, and patients who had no part in that choice confirmed it.", (
        f"Make the release, with the same policy and columns: {command}",
    )


def _values(trials: Sequence[Trial], name: str) -> list[float]:
    found = (t.seconds if name == "Seconds" else t.figure(name) for t in trials if t.judgement)
    return [value for value in found if value is not None]


def _table(groups: Mapping[str, list[Trial]]) -> Detail:
    names, rows = [*_FIGURES, "Seconds"], []
    for label, trials in groups.items():
        cells: list[Cell] = [_with_spread(_values(trials, name)) for name in names]
        passed = f"{sum(trial.outcome == 'pass' for trial in trials)} of {len(trials)}"
        rows.append([label, *cells, passed, next(filter(None, (t.obstacle() for t in trials)), "")])
    title = "Mean ± half the range over the seeds. Lower is better, and an AUC of 0.5 is perfect"
    return detail(title, ("Method", *names, "Passed", "In its way"), rows)


def _with_spread(values: list[float]) -> str:
    if not values:
        return ""
    places = 3 if max(values) < 10 else 0
    spread = f" ± {(max(values) - min(values)) / 2:.{places}f}" if len(values) > 1 else ""
    return f"{fmean(values):.{places}f}{spread}"


def _plot(groups: Mapping[str, list[Trial]], up: str) -> TradeOff | None:
    across = "Detection AUC"
    points = [
        (label, fmean(xs), fmean(ys), meets(trials))
        for label, trials in groups.items()
        if (xs := _values(trials, across)) and (ys := _values(trials, up))
    ]
    what = "time" if up == "Seconds" else "privacy risk"
    title = f"Likeness against {what}. Bottom left is best, and green passed"
    return TradeOff(title=title, across=across, up=up, points=points) if points else None


def comparison_lines(summary: Summary) -> list[str]:
    """For a terminal."""
    (table,) = summary.overview
    rows = [table.header, *([str(cell) for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return [*lines, "", summary.meaning, *summary.advice]
