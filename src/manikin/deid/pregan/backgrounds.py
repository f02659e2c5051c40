"""Invented pictures with no text: organs, cells, vessels, speckle and a scanner's graphics."""

import cv2
import numpy as np

from manikin.runtime.arrays import Floats

_SIDE = 320


def invent_background(random: np.random.Generator) -> Floats:
    """In shades from 0 to 255, grey more often than not."""
    channels = 3 if random.random() < 0.3 else 1
    picture = _warped(_shapes(random, channels), random)
    blurred = cv2.GaussianBlur(picture, (0, 0), np.exp(random.uniform(-1, 1.3)))
    picture = np.atleast_3d(blurred) + random.uniform(0, 0.15) * _clouds(random)
    if random.random() < 0.3:  # fibres and folds
        picture += random.uniform(-0.4, 0.4) * np.exp(
            -np.abs(_clouds(random)) * random.uniform(2, 9)
        )
    picture = picture * (1 + random.choice([0, 0.02, 0.1, 0.35]) * _grain(random))
    picture += random.choice([0, 0.004, 0.015, 0.05]) * _grain(random)
    if random.random() < 0.4:  # the flat surround of a field of view
        picture[_clouds(random, 3)[..., 0] > random.uniform(-1, 1)] = random.choice([0, 0, 0.2, 1])
        # Air, as a CT scan shows it: streaks of one or two shades.
        picture += random.choice([0, 0.004, 0.01]) * (_grain(random) + 0.5 * _clouds(random))
    picture = np.ascontiguousarray(picture.clip(0, 1), np.float32)
    if random.random() < 0.4:
        _graphics(picture, random)
    return picture * 255


def _shapes(random: np.random.Generator, channels: int) -> Floats:
    """Overlapping discs, rings and strands of every size, as tissue shows them."""
    picture = np.full((_SIDE, _SIDE, channels), random.random(), np.float32)
    tint, level, spread = (
        random.uniform(0.5, 1, channels),
        random.random(),
        random.uniform(0.05, 0.5),
    )
    smallest, rings = random.uniform(1.5, 10), random.random()
    radii = smallest / random.uniform(0.005, 1, int(np.exp(random.uniform(1.5, 6.5)))) ** 0.7
    for radius in sorted(radii, reverse=True):
        shade = level + spread * (random.normal() + 0.2 * random.normal(size=channels))
        centre, axes = random.integers(_SIDE, size=2), [radius, radius * random.uniform(0.1, 1)]
        stroke = int(random.integers(1, 5)) if random.random() < rings else -1
        sweep = random.choice([360, random.uniform(60, 300)]) if stroke > 0 else 360
        outline = (centre.tolist(), [int(axis) for axis in axes], random.uniform(0, 180), 0, sweep)
        cv2.ellipse(picture, *outline, (np.abs(shade) * tint).tolist(), stroke)
    return picture


def _warped(picture: Floats, random: np.random.Generator) -> Floats:
    places = np.mgrid[:_SIDE, :_SIDE].astype(np.float32)
    down, across = (axis + random.uniform(0, 9) * _clouds(random, 2.4)[..., 0] for axis in places)
    return np.asarray(
        cv2.remap(picture, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    )


def _clouds(random: np.random.Generator, smoothness: float | None = None) -> Floats:
    frequency = np.hypot(np.fft.fftfreq(_SIDE)[:, None], np.fft.rfftfreq(_SIDE)) + 1 / _SIDE
    phases = np.exp(2j * np.pi * random.random(frequency.shape, np.float32))
    return _standard(np.fft.irfft2(phases / frequency ** (smoothness or random.uniform(1, 2.5))))


def _grain(random: np.random.Generator) -> Floats:
    across, down = np.exp(random.uniform(-1.2, 0.9, 2))
    noise = random.standard_normal((_SIDE, _SIDE), np.float32)
    return _standard(np.asarray(cv2.GaussianBlur(noise, (0, 0), across, sigmaY=down)))


def _standard(field: Floats) -> Floats:
    return ((field - field.mean()) / field.std()).astype(np.float32)[..., None]


def _graphics(picture: Floats, random: np.random.Generator) -> None:
    """A panel, a ruler and a trace: sharp and regular as text is, and not text."""
    first, second = random.integers(_SIDE, size=(2, 2)).tolist()
    cv2.rectangle(
        picture,
        first,
        second,
        [random.choice([0, random.random()])] * 3,
        int(random.choice([-1, 1])),
    )
    colour = random.uniform(0.5, 1, 3).tolist()
    x, y, gap, length = random.integers([0, 0, 4, 1], [_SIDE, _SIDE, 30, 10]).tolist()
    for place in range(x % gap, _SIDE, gap):
        cv2.line(picture, (place, y), (place, y + length), colour, 1 + gap % 2)
    heights = x + random.standard_t(2, _SIDE // 4) * random.uniform(0.2, 3)
    trace = np.column_stack([np.arange(0, _SIDE, 4), heights]).astype(np.int32)
    cv2.polylines(picture, [trace], False, colour)
