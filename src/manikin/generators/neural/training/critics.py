"""The networks that tell drawn rows from real ones, and the contest in which they train."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from manikin.generators.neural.methods import Loss, Minibatch
from manikin.generators.neural.training.loop import Adam, Losses, Training
from manikin.generators.neural.training.parts import leaky

BETAS = (0.5, 0.9)
_PENALTY = 10
_CLIP = 0.01
_KERNELS, _KERNEL_WIDTH = 8, 4


class Critic(nn.Module):
    """Scores `pack` rows at a time. It may also look at the rest of their batch."""

    def __init__(self, width: int, hidden: tuple[int, int], minibatch: Minibatch, pack: int = 1):
        super().__init__()
        self.pack, self.first = pack, nn.Linear(width * pack, hidden[0])
        # The same as setting the batch's mean beside every row, at a fraction of the work.
        self.mean = nn.Linear(width * pack, hidden[0]) if minibatch == "averaging" else None
        self.second = nn.Sequential(leaky(), nn.Linear(*hidden), leaky())
        discriminates = minibatch == "discrimination"
        self.kernels = nn.Linear(hidden[1], _KERNELS * _KERNEL_WIDTH) if discriminates else None
        self.last = nn.Linear(hidden[1] + _KERNELS * discriminates, 1)

    def forward(self, rows: Tensor) -> Tensor:
        rows = rows.reshape(len(rows) // self.pack, -1)
        hidden = self.first(rows)
        if self.mean:
            hidden = hidden + self.mean(rows.mean(0))
        hidden = self.second(hidden)
        if self.kernels:
            points = self.kernels(hidden).view(len(rows), _KERNELS, -1).transpose(0, 1)
            squares = points.square().sum(2, keepdim=True)
            nearness = torch.baddbmm(-squares - squares.mT, points, points.mT, alpha=2)
            hidden = torch.cat([hidden, nearness.clamp(min=-20).exp().mean(2).T], 1)
        return self.last(hidden)


@dataclass(frozen=True)
class Contest:
    training: Training
    critic: Critic
    optimiser: Adam
    loss: Loss

    def judge(
        self, real: Tensor, drawn: Tensor, done: float, random: np.random.Generator
    ) -> Losses:
        """One step for the critic."""
        for_real, for_drawn = self.critic(real), self.critic(drawn)
        if self.loss == "log":
            loss = softplus(-for_real).mean() + softplus(for_drawn).mean()
        else:
            loss = for_drawn.mean() - for_real.mean()
        penalty = self._penalty(real, drawn, random) if self.loss == "penalty" else 0
        self.optimiser.descend(loss + _PENALTY * penalty, done)
        if self.loss == "clip":
            for weight in self.critic.parameters():
                weight.detach().clamp_(-_CLIP, _CLIP)
        return {"Critic": loss}

    def makers_loss(self, drawn: Tensor) -> Tensor:
        scores = self.critic(drawn)
        return (softplus(-scores) if self.loss == "log" else -scores).mean()

    def _penalty(self, real: Tensor, drawn: Tensor, random: np.random.Generator) -> Tensor:
        packs = len(real) // self.critic.pack
        shares = random.random((packs, 1), np.float32).repeat(self.critic.pack, axis=0)
        between = real.lerp(drawn, self.training.tensor(shares)).requires_grad_()
        (slopes,) = torch.autograd.grad(self.critic(between).sum(), between, create_graph=True)
        return (slopes.reshape(packs, -1).norm(dim=1) - 1).square().mean()
