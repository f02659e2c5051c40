"""A fitted autoencoder or GAN. It makes whole rows, which are then put variable by variable."""

import numpy as np
from msgspec.structs import replace

from manikin.encoding.variables import Canvas, EncodedRows, as_flags
from manikin.generators.base import Fitted
from manikin.generators.neural.heads import Head, choose, ruled_shares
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
            chances = head.chances(slot, own[np.searchsorted(firsts, canvas.origins)])
            if (sets := canvas.allowed()) is not None:
                allowed = as_flags(sets, len(slot.shares))
                chances *= allowed
                if canvas.representative:
                    chances = head.anchored(chances, allowed)
            canvas.put(choose(chances, random))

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
        given = rows.symbols[: rows.context, random.integers(len(rows), size=_CALIBRATION_ROWS)]
        outputs = self._outputs(self.context.features(given), random)
        heads = [
            replace(
                head.calibrated(slot, own, rows.counts[index], random),
                ruled_shares=ruled_shares(
                    rows.symbols[index], rows.allowed[index], len(slot.shares)
                ),
            )
            for index, slot, head, own in zip(
                rows.targets, self.layout.slots, self.heads, outputs, strict=True
            )
        ]
        return replace(self, heads=heads)

    def _outputs(self, given: Floats, random: np.random.Generator) -> list[Floats]:
        outputs = self.maker.outputs(given, random) + self.layout.usual
        return np.split(outputs, self.layout.starts[1:], axis=1)[:-1]
