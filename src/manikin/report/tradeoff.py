"""Likeness and attack success against epsilon: the table and the plots."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from typing import Any

from msgspec import structs

from manikin.evaluation.charts import Sweep
from manikin.evaluation.finding import Finding, Outcome
from manikin.evaluation.verdict import overall
from manikin.evaluation.wording import detail
from manikin.privacy.ledger import Ledger
from manikin.report.summary import Summary

LIKENESS = {
    "detection_auc": "Detection AUC",
    "pair_distance": "Pair distance",
    "train_on_synthetic": "Prediction lost",
}
_MEANING = {
    "pass": "At no ε did an attack do better than the guarantee allows.",
    "fail": "An attack did better than the guarantee allows. Release nothing.",
    "inconclusive": "The attacks could not be run at every ε.",
}


@dataclass(frozen=True)
class Point:
    ledger: Ledger
    findings: tuple[Finding, ...]

    @property
    def epsilon(self) -> float:
        return self.ledger.epsilon

    @property
    def ceiling(self) -> float:
        """The greatest AUC that the guarantee leaves to any attacker."""
        return min(1 / (1 + math.exp(-self.epsilon)) + 2 * self.ledger.delta, 1)

    def value(self, name: str) -> float | None:
        return next((f.value for f in self.findings if f.name == name), None)

    def attack(self) -> Finding:
        """The strongest membership attack, held against the ceiling."""
        tried = [f for f in self.findings if f.name.startswith("membership_")]
        best = max(tried, key=lambda f: f.value or 0)
        outcome: Outcome = "inconclusive"
        if best.interval:
            outcome = "fail" if best.interval[0] > self.ceiling else "pass"
        return structs.replace(
            best,
            name=f"membership_at_epsilon_{self.epsilon:g}",
            title=f"{best.title}, at ε = {self.epsilon:g}",
            outcome=outcome,
            limit=self.ceiling,
            limit_source="the most that the guarantee allows",
        )


def tradeoff_summary(
    points: Sequence[Point], subject: str, spent: str, about: Mapping[str, Any]
) -> Summary:
    found = tuple(point.attack() for point in points)
    verdict = overall(finding.outcome for finding in found)
    measured = {title: [point.value(name) for point in points] for name, title in LIKENESS.items()}
    measured["Membership AUC"] = [finding.value for finding in found]
    measured["Membership ceiling"] = [point.ceiling for point in points]
    lines = {
        title: [round(value or 0, 3) for value in values]
        for title, values in measured.items()
        if None not in values
    }
    epsilons = [point.epsilon for point in points]
    rows = [
        [f"{e:g}", *(f"{v:.3f}" for v in row)]
        for e, *row in zip(epsilons, *lines.values(), strict=True)
    ]
    plots = {
        "How well synthetic rows are told from real ones, and members from others. 0.5 is best": [
            "Detection AUC",
            "Membership AUC",
            "Membership ceiling",
        ],
        "What is lost. 0 is best": ["Pair distance", "Prediction lost"],
    }
    return Summary(
        manikin=version("manikin"),
        date=date.today().isoformat(),
        title="Likeness and risk against ε",
        subject=subject,
        meaning=_MEANING[verdict],
        verdict=verdict,
        policy="",
        purpose="",
        fit_for=(),
        unfit_for=(),
        advice=(
            "Take the least ε whose likeness serves you. A release from all the patients will be "
            "somewhat more alike, and each run differs by its noise.",
            spent,
        ),
        worst=tuple(finding.name for finding in found[:3]),
        tables={},
        about=dict(about),
        notes=(),
        findings=found,
        variables=(),
        overview=(detail("Lower is better", ("ε", *lines), rows),),
        pictures=tuple(
            Sweep(title=title, epsilons=epsilons, lines=shown)
            for title, names in plots.items()
            if (shown := {name: lines[name] for name in names if name in lines})
        ),
    )
