"""Ways to show a picture to a detector. A picture is rows, columns and 1 or 3 channels."""

from collections.abc import Callable
from itertools import product

import cv2
import numpy as np

from manikin.runtime.arrays import Floats
from manikin.runtime.parallel import parallel_map

_NEIGHBOURHOOD = 25
_TILE, _OVERLAP = 768, 48


def stretched(picture: Floats) -> Floats:
    """The whole range of values, from -1 to 1."""
    low, high = picture.min(), picture.max()
    return (picture - low) * np.float32(2 / ((high - low) or 1)) - 1


def evened(picture: Floats) -> Floats:
    """Each pixel against its neighbours, from -1 to 1, so that faint text is as clear as bold.

    It depends on no window or bit depth, and so shows what any window could.
    """
    detail = picture - _around(picture)
    size = np.abs(detail)
    # Less than this is rounding, which would otherwise be drawn as boldly as text.
    floor = np.float32(min(0.25, float(np.ptp(picture)) / 1000) or 1)
    return np.tanh(detail / (3 * (_around(size.max(axis=2, keepdims=True)) + floor)))


def resized(picture: Floats, scale: float) -> Floats:
    if scale == 1:
        return picture
    rows, columns = (max(round(length * scale), 1) for length in picture.shape[:2])
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return np.atleast_3d(cv2.resize(picture, (columns, rows), interpolation=method))


def _around(picture: Floats) -> Floats:
    window = (_NEIGHBOURHOOD, _NEIGHBOURHOOD)
    return np.atleast_3d(cv2.blur(cv2.blur(picture, window), window))


def likeness(first: Floats, second: Floats) -> float:
    """The correlation of two pictures' fine detail."""
    one, other = (
        grey - cv2.blur(grey, (7, 7)) for grey in (first.mean(axis=2), second.mean(axis=2))
    )
    return float(np.vdot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other) or 1))


def by_tiles(chart: Callable[[Floats], Floats], picture: Floats) -> Floats:
    """A map of chances, made tile by tile so that memory stays small. A blank tile has none."""
    chances = np.zeros(picture.shape[:2], np.float32)
    tiles = [tile for tile in product(*map(_spans, picture.shape[:2])) if np.ptp(picture[tile])]
    for tile, found in zip(tiles, parallel_map(chart, (picture[t] for t in tiles)), strict=True):
        np.maximum(chances[tile], found, out=chances[tile])
    return chances


def _spans(length: int) -> list[slice]:
    count = -(-length // _TILE)
    edges = np.linspace(0, length, count + 1).astype(int)
    return [slice(max(edges[i] - _OVERLAP, 0), edges[i + 1] + _OVERLAP) for i in range(count)]
