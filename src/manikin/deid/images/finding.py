"""Finds the text in one frame, and decides for each line whether it is masked or stays."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from manikin.deid.images import harmless, ocr, views
from manikin.deid.images.reading import best_reading, is_text
from manikin.deid.images.regions import Region, outline
from manikin.deid.pregan.generator import MaskGenerator
from manikin.deid.pregan.proposals import pixel_chances
from manikin.runtime.arrays import Flags, Floats

_SURE_READING, _FAIR_READING = 0.9, 0.7
_SETTLED = 0.93


@dataclass
class Search:
    """One frame's lines so far. Each look adds to them."""

    repeats_identifier: Callable[[str], bool]
    masked: list[Region] = field(default_factory=list)
    kept: list[Region] = field(default_factory=list)  # markers, measurements and the like
    loose: list[Region] = field(default_factory=list)  # they stay unless beside a masked line

    def first_look(self, picture: Floats, generators: Iterable[MaskGenerator]) -> None:
        if not np.ptp(picture):
            return
        side = max(picture.shape[:2])
        self._judge(picture, _detect(picture, views.evened, float(np.clip(960 / side, 1, 2))))
        self._judge(picture, _detect(picture, views.stretched, min(448 / side, 0.5)))  # large print
        for generator in generators:
            chances = pixel_chances(generator, picture)
            for line in self.kept:
                line.grown(line.height / 2, 0).paint(chances, 0)
            self.masked = [line.followed(chances, 0.15) for line in self.masked]
            # Close lines run together in this map, so those that are settled are taken out.
            found = outline(chances * ~self._settled(picture.shape), 0.45)
            before = len(self.masked)
            self._judge(picture, (line.grown(2, 1 + 0.1 * line.height) for line in found))
            self.masked[before:] = [line.followed(chances, 0.15) for line in self.masked[before:]]

    def second_look(self, picture: Floats) -> None:
        """In another view and at another size, or it could only repeat the first."""
        scale = float(np.clip(1100 / max(picture.shape[:2]), 0.6, 1.5))
        # No fill is taken on trust: text that shows where one should be counts as new.
        again = Search(self.repeats_identifier, kept=self.kept)
        again._judge(picture, _detect(picture, views.stretched, scale))
        self.masked += again.masked

    def adopt(self, other: "Search", theirs: Floats, ours: Floats) -> None:
        """Masks another frame's lines where this frame looks the same."""
        mask = self.mask(ours.shape)
        for line in other.masked:
            if (
                line.share_in(mask) < _SETTLED
                and views.likeness(line.cut(theirs), line.cut(ours)) > 0.6
            ):
                self.masked.append(line)

    def mask(self, shape: tuple[int, ...]) -> Flags:
        """The masked lines, with a margin wherever that spoils no line that stays."""
        mask = np.zeros(shape[:2], bool)
        for line in self.masked:
            _with_margin(line).paint(mask)
        for line in self.kept:
            line.paint(mask, False)
        for line in self.masked:
            line.paint(mask)
        return mask

    def _settled(self, shape: tuple[int, ...]) -> Flags:
        settled = self.mask(shape)
        for line in self.kept:
            line.grown(2, 2).paint(settled)
        return settled

    def _judge(self, picture: Floats, regions: Iterable[Region]) -> None:
        settled, spared = self._settled(picture.shape), np.zeros(picture.shape[:2], bool)
        for line in self.kept:
            _with_margin(line).paint(spared)
        for region in regions:
            if _is_worth_reading(region, picture.shape) and region.share_in(settled) < _SETTLED:
                self._decide(*best_reading(picture, region), region.share_in(spared) > 0.4)
        self._mask_loose(picture.shape)

    def _decide(self, region: Region, reading: ocr.Reading, is_on_kept: bool) -> None:
        text = reading.text
        is_read = reading.confidence > _FAIR_READING and any(map(str.isalnum, text))
        if is_read and self.repeats_identifier(text):
            self.masked.append(region)
        elif is_read and harmless.is_harmless(text):
            is_plain = harmless.is_meaningful(text) or len(text) > 2
            if is_plain and reading.confidence > _SURE_READING:
                self.kept.append(region)
            if not harmless.is_meaningful(text):
                self.loose.append(region)
        elif is_on_kept and reading.confidence < _SURE_READING:
            pass  # several harmless lines, seen as one
        elif not is_text(region, reading):
            self.loose.append(region)
        elif reading.confidence > _SURE_READING and (start := harmless.final_measurement(text)):
            cut = reading.places[start] - 0.3 * region.height / region.length
            self.masked.append(region.part(0, cut))
            self.kept.append(region.part(cut, 1))
        else:
            self.masked.append(region)

    def _mask_loose(self, shape: tuple[int, ...]) -> None:
        """An initial, a day of the month or a faint end may be found apart from its line."""
        for line in list(self.masked):
            if pieces := [piece for piece in self.loose if line.is_continued_by(piece)]:
                self.loose = [piece for piece in self.loose if piece not in pieces]
                self.kept = [piece for piece in self.kept if piece not in pieces]
                covered = self.mask(shape)
                self.masked += [piece for piece in pieces if piece.share_in(covered) < _SETTLED]


def _with_margin(line: Region) -> Region:
    return line.grown(1 + 0.4 * line.height, 1 + 0.12 * line.height)


def _detect(picture: Floats, view: Callable[[Floats], Floats], scale: float) -> Iterator[Region]:
    for core in outline(ocr.text_chances(view(views.resized(picture, scale))), 0.2, scale):
        # The detector marks only a line's core, shrunk by this much.
        margin = 0.8 * core.length * core.height / (core.length + core.height)
        yield core.grown(margin, margin)


def _is_worth_reading(region: Region, shape: tuple[int, ...]) -> bool:
    """The detector also takes specks, and whole organs, for single letters."""
    if region.length > 2.5 * region.height:
        return region.score > 0.3 and region.height >= 7
    return region.score > 0.5 and 8 <= region.height < max(max(shape[:2]) / 5, 100)
