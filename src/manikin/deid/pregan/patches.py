"""Training patches: crops of pictures, with the identifiers that they have or are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from manikin.deid.images.views import stretched
from manikin.deid.pregan.lettering import Lettering, burn
from manikin.runtime.arrays import Floats, Integers

SIDE = 160
_CLEAR_OF_NOISE = 2


class Labelled(NamedTuple):
    picture: Floats
    mask: Floats  # 1 on an identifier


@dataclass(frozen=True)
class Patches:
    pictures: Sequence[Labelled]
    lines: Sequence[Lettering]  # invented identifiers to add, if any

    def draw(self, random: np.random.Generator) -> Labelled:
        picture, mask = _crop(self.pictures[random.choice(len(self.pictures))], random)
        if not self.lines:
            return Labelled(picture, mask)
        if not mask.any():  # turning real text would teach little
            picture = np.rot90(picture, random.choice(4))
        # Shades from 0 to 1, whatever the bit depth, and seldom all of that range.
        span = random.uniform(0.15, 1)
        picture = np.ascontiguousarray((stretched(picture) + 1) * (span / 2))
        picture += (1 - span) * random.choice([0, random.random()])
        if random.random() < 0.1:
            picture = np.repeat(picture, 3 // picture.shape[2], axis=2)
        below = None
        for _ in range(random.choice([0, 1, 3, 5, 7])):
            line = self.lines[random.choice(len(self.lines))]
            extent = np.array(line.ink.shape)
            anywhere = random.integers(-extent // 2, SIDE - extent // 2)
            corner = anywhere if below is None or random.random() < 0.7 else below
            _add(line, corner, Labelled(picture, mask), random)
            below = corner + np.array([extent[0] + random.integers(2, 9), 0])
        return Labelled(_degraded(picture, random), mask)


def _crop(whole: Labelled, random: np.random.Generator) -> Labelled:
    """Half of the crops of a labelled picture are of an identifier, since those are rare."""
    room = np.maximum(np.array(whole.mask.shape) - SIDE, 0)
    corner = random.integers(room + 1)
    marked = np.argwhere(whole.mask[::4, ::4])
    if len(marked) and random.random() < 0.5:
        corner = (4 * random.choice(marked) - random.integers(SIDE, size=2)).clip(0, room)
    window = tuple(slice(start, start + SIDE) for start in corner)
    short = [(0, SIDE - length) for length in whole.mask[window].shape]
    picture = np.pad(whole.picture[window], [*short, (0, 0)], "edge")
    return Labelled(
        picture.astype(np.float32), np.pad(whole.mask[window], short).astype(np.float32)
    )


def _add(line: Lettering, corner: Integers, onto: Labelled, random: np.random.Generator) -> None:
    picture, mask = onto
    first, last = corner.clip(0, SIDE), (corner + line.ink.shape).clip(0, SIDE)
    if (first == last).any():
        return
    there, part = (tuple(map(slice, first - at, last - at)) for at in (0, corner))
    if (
        mask[tuple(map(slice, np.maximum(first - 2, 0), last + 2))].any()
        or not line.ink[part].any()
    ):
        return
    patch = picture[there]
    # Text that the noise would drown would teach the generator to see text in noise.
    noise = float((np.atleast_3d(cv2.blur(patch, (7, 7))) - patch).std())
    contrast = max(np.exp(random.uniform(np.log(0.03), 0.3)), _CLEAR_OF_NOISE * noise)
    if random.random() < 0.1:  # an outline
        patch *= 1 - cv2.dilate(line.ink[part], np.ones((3, 3)))[..., None]
    burn(patch, line.ink[part], contrast, random)
    mask[there] = line.box[part]


def _degraded(picture: Floats, random: np.random.Generator) -> Floats:
    if random.random() < 0.15:
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), random.uniform(0.4, 1)))
    shades = np.rint(picture.clip(0, 1) * 255).astype(np.uint8)
    if random.random() < 0.2:
        _, packed = cv2.imencode(
            ".jpg", shades, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(50, 96))]
        )
        shades = np.asarray(cv2.imdecode(packed, cv2.IMREAD_UNCHANGED))
    return np.atleast_3d(shades).astype(np.float32)
