"""NHS England's SynthVAE: two layers each side, and a KL term that is annealed, with free bits."""

import numpy as np
import torch
from torch import Tensor, nn

from manikin.generators.neural.layers import Layer
from manikin.generators.neural.maker import Maker
from manikin.generators.neural.methods import Vae
from manikin.generators.neural.record import Curve
from manikin.generators.neural.training.loop import Adam, Losses, Phase, Training
from manikin.generators.neural.training.parts import dense, export, restore
from manikin.generators.neural.training.sources import Source

_ANNEALING = 0.6  # the share of the steps over which the KL term reaches its full weight
# For each latent value. With more, all that matters hides below the allowance, thinly spread.
_FREE_NATS = 0.002


class Autoencoder(nn.Module):
    """All its weights are in linear layers, and no row's loss depends on another row."""

    def __init__(self, training: Training, source: Source, hidden: int, latent: int) -> None:
        super().__init__()
        self.source, self.latent, self.spreads = source, latent, source.spreads
        width, given = source.width, source.context_width
        self.encoder = training.network(dense(width + given, hidden, hidden, 2 * latent))
        self.decoder = training.network(dense(latent + given, hidden, hidden, width))

    def forward(self, features: Tensor, context: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's reconstruction loss, and its KL divergence in each latent value."""
        means, log_spreads = self.encoder(torch.cat([features, context], 1)).chunk(2, 1)
        spreads = log_spreads.clamp(max=4).exp()
        outputs = self.decoder(torch.cat([means + spreads * noise, context], 1))
        return self.source.loss(outputs, features), (means**2 + spreads**2 - 1) / 2 - log_spreads

    def maker(self) -> Maker:
        return Maker(export(self.decoder), self.latent)


def train(
    settings: Vae, training: Training, source: Source, earlier: Layer | None
) -> tuple[Maker, list[Curve]]:
    network = Autoencoder(training, source, settings.hidden, min(settings.latent, source.width))
    steps, size = settings.budget(len(source))

    def learn(optimiser: Adam, done: float, weight: float, random: np.random.Generator) -> Losses:
        features, context = source.batch(random.integers(len(source), size=size), random)
        loss, divergences = network(
            features, context, training.noise((size, network.latent), random)
        )
        loss, divergences = loss.mean(), divergences.mean(0)
        optimiser.descend(loss + weight * divergences.clamp(min=_FREE_NATS).sum(), done)
        return {"Reconstruction": loss, "KL divergence": divergences.sum()}

    whole = training.adam(network.parameters(), settings.learning_rate)

    def step(done: float, random: np.random.Generator) -> Losses:
        return learn(whole, done, 1 if earlier else min(1, done / _ANNEALING), random)

    phases = [Phase("Training", steps, step)]
    if earlier:
        # A model keeps no encoder, so a new one first learns to suit the decoder.
        restore(network.decoder, earlier)
        encoder = training.adam(network.encoder.parameters(), settings.learning_rate)

        def catch_up(done: float, random: np.random.Generator) -> Losses:
            return {"New encoder": learn(encoder, done, 1, random)["Reconstruction"]}

        phases.insert(0, Phase("Catching up", steps // 4, catch_up))
    curves = training.run(phases)
    return network.maker(), curves
