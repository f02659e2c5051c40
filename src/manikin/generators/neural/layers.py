"""A trained network as plain data, which NumPy runs."""

from typing import Literal

import msgspec
import numpy as np

from manikin.runtime.arrays import Floats

LEAK = 0.2
_NORM_FLOOR = 1e-5

Kind = Literal[
    "Sequential",
    "Residual",
    "Widening",
    "Linear",
    "Upsampling",
    "Channels",
    "Offset",
    "BatchNorm1d",
    "LayerNorm",
    "ReLU",
    "LeakyReLU",
    "Tanh",
]


class Layer(msgspec.Struct, frozen=True, omit_defaults=True):
    """The twin of one PyTorch module, under its name, with its own arrays and its children."""

    kind: Kind
    arrays: dict[str, Floats] = {}
    inner: list["Layer"] = []
    size: int = 0  # a stride or a number of channels

    def __call__(self, values: Floats) -> Floats:
        inputs = values
        for layer in self.inner:
            values = layer(values)
        match self.kind:
            case "Sequential":
                return values
            case "Residual":
                return values + inputs
            case "Widening":
                return np.concatenate([values, inputs], axis=1)
            case "ReLU":
                return np.maximum(values, 0)
            case "LeakyReLU":
                return np.maximum(values, LEAK * values)
            case "Tanh":
                return np.tanh(values)
            case "Channels":
                return values.reshape(len(values), self.size, values.shape[1] // self.size)
        return self._weighted(values, **self.arrays)

    def _weighted(self, values: Floats, bias: Floats, **arrays: Floats) -> Floats:
        match self.kind:
            case "Linear":
                return values @ arrays["weight"].T + bias
            case "Upsampling":
                return _upsampled(values, arrays["weight"], self.size) + bias[:, None]
            case "Offset":
                kept = values[:, :, : bias.shape[1]] + bias
                return kept[:, 0] if len(bias) == 1 else kept
            case "LayerNorm":
                mean, variance = values.mean(-1, keepdims=True), values.var(-1, keepdims=True)
                return (values - mean) / np.sqrt(variance + _NORM_FLOOR) * arrays["weight"] + bias
        gain = arrays["weight"] / np.sqrt(arrays["running_var"] + _NORM_FLOOR)
        return ((values.swapaxes(1, -1) - arrays["running_mean"]) * gain + bias).swapaxes(1, -1)


def _upsampled(values: Floats, weight: Floats, stride: int) -> Floats:
    """A transposed convolution."""
    _, channels, kernel = weight.shape
    span = (values.shape[2] - 1) * stride + 1
    result = np.zeros((len(values), channels, span + kernel - 1), np.float32)
    for tap in range(kernel):
        result[:, :, tap : tap + span : stride] += weight[:, :, tap].T @ values
    return result
