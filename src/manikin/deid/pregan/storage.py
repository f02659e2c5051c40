"""A trained generator as a file: the usual model archive, with its weights in half precision."""

from pathlib import Path

import msgspec
import numpy as np

from manikin.deid.pregan.generator import SHAPES, MaskGenerator
from manikin.runtime.errors import ManikinError
from manikin.synthesis.archive import read_archive, write_archive

VERSION = 1
SHIPPED = Path(__file__).with_name("pregan.model")


class _Stored(msgspec.Struct, frozen=True):
    pregan_version: int = 0  # a model of any other sort has none
    weights: dict[str, np.ndarray] = {}  # the bits of 16-bit floats


def save_generator(generator: MaskGenerator, path: Path) -> None:
    halves = {
        name: array.astype(np.float16).view(np.uint16) for name, array in generator.weights.items()
    }
    write_archive(_Stored(VERSION, halves), path)


def load_generator(path: Path) -> MaskGenerator:
    """The word `shipped` stands for Manikin's own."""
    stored = read_archive(SHIPPED if str(path) == "shipped" else path, _Stored)
    if stored.pregan_version > VERSION:
        raise ManikinError(f"{path} is from a newer Manikin. Upgrade Manikin.")
    forms = {name: (array.shape, array.dtype) for name, array in stored.weights.items()}
    if forms != {name: (shape, np.dtype(np.uint16)) for name, shape in SHAPES.items()}:
        raise ManikinError(f"{path} is no PrEGAN model. Make one with `manikin pregan`.")
    return MaskGenerator(
        {name: bits.view(np.float16).astype(np.float32) for name, bits in stored.weights.items()}
    )
