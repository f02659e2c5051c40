"""An image's pixels as its file stores them, whatever the format."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manikin.runtime.arrays import Floats

MOST_PIXELS_A_FRAME, MOST_PIXELS = 100_000_000, 1_000_000_000


class Withheld(Exception):
    """The file cannot be released. The message quotes nothing from it."""


def check_size(frames: int, rows: int, columns: int) -> None:
    if rows * columns > MOST_PIXELS_A_FRAME or frames * rows * columns > MOST_PIXELS:
        raise Withheld(
            "It has more than the limit of 100 million pixels a frame, or 1,000 million in all."
        )


@dataclass(frozen=True)
class Frames:
    values: NDArray[Any]  # frames, rows, columns, samples
    show: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray  # to grey or RGB, and perhaps alpha

    def __len__(self) -> int:
        return len(self.values)

    def pictures(self, frame: int) -> list[Floats]:
        """The colours, even where transparent; then the transparency, which can spell too."""
        shown = np.nan_to_num(
            np.asarray(self.show(self.values[frame]), np.float32), posinf=0, neginf=0
        )
        colours = shown[..., : 3 if shown.shape[2] > 2 else 1]
        if (colours == colours[..., :1]).all():
            colours = colours[..., :1]
        layers = [colours, shown[..., -1:]] if shown.shape[2] in (2, 4) else [colours]
        return [np.ascontiguousarray(layer) for layer in layers]

    def darkest(self, frame: int) -> NDArray[Any]:
        """The stored value of the darkest pixel: a fill that leaves the image's range as it was."""
        brightness = self.pictures(frame)[0].sum(axis=2)
        return self.values[frame][np.unravel_index(brightness.argmin(), brightness.shape)].copy()
