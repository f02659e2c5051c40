"""What clinicians' ratings say: their shares, whether raters agree, and what drew poor ones."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from manikin.cohort.ratings import MARKS, Ratings
from manikin.evaluation.finding import Detail, Finding
from manikin.evaluation.uncertainty import share_interval
from manikin.evaluation.wording import detail, figure, percent
from manikin.runtime.arrays import Floats, Integers

_UNRATED, _RESAMPLES = -1, 1_000


def rating_findings(
    frame: pl.DataFrame, raters: Sequence[Ratings], by: str | None
) -> list[Finding]:
    """At least one patient must have been rated."""
    rows = sorted({r.row for own in raters for r in own.ratings if r.rating})
    places = {row: place for place, row in enumerate(rows)}
    marks = np.full((len(rows), len(raters)), _UNRATED)
    for column, own in enumerate(raters):
        for rating in own.ratings:
            if rating.rating:
                marks[places[rating.row], column] = MARKS.index(rating.rating)
    counts = np.stack([(marks == mark).sum(axis=1) for mark in range(len(MARKS))], axis=1)
    diagnoses = frame[by].fill_null("").gather(np.array(rows) - 1).to_numpy() if by else None
    details = [
        _shares(counts),
        _by_rater(marks, raters),
        *([] if diagnoses is None else [_by_diagnosis(counts, diagnoses, str(by))]),
        _by_field(raters),
        _comments(raters),
    ]
    share, interval = _share(counts, slice(1, None))
    said = f"Raters: {len(raters)}. Patients rated: {len(rows):,}. Ratings: {counts.sum():,}."
    accepted = Finding(
        name="good_or_excellent",
        title="Rated good or excellent",
        value=share,
        interval=interval,
        reason=said,
        details=tuple(details),
    )
    return [accepted, _agreement(marks, counts, [own.rater for own in raters])]


def _share(counts: Integers, marks: slice) -> tuple[float, tuple[float, float]]:
    """Each patient counts once, however many rated them."""
    share = float((counts[:, marks].sum(axis=1) / counts.sum(axis=1)).mean())
    return share, share_interval(share, len(counts))


def _cells(counts: Integers, marks: slice) -> tuple[str, str]:
    share, interval = _share(counts, marks)
    return percent(share), " to ".join(map(percent, interval))


def _shares(counts: Integers) -> Detail:
    rows = (
        (mark, int(counts[:, place].sum()), *_cells(counts, slice(place, place + 1)))
        for place, mark in enumerate(MARKS)
    )
    return detail("The ratings", ("Rating", "Times given", "Share", "95% interval"), rows)


def _by_rater(marks: Integers, raters: Sequence[Ratings]) -> Detail:
    rows = (
        (own.rater, *np.bincount(column[column >= 0], minlength=len(MARKS)).tolist())
        for own, column in zip(raters, marks.T, strict=True)
    )
    return detail("By rater", ("Rater", *map(str.capitalize, MARKS)), rows)


def _by_diagnosis(counts: Integers, diagnoses: Integers, by: str) -> Detail:
    groups = {name: counts[diagnoses == name] for name in np.unique(diagnoses)}
    worst = sorted(groups, key=lambda name: -_share(groups[name], slice(1))[0])
    rows = ((name, len(groups[name]), *_cells(groups[name], slice(1))) for name in worst)
    return detail(
        f"Poor ratings by {by}", (by.capitalize(), "Patients", "Poor", "95% interval"), rows
    )


def _by_field(raters: Sequence[Ratings]) -> Detail:
    ratings = [rating for own in raters for rating in own.ratings]
    flagged = Counter(name for rating in ratings for name in set(rating.flags))
    corrected = Counter(name for rating in ratings for name in rating.corrections)
    poor = Counter(n for r in ratings if r.rating == "poor" for n in {*r.flags, *r.corrections})
    worst = sorted(flagged | corrected, key=lambda n: (-poor[n], -flagged[n] - corrected[n], n))
    rows = ((name, poor[name], flagged[name], corrected[name]) for name in worst)
    return detail("Fields at fault", ("Field", "In poor ratings", "Flagged", "Corrected"), rows)


def _comments(raters: Sequence[Ratings]) -> Detail:
    rows = [(r.row, o.rater, r.rating or "", r.comment) for o in raters for r in o.ratings]
    said = sorted(row for row in rows if row[-1].strip())
    return detail("Comments", ("Row", "Rater", "Rating", "Comment"), said)


def ordinal_alpha(counts: Integers) -> float:
    """Krippendorff's alpha, from how often each patient got each mark. NaN if nothing varies."""
    weighted = counts / (counts.sum(axis=1, keepdims=True) - 1)
    totals = counts.sum(axis=0)
    ranks = np.cumsum(totals) - totals / 2
    distances = np.subtract.outer(ranks, ranks) ** 2
    by_chance = (np.outer(totals, totals) * distances).sum() / (totals.sum() - 1)
    return float(1 - (weighted.T @ counts * distances).sum() / by_chance) if by_chance else np.nan


def weighted_kappa(first: Integers, second: Integers) -> float:
    """Cohen's kappa with linear weights."""
    by_chance = np.abs(np.subtract.outer(first.astype(np.int8), second.astype(np.int8))).mean()
    return float(1 - np.abs(first - second).mean() / by_chance) if by_chance else np.nan


def _agreement(marks: Integers, counts: Integers, names: list[str]) -> Finding:
    name, title = "agreement", "Agreement between raters"
    shared = counts[counts.sum(axis=1) > 1]
    if len(shared) < 2 or np.isnan(alpha := ordinal_alpha(shared)):
        reason = "It needs two raters who rated the same patients, and not all alike."
        return Finding(name=name, title=title, status="skipped", reason=reason)
    draws = np.random.default_rng(0).integers(len(shared), size=(_RESAMPLES, len(shared)))
    alphas: Floats = np.array([ordinal_alpha(shared[rows]) for rows in draws])
    low, high = np.nanquantile(alphas, [0.025, 0.975]).tolist()
    pairs = []
    for one, other in combinations(range(len(names)), 2):
        first, second = marks[(marks[:, [one, other]] >= 0).all(axis=1)][:, [one, other]].T
        if len(first):
            same, kappa = percent((first == second).mean()), figure(weighted_kappa(first, second))
            pairs.append((f"{names[one]} and {names[other]}", len(first), same, kappa))
    header = "Raters", "Patients", "Same rating", "Weighted kappa"
    return Finding(
        name=name,
        title=title,
        value=alpha,
        interval=(low, high),
        reason=f"Krippendorff's ordinal alpha over {len(shared):,} patients with two ratings or "
        "more: 1 is full agreement, and 0 is chance.",
        details=(detail("By pair of raters", header, pairs),),
    )
