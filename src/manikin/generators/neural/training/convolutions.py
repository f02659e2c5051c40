"""CorGAN's one-dimensional convolutional networks, at any width."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from manikin.generators.neural.training.parts import leaky

_CHANNELS = (1, 4, 8, 16, 32, 64)
_STRIDES = (2, 2, 3, 3, 3)
_KERNEL = 5
_GENERATOR_CHANNELS = (32, 16, 8, 1)


class Channels(nn.Module):
    """Folds flat rows into this many channels."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, values: Tensor) -> Tensor:
        return values.reshape(len(values), self.size, -1)


class Upsampling(nn.ConvTranspose1d):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__(inputs, outputs, _KERNEL, stride)
        self.size = stride


class Offset(nn.Module):
    """Cuts to a length, and gives each position a bias, since a column's place is its meaning.

    A single channel comes out flat.
    """

    def __init__(self, channels: int, length: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(channels, length))

    def forward(self, values: Tensor) -> Tensor:
        return (values[:, :, : self.bias.shape[1]] + self.bias).squeeze(1)


def autoencoder(width: int, latent: int) -> tuple[nn.Sequential, nn.Sequential]:
    """The sixth convolution spans all that the first five leave, which makes it a dense layer."""
    encoder, length = nn.Sequential(Channels(1)), width
    rising: list[nn.Module] = []
    for (inputs, outputs), stride in zip(pairwise(_CHANNELS), _STRIDES, strict=True):
        encoder.append(nn.Conv1d(inputs, outputs, _KERNEL, stride, _KERNEL // 2))
        encoder.extend([Offset(outputs, -(-length // stride)), leaky()])
        rising[:0] = leaky(), Upsampling(outputs, inputs, stride), Offset(inputs, length)
        length = -(-length // stride)
    flat = _CHANNELS[-1] * length
    encoder.extend([nn.Flatten(), nn.Linear(flat, latent), nn.Tanh()])
    return encoder, nn.Sequential(nn.Linear(latent, flat), Channels(_CHANNELS[-1]), *rising)


def generator(inputs: int, latent: int, batch_norm: bool) -> nn.Sequential:
    first, doublings = _GENERATOR_CHANNELS[0], len(_GENERATOR_CHANNELS) - 1
    length = -(-latent // 2**doublings)
    network = nn.Sequential(nn.Linear(inputs, first * length), Channels(first))
    for before, after in pairwise(_GENERATOR_CHANNELS):
        length = min(2 * length, latent)
        network.extend([nn.BatchNorm1d(before)] * batch_norm)
        network.extend([nn.ReLU(), Upsampling(before, after, 2), Offset(after, length)])
    return network.append(nn.Tanh())
