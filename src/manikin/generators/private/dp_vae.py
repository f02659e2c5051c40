"""`dp-vae`: a variational autoencoder in which every weight is trained by DP-SGD."""

from typing import Annotated

import msgspec
import numpy as np

from manikin.encoding.variables import Symbols
from manikin.generators.neural.choices import choose
from manikin.generators.neural.heads import Head
from manikin.generators.neural.layout import Layout
from manikin.generators.neural.maker import Maker
from manikin.generators.private.base import FittedPrivate, PrivateGenerator, PrivateRows
from manikin.privacy.accountant import Accountant
from manikin.runtime.arrays import Floats
from manikin.runtime.extras import require

_CALIBRATION_ROWS = 10_000


class FittedVae(FittedPrivate, frozen=True, kw_only=True, tag="dp-vae"):
    layout: Layout
    maker: Maker
    heads: list[Head]

    def draw(self, rows: int, random: np.random.Generator) -> Symbols:
        parts = zip(self.layout.slots, self.heads, self.outputs(rows, random), strict=True)
        return np.array([choose(head.chances(s, own), random) for s, head, own in parts], np.uint8)

    def outputs(self, rows: int, random: np.random.Generator) -> list[Floats]:
        outputs = self.maker.outputs(np.zeros((rows, 0), np.float32), random) + self.layout.usual
        return np.split(outputs, self.layout.starts[1:-1], axis=1)


class DpVae(PrivateGenerator, frozen=True, kw_only=True, tag="dp-vae"):
    hidden: Annotated[int, msgspec.Meta(ge=1, le=1024)] = 32
    latent: Annotated[int, msgspec.Meta(ge=1, le=256)] = 6
    steps: Annotated[int, msgspec.Meta(ge=1, le=10**6)] = 400
    batch: Annotated[int, msgspec.Meta(ge=1, le=10**5)] = 512  # patients, on average
    learning_rate: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.01
    clip: Annotated[float, msgspec.Meta(gt=0, le=1000)] = 1.0  # the norm of a patient's gradient

    def learn(
        self, rows: PrivateRows, accountant: Accountant, random: np.random.Generator
    ) -> FittedVae:
        require("opacus", extra="dp", needed_for="The method dp-vae")
        from manikin.generators.private.descent import train

        layout = Layout.of(rows.variables, [margin.counts for margin in rows.margins])
        maker, heads = train(self, rows, layout, accountant, int(random.integers(2**62)))
        # Clipping bends each column's shares. The noisy margins, already paid for, restore them.
        outputs = FittedVae(layout=layout, maker=maker, heads=heads).outputs(
            _CALIBRATION_ROWS, random
        )
        heads = [
            head.calibrated(slot, own, np.rint(margin.counts).astype(np.int64), random)
            for head, slot, own, margin in zip(
                heads, layout.slots, outputs, rows.margins, strict=True
            )
        ]
        return FittedVae(layout=layout, maker=maker, heads=heads)
