"""Real rows as the networks meet them, whether they come from a table or a code matrix."""

from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from manikin.encoding.variables import EncodedRows
from manikin.generators.neural.fitted import FittedNeural
from manikin.generators.neural.heads import Head
from manikin.generators.neural.layout import Layout
from manikin.generators.neural.maker import Maker
from manikin.generators.neural.matrix import FittedMatrix, draw_counts, log_odds, rates
from manikin.generators.neural.record import Record
from manikin.generators.neural.training.loop import Training
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Floats, Integers

_MOST_LOG_ODDS = 30
_LEAST_SPREAD = 0.03
# A spread's logarithm has further to go than a weight, so it moves this many times as fast.
_SPREAD_PACE = 6


class Source(Protocol):
    width: int  # of a row's features, and of a network's outputs
    context_width: int
    spreads: nn.Module  # what it has to learn itself

    def __len__(self) -> int: ...

    def batch(self, chosen: Integers, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        """The features of these rows, and those of their context."""

    def loss(self, outputs: Tensor, features: Tensor) -> Tensor:
        """Each row's negative log-likelihood."""

    def draw(self, outputs: Tensor, random: np.random.Generator) -> Tensor:
        """Features as discrete as real ones, which pass on the gradient of their chances."""


class TableSource:
    def __init__(
        self, training: Training, rows: EncodedRows, context: Layout, layout: Layout
    ) -> None:
        self.training, self.rows, self.context, self.layout = training, rows, context, layout
        self.width, self.context_width = layout.width, context.width
        # A layer, not a bare parameter, so that Opacus can tell each row's gradient.
        self.spreads = training.network(nn.Linear(1, len(layout.scaled) + 1, bias=False))
        nn.init.constant_(self.spreads.weight, -0.5 / _SPREAD_PACE)
        widths = np.array([slot.class_width for slot in layout.slots], int)
        classes = np.setdiff1d(np.arange(layout.width), layout.score_features)
        self._groups = int(np.count_nonzero(widths))
        self._owners = training.tensor(np.repeat(np.arange(self._groups), widths[widths > 0]))
        # Each score counts where its variable's last class is set. A column of ones comes last.
        gates = np.where(widths[layout.scaled], np.cumsum(widths)[layout.scaled] - 1, len(classes))
        order = np.argsort(np.concatenate([classes, layout.score_features]))
        self._classes, self._scores, self._gates, self._order, self._usual = map(
            training.tensor, (classes, layout.score_features, gates, order, layout.usual[classes])
        )

    def __len__(self) -> int:
        return len(self.rows)

    def batch(self, chosen: Integers, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        given, own = np.split(self.rows.symbols[:, chosen], [self.rows.context])
        tensor = self.training.tensor
        return tensor(self.layout.features(own, random)), tensor(self.context.features(given))

    def loss(self, outputs: Tensor, features: Tensor) -> Tensor:
        classes, spreads = features.index_select(1, self._classes), self._spreads(len(outputs))
        misses = (features - outputs).index_select(1, self._scores) / spreads
        scores = (misses**2 / 2 + spreads.log()) * self._gated(classes)
        return scores.sum(1) - (classes * self.chances(outputs).log()).sum(1)

    def draw(self, outputs: Tensor, random: np.random.Generator) -> Tensor:
        chances = self.chances(outputs)
        # Each variable's chances add up to one, so one running sum serves them all.
        spots = random.random((len(outputs), self._groups)) + np.arange(self._groups)
        passed = chances.detach().double().cumsum(1) > self.training.tensor(spots)[:, self._owners]
        inside = pad(self._owners.diff() == 0, (1, 0))[: len(self._owners)]
        classes = (passed & ~(passed.roll(1, 1) & inside)).float() + chances - chances.detach()
        noise = self.training.noise((len(outputs), len(self._scores)), random)
        scores = outputs.index_select(1, self._scores) + self._spreads(1) * noise
        return torch.cat([classes, scores * self._gated(classes)], 1).index_select(1, self._order)

    def fitted(self, maker: Maker, record: Record) -> FittedNeural:
        """Adds nothing from the real rows to what training has learned."""
        spreads = dict(zip(self.layout.scaled.tolist(), self._spreads(1)[0].tolist(), strict=True))
        slots = enumerate(self.layout.slots)
        heads = [Head.plain(slot, spreads.get(index, 1.0)) for index, slot in slots]
        return FittedNeural(self.context, self.layout, maker, heads, record)

    @torch.no_grad()
    def restore(self, earlier: FittedNeural) -> None:
        spreads = torch.tensor([earlier.heads[index].spread for index in self.layout.scaled])
        logarithms = (spreads - _LEAST_SPREAD).clamp(min=1e-3).log()
        self.spreads.weight[:-1, 0] = logarithms / _SPREAD_PACE

    def chances(self, outputs: Tensor) -> Tensor:
        """A softmax within each variable's classes."""
        log_odds = outputs.index_select(1, self._classes) + self._usual
        odds = log_odds.clamp(-_MOST_LOG_ODDS, _MOST_LOG_ODDS).exp()
        owners = self._owners.expand(len(odds), -1)
        totals = odds.new_zeros(len(odds), self._groups).scatter_add(1, owners, odds)
        return odds / totals.gather(1, owners)

    def _gated(self, classes: Tensor) -> Tensor:
        return pad(classes, (0, 1), value=1).index_select(1, self._gates)

    def _spreads(self, rows: int) -> Tensor:
        # The spare output is there because a layer cannot be empty.
        logarithms = self.spreads(self._usual.new_ones(rows, 1))[:, :-1]
        return (_SPREAD_PACE * logarithms).exp() + _LEAST_SPREAD


class MatrixSource:
    """Only a batch is ever dense."""

    def __init__(
        self, training: Training, matrix: Any, context: Floats, earlier: FittedMatrix | None
    ) -> None:
        self.training, self.context = training, context
        self.width, self.context_width = matrix.shape[1], context.shape[1]
        self.spreads: nn.Module = nn.Identity()
        self.caps = earlier.caps if earlier else _caps(matrix)
        self.matrix = matrix.astype(np.float32)
        np.minimum(self.matrix.data, self.caps[matrix.indices], out=self.matrix.data)
        self.usual = earlier.usual if earlier else log_odds(rates(self.matrix, self.caps))
        self._usual = training.tensor(self.usual)
        self._scales = training.tensor(np.sqrt(self.caps, dtype=np.float32))

    def __len__(self) -> int:
        return len(self.context)

    def batch(self, chosen: Integers, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        counts = self.training.tensor(self.matrix[chosen].toarray())
        return counts / self._scales, self.training.tensor(self.context[chosen])

    def loss(self, outputs: Tensor, features: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(
            outputs + self._usual, features / self._scales, self._scales**2, reduction="none"
        ).sum(1)

    def draw(self, outputs: Tensor, random: np.random.Generator) -> Tensor:
        chances = (outputs + self._usual).clamp(min=-_MOST_LOG_ODDS).sigmoid()
        counts = draw_counts(chances.detach().nan_to_num().cpu().numpy(), self.caps, random)
        drawn = self.training.tensor(counts.astype(np.float32)) / self._scales
        return drawn + (chances - chances.detach()) * self._scales

    def fitted(self, maker: Maker, record: Record) -> FittedMatrix:
        return FittedMatrix(maker, self.caps, self.usual, np.zeros_like(self.usual), record)


def _caps(matrix: Any) -> Integers:
    """The greatest count that enough patients reach, so that the model holds no one's extreme."""
    columns, caps = matrix.tocsc(), np.ones(matrix.shape[1], np.int32)
    for index, counts in enumerate(np.split(columns.data, columns.indptr[1:-1])):
        if len(counts) >= MIN_PATIENTS:
            caps[index] = max(np.partition(counts, -MIN_PATIENTS)[-MIN_PATIENTS], 1)
    return caps
