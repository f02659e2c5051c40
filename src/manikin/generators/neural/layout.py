"""How variables become a network's features.

A variable is one of some classes, one-hot. Where it is a number, its last class is "on the scale",
and one more feature says where: a normal score, so that every margin is the same bell.
"""

from collections.abc import Sequence
from functools import cached_property

import msgspec
import numpy as np

from manikin.encoding.variables import Symbols, Variable
from manikin.runtime.arrays import Flags, Floats, Integers

_FEWEST_STEPS = 6  # a shorter scale is better learned as classes
_TOWERING = 0.25  # a number with this share of the rows is a class of its own
_RIM = 1e-4  # keeps scores finite


def normal_score(shares: Floats) -> Floats:
    from scipy.special import ndtri

    return ndtri(shares.clip(_RIM, 1 - _RIM))


class Slot(msgspec.Struct, frozen=True, dict=True):
    """One variable's features."""

    shares: Floats  # of each symbol, none of them zero
    on_scale: Flags

    @classmethod
    def of(cls, variable: Variable, counts: Floats | Integers) -> "Slot":
        shares = ((counts + 0.05) / (counts + 0.05).sum()).astype(np.float32)
        on_scale = variable.ordered & (shares < _TOWERING)
        return cls(shares, on_scale & (on_scale.sum() >= _FEWEST_STEPS))

    @cached_property
    def has_scale(self) -> bool:
        return bool(self.on_scale.any())

    @cached_property
    def classes(self) -> Integers:
        """The class of each symbol."""
        return np.where(self.on_scale, (~self.on_scale).sum(), np.cumsum(~self.on_scale) - 1)

    @cached_property
    def class_width(self) -> int:
        """A lone class tells nothing, and takes no feature."""
        return int(self.classes.max()) + 1 if self.classes.any() else 0

    @property
    def width(self) -> int:
        return self.class_width + self.has_scale

    @cached_property
    def spans(self) -> Floats:
        """Each symbol's start and length on the scale, as shares of it."""
        lengths = self.shares * self.on_scale / (self.shares[self.on_scale].sum() or 1)
        return np.array([np.cumsum(lengths) - lengths, lengths], np.float32)


class Layout(msgspec.Struct, frozen=True, dict=True):
    """Some variables' features, side by side in their order."""

    slots: list[Slot]

    @classmethod
    def of(cls, variables: Sequence[Variable], counts: Sequence[Floats | Integers]) -> "Layout":
        return cls([Slot.of(*pair) for pair in zip(variables, counts, strict=True)])

    @cached_property
    def starts(self) -> Integers:
        return np.cumsum([0, *(slot.width for slot in self.slots)])

    @property
    def width(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def scaled(self) -> Integers:
        """The variables that have a scale."""
        return np.flatnonzero([slot.has_scale for slot in self.slots])

    @cached_property
    def score_features(self) -> Integers:
        return self.starts[self.scaled + 1] - 1

    @cached_property
    def usual(self) -> Floats:
        """What is added to a network's outputs, so that it starts from the right margins."""
        outputs = np.zeros(self.width, np.float32)
        for start, slot in zip(self.starts, self.slots, strict=False):
            if slot.class_width:
                shares = np.bincount(slot.classes, slot.shares)
                outputs[start : start + slot.class_width] = np.log(shares)
        return outputs

    def features(self, symbols: Symbols, random: np.random.Generator | None = None) -> Floats:
        """Rows by features. With `random` a score falls anywhere in its bin, else at its middle."""
        features = np.zeros((symbols.shape[1], self.width + 1), np.float32)
        if self.slots:
            firsts, places, spans = self._by_symbol
            entries = symbols.T + firsts
            np.put_along_axis(features, places[entries], 1, axis=1)
            lows, lengths = spans[:, entries[:, self.scaled]]
            within = random.random(lows.shape, np.float32) if random else 0.5
            features[:, self.score_features] = normal_score(lows + lengths * within) * (lengths > 0)
        return np.ascontiguousarray(features[:, :-1])

    @cached_property
    def _by_symbol(self) -> tuple[Integers, Integers, Floats]:
        """All symbols in one list: where each variable's begin, their features and their spans."""
        firsts = np.cumsum([0, *(len(slot.shares) for slot in self.slots)])[:-1]
        places = [
            slot.classes + (start if slot.class_width else self.width)
            for start, slot in zip(self.starts, self.slots, strict=False)
        ]
        return firsts, np.concatenate(places), np.hstack([slot.spans for slot in self.slots])
