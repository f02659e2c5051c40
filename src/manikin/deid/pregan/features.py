"""What the generator sees: wavelet bands of a picture, and hashed traits of each token."""

import re
import zlib
from functools import lru_cache

import numpy as np

from manikin.runtime.arrays import Floats, Integers

BANDS, BUCKETS, TRAITS = 12, 8192, 5
TOKEN = re.compile(r"[^\W_]+|\S")


def wavelet_bands(picture: Floats) -> Floats:
    """The four Haar bands, at half the size, of the picture's detail, colour and brightness."""
    import pywt

    from manikin.deid.images.views import evened, stretched

    detail = np.ascontiguousarray(evened(picture).transpose(2, 0, 1))
    brightness = stretched(picture @ np.ones(picture.shape[2], np.float32))
    smooth, edges = pywt.dwt2([detail.mean(axis=0), np.ptp(detail, axis=0), brightness], "haar")
    return np.concatenate([smooth, *edges]).transpose(1, 2, 0)


def token_traits(tokens: list[re.Match[str]]) -> Integers:
    """A row of buckets for each token. The first stands for its shape, such as Aaa or 00."""
    return np.array([_traits(token.group()) for token in tokens], np.int64).reshape(-1, TRAITS)


@lru_cache(2**16)
def _traits(token: str) -> tuple[int, ...]:
    word = re.sub(r"\d", "0", token.casefold())
    shape = "".join(
        "0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in token
    )
    traits = (re.sub(r"(\D)\1{3,}", r"\1\1\1", shape), word, word[:3], word[-3:], word[::-1])
    return tuple(
        zlib.crc32(f"{i}{trait}".encode(errors="replace")) % BUCKETS
        for i, trait in enumerate(traits)
    )
