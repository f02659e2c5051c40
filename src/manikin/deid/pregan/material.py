"""What PrEGAN learns from, and what it is tested on. The two share no image, font or note."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from manikin.deid.pregan import notes
from manikin.deid.pregan.backgrounds import invent_background
from manikin.deid.pregan.folders import find_fonts, read_images
from manikin.deid.pregan.lettering import random_lettering
from manikin.deid.pregan.patches import Labelled, Patches
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import derive_seed, stream

Item = TypeVar("Item")

_SIZES = (8, 44)
_MOST_BACKGROUNDS, _MOST_LINES, _MOST_NOTES = 500, 4000, 30_000


@dataclass(frozen=True)
class Sources:
    """Whatever is left out is invented, or for a test, held back from training."""

    images: Path | None = None
    notes: Path | None = None
    fonts: Path | None = None
    test_images: Path | None = None
    test_notes: Path | None = None


@dataclass(frozen=True)
class Material:
    patches: Patches
    tokens: notes.Tokens


def gather(sources: Sources, steps: int, seed: int) -> tuple[Material, Material]:
    """For training and for testing. A short training needs, and gets, less invented material."""
    random = stream(seed, "material")
    fonts = find_fonts(sources.fonts)
    images, test_images = (
        read_images(f) if f else None for f in (sources.images, sources.test_images)
    )
    texts, test_texts = (
        notes.read_notes(f) if f else None for f in (sources.notes, sources.test_notes)
    )
    pictures = _split(images, test_images, "images", random)
    written = _split(texts, test_texts, "notes", random)
    faces = _split(fonts, None, "fonts", random) if len(fonts) > 1 else (fonts, fonts)
    training, testing = (
        Material(
            _patches(pictures[part], faces[part], size, random),
            _tokens(written[part], size, derive_seed(seed, "notes", part)),
        )
        for part, size in enumerate([steps + 4, min(steps + 4, 500)])
    )
    return training, testing


def _split(
    given: list[Item] | None, test: list[Item] | None, what: str, random: np.random.Generator
) -> tuple[list[Item], list[Item]]:
    if test == [] or (given is not None and len(given) < 2 - bool(test)):
        raise ManikinError(
            f"There are too few {what}: give some to learn from and some to test on."
        )
    if test or not given:
        return given or [], test or []
    shuffled = [given[index] for index in random.permutation(len(given))]
    held = max(len(given) // 5, 1)
    return shuffled[held:], shuffled[:held]


def _patches(
    pictures: list[Labelled], fonts: Sequence[Path], size: int, random: np.random.Generator
) -> Patches:
    if any(picture.mask.any() for picture in pictures):
        return Patches(pictures, [])
    if not pictures:
        backgrounds = (
            invent_background(random) for _ in range(min(size // 8 + 2, _MOST_BACKGROUNDS))
        )
        pictures = [Labelled(one, np.zeros(one.shape[:2], np.float32)) for one in backgrounds]
    lines = [random_lettering(random, fonts, _SIZES)[0] for _ in range(min(size, _MOST_LINES))]
    return Patches(pictures, lines)


def _tokens(given: list[notes.Note], size: int, seed: int) -> notes.Tokens:
    if any(note.spans for note in given):
        return notes.as_tokens(given)
    return notes.as_tokens(notes.invented_notes(min(2 * size, _MOST_NOTES), seed, given))
