"""Invented identifiers, drawn as scanners and viewers burn them into images."""

import string
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from manikin.runtime.arrays import Floats, Integers

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
_LABELS = ("DOB", "DOB:", "MRN", "ID:", "Acc", "Dr", "Name:", "NHS", "Pt", "Ref:")
_PLACES = ("Hospital", "Clinic", "Medical Center", "Infirmary", "Imaging")


class Lettering(NamedTuple):
    ink: Floats  # from 0 to 1
    words: Integers  # the number, from 1, of the word whose ink a pixel holds
    box: Floats  # 1 inside the line's tight box


def invent_line(random: np.random.Generator) -> str:
    """One to three identifiers. Names are random syllables, since only their look matters."""
    line = " ".join(_identifier(random) for _ in range(random.choice([1, 1, 2, 2, 3])))
    return line.upper() if random.random() < 0.5 else line


def _identifier(random: np.random.Generator) -> str:
    day, month, year = random.integers([1, 1, 1925], [29, 13, 2030])
    mark = random.choice(list("./-"))
    number = "".join(random.choice(list(string.digits), random.integers(5, 11)))
    choices = (
        _name(random),
        _name(random) + random.choice([" ", ", ", "^"]) + _name(random),
        f"{_name(random)} {random.choice(_PLACES)}",
        f"{day:02}{mark}{month:02}{mark}{year}",
        f"{day} {_MONTHS[month - 1]} {year}",
        f"{day % 24:02}:{year % 60:02}:{month * 4:02}",
        number,
        random.choice(list(string.ascii_uppercase)) + number,
        f"{random.choice(_LABELS)} {number}",
    )
    return choices[random.integers(len(choices))]


def _name(random: np.random.Generator) -> str:
    sounds = [list("bcdfghjklmnnprrssttvwyzx"), list("aeiou")]
    start = random.integers(2)
    return "".join(
        random.choice(sounds[(start + i) % 2]) for i in range(random.integers(3, 10))
    ).title()


def letter(
    text: str, font: Path | None, size: int, *, angle: float = 0, smooth: bool = True
) -> Lettering:
    """Without a font file it uses Pillow's own. The angle is in degrees, anticlockwise."""
    face = ImageFont.truetype(font, size) if font else ImageFont.load_default(size)
    page = Image.new("L", (int(face.getlength(text)) + 2 * size, 3 * size))
    pen = ImageDraw.Draw(page)
    pen.fontmode = "L" if smooth else "1"
    words = np.zeros(page.size[::-1], np.uint8)
    left = float(size)
    for number, word in enumerate(text.split(), 1):
        pen.text((round(left), size), word, 255, face)
        words[(np.asarray(page) > 0) & (words == 0)] = number
        left += face.getlength(f"{word} ")
    crop = page.getbbox()
    ink = page.crop(crop)
    layers = (
        (ink, Image.Resampling.BICUBIC),
        (Image.fromarray(words).crop(crop), Image.Resampling.NEAREST),
        (Image.new("L", ink.size, 255), Image.Resampling.NEAREST),
    )
    shades, numbers, box = (np.asarray(layer.rotate(angle, how, True)) for layer, how in layers)
    return Lettering(shades / np.float32(255), numbers, box / np.float32(255))


def random_lettering(
    random: np.random.Generator, fonts: Sequence[Path], sizes: tuple[int, int]
) -> tuple[Lettering, int, float]:
    """An invented line in a random style, with its size in pixels and its angle."""
    size = round(np.exp(random.uniform(*np.log(sizes))))
    angle = random.choice(
        [0, 90, 180, 270, random.uniform(-45, 45)], p=[0.76, 0.07, 0.02, 0.07, 0.08]
    )
    font = fonts[random.choice(len(fonts))] if fonts else None
    smooth = random.random() < 0.75
    return letter(invent_line(random), font, size, angle=angle, smooth=smooth), size, angle


def burn(patch: Floats, ink: Floats, contrast: float, random: np.random.Generator) -> None:
    """Paints one colour on a patch (0 to 1), `contrast` from its mean shade if there is room."""
    behind = np.array(cv2.mean(patch)[: patch.shape[2]], np.float32)
    lighter = behind.mean() + contrast <= 1 if random.random() < 0.7 else behind.mean() < contrast
    if contrast > max(behind.mean(), 1 - behind.mean()):
        lighter = behind.mean() < 0.5
    tint = np.ones_like(behind)
    if len(behind) > 1 and random.random() < 0.5:
        tint[random.integers(3)] = random.uniform(-1, 1)
    colour = np.clip(behind + (contrast if lighter else -contrast) * tint, 0, 1)
    patch += ink[..., None] * (colour - patch)
