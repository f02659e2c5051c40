"""Tries several methods on half of the patients, and confirms the choice on the other half."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from manikin.evaluation.disclosure.cells import FEWEST_PATIENTS
from manikin.evaluation.disclosure.copies import same_people
from manikin.evaluation.linked.view import audited_tables, dataset_of
from manikin.report.comparison import Trial, comparison_lines, comparison_summary, meets
from manikin.report.summary import Summary
from manikin.runtime.cluster import spread
from manikin.runtime.errors import ManikinError
from manikin.runtime.progress import track
from manikin.runtime.randomness import derive_seed, stream
from manikin.studies.audit import Audit, check_report_folder
from manikin.studies.candidates import Candidate, candidates, usual_methods
from manikin.studies.inputs import Input
from manikin.studies.private import several_models
from manikin.studies.synth import Plan, about_input, audit_model, check_plan, open_checked
from manikin.synthesis.fitting import fit_model

MOST_SEEDS = 100


@dataclass(frozen=True, repr=False, kw_only=True)
class MethodComparison(Audit):
    """The methods side by side. In a notebook it shows as the report."""

    trials: tuple[Trial, ...]
    recommended: str | None  # the simplest that passed, if the other patients confirmed it

    def __repr__(self) -> str:
        return "\n".join(comparison_lines(self.summary))


@dataclass(frozen=True)
class Contest:
    methods: Sequence[str]  # none for the usual ones
    options: Mapping[str, object]
    budget: Mapping[str, float | None]  # epsilon and delta
    seeds: int


def run_compare(
    data: Any,
    contest: Contest,
    plan: Plan,
    reading: Mapping[str, Any],
    folder: Path | None,
    force: bool,
) -> MethodComparison:
    check_plan(plan)
    if not 1 <= contest.seeds <= MOST_SEEDS:
        raise ManikinError(f"Cannot use {contest.seeds} seeds. Ask for 1 to {MOST_SEEDS}.")
    if folder is not None:
        check_report_folder(folder, force, ())
    opened, inputs = open_checked(data, reading, plan.choice, plan.roles, folder, force)
    labels = contest.methods or usual_methods(opened.dataset, contest.budget["epsilon"])
    tried = candidates(labels, contest.options, contest.budget, plan.choice)
    choosing, confirming = _halves(opened, plan.seed)
    jobs = [(candidate, number) for candidate in tried for number in range(contest.seeds)]
    runs = spread(lambda job: _trial(choosing, plan, *job), jobs)
    trials = list(track(runs, "Comparing", len(jobs)))
    chosen = next(
        (one for one in tried if meets([t for t in trials if t.label == one.label])), None
    )
    confirmation = _trial(confirming, plan, chosen, contest.seeds) if chosen else None
    about = {**about_input(opened, plan.seed), "Policy": plan.policy.name, "Purpose": plan.purpose}
    summary = comparison_summary(trials, confirmation, chosen.flags if chosen else "", about)
    summary = _with_notes(summary, opened, [*trials, *filter(None, [confirmation])])
    recommended = chosen.label if chosen and summary.verdict == "pass" else None
    return MethodComparison(summary, inputs, trials=tuple(trials), recommended=recommended)


def _halves(opened: Input, seed: int) -> tuple[Input, Input]:
    whole = opened.dataset
    table = audited_tables(whole, whole)[0]
    people = same_people(table)
    if (count := int(people.max()) + 1) < 4 * FEWEST_PATIENTS:
        raise ManikinError(
            f"A comparison needs at least {4 * FEWEST_PATIENTS} patients. Use `manikin synth`."
        )
    is_first = stream(seed, "halves").permutation(count)[people] < count / 2
    first, second = (dataset_of(table.take(rows), whole) for rows in (is_first, ~is_first))
    return replace(opened, dataset=first), replace(opened, dataset=second)


def _trial(opened: Input, plan: Plan, candidate: Candidate, number: int) -> Trial:
    """All that `synth` does. A method that cannot take the data does not stop the others."""
    plan = replace(plan, choice=candidate.choice, seed=derive_seed(plan.seed, "trial", number))
    # A worker elsewhere cannot read the input's file, and has no need to.
    opened = replace(opened, origin="")
    try:
        generator, started = candidate.choice.generator(opened.dataset), time.perf_counter()
        model = fit_model(opened.dataset, generator, opened.storages, plan.seed)
        synthetic = model.sample_dataset(None, plan.seed)
        seconds = time.perf_counter() - started
    except ManikinError as error:
        return Trial(candidate.label, refusal=str(error))
    result, judgement, provenance = audit_model(opened, model, synthetic, plan)
    fits = 1 + provenance.splits
    epsilons = (model.ledger.epsilon,) * fits if model.ledger else ()
    return Trial(candidate.label, judgement, result.verdict, seconds, provenance.patients, epsilons)


def _with_notes(summary: Summary, opened: Input, trials: Sequence[Trial]) -> Summary:
    epsilons = [epsilon for trial in trials for epsilon in trial.epsilons]
    spent = [several_models(len(epsilons), sum(epsilons))] if epsilons else []
    return structs.replace(summary, advice=(*summary.advice, *spent), notes=opened.notes)
