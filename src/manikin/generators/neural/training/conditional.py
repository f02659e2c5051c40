"""CTGAN's training by sampling: every row is asked for one class, and rare ones are asked often."""

import numpy as np
import torch
from torch import Tensor, nn

from manikin.generators.neural.layers import Layer
from manikin.generators.neural.maker import Maker
from manikin.generators.neural.methods import ConditionalGan
from manikin.generators.neural.record import Curve
from manikin.generators.neural.training.critics import BETAS, Contest, Critic
from manikin.generators.neural.training.loop import Losses, Phase, Training
from manikin.generators.neural.training.parts import Widening, export, restore
from manikin.generators.neural.training.sources import TableSource
from manikin.runtime.arrays import Floats, Integers


class Conditions:
    """The classes of every variable that has any, and the real rows in each."""

    def __init__(self, source: TableSource) -> None:
        own = zip(source.layout.slots, source.rows.symbols[source.rows.context :], strict=True)
        variables = [(slot, slot.classes[symbols]) for slot, symbols in own if slot.class_width]
        self.counts = [np.bincount(of, minlength=slot.class_width) for slot, of in variables]
        self.rows = np.concatenate([np.argsort(of, kind="stable") for _, of in variables])
        self.sizes = np.concatenate(self.counts)
        self._starts, self._asked = np.cumsum(self.sizes) - self.sizes, self.shares(np.log1p)

    def shares(self, weigh: np.ufunc = np.positive) -> Floats:
        """A variable is chosen evenly, and then one of its classes by the weight of its count."""
        weights = [weigh(counts) / weigh(counts).sum() for counts in self.counts]
        return np.concatenate(weights) / len(weights)

    def choose(self, size: int, random: np.random.Generator) -> tuple[Integers, Integers]:
        """Conditions, and for each a real row that meets it."""
        asked = random.choice(len(self.sizes), size, p=self._asked)
        return asked, self.rows[self._starts[asked] + random.integers(self.sizes[asked])]


class _Game:
    def __init__(self, settings: ConditionalGan, training: Training, source: TableSource) -> None:
        self.settings, self.training, self.source = settings, training, source
        self.steps, batch = settings.budget(len(source))
        self.size = batch // settings.pack * settings.pack
        # A class drawn without regard to the context would contradict it.
        asks = source.width > len(source.layout.scaled) and not source.context_width
        self.conditions = Conditions(source) if asks else None
        given = len(self.conditions.sizes) if self.conditions else source.context_width
        self.maker = training.network(_generator(settings, given, source.width))
        weights = [*self.maker.parameters(), *source.spreads.parameters()]
        self.making = training.adam(weights, settings.learning_rate, BETAS)
        hidden = settings.hidden, settings.hidden
        critic = training.network(Critic(source.width + given, hidden, "none", settings.pack))
        judging = training.adam(critic.parameters(), settings.learning_rate, BETAS)
        self.contest = Contest(training, critic, judging, settings.loss)

    def catch_up(self, done: float, random: np.random.Generator) -> Losses:
        with torch.no_grad():
            real, drawn, _ = self._rows(random)
        return {"New critic": self.contest.judge(real, drawn, done, random)["Critic"]}

    def play(self, done: float, random: np.random.Generator) -> Losses:
        real, drawn, disobedience = self._rows(random)
        losses = self.contest.judge(real, drawn.detach(), done, random)
        loss = self.contest.makers_loss(drawn) + disobedience
        self.making.descend(loss, done)
        return {**losses, "Generator": loss}

    def _rows(self, random: np.random.Generator) -> tuple[Tensor, Tensor, Tensor | float]:
        """Real and drawn rows beside their conditions, and the loss for not meeting those."""
        source = self.source
        if self.conditions:
            asked, chosen = self.conditions.choose(self.size, random)
            features, _ = source.batch(chosen, random)
            ones = asked[:, None] == np.arange(len(self.conditions.sizes))
            given = self.training.tensor(ones.astype(np.float32))
        else:
            features, given = source.batch(random.integers(len(source), size=self.size), random)
        noise = self.training.noise((self.size, self.settings.latent), random)
        outputs = self.maker(torch.cat([noise, given], 1))
        loss = -(source.chances(outputs) * given).sum(1).log().mean() if self.conditions else 0
        drawn = source.draw(outputs, random)
        return torch.cat([features, given], 1), torch.cat([drawn, given], 1), loss


def train(
    settings: ConditionalGan, training: Training, source: TableSource, earlier: Layer | None
) -> tuple[Maker, list[Curve]]:
    game = _Game(settings, training, source)
    phases = [Phase("Training", game.steps, game.play)]
    if earlier:
        restore(game.maker, earlier)
        phases.insert(0, Phase("Catching up", game.steps // 4, game.catch_up))
    curves = training.run(phases)
    shares = game.conditions.shares() if game.conditions else None
    return Maker(export(game.maker), settings.latent, shares), curves


def _generator(settings: ConditionalGan, given: int, outputs: int) -> nn.Sequential:
    inputs, hidden = settings.latent + given, settings.hidden
    blocks = [
        Widening(nn.Linear(width, hidden), nn.BatchNorm1d(hidden), nn.ReLU())
        for width in (inputs, inputs + hidden)
    ]
    return nn.Sequential(*blocks, nn.Linear(inputs + 2 * hidden, outputs))
