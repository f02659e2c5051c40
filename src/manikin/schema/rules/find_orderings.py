"""Finds columns that are always in order, such as admission and discharge."""

from collections.abc import Iterator

import numpy as np

from manikin.runtime.arrays import Floats
from manikin.schema.rules.evidence import Evidence, Proposal, surprise_needed
from manikin.schema.rules.rule import Rule
from manikin.schema.rules.syntax import column_text

TOLERANCE = 0.02
_GLANCE = 400  # rows that rule out most pairs
_AT_THE_EDGE = 20
_MANY_ROWS, _RELATED = 500, 0.3


def find_orderings(evidence: Evidence) -> list[Proposal]:
    names, numbers = list(evidence.measured), evidence.numbers
    needed = surprise_needed(len(names) ** 2)
    found = {}
    for low, high in _candidates(evidence):
        both = np.isfinite(numbers[low] + numbers[high])
        dated = evidence.measured[names[low]].scale != "number"
        if sign := _sign(numbers[low][both], numbers[high][both], needed, dated):
            found[low, high] = sign
    known = np.isfinite(numbers)
    proposals = []
    for (low, high), sign in found.items():
        between = (m for m in range(len(names)) if (low, m) in found and (m, high) in found)
        if not any(known[middle][known[low] & known[high]].all() for middle in between):
            holds = f"{column_text(names[low])} {sign} {column_text(names[high])}"
            reason = "An ordering of columns whose ranges overlap."
            proposals.append(Proposal(Rule(holds, reason), TOLERANCE))
    return proposals


def _candidates(evidence: Evidence) -> Iterator[tuple[int, int]]:
    numbers, glance = evidence.numbers, evidence.numbers[:, :_GLANCE]
    scales = np.array([kind.scale for kind in evidence.measured.values()])
    tops, bottoms = np.nanmax(numbers, axis=1), np.nanmin(numbers, axis=1)
    for low, own in enumerate(glance):
        against, along = (glance < own).sum(axis=1), (glance >= own).sum(axis=1)
        likely = (against <= 3 * TOLERANCE * along + 2) & (bottoms <= tops[low])
        highs = np.flatnonzero(likely & (scales == scales[low]))
        yield from ((low, int(high)) for high in highs if high != low)


def _sign(lows: Floats, highs: Floats, needed: float, dated: bool) -> str | None:
    gaps = highs - lows
    broken = int((gaps < 0).sum())
    if len(gaps) < needed or broken > TOLERANCE * len(gaps) or (gaps > 0).sum() < needed:
        return None
    by_chance = np.searchsorted(np.sort(highs), lows).sum() / len(lows)
    if by_chance < needed + 10 * broken and (broken or not _go_together(lows, highs)):
        return None
    if broken and not _stops_sharply(gaps, broken, dated):
        return None
    least = gaps[gaps >= 0].min()
    return "<" if least > 0 and (gaps == least).sum() >= needed and not broken else "<="


def _go_together(lows: Floats, highs: Floats) -> bool:
    """Like the two blood pressures: they barely overlap, but a drawn row could reverse them."""
    if len(lows) < _MANY_ROWS or lows.max() < highs.min() or not (np.ptp(lows) and np.ptp(highs)):
        return False
    return bool(np.corrcoef(lows, highs)[0, 1] > _RELATED)


def _stops_sharply(gaps: Floats, broken: int, dated: bool) -> bool:
    """Typing errors scatter. Real exceptions are the tail of the gaps, thickest just below zero."""
    kept = np.sort(gaps[gaps >= 0])
    reach = kept[min(max(_AT_THE_EDGE, 4 * broken), len(kept) - 1)]
    reach = max(reach, kept[kept > 0][0])
    inside, outside = (kept < reach).sum(), ((gaps < 0) & (gaps >= -reach)).sum()
    if dated:
        return bool(outside <= 0.25 * (kept <= reach).sum())
    beyond = ((kept >= reach) & (kept < 2 * reach)).sum()
    return bool(inside >= max(_AT_THE_EDGE, 0.6 * beyond) and outside <= 0.05 * inside)
