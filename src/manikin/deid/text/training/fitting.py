"""Trains the tagger on invented notes. Only this step needs PyTorch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from manikin.deid.spans import Span
from manikin.deid.text.lexicon import FORMAT_VERSION, Listed, load_lexicon
from manikin.deid.text.tagger import REACHES, SORTS, Tagger
from manikin.deid.text.tokens import AFFIXES, Tokens
from manikin.runtime.arrays import Integers

_WIDTH, _LEARNED_WIDTH = 80, 32
_VOCABULARY = 4000
_BATCH = 1536  # tokens
_RATE = 3e-3
_FORGOTTEN = 0.07  # how often a token's word, meaning or lists are hidden

Weights = dict[str, torch.Tensor]


@dataclass(frozen=True)
class _Examples:
    descriptions: torch.Tensor
    symbols: torch.Tensor
    settings: torch.Tensor
    form: torch.Tensor
    text: torch.Tensor


def fit_tagger(notes: Sequence[tuple[str, list[Span]]], seed: int, passes: int = 1) -> Tagger:
    random = torch.Generator().manual_seed(seed)
    tokens = Tokens.of([text for text, _ in notes])
    labels = torch.from_numpy(_labels(tokens, [spans for _, spans in notes]))
    vocabulary = _vocabulary(tokens)
    arrays = tokens.descriptions(), tokens.symbols(vocabulary), tokens.settings()
    examples = _Examples(*map(torch.from_numpy, (*arrays, tokens.form, tokens.text)))
    weights = _fresh_weights(len(vocabulary), arrays[0].shape[1], random)
    optimiser = torch.optim.AdamW(weights.values(), _RATE, weight_decay=0.05, fused=True)
    starts = list(range(0, len(labels), _BATCH)) * passes
    for step, start in enumerate(starts):
        optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / 50, 1 - step / len(starts))
        batch = slice(start, start + _BATCH)
        scores = _scores(weights, examples, batch, random)
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(scores, labels[batch]).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
    return Tagger(vocabulary, {name: value.detach().numpy() for name, value in weights.items()})


def save_tagger(tagger: Tagger, path: Path) -> None:
    arrays = {name: array.astype(np.float16) for name, array in tagger.weights.items()}
    words = np.frombuffer("\0".join(tagger.vocabulary).encode(), np.uint8)
    np.savez_compressed(
        path, allow_pickle=False, version=FORMAT_VERSION, vocabulary=words, **arrays
    )


def _labels(tokens: Tokens, spans: Sequence[list[Span]]) -> Integers:
    labels = np.zeros(len(tokens.form), np.int64)
    stride = int(tokens.end.max()) + 1
    places = tokens.text * stride + tokens.start
    for text, some in enumerate(spans):
        for start, end, sort in some:
            first, last = places.searchsorted((text * stride + start, text * stride + end))
            labels[first:last] = SORTS.index(sort) + 1
    return labels


def _vocabulary(tokens: Tokens) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for word, count in zip(tokens.words, np.bincount(tokens.form).tolist(), strict=True):
        if word and not (word.isdigit() and len(word) > 3):
            counts[word] += count
    words = ["", *(word for word, _ in counts.most_common(_VOCABULARY))]
    return {word: row for row, word in enumerate(words)}


def _fresh_weights(words: int, described: int, random: torch.Generator) -> Weights:
    shapes = {
        "symbols": ((words + AFFIXES, _LEARNED_WIDTH), 0.05),
        "entry": ((described + _LEARNED_WIDTH, _WIDTH), 0.12),
        "settings": ((2, _WIDTH), 0.1),
        "layers": ((len(REACHES), 3, _WIDTH, _WIDTH), 0.035),
        "biases": ((len(REACHES), _WIDTH), 0.01),
        "exit": ((_WIDTH, len(SORTS) + 1), 0.03),
    }
    return {
        name: (torch.randn(shape, generator=random) * spread).requires_grad_()
        for name, (shape, spread) in shapes.items()
    }


def _scores(
    weights: Weights, examples: _Examples, batch: slice, random: torch.Generator
) -> torch.Tensor:
    """As `Tagger.chances`, but with parts of some tokens hidden, so that context must help."""
    form, text = examples.form[batch], examples.text[batch]
    described, symbols = examples.descriptions[form], examples.symbols[form]
    kept = torch.rand((4, len(form), 1), generator=random) > _FORGOTTEN
    meanings = load_lexicon().meanings.shape[1]
    described[:, :meanings] *= kept[0]
    described[:, meanings : meanings + len(Listed)] *= kept[1]
    symbols[:, :1] *= kept[2] & kept[3]
    learned = torch.nn.functional.embedding_bag(symbols, weights["symbols"], mode="sum")
    state = torch.hstack([described, learned]) @ weights["entry"]
    state = state + examples.settings[batch] @ weights["settings"]
    for reach, layer, bias in zip(REACHES, weights["layers"], weights["biases"], strict=True):
        together = (text[reach:] == text[:-reach])[:, None].float()
        gap = torch.zeros(reach, _WIDTH)
        left = torch.vstack([gap, state[:-reach] * together])
        right = torch.vstack([state[reach:] * together, gap])
        seen = torch.hstack([left, state, right])
        state = state + torch.addmm(bias, seen, layer.flatten(end_dim=1)).relu()
    return state @ weights["exit"]
