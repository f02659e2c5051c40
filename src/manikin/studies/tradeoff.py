"""Likeness and attack success at several values of epsilon, to help choose one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from manikin.evaluation import attacks
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import FEWEST_PATIENTS
from manikin.evaluation.disclosure.copies import same_people
from manikin.evaluation.runner import Metric, run_metrics
from manikin.evaluation.splits import split_patients
from manikin.report.comparison import comparison_lines
from manikin.report.tradeoff import LIKENESS, Point, tradeoff_summary
from manikin.runtime.errors import ManikinError
from manikin.runtime.progress import track
from manikin.runtime.randomness import stream
from manikin.schema.dataset import LONE_TABLE
from manikin.studies.audit import QUALITY_METRICS, Audit, check_report_folder
from manikin.studies.choosing import Choice
from manikin.studies.private import several_models
from manikin.studies.synth import about_input, open_checked
from manikin.synthesis.fitting import fit_model
from manikin.synthesis.private_fitting import lone_table

MOST_EPSILONS = 20


@dataclass(frozen=True, repr=False, kw_only=True)
class Tradeoff(Audit):
    """In a notebook it shows as the report, with the plots."""

    points: tuple[Point, ...]

    def __repr__(self) -> str:
        return "\n".join(comparison_lines(self.summary))


def run_tradeoff(
    data: Any,
    choices: Sequence[Choice],
    seed: int,
    reading: Mapping[str, Any],
    folder: Path | None,
    force: bool,
) -> Tradeoff:
    """The choices differ in their epsilon, which rises."""
    if not 2 <= len(choices) <= MOST_EPSILONS:
        raise ManikinError(f"Give 2 to {MOST_EPSILONS} different epsilons, such as 0.3,1,3,10.")
    if folder is not None:
        check_report_folder(folder, force, ())
    roles = choices[0].roles
    opened, inputs = open_checked(data, reading, choices[0], roles, folder, force)
    table = lone_table(opened.dataset, choices[0].generator(opened.dataset))
    if table.patient_count < 2 * FEWEST_PATIENTS:
        raise ManikinError(f"Attacks need at least {2 * FEWEST_PATIENTS} patients. Give more rows.")
    train, holdout = split_patients(table, same_people(table), stream(seed, "patients"))
    part, points = replace(opened.dataset, tables={LONE_TABLE: train}), []
    for choice in track(choices, "Epsilons", len(choices)):
        model = fit_model(part, choice.generator(part), opened.storages, seed)
        assert model.ledger is not None
        comparison = Comparison(train, model.sample_table(len(train), seed), holdout, roles, seed)
        points.append(Point(model.ledger, tuple(run_metrics(_metrics(), comparison))))
    subject = (
        f"The method {model.generator.name} at each ε, learned from {train.patient_count:,} of the "
        f"{table.patient_count:,} patients, with the rest held out."
    )
    spent = several_models(len(points), math.fsum(point.ledger.epsilon for point in points))
    about = {**about_input(opened, seed), "Method": model.generator.name}
    return Tradeoff(tradeoff_summary(points, subject, spent, about), inputs, points=tuple(points))


def _metrics() -> list[Metric]:
    membership = [check.metric for check in attacks.CHECKS if check.name.startswith("membership_")]
    return [*(metric for metric in QUALITY_METRICS if metric.name in LIKENESS), *membership]
