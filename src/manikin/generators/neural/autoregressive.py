"""A fitted transformer, which draws each variable given those before it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from manikin.encoding.variables import Canvas
from manikin.generators.base import Fitted
from manikin.generators.neural.choices import odds, put
from manikin.generators.neural.layers import Layer
from manikin.generators.neural.layout import Layout
from manikin.generators.neural.record import Record
from manikin.runtime.arrays import Floats, Integers

HEAD_WIDTH = 16
REACH = 128  # how many variables back a layer looks, which bounds the memory of sampling


def block(parts: Sequence[Any], tokens: Any, attend: Callable[[Any, Any, Any], Any]) -> Any:
    """One layer, for tensors and arrays alike. Its heads share their keys and values."""
    project, merge, digest = parts
    projected = project(tokens)
    heads = projected.reshape(*tokens.shape[:-1], projected.shape[-1] // HEAD_WIDTH, HEAD_WIDTH)
    seen = attend(heads[..., 2:, :], heads[..., 0, :], heads[..., 1, :])
    tokens = tokens + merge(seen.reshape(tokens.shape))
    return tokens + digest(tokens)


class _Memory:
    """One layer's keys and values so far, by row."""

    def __init__(self, rows: int, variables: int) -> None:
        self._kept = np.empty((2, rows, min(variables, REACH), HEAD_WIDTH), np.float32)
        self._count = 0

    def keep(self, rows: Integers) -> None:
        self._kept = self._kept.take(rows, axis=1)

    def attend(self, queries: Floats, key: Floats, value: Floats) -> Floats:
        self._kept[:, :, self._count % REACH] = key, value
        self._count += 1
        keys, values = self._kept[:, :, : self._count]
        weights = odds(keys @ queries.swapaxes(1, 2) * HEAD_WIDTH**-0.5)
        return weights.swapaxes(1, 2) @ values / weights.sum(axis=1)[:, :, None]


class FittedTransformer(Fitted, frozen=True, tag="transformer"):
    layout: Layout
    context: int
    blocks: Layer
    # Symbols by width, for each variable:
    embeddings: list[Floats]
    readers: list[Floats]  # with a last column of biases
    shares: list[Floats | None]  # of each variable that is drawn
    record: Record

    def fill(self, canvas: Canvas, random: np.random.Generator) -> None:
        *blocks, finish = self.blocks.inner
        memories = [_Memory(len(canvas), len(self.readers)) for _ in blocks]
        origins = canvas.origins
        tokens = np.zeros((len(canvas), self.embeddings[0].shape[1]), np.float32)
        for index, reader in enumerate(self.readers):
            for parts, memory in zip(blocks, memories, strict=True):
                tokens = block(parts.inner, tokens, memory.attend)
            if index >= self.context:
                log_odds = finish(tokens) @ reader[:, :-1].T + reader[:, -1]
                put(canvas, odds(log_odds), self.shares[index - self.context], random)
            if len(canvas) < len(origins):
                for memory in memories:
                    memory.keep(np.searchsorted(origins, canvas.origins))
                origins = canvas.origins
            tokens = self.embeddings[index][canvas.symbols[index]]
