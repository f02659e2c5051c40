"""Exact nearest neighbours by blocked matrix products, in memory that does not grow with size."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from manikin.evaluation.attacks.space import Space
from manikin.runtime.arrays import Floats, Integers

_POOL_BLOCK = 16_384
_SCORE_BLOCK = 1 << 21
_BUNDLE = 16
_NEVER = np.float32(-1e30)
_TIE_BREAK = 1e-4


def synthetic_blocks(space: Space) -> Iterator[Floats]:
    for start in range(0, space.synthetic_rows, _POOL_BLOCK):
        yield space.synthetic(slice(start, start + _POOL_BLOCK))


def best(
    queries: Floats,
    blocks: Iterable[Floats],
    count: int,
    *,
    bonus: Callable[[Floats], Floats] | None = None,
    owners: Integers | None = None,
) -> tuple[Floats, Integers]:
    """The highest dot products, plus each pool row's bonus, best first, and those pool rows.

    With `owners`, the pool is the queries themselves, and none is matched to its owner's rows.
    """
    queries = _with_axis(queries, 1)
    scores = np.full((len(queries), count), _NEVER)
    rows, offset = np.zeros((len(queries), count), np.int64), 0
    for block in blocks:
        pool = np.pad(
            _with_axis(block, bonus(block) if bonus else 0), ((0, -len(block) % _BUNDLE), (0, 0))
        )
        pool[len(block) :, -1] = _NEVER
        for part in _parts(len(queries), len(pool)):
            products = queries[part] @ pool.T
            if owners is not None:
                own = owners[part, None] == owners[offset : offset + len(block)]
                products[:, : len(block)][own] = _NEVER
            found = _candidates(products, count)
            both = np.hstack([scores[part], np.take_along_axis(products, found, 1)])
            top = _top(both, count)
            scores[part] = np.take_along_axis(both, top, 1)
            rows[part] = np.take_along_axis(np.hstack([rows[part], found + offset]), top, 1)
        offset += len(block)
    order = np.argsort(-scores, axis=1)
    # A pool that is too small leaves empty places, which its last row fills.
    order = np.take_along_axis(
        order, np.minimum(np.arange(count), (scores > _NEVER / 2).sum(1)[:, None] - 1), 1
    )
    return np.take_along_axis(scores, order, 1), np.take_along_axis(rows, order, 1)


def nearest(
    queries: Floats, blocks: Iterable[Floats], count: int, owners: Integers | None = None
) -> tuple[Floats, Integers]:
    """Euclidean distances, nearest first, and the pool rows at them."""
    scores, rows = best(queries, blocks, count, bonus=_closeness, owners=owners)
    squares = -2 * (scores + _closeness(queries)[:, None])
    # Rounding makes equal distances equal again, so that ties count as ties.
    return np.sqrt(np.maximum(squares, 0).round(4)), rows


def nearest_without(queries: Floats, blocks: Iterable[Floats], spans: Sequence[slice]) -> Integers:
    """For each span, the nearest pool row when those axes are unknown. One product serves all."""
    scores = np.full((len(spans), len(queries)), _NEVER)
    rows, offset = np.zeros(scores.shape, np.int64), 0
    whole = _with_axis(queries, 1)
    pieces = [_with_axis(queries[:, span], 1) for span in spans]
    for block in blocks:
        # Rounding errors would otherwise break ties in favour of the very value that is unknown.
        nudge = np.random.default_rng(offset).uniform(0, _TIE_BREAK, len(block))
        pool = _with_axis(block, _closeness(block) + nudge)
        shares = [_with_axis(block[:, span], _closeness(block[:, span])).T.copy() for span in spans]
        for part in _parts(len(queries), 8 * len(pool)):
            products = whole[part] @ pool.T
            rest = np.empty_like(products)
            for i, (piece, share) in enumerate(zip(pieces, shares, strict=True)):
                np.subtract(products, np.matmul(piece[part], share, out=rest), out=rest)
                found = rest.argmax(axis=1)
                score = rest[np.arange(len(rest)), found]
                rows[i, part] = np.where(score > scores[i, part], found + offset, rows[i, part])
                scores[i, part] = np.maximum(score, scores[i, part])
        offset += len(block)
    return rows


def _closeness(points: Floats) -> Floats:
    return np.einsum("ij,ij->i", points, points) / -2


def _with_axis(points: Floats, last: Floats | float) -> Floats:
    extended = np.empty((len(points), points.shape[1] + 1), np.float32)
    extended[:, :-1], extended[:, -1] = points, last
    return extended


def _parts(queries: int, pool: int) -> Iterator[slice]:
    step = max(_SCORE_BLOCK // pool, 64)
    return (slice(start, start + step) for start in range(0, queries, step))


def _candidates(products: Floats, count: int) -> Integers:
    """The best scores all lie in the bundles with the best maxima, which are quick to find."""
    maxima = products.reshape(len(products), _BUNDLE, -1).max(axis=1)
    members = _top(maxima, count)[:, :, None] + np.arange(_BUNDLE) * maxima.shape[1]
    return members.reshape(len(products), -1)


def _top(scores: Floats, count: int) -> Integers:
    count = min(count, scores.shape[1])
    return np.argpartition(scores, -count, axis=1)[:, -count:]
