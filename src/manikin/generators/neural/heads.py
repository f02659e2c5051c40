"""From a network's outputs to the chances of one variable's symbols."""

import msgspec
import numpy as np

from manikin.encoding.variables import Symbols
from manikin.generators.neural.choices import gains, odds
from manikin.generators.neural.layout import Slot, normal_score
from manikin.runtime.arrays import Floats, Integers

_ROUNDS = 25
_FLOOR = 1e-4  # of the usual shares, which decide where the rules bar all that the network likes


class Head(msgspec.Struct, frozen=True):
    shifts: Floats  # added to the classes' log-odds
    edges: Floats  # the scores at which one symbol of the scale gives way to the next
    spread: float  # of the noise on the score
    # The symbols' shares in the real rows where rules bar some, and still leave a choice.
    ruled_shares: Floats | None = None
    leanings: Floats | None = None  # what each feature of the context adds to each class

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

    def leaned(self, outputs: Floats, given: Floats) -> Floats:
        if self.leanings is None:
            return outputs
        spare = outputs.shape[1] - self.leanings.shape[1]
        return outputs + np.pad(given @ self.leanings, ((0, 0), (0, spare)))

    def following(
        self, slot: Slot, outputs: Floats, given: Floats, symbols: Symbols, repeats: float
    ) -> "Head":
        """With leanings that keep each class's real relation to the context.

        They are a ridge regression's, on real rows that each stand here `repeats` times.
        """
        if not slot.class_width or not given.size:
            return self
        answers = np.eye(slot.class_width, dtype=np.float32)[slot.classes[symbols]]
        width = given.shape[1]
        ridge = (1 + width / 2) * max(repeats, 1)  # so that a wide context cannot single rows out
        # No softmax curves more than this, so the steps cannot run away.
        inverse = np.linalg.inv(given.T @ given / 2 + ridge * np.eye(width)).astype(np.float32)
        leanings = np.zeros((width, slot.class_width), np.float32)
        head = msgspec.structs.replace(self, leanings=leanings)
        pace = np.zeros_like(leanings)
        for _ in range(_ROUNDS):
            errors = answers - head._class_chances(slot, head.leaned(outputs, given))
            pace = 0.7 * pace + inverse @ (given.T @ errors - ridge * leanings)
            leanings += pace
        return head

    def calibrated(
        self, slot: Slot, outputs: Floats, counts: Integers, random: np.random.Generator
    ) -> "Head":
        """With the shifts and edges at which these outputs give the real shares."""
        head, shares = self, Slot(counts + 0.05, slot.on_scale)
        if slot.class_width:
            wanted = np.bincount(slot.classes, shares.shares) * len(outputs) / shares.shares.sum()
            factors = gains(self._class_chances(slot, outputs), wanted, 1e-3)
            head = msgspec.structs.replace(self, shifts=self.shifts + np.log(factors))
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

    def _class_chances(self, slot: Slot, outputs: Floats) -> Floats:
        if not slot.class_width:
            return np.ones((len(outputs), 1), np.float32)
        weights = odds(outputs[:, : slot.class_width] + self.shifts)
        return weights / weights.sum(axis=1, keepdims=True)


def _normal_share(scores: Floats) -> Floats:
    """The normal distribution function to within 0.0002, ten times as fast."""
    return 0.5 + 0.5 * np.tanh(scores * (0.79788 + 0.03568 * scores * scores))
