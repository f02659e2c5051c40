"""The protocol's chapters: the base set, the generated set, and the consistency study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from manikin.cohort.profile import Profile, holds_in, keeps_rules
from manikin.cohort.quotas import largest_remainder
from manikin.evaluation.consistency import TEST_SHARE, Trial
from manikin.evaluation.finding import Finding
from manikin.evaluation.uncertainty import share_interval
from manikin.evaluation.wording import detail, listed, percent
from manikin.report.cohort.card import BY_QUOTA
from manikin.report.cohort.charts import accuracy_curves, paired_bars
from manikin.report.cohort.document import Chapter
from manikin.schema.dataset import Table

SHARE_LIMIT = 0.03
Pairs = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Study:
    base: Trial
    generated: Trial
    trials: Sequence[Trial]
    best: float  # the accuracy of Bayes' rule on the profile itself
    fresh_rows: int


def _judged(name: str, title: str, value: float, limit: float | None, **more: Any) -> Finding:
    outcome: Any = None if limit is None else "pass" if value <= limit + 1e-9 else "fail"
    return Finding(name=name, title=title, value=float(value), limit=limit, outcome=outcome, **more)


def _gap(
    name: str, title: str, pairs: Pairs, sides: tuple[str, str], limit: float | None
) -> Finding:
    worst = max(pairs, key=lambda key: abs(pairs[key][1] - pairs[key][0]))
    first, second = pairs[worst]
    rows = ((key, *map(percent, (a, b)), f"{100 * (b - a):+.1f}") for key, (a, b) in pairs.items())
    return _judged(
        name,
        title,
        abs(second - first),
        limit,
        reason=f"The widest gap is in {worst}: {percent(second)} against {percent(first)}.",
        details=(detail("All shares", ("", *sides, "Gap, points"), rows),),
    )


def _diagnosis_counts(profile: Profile, frame: pl.DataFrame) -> list[int]:
    return [int((frame[profile.column] == name).sum()) for name in profile.diagnoses]


def _totals(profile: Profile, frame: pl.DataFrame) -> dict[str, float]:
    table = Table(frame, profile.schema)
    return {total.name: float(holds_in(table, total.holds).mean()) for total in profile.totals}


def _feature_shares(profile: Profile, base: pl.DataFrame, generated: pl.DataFrame) -> Pairs:
    return {
        f"{feature.label}: {level}": (fmean(base[name] == level), fmean(generated[name] == level))
        for name, feature in profile.features.items()
        if name != profile.column and feature.kind.name != "number"
        for level in feature.texts
    }


def base_chapter(profile: Profile, base: pl.DataFrame, large: pl.DataFrame) -> Chapter:
    quotas, counts = largest_remainder(profile.shares, len(base)), _diagnosis_counts(profile, base)
    rows = zip(
        profile.diagnoses, map(percent, profile.shares), quotas.tolist(), counts, strict=True
    )
    findings = [
        _judged(
            "missed_quotas",
            "Diagnoses whose base rows miss their quota",
            np.count_nonzero(quotas - counts),
            0,
            reason=f"The base set has {len(base):,} rows of {len(counts)} diagnoses.",
            details=(
                detail("Quotas", (profile.column.capitalize(), "Share", "Quota", "Rows"), rows),
            ),
        )
    ]
    if profile.totals:
        reached = _totals(profile, large)
        pairs = {total.name: (total.share, reached[total.name]) for total in profile.totals}
        title, sides = (
            "The profile against its published totals",
            ("Published", f"{len(large):,} rows"),
        )
        findings.append(_gap("published_gap", title, pairs, sides, SHARE_LIMIT))
    return Chapter("The base set", BY_QUOTA, findings)


def growth_chapter(
    profile: Profile, base: pl.DataFrame, generated: pl.DataFrame, lead: str
) -> Chapter:
    before, after = (np.array(_diagnosis_counts(profile, f)) / len(f) for f in (base, generated))
    shares = dict(
        zip(profile.diagnoses, zip(before.tolist(), after.tolist(), strict=True), strict=True)
    )
    lost = [name for name, (was, now) in shares.items() if was and not now]
    broken = np.count_nonzero(~keeps_rules(Table(generated, profile.schema), profile.rules))
    sides = "Base set", "Generated"
    findings = [
        _judged(
            "broken_rules",
            "Generated rows that break a rule",
            broken,
            0,
            reason=f"Rules that each row was held against: {len(profile.rules)}.",
        ),
        _judged(
            "missing_diagnoses",
            "Diagnoses lost in generation",
            len(lost),
            0,
            reason=f"Lost: {listed(lost)}." if lost else "Each diagnosis of the base set is there.",
        ),
        _gap("diagnosis_gap", "Diagnoses, generated against base", shares, sides, SHARE_LIMIT),
    ]
    old, new = _totals(profile, base), _totals(profile, generated)
    if totals := {name: (old[name], new[name]) for name in old}:
        findings.append(_gap("totals_gap", "Totals, generated against base", totals, sides, None))
    if levels := _feature_shares(profile, base, generated):
        findings.append(
            _gap("feature_gap", "All levels, generated against base", levels, sides, None)
        )
    title = f"The share of each {profile.column}"
    return Chapter("The generated set", lead, findings, {title: paired_bars(title, shares)})


def study_chapters(profile: Profile, study: Study) -> list[Chapter]:
    lead = (
        f"Six classifiers learned the {profile.column} from {1 - TEST_SHARE:.0%} of the generated "
        "rows, and were tested on the rest. Those descend from the same few base rows, which "
        f"flatters them, so they were also tried on {study.fresh_rows:,} fresh patients from the "
        "profile. None of these patients is real."
    )
    accuracy = Chapter("Telling the diagnosis", lead, _accuracies(profile, study))
    return [accuracy, _consistency(profile, study)] if study.trials else [accuracy]


def _consistency(profile: Profile, study: Study) -> Chapter:
    sizes = sorted({trial.rows for trial in study.trials})
    by_size = [[trial for trial in study.trials if trial.rows == size] for size in sizes]
    names, guessing = list(study.generated.own), float(profile.shares.max())
    own = {name: [fmean(t.own[name] for t in runs) for runs in by_size] for name in names}
    fresh = {name: [fmean(t.fresh[name] for t in runs) for runs in by_size] for name in names}
    levels = {"The best that the profile allows": study.best, "Guessing the commonest": guessing}
    lowest = min(guessing, *map(min, (*own.values(), *fresh.values())))
    copies = [percent(fmean(trial.copies for trial in runs)) for runs in by_size]
    pictures, tables = {}, []
    for title, curves, more in (
        ("Accuracy on each set's own test rows", own, {"Copied test rows": copies}),
        ("Accuracy on fresh patients", fresh, {}),
    ):
        pictures[title] = accuracy_curves(title, sizes, curves, levels, lowest)
        columns = {name: [*map(percent, curve)] for name, curve in curves.items()} | more
        tables.append(detail(title, ("Rows", *columns), zip(sizes, *columns.values(), strict=True)))
    lead = f"Each set comes from its own run of the method. Sets of each size: {len(by_size[0])}."
    return Chapter("The consistency study", lead, (), pictures, tables)


def _accuracies(profile: Profile, study: Study) -> list[Finding]:
    trial, base = study.generated, study.base
    best, published = (
        max(trial.own, key=trial.own.__getitem__),
        profile.settings.get("published_accuracy"),
    )
    rows = (
        (name, *(percent(of[name]) for of in (trial.own, trial.fresh, base.fresh)))
        for name in trial.own
    )
    header = "Classifier", "Own test rows", "Fresh patients", "Fresh, from the base set alone"
    return [
        Finding(
            name="accuracy",
            title=f"Best accuracy on the {trial.rows:,} rows' own test part",
            value=trial.own[best],
            interval=share_interval(trial.own[best], round(TEST_SHARE * trial.rows)),
            reference=float(published) / 100 if published else None,
            reason=f"{best}. The mean of the six is {percent(fmean(trial.own.values()))}, and "
            f"{percent(trial.copies)} of the test rows are copies of a training row.",
            details=(detail("By classifier", header, rows),),
        ),
        Finding(
            name="fresh_accuracy",
            title="The same classifier on fresh patients",
            value=trial.fresh[best],
            interval=share_interval(trial.fresh[best], study.fresh_rows),
            baseline=float(profile.shares.max()),
            reason=f"From the base set alone, it reaches {percent(base.fresh[best])}.",
        ),
        Finding(
            name="best_accuracy",
            title="The best accuracy that the profile allows",
            value=study.best,
            reason="Bayes' rule with the profile's own chances. A classifier that scores well "
            "above it has learned the generator's habits, and not the disease.",
        ),
    ]
