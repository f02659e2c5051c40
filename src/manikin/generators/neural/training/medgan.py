"""medGAN and its kin: a generator that draws in the latent space of an autoencoder."""

import numpy as np
import torch
from torch import Tensor, nn

from manikin.generators.neural.layers import Layer
from manikin.generators.neural.maker import Maker
from manikin.generators.neural.methods import LatentGan
from manikin.generators.neural.record import Curve
from manikin.generators.neural.training import convolutions
from manikin.generators.neural.training.critics import BETAS, Contest, Critic
from manikin.generators.neural.training.loop import Losses, Phase, Training
from manikin.generators.neural.training.parts import Residual, export, restore
from manikin.generators.neural.training.sources import Source

_CRITIC = (256, 128)
_PRETRAINING_RATE = 0.003


class _Game:
    def __init__(self, settings: LatentGan, training: Training, source: Source) -> None:
        self.settings, self.training, self.source = settings, training, source
        self.steps, self.size = settings.budget(len(source))
        networks = _networks(settings, source.width, source.context_width)
        self.encoder, self.decoder, generator = map(training.network, networks)
        self.maker = nn.Sequential(generator, self.decoder)
        decoding = [*self.decoder.parameters(), *source.spreads.parameters()]
        rate = settings.learning_rate
        self.coding = training.adam(
            [*self.encoder.parameters(), *self.decoder.parameters()], _PRETRAINING_RATE
        )
        self.making = training.adam(generator.parameters(), rate, BETAS)
        self.decoding = training.adam(decoding, settings.decoder_rate or rate, BETAS)
        critic = Critic(source.width + source.context_width, _CRITIC, settings.minibatch)
        judging = training.adam(training.network(critic).parameters(), rate, BETAS)
        self.contest = Contest(training, critic, judging, settings.loss)

    def pretrain(self, done: float, random: np.random.Generator) -> Losses:
        features, _ = self._batch(random)
        loss = self.source.loss(self.decoder(self.encoder(features)), features).mean()
        self.coding.descend(loss, done)
        return {"Autoencoder": loss}

    def catch_up(self, done: float, random: np.random.Generator) -> Losses:
        """A model keeps no critic, so a new one learns before it may teach."""
        with torch.no_grad():
            outputs, context = self._outputs(random)
        return {"New critic": self._judge(outputs, context, done, random)["Critic"]}

    def play(self, done: float, random: np.random.Generator) -> Losses:
        # One pass of the generator serves the whole step, with a fresh draw each time.
        outputs, context = self._outputs(random)
        for _ in range(self.settings.critic_steps):
            losses = self._judge(outputs, context, done, random)
        loss = self.contest.makers_loss(self._drawn(outputs, context, random))
        weights, cut = self.making.weights + self.decoding.weights, len(self.making.weights)
        gradients = torch.autograd.grad(loss, weights, materialize_grads=True)
        self.making.apply(gradients[:cut], done)
        self.decoding.apply(gradients[cut:], done)
        return {**losses, "Generator": loss}

    def _judge(
        self, outputs: Tensor, context: Tensor, done: float, random: np.random.Generator
    ) -> Losses:
        with torch.no_grad():
            drawn = self._drawn(outputs, context, random)
        return self.contest.judge(torch.cat(self._batch(random), 1), drawn, done, random)

    def _outputs(self, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        noise = self.training.noise((self.size, self.settings.latent), random)
        context = self._batch(random)[1] if self.source.context_width else noise[:, :0]
        return self.maker(torch.cat([noise, context], 1)), context

    def _drawn(self, outputs: Tensor, context: Tensor, random: np.random.Generator) -> Tensor:
        return torch.cat([self.source.draw(outputs, random), context], 1)

    def _batch(self, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        return self.source.batch(random.integers(len(self.source), size=self.size), random)


def train(
    settings: LatentGan, training: Training, source: Source, earlier: Layer | None
) -> tuple[Maker, list[Curve]]:
    game = _Game(settings, training, source)
    first = Phase("Training the autoencoder", game.steps * settings.pretrain, game.pretrain)
    if earlier:
        restore(game.maker, earlier)
        first = Phase("Catching up", game.steps // 4, game.catch_up)
    curves = training.run([first, Phase("Training", game.steps, game.play)])
    return Maker(export(game.maker), settings.latent), curves


def _networks(settings: LatentGan, width: int, given: int) -> list[nn.Sequential]:
    """The encoder, the decoder and the generator."""
    latent, norms = settings.latent, settings.batch_norm
    if settings.convolutional:
        generator = convolutions.generator(latent + given, latent, norms)
        return [*convolutions.autoencoder(width, latent), generator]
    blocks = [
        Residual(nn.Linear(latent, latent), *[nn.BatchNorm1d(latent)] * norms, activation())
        for activation in (nn.ReLU, nn.ReLU, nn.Tanh)
    ]
    return [
        nn.Sequential(nn.Linear(width, latent), nn.Tanh()),
        nn.Sequential(nn.Linear(latent, width)),
        nn.Sequential(*[nn.Linear(latent + given, latent)] * bool(given), *blocks),
    ]
