"""The weight of exactly equal values between two rows, where a rare value weighs more."""

from collections.abc import Iterator, Sequence

import numpy as np

from manikin.runtime.arrays import Floats, Integers

# Weights are whole quarter-nats, so that most of the adding is done on single bytes.
_PER_NAT = 4
_BYTE = 255
_POOL_BLOCK = 1 << 15
_CACHE = 1 << 18


def rounded(weights: Floats) -> Floats:
    return np.minimum(np.rint(weights * _PER_NAT), _BYTE) / _PER_NAT


def heaviest(
    queries: Sequence[Integers],
    weights: Sequence[Floats],
    pool: Sequence[Integers],
    count: int,
    owners: Integers | None = None,
) -> Floats:
    """The `count` greatest weights for each query, greatest first. Each argument is by column.

    With `owners`, the pool is the queries themselves, and none is matched to its owner's rows.
    """
    units = (rounded(np.array(weights)) * _PER_NAT).astype(np.uint8)
    found = np.zeros((len(queries[0]), count), np.uint32)
    for rows, span in _blocks(len(found), len(pool[0])):
        totals = _totals([c[rows] for c in queries], units[:, rows], [c[span] for c in pool])
        if owners is not None:
            totals[owners[rows, None] == owners[span]] = 0
        if count == 1:
            totals = totals.max(axis=1, keepdims=True)
        found[rows] = np.partition(np.hstack([found[rows], totals]), -count)[:, -count:]
    return np.sort(found)[:, ::-1] / _PER_NAT


def _blocks(queries: int, pool: int) -> Iterator[tuple[slice, slice]]:
    step = _CACHE // min(pool, _POOL_BLOCK)
    for start in range(0, pool, _POOL_BLOCK):
        for first in range(0, queries, step):
            yield slice(first, first + step), slice(start, start + _POOL_BLOCK)


def _totals(queries: Sequence[Integers], units: Integers, pool: Sequence[Integers]) -> Integers:
    shape = len(queries[0]), len(pool[0])
    totals = np.zeros(shape, np.min_scalar_type(units.sum(axis=0, dtype=int).max()))
    partial, equal = np.zeros(shape, np.uint8), np.empty(shape, bool)
    as_bytes, room = equal.view(np.uint8), _BYTE
    for own, unit, most, others in zip(queries, units, units.max(1).tolist(), pool, strict=True):
        if not most:
            continue
        if most > room:
            totals += partial
            partial[:], room = 0, _BYTE
        np.equal(own[:, None], others, out=equal)
        as_bytes *= unit[:, None]
        partial += as_bytes
        room -= most
    totals += partial
    return totals
