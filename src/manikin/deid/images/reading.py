"""Reads a region, and tells text from anatomy that only looks like it."""

import numpy as np

from manikin.deid.images import ocr, views
from manikin.deid.images.regions import Region
from manikin.runtime.arrays import Floats


def best_reading(picture: Floats, region: Region) -> tuple[Region, ocr.Reading]:
    """In whichever direction and view it reads best, with the region turned that way."""
    ways = [region, region.turned(2)]
    if region.length < 2 * region.height:
        ways += [region.turned(1), region.turned(3)]
    ways.sort(key=lambda way: -np.cos(np.radians(way.angle)))
    best = region, ocr.Reading("", 0.0, ())
    for way in ways:
        best = max(best, (way, ocr.read_line(views.stretched(way.cut(picture)))), key=_worth)
        if best[1].confidence > 0.9 and len(best[1].text) * way.height > 0.6 * way.length:
            return best
    if region.length < 2.5 * region.height:
        return best
    return max(best, (best[0], ocr.read_line(views.evened(best[0].cut(picture)))), key=_worth)


def _worth(trial: tuple[Region, ocr.Reading]) -> float:
    _, reading = trial
    return reading.confidence**3 * len(reading.text) ** 0.5


def is_text(region: Region, reading: ocr.Reading) -> bool:
    """The fewer its letters, the surer they must be. A long, sure line need not be read well."""
    letters, stretch = sum(map(str.isalnum, reading.text)), region.length / region.height
    if stretch > 2.5 and letters and region.score > 0.87:  # perhaps in a script that is not read
        return True
    if stretch > 2.5 and letters >= max(3, stretch / 3) and region.score > 0.75:
        return reading.confidence > 0.5
    if letters >= 4:
        return reading.confidence > max(0.6, 1.35 - region.score) and stretch > 1.5
    return letters >= 2 and reading.confidence > 0.85 and region.score > 0.7
