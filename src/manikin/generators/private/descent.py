"""DP-SGD over the encoder, the decoder and the output spreads alike.

The number of steps is fixed beforehand, and no loss is ever read.
"""

import warnings
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import torch
from opacus import GradSampleModule
from opacus.optimizers import DPOptimizer
from torch import Tensor

from manikin.encoding.variables import EncodedRows
from manikin.generators.neural.heads import Head
from manikin.generators.neural.layout import Layout
from manikin.generators.neural.maker import Maker
from manikin.generators.neural.record import Record
from manikin.generators.neural.training.loop import Phase, begin
from manikin.generators.neural.training.sources import Source, TableSource
from manikin.generators.neural.training.vae import Autoencoder
from manikin.generators.private.base import PrivateRows
from manikin.privacy import noise
from manikin.privacy.accountant import Accountant
from manikin.runtime.arrays import Integers

if TYPE_CHECKING:
    from manikin.generators.private.dp_vae import DpVae

_ANNEALING = 0.5  # the share of the steps over which the KL term reaches its full weight
_ROWS_AT_ONCE = 256  # each has a gradient as large as the model


def train(
    settings: "DpVae", rows: PrivateRows, layout: Layout, accountant: Accountant, seed: int
) -> tuple[Maker, list[Head]]:
    rate = min(settings.batch / accountant.patients, 1)
    multiplier = accountant.pay_for_descent(rate, settings.steps, "Training the network")
    encoded = EncodedRows(rows.variables, rows.symbols, [None] * len(rows.variables), None)
    # If a seed decided each row's draws, removing one row would shift those of all the others.
    secret = noise.secret_stream()
    with begin(seed) as training:
        source = TableSource(training, encoded, Layout([]), layout)
        network = Autoencoder(training, cast(Source, source), settings.hidden, settings.latent)
        gradients = ClippedGradients(network, settings.clip)
        optimiser = training.adam(network.parameters(), settings.learning_rate)

        def losses(chosen: Integers, done: float) -> Tensor:
            draws = training.noise((len(chosen), settings.latent), secret)
            loss, divergences = gradients.network(*source.batch(chosen, secret), draws)
            return loss + min(1, done / _ANNEALING) * divergences.sum(1)

        def step(done: float, _: np.random.Generator) -> dict[str, Tensor]:
            chosen = np.flatnonzero(noise.uniforms(len(encoded)) < rate)
            for start in range(0, len(chosen), _ROWS_AT_ONCE):
                gradients.add(losses(chosen[start : start + _ROWS_AT_ONCE], done))
            optimiser.apply(gradients.noisy_sum(multiplier), done)
            return {}

        training.run([Phase("Private training", settings.steps, step)])
        with torch.no_grad():
            fitted = source.fitted(network.maker(), Record())
    return fitted.maker, fitted.heads


class ClippedGradients:
    """Opacus finds and clips each row's gradient. The noise is ours, from a secure source."""

    def __init__(self, network: torch.nn.Module, clip: float) -> None:
        self.network = GradSampleModule(network, loss_reduction="sum")
        self._weights: list[Any] = list(network.parameters())
        self._clip = clip
        self._clipper = DPOptimizer(
            torch.optim.SGD(self._weights),
            noise_multiplier=0,
            max_grad_norm=clip,
            expected_batch_size=None,
            loss_reduction="sum",
        )

    def add(self, losses: Tensor) -> None:
        """`losses` has one entry a row, and came from `network`."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Full backward hook")
            losses.sum().backward()  # type: ignore[no-untyped-call]
        for weight in self._weights:
            # One row that is not a number would spoil the sum, and so show that it was there.
            weight.grad_sample.nan_to_num_(0, 0, 0)
        self._clipper.clip_and_accumulate()
        self.network.zero_grad(set_to_none=True)

    def noisy_sum(self, multiplier: float) -> list[Tensor]:
        sums = []
        for weight in self._weights:
            drawn = noise.gradient_noise(weight.numel()).reshape(weight.shape)
            total = torch.from_numpy(drawn * multiplier * self._clip).to(weight.device)
            if weight.summed_grad is not None:  # a batch may be empty
                total += weight.summed_grad
            sums.append(total.to(weight.dtype))
            weight.summed_grad = None
        return sums
