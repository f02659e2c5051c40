"""The protocol's chapters: the base set, the generated set, and the consistency study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl
from msgspec import structs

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
    name: str, title: str, shares: Mapping[str, Mapping[str, float]], limit: float | None
) -> Finding:
    """How far the last of these sets of shares is from the first."""
    first, *_, last = shares.values()
    gaps = {key: last[key] - first[key] for key in first}
    worst = max(gaps, key=lambda key: abs(gaps[key]))
    rows = (
        (k, *(percent(of[k]) for of in shares.values()), f"{100 * gaps[k]:+z.1f}") for k in gaps
    )
    return _judged(
        name,
        title,
        abs(gaps[worst]),
        limit,
        reason=f"The widest gap is in {worst}: {percent(last[worst])} for {percent(first[worst])}.",
        details=(detail("All shares", ("", *shares, "Gap, points"), rows),),
    )


def _totals(profile: Profile, frame: pl.DataFrame) -> dict[str, float]:
    table = Table(frame, profile.schema)
    return {total.name: float(holds_in(table, total.holds).mean()) for total in profile.totals}


def base_chapter(profile: Profile, base: pl.DataFrame, large: pl.DataFrame) -> Chapter:
    quotas, counts = (
        largest_remainder(profile.shares, len(base)),
        [int((base[profile.column] == name).sum()) for name in profile.diagnoses],
    )
    rows = zip(
        profile.diagnoses, map(percent, profile.shares), quotas.tolist(), counts, strict=True
    )
    findings = [
        _judged(
            "missed_quotas",
            "Diagnoses whose base rows miss their quota",
            int(np.count_nonzero(quotas - counts)),
            0,
            reason=f"The base set has {len(base):,} rows of {len(counts)} diagnoses.",
            details=(
                detail("Quotas", (profile.column.capitalize(), "Share", "Quota", "Rows"), rows),
            ),
        )
    ]
    if profile.totals:
        published = {total.name: total.share for total in profile.totals}
        shares = {"Published": published, f"{len(large):,} rows": _totals(profile, large)}
        title = "The profile against its published totals"
        findings.append(_gap("published_gap", title, shares, SHARE_LIMIT))
    return Chapter("The base set", BY_QUOTA, findings)


def _diagnosis_shares(profile: Profile, frame: pl.DataFrame) -> dict[str, float]:
    return {name: fmean(frame[profile.column] == name) for name in profile.diagnoses}


def _level_shares(profile: Profile, frame: pl.DataFrame) -> dict[str, float]:
    return {
        f"{feature.label}: {level}": fmean(frame[name] == level)
        for name, feature in profile.features.items()
        if name != profile.column and feature.kind.name != "number"
        for level in feature.texts
    }


def growth_chapter(
    profile: Profile, base: pl.DataFrame, drawn: pl.DataFrame, generated: pl.DataFrame, lead: str
) -> Chapter:
    """`drawn` are rows as the method gave them, before raking."""
    before, after = _diagnosis_shares(profile, base), _diagnosis_shares(profile, generated)
    lost = [name for name in before if before[name] and not after[name]]
    broken = int((~keeps_rules(Table(generated, profile.schema), profile.rules)).sum())
    checked = f"Rules that each row was held against: {len(profile.rules)}."
    kept = f"Lost: {listed(lost)}." if lost else "Each diagnosis of the base set is there."
    findings = [
        _judged("broken_rules", "Generated rows that break a rule", broken, 0, reason=checked),
        _judged("missing_diagnoses", "Diagnoses lost in generation", len(lost), 0, reason=kept),
    ]
    for name, title, measure, limit in (
        ("diagnosis_gap", "Diagnoses against the base set", _diagnosis_shares, SHARE_LIMIT),
        ("totals_gap", "Totals against the base set", _totals, None),
        ("level_gap", "All levels against the base set", _level_shares, None),
    ):
        sides = {"Base set": base, "Before raking": drawn, "Generated": generated}
        shares = {side: measure(profile, frame) for side, frame in sides.items()}
        if shares["Base set"]:
            findings.append(_gap(name, title, shares, limit))
            del shares["Generated"]
            unraked = _gap(f"unraked_{name}", f"{title}, before raking", shares, None)
            findings.append(structs.replace(unraked, details=()))
    title = f"The share of each {profile.column}"
    bars = paired_bars(title, {name: (before[name], after[name]) for name in before})
    return Chapter("The generated set", lead, findings, {title: bars})


def study_chapters(profile: Profile, study: Study) -> list[Chapter]:
    lead = (
        f"Six classifiers learned the {profile.column} from {1 - TEST_SHARE:.0%} of the generated "
        "rows, and were tested on the rest. Those descend from the same few base rows, which "
        f"can flatter them, so they were also tried on {study.fresh_rows:,} fresh patients from "
        "the profile. None of these patients is real."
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
