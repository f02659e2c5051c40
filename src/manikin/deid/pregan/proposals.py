"""The generator's proposals for a whole picture or note."""

from functools import partial

import numpy as np
from scipy.special import expit

from manikin.deid.pregan.features import wavelet_bands
from manikin.deid.pregan.generator import CELL, STRIDE, MaskGenerator
from manikin.runtime.arrays import Floats, Integers

_TOKENS_AT_ONCE, _CONTEXT = 4096, 8


def pixel_chances(generator: MaskGenerator, picture: Floats) -> Floats:
    """For each pixel, the chance that it lies in a line of lettering."""
    from manikin.deid.images.views import by_tiles

    return by_tiles(partial(_tile_chances, generator), picture)


def _tile_chances(generator: MaskGenerator, picture: Floats) -> Floats:
    import cv2

    rows, columns = picture.shape[:2]
    padded = np.pad(picture, ((0, -rows % STRIDE), (0, -columns % STRIDE), (0, 0)), "edge")
    logits = generator.image_logits(wavelet_bands(padded)[None])[0]
    return cv2.resize(expit(logits), None, fx=CELL, fy=CELL)[:rows, :columns]


def token_chances(generator: MaskGenerator, traits: Integers) -> Floats:
    """For each token, the chance that it identifies someone."""
    chances = np.zeros(len(traits), np.float32)
    for start in range(0, len(traits), _TOKENS_AT_ONCE):
        before, end = min(start, _CONTEXT), start + _TOKENS_AT_ONCE
        logits = generator.text_logits(traits[None, start - before : end + _CONTEXT])
        chances[start:end] = expit(logits[0, before : before + _TOKENS_AT_ONCE])
    return chances
