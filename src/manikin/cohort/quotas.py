"""Deals values out to patients in exact numbers, and in a random order."""

from collections import deque
from itertools import pairwise

import numpy as np

from manikin.cohort.distribution import Conditional
from manikin.cohort.profile import Profile
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.runtime.randomness import stream
from manikin.schema.kinds import Number


def largest_remainder(
    shares: Floats, total: int, random: np.random.Generator | None = None
) -> Integers:
    """Whole numbers that add up to the total. Ties go to the first, or with `random` by lot."""
    exact = np.round(shares / shares.sum() * total, 7)
    counts = exact.astype(np.int64)
    lots = np.arange(len(shares)) if random is None else random.permutation(len(shares))
    counts[np.lexsort((lots, np.round(counts - exact, 7)))[: total - counts.sum()]] += 1
    return counts


def draw_codes(
    profile: Profile, distribution: list[Conditional], rows: int, seed: int
) -> dict[str, Integers]:
    codes = {
        name: np.empty(rows, np.min_scalar_type(len(feature.texts)))
        for name, feature in profile.features.items()
    }
    ends = np.cumsum(largest_remainder(profile.shares, rows))
    for diagnosis, seats in enumerate(np.split(stream(seed, "order").permutation(rows), ends[:-1])):
        random, seats = stream(seed, "deal", diagnosis), np.sort(seats)
        own: dict[str, Integers] = {profile.column: np.full(len(seats), diagnosis, np.uint8)}
        for conditional in distribution if len(seats) else ():
            exact = not isinstance(profile.features[conditional.names[-1]].kind, Number)
            own[conditional.names[-1]] = _deal(conditional, diagnosis, own, exact, random)
        for name, dealt in own.items():
            codes[name][seats] = dealt
    return codes


def _deal(
    conditional: Conditional,
    diagnosis: int,
    earlier: dict[str, Integers],
    exact: bool,
    random: np.random.Generator,
) -> Integers:
    """Patients who are alike in what matters so far form a group, which is dealt its share."""
    *shape, size = conditional.chances.shape[1:]
    blocks = conditional.blocks[diagnosis].ravel()
    groups = np.zeros(len(earlier[conditional.names[0]]), np.min_scalar_type(len(blocks)))
    for name, length in zip(conditional.names[1:-1], shape, strict=True):
        groups = groups * length + earlier[name]
    sizes = np.bincount(groups)
    present = np.flatnonzero(sizes)
    chances = conditional.chances[diagnosis].reshape(-1, size)[present]
    counts = spread_evenly(sizes[present], chances, random)
    for block in np.unique(blocks[present]) if exact else ():
        inside = blocks[present] == block
        quotas = largest_remainder(conditional.wanted[block], int(counts[inside].sum()), random)
        counts[inside] = _meet(quotas, counts[inside], chances[inside], random)
    values = np.tile(np.arange(size, dtype=np.min_scalar_type(size)), len(present))
    deck = np.repeat(values, counts.ravel())
    for hand in np.split(deck, np.cumsum(sizes[present])[:-1]):
        if hand[0] != hand[-1]:
            random.shuffle(hand)
    dealt = np.empty_like(deck)
    dealt[np.argsort(groups, kind="stable")] = deck
    return dealt


def spread_evenly(sizes: Integers, chances: Floats, random: np.random.Generator) -> Integers:
    """Counts by group and value, each within 1 of its share, and right on average."""
    sums = np.cumsum(chances, axis=1)
    ends = np.floor(
        sums / sums[:, -1:] * sizes[:, None] + random.random((len(sizes), 1)) * 0.999999
    )
    return np.diff(ends, axis=1, prepend=0).astype(np.int64)


def _meet(
    quotas: Integers, counts: Integers, chances: Floats, random: np.random.Generator
) -> Integers:
    """Moves patients to other values until the quotas are met, or the rules allow no more."""
    while (excess := counts.sum(axis=0) - quotas).any():
        if not (path := _path((counts.T @ chances) > 0, excess)):
            break
        for source, goal in pairwise(path):
            weights = np.cumsum(counts[:, source] * chances[:, goal])
            group = np.searchsorted(weights, random.random() * weights[-1], "right")
            counts[group, source] -= 1
            counts[group, goal] += 1
    return counts


def _path(moves: Flags, excess: Integers) -> list[int]:
    """The shortest chain of moves from a value with too many patients to one with too few."""
    paths = deque([value] for value in np.flatnonzero(excess > 0).tolist())
    unseen = excess <= 0
    while paths:
        path = paths.popleft()
        if excess[path[-1]] < 0:
            return path
        paths.extend([*path, value] for value in np.flatnonzero(moves[path[-1]] & unseen).tolist())
        unseen &= ~moves[path[-1]]
    return []
