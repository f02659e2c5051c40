"""Tilted rectangles around lines of text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from manikin.runtime.arrays import Flags, Floats


@dataclass(frozen=True)
class Region:
    x: float  # of the middle
    y: float
    length: float
    height: float
    angle: float  # in degrees, clockwise
    score: float = 1.0  # how sure its detector is

    def grown(self, along: float, across: float) -> "Region":
        """By so many pixels at each end, and at top and bottom."""
        return replace(self, length=self.length + 2 * along, height=self.height + 2 * across)

    def turned(self, quarters: int) -> "Region":
        """The same rectangle, to be read in another direction."""
        length, height = (self.height, self.length) if quarters % 2 else (self.length, self.height)
        return replace(self, length=length, height=height, angle=self.angle + 90 * quarters)

    def part(self, start: float, end: float) -> "Region":
        """Between two shares of its length."""
        x, y = self._axes()[:, 0] * self.length * (start + end - 1) / 2
        return replace(self, x=self.x + x, y=self.y + y, length=self.length * (end - start))

    def followed(self, chances: Floats, least: float) -> "Region":
        """Longer, for as far as a map stays above `least` along it, but for short gaps."""
        reach = round(max(12 * self.height, self.length))
        band = self.grown(reach, -0.3 * self.height).cut(chances)[..., 0].mean(axis=0) > least
        ends = []
        for outward in (band[reach - 1 :: -1], band[-reach:]):
            places = np.append(0, np.flatnonzero(outward) + 1)
            ends.append(
                places[np.argmax(np.diff(places, append=np.inf) > self.height)] / self.length
            )
        return self.part(-ends[0], 1 + ends[1])

    def is_continued_by(self, other: "Region") -> bool:
        """Whether the other lies on this line, and no more than a wide space from it."""
        along, across = ((other.corners() - [self.x, self.y]) @ self._axes()).T
        gap = max(along.min(), -along.max()) - self.length / 2
        is_level = abs(across.mean()) < 0.35 * self.height and np.ptp(across) < 1.7 * self.height
        return bool(is_level and gap < self.height)

    def corners(self) -> Floats:
        return np.asarray(cv2.boxPoints(((self.x, self.y), (self.length, self.height), self.angle)))

    def pixels(self, shape: tuple[int, ...]) -> tuple[tuple[slice, slice], Flags]:
        """A window on a picture of that shape, and which of the window's pixels are inside."""
        corners = np.rint(self.corners()).astype(np.int32)
        left, top = corners.min(axis=0).clip(0, shape[1::-1])
        right, bottom = (corners.max(axis=0) + 1).clip(0, shape[1::-1])
        inside = np.zeros((bottom - top, right - left), np.uint8)
        if inside.size:
            cv2.fillConvexPoly(inside, corners - np.array([left, top], np.int32), 1)
        return (slice(top, bottom), slice(left, right)), inside > 0

    def paint(self, canvas: NDArray[Any], value: Any = True) -> None:
        window, inside = self.pixels(canvas.shape)
        canvas[window][inside] = value

    def share_in(self, flags: Flags) -> float:
        window, inside = self.pixels(flags.shape)
        return float(flags[window][inside].mean()) if inside.any() else 1.0

    def cut(self, picture: Floats) -> Floats:
        """Its contents, made level."""
        size = np.maximum(np.rint([self.length, self.height]).astype(int), 2)
        axes = self._axes()
        placing = np.column_stack([axes, [self.x, self.y] - axes @ (size - 1) / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        strip = cv2.warpAffine(
            picture, placing, size.tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return np.atleast_3d(strip)

    def _axes(self) -> Floats:
        cosine, sine = np.cos(np.radians(self.angle)), np.sin(np.radians(self.angle))
        return np.array([[cosine, -sine], [sine, cosine]])


def outline(chances: Floats, least: float, scale: float = 1) -> Iterator[Region]:
    """A region for each patch of a map above `least`. The map is `scale` times the picture."""
    flags = (chances > least).astype(np.uint8)
    for contour in cv2.findContours(flags, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if cv2.contourArea(contour, oriented=True) > -8:  # a hole or a speck
            continue
        left, top, width, height = cv2.boundingRect(contour)
        (x, y), (along, across), angle = cv2.minAreaRect(contour)
        # A small blob gives no reliable angle, so a level box is preferred unless it fits badly.
        if (width - 1) * (height - 1) < 1.3 * along * across:
            x, y, along, across, angle = (
                left + (width - 1) / 2,
                top + (height - 1) / 2,
                width - 1,
                height - 1,
                0,
            )
        window = chances[top : top + height, left : left + width]
        score = float(window[window > least].mean())
        x, y = ((place + 0.5) / scale - 0.5 for place in (x, y))
        region = Region(x, y, (along + 1) / scale, (across + 1) / scale, angle, score)
        region = region if along >= across else region.turned(1)
        yield replace(region, angle=(region.angle + 90) % 180 - 90)
