"""Masks the text in every frame of an image."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import cv2
import numpy as np

from manikin.deid.images.finding import Search
from manikin.deid.images.frames import Frames, Withheld
from manikin.deid.pictures import Box
from manikin.deid.pregan.generator import MaskGenerator
from manikin.runtime.arrays import Flags
from manikin.runtime.parallel import parallel_map


class Masking:
    def __init__(
        self,
        frames: Frames,
        repeats_identifier: Callable[[str], bool],
        generators: Sequence[MaskGenerator],
    ) -> None:
        self._frames, self._generators = frames, generators
        self._searches = [Search(repeats_identifier) for _ in range(len(frames))]

    def first_look(self) -> None:
        def look(frame: int) -> None:
            for picture in self._frames.pictures(frame):
                self._searches[frame].first_look(picture, self._generators)

        _each(look, range(len(self._frames)))
        # Text that is missed in one frame of a loop is seldom missed in all of them.
        order = range(len(self._frames))
        for source, goal in [*pairwise(order), *pairwise(reversed(order))]:
            if self._searches[source].masked:
                pictures = (self._frames.pictures(frame)[0] for frame in (source, goal))
                self._searches[goal].adopt(self._searches[source], *pictures)

    def second_look(self, result: Frames, frames: Sequence[int]) -> list[int]:
        """Those of the frames in which the result still shows text. It is added to their masks."""
        if result.values.shape[:3] != self._frames.values.shape[:3]:
            raise Withheld("It could not be written again with all of its frames.")

        def shows_text(frame: int) -> bool:
            search = self._searches[frame]
            before = len(search.masked)
            for picture in result.pictures(frame):
                search.second_look(picture)
            return len(search.masked) > before

        return [
            frame for frame, shows in zip(frames, _each(shows_text, frames), strict=True) if shows
        ]

    def fill(self) -> None:
        for frame, search in enumerate(self._searches):
            if search.masked:
                self._frames.values[frame][self._mask(frame)] = self._frames.darkest(frame)

    def boxes(self) -> tuple[Box, ...]:
        return tuple(
            Box(frame, *map(int, place[:4]))
            for frame, search in enumerate(self._searches)
            if search.masked
            for place in cv2.connectedComponentsWithStats(self._mask(frame).view(np.uint8))[2][1:]
        )

    def _mask(self, frame: int) -> Flags:
        return self._searches[frame].mask(self._frames.values.shape[1:])


def _each(work: Callable[[int], bool | None], frames: Sequence[int]) -> list[bool | None]:
    """A lone frame stays on this thread, so that its tiles can share the cores."""
    return list(parallel_map(work, frames) if len(frames) > 1 else map(work, frames))
