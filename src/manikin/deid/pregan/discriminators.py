"""The two judges of whether a mask is a true one. Each sees the mask beside what it covers."""

import torch
from torch import Tensor, nn

from manikin.deid.pregan.features import BANDS, BUCKETS


class Convolutional(nn.Module):
    """Judges each patch of an image's mask."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(BANDS + 1, 16, 4, 2, 1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(16, 32, 4, 2, 1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(32, 1, 3, 1, 1),
        )

    def forward(self, bands: Tensor, mask: Tensor) -> Tensor:
        seen = torch.cat([bands[:, ::2, ::2], mask[..., None]], 3)
        return self.layers(seen.permute(0, 3, 1, 2))


class Dense(nn.Module):
    """Judges each run of eight tokens of a note's mask, by the tokens' shapes."""

    def __init__(self) -> None:
        super().__init__()
        self.shapes = nn.Embedding(BUCKETS, 7)
        self.layers = nn.Sequential(
            nn.Linear(64, 64), nn.LeakyReLU(), nn.Linear(64, 32), nn.LeakyReLU(), nn.Linear(32, 1)
        )

    def forward(self, traits: Tensor, mask: Tensor) -> Tensor:
        seen = torch.cat([self.shapes(traits[..., 0]), mask[..., None]], 2)
        return self.layers(seen.unfold(1, 8, 4).flatten(2))
