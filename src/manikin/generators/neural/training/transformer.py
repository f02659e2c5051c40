"""A decoder-only transformer whose tokens are a row's variables."""

from functools import partial

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding, pad, scaled_dot_product_attention

from manikin.encoding.variables import EncodedRows, as_flags
from manikin.generators.neural.autoregressive import HEAD_WIDTH, REACH, FittedTransformer, block
from manikin.generators.neural.choices import free_shares
from manikin.generators.neural.layout import Layout, Slot, normal_score
from manikin.generators.neural.methods import Transformer
from manikin.generators.neural.record import Record
from manikin.generators.neural.training.loop import Losses, Phase, Training
from manikin.generators.neural.training.parts import dense, export, restore
from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.randomness import stream

_WAVES = 4
_HELD_BACK, _MOST_HELD_BACK = 0.1, 512
_BARRED = -1e4
_DECAY = 0.1
_WORSE = 1.1


class SymbolVectors(nn.Module):
    """A vector for each symbol: its class's, plus a smooth function of its place on the scale."""

    def __init__(self, layout: Layout, start: list[Floats]) -> None:
        super().__init__()
        slots, width = layout.slots, start[0].shape[1]
        firsts = np.cumsum([0, *(slot.classes.max() + 1 for slot in slots)])
        classes = [slot.classes + first for slot, first in zip(slots, firsts, strict=False)]
        self.owners, self.curves, self.start = (
            nn.Buffer(_padded(arrays), persistent=False)
            for arrays in (classes, list(map(_curves, slots)), start)
        )
        self.classes = nn.Parameter(torch.zeros(firsts[-1], width))
        self.scales = nn.Parameter(torch.zeros(len(slots), self.curves.shape[2], width))

    def forward(self) -> Tensor:
        """Variables by symbols by width."""
        return self.start + embedding(self.owners, self.classes) + self.curves @ self.scales


def _curves(slot: Slot) -> Floats:
    middles = slot.spans[0] + slot.spans[1] / 2
    scores, waves = (
        normal_score(middles),
        np.cos(np.pi * middles[:, None] * (np.arange(_WAVES) + 2)),
    )
    curves = np.column_stack([scores, (scores**2 - 1) / 2, waves / 2]) * slot.on_scale[:, None]
    return curves.astype(np.float32)


def _padded(arrays: list[Floats] | list[Integers]) -> Tensor:
    return nn.utils.rnn.pad_sequence([torch.tensor(array) for array in arrays], batch_first=True)


class Network(nn.Module):
    def __init__(self, start: FittedTransformer, layers: int) -> None:
        super().__init__()
        width = start.embeddings[0].shape[1]
        self.embeddings = SymbolVectors(start.layout, start.embeddings)
        self.readers = SymbolVectors(start.layout, start.readers)
        finish = nn.LayerNorm(width)
        nn.init.constant_(finish.weight, 0.3)  # at full gain, early steps shake every margin
        self.blocks = nn.Sequential(*(_parts(width) for _ in range(layers)), finish)

    def forward(self, symbols: Tensor) -> Tensor:
        """Log-odds, as variables by rows by symbols."""
        vectors, places = self.embeddings(), torch.arange(len(symbols), device=symbols.device)
        tokens = embedding(symbols.T + places * vectors.shape[1], vectors.flatten(0, 1))
        tokens = pad(tokens[:, :-1], (0, 0, 1, 0))
        gaps = places[:, None] - places
        *blocks, finish = self.blocks
        for parts in blocks:
            tokens = block(
                list(parts.children()), tokens, partial(_attend, (gaps >= 0) & (gaps < REACH))
            )
        return pad(finish(tokens), (0, 1), value=1).transpose(0, 1) @ self.readers().mT


def _parts(width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width + 2 * HEAD_WIDTH)),
        nn.Linear(width, width),
        nn.Sequential(nn.LayerNorm(width), *dense(width, 2 * width, width)),
    )


def _attend(visible: Tensor, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    return scaled_dot_product_attention(
        queries.transpose(1, 2), keys[:, None], values[:, None], visible, enable_gqa=True
    ).transpose(1, 2)


def train(
    settings: Transformer, training: Training, rows: EncodedRows, earlier: FittedTransformer | None
) -> FittedTransformer:
    """Keeps the weights that did best on patients who were held back."""
    start = earlier or _untrained(settings, rows, stream(training.seed, "embeddings"))
    network, best = (training.network(Network(start, settings.layers)) for _ in range(2))
    if earlier:
        restore(network.blocks, earlier.blocks)
    least = training.variable(np.inf)
    optimiser = training.adam(network.parameters(), settings.learning_rate, decay=_DECAY)
    learned, held = _split(rows, stream(training.seed, "held back"))
    steps, size = settings.budget(len(rows))

    def step(done: float, random: np.random.Generator) -> Losses:
        loss = _loss(training, network, rows, random.choice(learned, size))
        optimiser.descend(loss, done)
        return {"Training rows": loss}

    @torch.no_grad()
    def review() -> Losses:
        if (loss := _loss(training, network, rows, held)) < least:
            least.copy_(loss)
            best.load_state_dict(network.state_dict())
        return {"Held-back rows": loss}

    at_start = _loss(training, network, rows, held).item()
    curves = training.run([Phase("Training", steps, step, review)])
    collapsed = least.item() > _WORSE * at_start + 1e-3
    collapse = "it predicts held-back rows worse than before it trained" if collapsed else None
    embeddings, readers = (
        [
            own[: one.size]
            for own, one in zip(table().detach().cpu().numpy(), rows.variables, strict=True)
        ]
        for table in (best.embeddings, best.readers)
    )
    return replace(
        start,
        blocks=export(best.blocks),
        embeddings=embeddings,
        readers=readers,
        shares=[free_shares(rows, index) for index in rows.targets],
        record=Record(curves, collapse),
    )


def _loss(training: Training, network: Network, rows: EncodedRows, chosen: Integers) -> Tensor:
    """The negative log-likelihood of a row, among the symbols that its rules allow."""
    symbols = rows.symbols[:, chosen]
    log_odds = network(answers := training.tensor(symbols).long())
    barred = np.ones(log_odds.shape, bool)
    for index in rows.targets:
        size, sets = rows.variables[index].size, rows.allowed[index]
        barred[index, :, :size] = False if sets is None else ~as_flags(sets[chosen], size)
    # A real row may break a rule, and the context is given.
    np.put_along_axis(barred, symbols[:, :, None], False, axis=2)
    log_odds = log_odds.masked_fill(training.tensor(barred), _BARRED)
    return cross_entropy(log_odds.flatten(0, 1), answers.flatten(), reduction="sum") / len(chosen)


def _split(rows: EncodedRows, random: np.random.Generator) -> tuple[Integers, Integers]:
    """Rows to learn, and rows of other patients. A lone patient has to serve as both."""
    patients = np.arange(len(rows)) if rows.patients is None else rows.patients
    known = np.unique(patients)
    share = min(_HELD_BACK, _MOST_HELD_BACK / len(rows))
    held = np.isin(patients, random.permutation(known)[: int(np.ceil(share * len(known)))])
    return np.flatnonzero(held if held.all() else ~held), np.flatnonzero(held)[:_MOST_HELD_BACK]


def _untrained(
    settings: Transformer, rows: EncodedRows, random: np.random.Generator
) -> FittedTransformer:
    """It draws every variable by its shares alone."""
    layout, width = Layout.of(rows.variables, rows.counts), settings.heads * HEAD_WIDTH
    embeddings, readers = [], []
    for slot in layout.slots:
        place, slope, *classes = random.normal(0, 0.3, (slot.classes.max() + 3, width))
        vectors = place + _curves(slot)[:, :1] * slope + np.array(classes)[slot.classes]
        embeddings.append(vectors.astype(np.float32))
        readers.append(np.pad(np.log(slot.shares)[:, None], ((0, 0), (width, 0))))
    blocks = export(nn.Sequential())
    return FittedTransformer(layout, rows.context, blocks, embeddings, readers, [], Record())
