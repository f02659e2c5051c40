"""Combinations of cells as single numbers, and who shares them."""

from collections.abc import Sequence

import numpy as np

from manikin.runtime.arrays import Flags, Integers

_ODD = np.uint64(0xBF58476D1CE4E5B9)


def scatter(codes: Integers, position: int) -> Integers:
    """Random-looking 64-bit numbers, so that sums over columns hardly ever collide."""
    mixed = (codes.astype(np.uint64) + np.uint64((position + 1) << 32)) * _ODD
    mixed = (mixed ^ (mixed >> np.uint64(29))) * _ODD
    return mixed ^ (mixed >> np.uint64(32))


def row_keys(columns: Sequence[Integers]) -> Integers:
    keys = np.zeros(len(columns[0]), np.uint64)
    for position, codes in enumerate(columns):
        keys += scatter(codes, position)
    return keys


def occurrences(wanted: Integers, among: Integers) -> Integers:
    ordered = np.sort(among)
    return np.searchsorted(ordered, wanted, "right") - np.searchsorted(ordered, wanted, "left")


def columns_until_alone(
    columns: Sequence[Integers], wanted: Integers, crowd: Flags, owners: Integers
) -> Integers:
    """How many columns, taken in turn, set each wanted row apart from other owners' crowd rows.

    It is one more than there are columns for a row that never stands alone.
    """
    needed = np.full(len(owners), len(columns) + 1)
    waiting = np.zeros(len(owners), bool)
    waiting[wanted] = True
    rows = np.flatnonzero(crowd | waiting)
    groups = np.zeros(len(rows), np.int64)
    for used, codes in enumerate(columns, 1):
        if not len(rows):
            break
        groups = np.unique((groups << 32) + codes[rows], return_inverse=True)[1]
        owner, counted, size = owners[rows], crowd[rows], groups.max() + 1
        lowest, highest = np.full(size, len(owners)), np.full(size, -1)
        np.minimum.at(lowest, groups[counted], owner[counted])
        np.maximum.at(highest, groups[counted], owner[counted])
        alone = rows[waiting[rows] & (lowest[groups] >= owner) & (highest[groups] <= owner)]
        needed[alone], waiting[alone] = used, False
        still_needed = np.bincount(groups, waiting[rows])[groups] > 0
        rows, groups = rows[still_needed], groups[still_needed]
    return needed[wanted]
