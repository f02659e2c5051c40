"""The one generator: a stem and a head for each of images and text, around a shared trunk.

It is written once, over whatever arrays it is given: PyTorch's in training, and NumPy's in use.
Maps are batch, rows, columns, channels; a note is a map of one row.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from manikin.deid.pregan.features import BANDS, BUCKETS
from manikin.runtime.arrays import Floats

CELL, STRIDE = 4, 8  # pixels to a cell of the image mask, and of the trunk
_WIDTH, _DEPTH = 48, 4
_KERNELS = {
    "image.half": (BANDS, 16),
    "image.quarter": (16, 24),
    "image.fine": (24, 24),
    "image.eighth": (24, _WIDTH),
    **{f"trunk.{level}": (_WIDTH, _WIDTH) for level in range(_DEPTH)},
    "image.joined": (24, 16),
}
# The last axis of each is its output.
SHAPES: dict[str, tuple[int, ...]] = {
    **{name: (3, 3, *channels) for name, channels in _KERNELS.items()},
    **{f"{name}.bias": (channels[1],) for name, channels in _KERNELS.items()},
    **{f"{kind}.condition": (_DEPTH, 2, _WIDTH) for kind in ("image", "text")},
    "image.up": (_WIDTH, 24),
    "image.head": (16, 1),
    "text.traits": (BUCKETS, 16),
    "text.stem": (16, _WIDTH),
    "text.hidden": (_WIDTH, _WIDTH),
    "text.head": (_WIDTH, 1),
    "head.bias": (2,),
}


def convolve(maps: Floats, kernel: Floats, bias: Floats, step: int) -> Floats:
    """A padded 3 by 3 convolution, rectified."""
    padded = np.pad(maps, ((0, 0), (1, 1), (1, 1), (0, 0)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))[:, ::step, ::step]
    result = np.tensordot(windows.transpose(0, 1, 2, 4, 5, 3), kernel, 3)
    result += bias
    return np.maximum(result, 0, out=result)


@dataclass(frozen=True)
class MaskGenerator:
    weights: Mapping[str, Any]
    convolve: Callable[[Any, Any, Any, int], Any] = convolve
    disturb: Callable[[Any], Any] = lambda maps: maps  # the GAN's noise, added only in training

    def image_logits(self, bands: Any) -> Any:
        """One for each cell. The picture's sides are multiples of `STRIDE`."""
        fine = self._layer(
            "image.fine", self._layer("image.quarter", self._layer("image.half", bands), 2)
        )
        coarse = (
            self._trunk("image", self._layer("image.eighth", fine, 2)) @ self.weights["image.up"]
        )
        count, rows, columns, channels = coarse.shape
        joined = fine.reshape(count, rows, 2, columns, 2, channels) + coarse[:, :, None, :, None]
        last = self._layer("image.joined", joined.reshape(fine.shape))
        return (last @ self.weights["image.head"])[..., 0] + self.weights["head.bias"][0]

    def text_logits(self, traits: Any) -> Any:
        """One for each token."""
        tokens = self.weights["text.traits"][traits].sum(-2) @ self.weights["text.stem"]
        last = (self._trunk("text", tokens[:, None])[:, 0] @ self.weights["text.hidden"]).clip(0)
        return (last @ self.weights["text.head"])[..., 0] + self.weights["head.bias"][1]

    def _trunk(self, kind: str, maps: Any) -> Any:
        maps = self.disturb(maps)
        for level, (gain, offset) in enumerate(self.weights[f"{kind}.condition"]):
            maps = maps + self._layer(f"trunk.{level}", maps) * gain + offset
        return maps

    def _layer(self, name: str, maps: Any, step: int = 1) -> Any:
        return self.convolve(maps, self.weights[name], self.weights[f"{name}.bias"], step)


def fresh_weights(random: np.random.Generator) -> dict[str, Floats]:
    def draw(name: str, shape: tuple[int, ...]) -> Floats:
        if name.endswith("bias"):
            return np.full(shape, -2.0 if name == "head.bias" else 0.0)
        if name.endswith("condition"):
            return random.normal(size=shape) * np.array([[0.3], [0]])
        spread = 0.1 if name == "text.traits" else np.prod(shape[:-1]) ** -0.5
        return random.normal(0, spread * (2**0.5 if name in _KERNELS else 1), shape)

    return {name: draw(name, shape).astype(np.float32) for name, shape in SHAPES.items()}
