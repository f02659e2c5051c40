"""Decides, from clinicians' ratings, which rows are kept and how they are corrected."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from manikin.cohort.profile import Profile, keeps_rules
from manikin.cohort.ratings import Rating, Ratings
from manikin.runtime.arrays import Flags
from manikin.schema.dataset import Table

ACCEPTED, CORRECTED, UNRATED = "accepted", "accepted with corrections", "not rated"
POOR, DISPUTED = "rejected", "left out: corrected in different ways"
IMPOSSIBLE = "left out: the profile does not allow it"


@dataclass(frozen=True)
class Decisions:
    frame: pl.DataFrame  # every row, with the corrections that were agreed
    fates: list[str]

    def rows(self, *fates: str) -> pl.DataFrame:
        return self.frame.filter(pl.Series(self.fates, dtype=pl.String).is_in(fates))


def decide(frame: pl.DataFrame, raters: Sequence[Ratings], profile: Profile | None) -> Decisions:
    """A row needs more than half of its raters to call it good or excellent, or to correct it."""
    by_row = defaultdict(list)
    for rating in (rating for own in raters for rating in own.ratings):
        if rating.rating or rating.corrections:
            by_row[rating.row - 1].append(rating)
    fates, changes = [UNRATED] * len(frame), defaultdict[str, dict[int, str | None]](dict)
    for row, ratings in by_row.items():
        fates[row], corrections = _settle(ratings)
        for name, value in corrections.items():
            changes[name][row] = value or None
    frame = frame.with_columns(
        frame[name].clone().scatter(sorted(own), [own[row] for row in sorted(own)])
        for name, own in changes.items()
    )
    for row in np.flatnonzero(~_allowed(frame, profile)).tolist() if profile else ():
        fates[row] = fates[row] if fates[row] == POOR else IMPOSSIBLE
    return Decisions(frame, fates)


def _settle(ratings: list[Rating]) -> tuple[str, dict[str, str]]:
    in_favour = sum(rating.rating != "poor" or bool(rating.corrections) for rating in ratings)
    if 2 * in_favour <= len(ratings):
        return POOR, {}
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for name, value in (pair for rating in ratings for pair in rating.corrections.items()):
        votes[name][value.strip()] += 1
    if any(2 * max(own.values()) <= own.total() for own in votes.values()):
        return DISPUTED, {}
    agreed = {name: own.most_common(1)[0][0] for name, own in votes.items()}
    return CORRECTED if agreed else ACCEPTED, agreed


def _allowed(frame: pl.DataFrame, profile: Profile) -> Flags:
    table = Table(frame[list(profile.features)], profile.schema)
    known = [feature.takes(table.frame[name]) for name, feature in profile.features.items()]
    return np.all(known, axis=0) & keeps_rules(table, profile.rules)
