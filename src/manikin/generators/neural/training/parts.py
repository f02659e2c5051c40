"""The modules that networks are built from, and their passage to and from plain data."""

from itertools import pairwise
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from manikin.generators.neural.layers import LEAK, Kind, Layer


class Residual(nn.Sequential):
    def forward(self, values: Tensor) -> Tensor:
        return _through(self, values) + values


class Widening(nn.Sequential):
    """CTGAN's kind of residual block, whose input stands beside its output."""

    def forward(self, values: Tensor) -> Tensor:
        return torch.cat([_through(self, values), values], 1)


def _through(modules: nn.Sequential, values: Tensor) -> Tensor:
    for module in modules:
        values = module(values)
    return values


def leaky() -> nn.Module:
    return nn.LeakyReLU(LEAK)


def dense(*widths: int) -> nn.Sequential:
    """Linear layers, with a rectifier between them."""
    modules = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*modules[:-1])


@torch.no_grad()
def initialise(network: nn.Module, random: np.random.Generator) -> None:
    """From our own stream. Convolutions keep the signal's size, which would fade over six."""
    for module in network.modules():
        if isinstance(module, nn.Linear):
            reach = max(module.in_features, 1) ** -0.5
            reaches = reach, reach
        elif isinstance(module, nn.Conv1d | nn.ConvTranspose1d):
            taps = module.kernel_size[0] / (module.stride[0] if module.transposed else 1)
            reaches = (6 / (module.in_channels * taps)) ** 0.5, 0
        else:
            continue
        for weight, reach in zip(module.parameters(), reaches, strict=False):
            weight.copy_(torch.from_numpy(random.uniform(-reach, reach, weight.shape)))


def export(module: nn.Module) -> Layer:
    return Layer(
        cast(Kind, type(module).__name__),
        {name: tensor.detach().cpu().numpy().copy() for name, tensor in _own(module).items()},
        [export(child) for child in module.children()],
        getattr(module, "size", 0),
    )


@torch.no_grad()
def restore(module: nn.Module, layer: Layer) -> None:
    for name, tensor in _own(module).items():
        tensor.copy_(torch.tensor(layer.arrays[name]))
    for child, inner in zip(module.children(), layer.inner, strict=True):
        restore(child, inner)


def _own(module: nn.Module) -> dict[str, Tensor]:
    named = [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]
    return {name: tensor for name, tensor in named if tensor.is_floating_point()}
