"""Trains the generator against either discriminator, both or neither."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from manikin.deid.pregan.discriminators import Convolutional, Dense
from manikin.deid.pregan.features import BUCKETS, wavelet_bands
from manikin.deid.pregan.generator import CELL, MaskGenerator
from manikin.deid.pregan.material import Material
from manikin.generators.neural.training.critics import BETAS
from manikin.generators.neural.training.loop import Training
from manikin.runtime.arrays import Floats
from manikin.runtime.randomness import stream

_PATCHES, _RUNS, _RUN_LENGTH = 6, 12, 64
_RATE, _JUDGES_RATE, _DECAY = 2.5e-3, 2e-4, 0.02
_ADVERSARIAL_WEIGHT, _MISS_WEIGHT, _NOISE = 0.01, 2.0, 0.03
_WORDS_HIDDEN, _IDENTIFIERS_HIDDEN = 0.08, 0.35


@dataclass(frozen=True)
class Batch:
    inputs: Tensor
    mask: Tensor


def draw_batches(
    material: Material, run: Training, random: np.random.Generator
) -> tuple[Batch, Batch]:
    """One of images and one of text."""
    patches = [material.patches.draw(random) for _ in range(_PATCHES)]
    bands = run.tensor(np.ascontiguousarray([wavelet_bands(patch.picture) for patch in patches]))
    cells = functional.avg_pool2d(run.tensor(np.stack([patch.mask for patch in patches])), CELL)
    count = len(material.tokens.labels)
    places = (random.integers(count, size=(_RUNS, 1)) + np.arange(_RUN_LENGTH)) % count
    traits, labels = material.tokens.traits[places], material.tokens.labels[places]
    # Unseen names must be known by their shape and neighbours, so some words are made strange.
    hidden = random.random(places.shape) < np.where(labels, _IDENTIFIERS_HIDDEN, _WORDS_HIDDEN)
    hidden &= material.tokens.is_word[places]
    traits[hidden, 1:] = random.integers(BUCKETS, size=traits[hidden, 1:].shape)
    return Batch(bands, cells), Batch(run.tensor(traits), run.tensor(labels))


class Trainer:
    """Those of one run start alike and meet the same noise, whichever judges they have."""

    def __init__(self, run: Training, start: Mapping[str, Floats], judges: Collection[str]) -> None:
        self._weights = {
            name: nn.Parameter(run.tensor(array.copy())) for name, array in start.items()
        }
        self._optimiser = run.adam(self._weights.values(), _RATE, decay=_DECAY)
        noise = stream(run.seed, "noise")
        self._generator = MaskGenerator(
            self._weights, _convolve, lambda maps: maps + _NOISE * run.noise(maps.shape, noise)
        )
        self._judges = [
            _Judge(run, network()) if name in judges else None
            for name, network in (("convolutional", Convolutional), ("dense", Dense))
        ]

    def step(self, images: Batch, text: Batch, done: float) -> Tensor:
        """Gives the loss of the masks, without the discriminators' part, so that runs compare."""
        proposals = (
            self._generator.image_logits(images.inputs),
            self._generator.text_logits(text.inputs),
        )
        error = doubt = images.mask.new_zeros(())
        for batch, logits, judge in zip((images, text), proposals, self._judges, strict=True):
            error = error + functional.binary_cross_entropy_with_logits(
                logits, batch.mask, pos_weight=logits.new_tensor(_MISS_WEIGHT)
            )
            if judge:
                judge.learn(batch, logits.detach().sigmoid(), done)
                doubt = doubt + judge.error(batch.inputs, logits.sigmoid(), real=True)
        slopes = torch.autograd.grad(error + _ADVERSARIAL_WEIGHT * doubt, self._optimiser.weights)
        steepness = nn.utils.get_total_norm(slopes).clamp(min=1)
        self._optimiser.apply([slope / steepness for slope in slopes], done)
        return error

    def generator(self) -> MaskGenerator:
        return MaskGenerator(
            {name: w.detach().cpu().numpy().copy() for name, w in self._weights.items()}
        )


class _Judge:
    def __init__(self, run: Training, network: nn.Module) -> None:
        random = stream(run.seed, type(network).__name__)
        for weight in network.parameters():
            weight.data = (
                run.noise(weight.shape, random) * weight[0].numel() ** -0.5 * (weight.ndim > 1)
            )
        self._network, self._optimiser = (
            network,
            run.adam(network.parameters(), _JUDGES_RATE, BETAS),
        )

    def error(self, inputs: Tensor, mask: Tensor, *, real: bool) -> Tensor:
        verdicts = self._network(inputs, mask)
        return functional.softplus(-verdicts if real else verdicts).mean()

    def learn(self, batch: Batch, proposed: Tensor, done: float) -> None:
        error = self.error(batch.inputs, batch.mask, real=True)
        self._optimiser.descend(error + self.error(batch.inputs, proposed, real=False), done)


def _convolve(maps: Tensor, kernel: Tensor, bias: Tensor, step: int) -> Tensor:
    result = functional.conv2d(maps.permute(0, 3, 1, 2), kernel.permute(3, 2, 0, 1), bias, step, 1)
    return result.relu_().permute(0, 2, 3, 1)
