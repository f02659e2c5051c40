"""From a network's outputs to the chances of one variable's symbols."""

import msgspec
import numpy as np

from manikin.encoding.variables import Symbols, SymbolSets, as_flags
from manikin.generators.neural.layout import Slot, normal_score
from manikin.runtime.arrays import Flags, Floats, Integers

_ROUNDS = 12
_DAMPING = 2  # rows; a symbol that is expected less often than this is hardly corrected
_FLOOR = 1e-4  # of the usual shares, which decide where the rules bar all that the network likes


class Head(msgspec.Struct, frozen=True):
    shifts: Floats  # added to the classes' log-odds
    edges: Floats  # the scores at which one symbol of the scale gives way to the next
    spread: float  # of the noise on the score
    # The symbols' shares in the real rows where rules bar some, and still leave a choice.
    ruled_shares: Floats | None = None

    @classmethod
    def plain(cls, slot: Slot, spread: float) -> "Head":
        starts = slot.spans[0, slot.on_scale][1:]
        return cls(np.zeros(slot.class_width, np.float32), normal_score(starts), spread)

    def chances(self, slot: Slot, outputs: Floats) -> Floats:
        """Rows by symbols."""
        chances = self._class_chances(slot, outputs).take(slot.classes, axis=1)
        if slot.has_scale:
            below = _normal_share((self.edges - outputs[:, -1:]) / np.float32(self.spread))
            ends = np.zeros((len(below), 1), np.float32)
            chances[:, slot.on_scale] *= np.diff(below, prepend=ends, append=ends + 1)
        return chances + _FLOOR * slot.shares

    def calibrated(
        self, slot: Slot, outputs: Floats, counts: Integers, random: np.random.Generator
    ) -> "Head":
        """With the shifts and edges at which these outputs give the real shares."""
        head, shares = self, Slot(counts + 0.05, slot.on_scale)
        wanted = np.bincount(slot.classes, shares.shares) / shares.shares.sum()
        for _ in range(_ROUNDS if slot.class_width else 0):
            gaps = np.log(wanted / (head._class_chances(slot, outputs).mean(axis=0) + 1e-9))
            head = msgspec.structs.replace(head, shifts=(head.shifts + gaps).astype(np.float32))
        if not slot.has_scale:
            return head
        scores = outputs[:, -1] + self.spread * random.standard_normal(len(outputs))
        edges = np.quantile(
            scores,
            shares.spans[0, slot.on_scale][1:].clip(0, 1),
            weights=head._class_chances(slot, outputs)[:, -1] + 1e-9,
            method="inverted_cdf",
        )
        return msgspec.structs.replace(head, edges=edges.astype(np.float32))

    def anchored(self, chances: Floats, allowed: Flags) -> Floats:
        """Barring symbols bends the others' shares, which this bends back."""
        free = chances[allowed.sum(axis=1) > 1]
        if self.ruled_shares is None or not len(free):
            return chances
        wanted, gains = self.ruled_shares * len(free), np.ones(chances.shape[1], np.float32)
        for _ in range(_ROUNDS):
            expected = (1 / (free @ gains)) @ free * gains
            gains *= (wanted + _DAMPING) / (expected + _DAMPING * gains)
        return chances * gains

    def _class_chances(self, slot: Slot, outputs: Floats) -> Floats:
        if not slot.class_width:
            return np.ones((len(outputs), 1), np.float32)
        weights = odds(outputs[:, : slot.class_width] + self.shifts)
        return weights / weights.sum(axis=1, keepdims=True)


def ruled_shares(symbols: Symbols, allowed: SymbolSets | None, size: int) -> Floats | None:
    if allowed is None or not (free := as_flags(allowed, size).sum(axis=1) > 1).any():
        return None
    return (np.bincount(symbols[free], minlength=size) / free.sum()).astype(np.float32)


def odds(log_odds: Floats) -> Floats:
    return np.exp(log_odds - log_odds.max(axis=1, keepdims=True))


def choose(weights: Floats, random: np.random.Generator) -> Symbols:
    """One symbol for each row of weights."""
    sums = np.cumsum(weights, axis=1)
    spots = random.random((len(sums), 1), np.float32) * sums[:, -1:]
    return (sums[:, :-1] <= spots).sum(axis=1).astype(np.uint8)


def _normal_share(scores: Floats) -> Floats:
    """The normal distribution function to within 0.0002, ten times as fast."""
    return 0.5 + 0.5 * np.tanh(scores * (0.79788 + 0.03568 * scores * scores))
