"""The learned tagger: a small network of dilated convolutions over tokens, run with NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from manikin.deid.spans import Sort, Span
from manikin.deid.text.lexicon import stored_arrays
from manikin.deid.text.tokens import Tokens
from manikin.runtime.arrays import Floats, Integers

SORTS: tuple[Sort, ...] = ("name", "facility", "place", "address", "date", "number")
REACHES = (1, 2, 1, 4, 2, 1)  # how far to each side every layer looks
# A missed identifier costs far more than a lost word.
THRESHOLD = 0.1
_BLOCK, _MARGIN = 2048, sum(REACHES)  # tokens at a time, so that they stay in the cache


@dataclass(frozen=True)
class Tagger:
    vocabulary: dict[str, int]
    weights: dict[str, Floats]

    def spans(self, texts: Sequence[str]) -> list[list[Span]]:
        found: list[list[Span]] = [[] for _ in texts]
        tokens = Tokens.of(texts)
        if not len(tokens.form):
            return found
        chances = self.chances(tokens)
        tagged = np.flatnonzero(chances[:, 0] < 1 - THRESHOLD)
        if not len(tagged):
            return found
        sorts = chances[tagged, 1:].argmax(axis=1)
        # Neighbours are one span, unless the tagger is sure that they are of two sorts.
        apart = (chances[tagged[1:], 1:] * chances[tagged[:-1], 1:]).sum(axis=1) < 0.01
        breaks = (np.diff(tagged) > 1) | (np.diff(tokens.text[tagged]) > 0)
        firsts = np.flatnonzero(np.r_[True, breaks | (apart & (np.diff(sorts) != 0))])
        lasts = np.r_[firsts[1:], len(tagged)] - 1
        sorts = np.add.reduceat(chances[tagged, 1:], firsts).argmax(axis=1)
        columns = (
            tokens.text[tagged[firsts]],
            tokens.start[tagged[firsts]],
            tokens.end[tagged[lasts]],
        )
        for text, start, end, sort in np.column_stack([*columns, sorts]).tolist():
            found[text].append(Span(start, end, SORTS[sort]))
        return found

    def chances(self, tokens: Tokens) -> Floats:
        """For each token, that it is harmless and that it is of each sort."""
        weights, count = self.weights, len(tokens.form)
        learned = weights["symbols"][tokens.symbols(self.vocabulary)].sum(axis=1)
        by_form = np.hstack([tokens.descriptions(), learned]) @ weights["entry"]
        settings = tokens.settings()
        blocks = []
        for start in range(0, count, _BLOCK):
            wide = slice(max(start - _MARGIN, 0), start + _BLOCK + _MARGIN)
            state = by_form[tokens.form[wide]] + settings[wide] @ weights["settings"]
            scores = self._scores(state, tokens.text[wide])
            blocks.append(scores[start - wide.start :][:_BLOCK])
        scores = np.concatenate(blocks)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def _scores(self, state: Floats, text: Integers) -> Floats:
        layers = zip(REACHES, self.weights["layers"], self.weights["biases"], strict=True)
        for reach, (left, own, right), bias in layers:
            change = state @ own + bias
            together = (text[reach:] == text[:-reach])[:, None]
            change[reach:] += (state[:-reach] @ left) * together
            change[:-reach] += (state[reach:] @ right) * together
            state += np.maximum(change, 0, out=change)
        return state @ self.weights["exit"]


@cache
def load_tagger() -> Tagger:
    arrays = stored_arrays("tagger.npz")
    words = arrays.pop("vocabulary").tobytes().decode().split("\0")
    weights = {name: array.astype(np.float32) for name, array in arrays.items()}
    return Tagger({word: row for row, word in enumerate(words)}, weights)
