"""The settings of each neural method. docs/neural.md says where they differ from the papers'."""

from typing import Annotated, ClassVar, Literal, TypeAlias

import msgspec

from manikin.encoding.variables import EncodedRows
from manikin.generators.base import Fitted
from manikin.generators.neural.autoregressive import FittedTransformer
from manikin.generators.neural.base import Batch, Neural, Rate, WholeRows, Width
from manikin.generators.neural.fitted import FittedNeural

# A discriminator's log loss, or a Wasserstein critic's with a gradient penalty or clipped weights.
Loss: TypeAlias = Literal["log", "penalty", "clip"]
Minibatch: TypeAlias = Literal["none", "averaging", "discrimination"]
Few: TypeAlias = Annotated[int, msgspec.Meta(ge=1, le=16)]


class Vae(WholeRows, frozen=True, kw_only=True, tag="vae"):
    hidden: Width = 256
    latent: Width = 16

    trainer: ClassVar[str] = "vae"
    most_epochs: ClassVar[int] = 80
    pace: ClassVar[int] = 16


class LatentGan(WholeRows, frozen=True, kw_only=True):
    learning_rate: Rate = 0.001
    decoder_rate: Rate | None = None
    latent: Annotated[int, msgspec.Meta(ge=16, le=4096)] = 128
    pretrain: bool = True
    batch_norm: bool = True
    minibatch: Minibatch = "averaging"
    loss: Loss = "log"
    critic_steps: Few = 2

    convolutional: ClassVar[bool] = False
    trainer: ClassVar[str] = "medgan"
    most_epochs: ClassVar[int] = 150
    pace: ClassVar[int] = 22


class MedGan(LatentGan, frozen=True, kw_only=True, tag="medgan"):
    pass


class MedWGan(LatentGan, frozen=True, kw_only=True, tag="medwgan"):
    loss: Loss = "penalty"


class CorGan(LatentGan, frozen=True, kw_only=True, tag="corgan"):
    decoder_rate: Rate | None = 0.0001
    minibatch: Minibatch = "discrimination"
    loss: Loss = "clip"
    critic_steps: Few = 5

    convolutional: ClassVar[bool] = True


class ConditionalGan(WholeRows, frozen=True, kw_only=True, tag="conditional-gan"):
    learning_rate: Rate = 0.001
    hidden: Width = 128
    latent: Width = 32
    pack: Few = 1
    loss: Loss = "penalty"

    takes_matrices: ClassVar[bool] = False
    trainer: ClassVar[str] = "conditional"
    most_epochs: ClassVar[int] = 150
    pace: ClassVar[int] = 22


class Transformer(Neural, frozen=True, kw_only=True, tag="transformer"):
    batch: Batch = 64
    learning_rate: Rate = 0.005
    layers: Few = 2
    heads: Few = 3

    most_epochs: ClassVar[int] = 30
    pace: ClassVar[int] = 15

    def fit(self, rows: EncodedRows, seed: int, start: Fitted | None = None) -> FittedTransformer:
        data = rows.symbols, rows.variables, rows.allowed, rows.patients, rows.context, start
        with self._training(seed, *data) as training:
            return self._module("transformer").train(self, training, rows, start)


# The five models that Torfi and Beyki compare, with the networks' own prevalences.
TALK: dict[str, LatentGan] = {
    "GAN": MedGan(pretrain=False, minibatch="none", batch_norm=False, calibrate=False),
    "GAN-pre": MedGan(minibatch="none", batch_norm=False, calibrate=False),
    "GAN-pre+MD": MedGan(minibatch="discrimination", batch_norm=False, calibrate=False),
    "medGAN": MedGan(calibrate=False),
    "corGAN": CorGan(calibrate=False),
}

AnyNeural: TypeAlias = Vae | MedGan | MedWGan | CorGan | ConditionalGan | Transformer
AnyFittedNeural: TypeAlias = FittedNeural | FittedTransformer
