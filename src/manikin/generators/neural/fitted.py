"""A fitted autoencoder or GAN. It makes whole rows, which are then put variable by variable."""

from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from manikin.encoding.variables import Canvas, EncodedRows
from manikin.generators.base import Fitted
from manikin.generators.neural.choices import choose, free_shares, put
from manikin.generators.neural.heads import Head
from manikin.generators.neural.layout import Layout
from manikin.generators.neural.maker import Maker
from manikin.generators.neural.record import CHECKED_ROWS, Record, find_collapse
from manikin.runtime.arrays import Floats

_CALIBRATION_ROWS = 10_000


class FittedNeural(Fitted, frozen=True, tag="neural"):
    context: Layout
    layout: Layout
    maker: Maker
    heads: list[Head]
    record: Record

    def fill(self, canvas: Canvas, random: np.random.Generator) -> None:
        given = self.context.features(canvas.symbols[: len(self.context.slots)])
        firsts, outputs = canvas.origins, self._outputs(given, random)
        for slot, head, own in zip(self.layout.slots, self.heads, outputs, strict=True):
            chances = head.chances(
                slot, head.leaned(own, given)[np.searchsorted(firsts, canvas.origins)]
            )
            put(canvas, chances, head.ruled_shares, random)

    def checked(self, rows: EncodedRows, random: np.random.Generator) -> "FittedNeural":
        """With a note of whether the network has collapsed."""
        real = rows.symbols[:, random.permutation(len(rows))[:CHECKED_ROWS]]
        outputs = self._outputs(self.context.features(real[: rows.context]), random)
        drawn = real.copy()
        for index, slot, head, own in zip(
            rows.targets, self.layout.slots, self.heads, outputs, strict=True
        ):
            drawn[index] = choose(head.chances(slot, own), random)
        features = (self.layout.features(symbols[rows.context :]) for symbols in (real, drawn))
        return replace(self, record=replace(self.record, collapse=find_collapse(*features)))

    def calibrated(self, rows: EncodedRows, random: np.random.Generator) -> "FittedNeural":
        """With every variable's shares corrected to those of the rows."""
        real = rows.symbols[:, np.resize(random.permutation(len(rows)), _CALIBRATION_ROWS)]
        given, repeats = self.context.features(real[: rows.context]), real.shape[1] / len(rows)
        heads = []
        for index, slot, head, own in zip(
            rows.targets, self.layout.slots, self.heads, self._outputs(given, random), strict=True
        ):
            head = head.following(slot, own, given, real[index], repeats)
            head = head.calibrated(slot, head.leaned(own, given), rows.counts[index], random)
            ruled = None if rows.allowed[index] is None else free_shares(rows, index)
            heads.append(replace(head, ruled_shares=ruled))
        return replace(self, heads=heads)

    def _outputs(self, given: Floats, random: np.random.Generator) -> list[Floats]:
        outputs = self.maker.outputs(given, random) + self.layout.usual
        return [outputs[:, start:stop] for start, stop in pairwise(self.layout.starts)]
