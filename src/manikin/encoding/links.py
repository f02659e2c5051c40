"""Numbers that follow earlier ones more closely than any bins could show.

A link gives a number as a base, worked out from earlier columns, plus a drawn offset if it has
any: a total, a discharge date some days after admission, a time that often equals another.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import msgspec
import numpy as np

from manikin.encoding.alphabet import Alphabet, build_alphabet
from manikin.encoding.binning import learn_bins
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.kinds.base import Kind, Measured
from manikin.schema.rules.evaluation import Evaluator
from manikin.schema.rules.forms import result_of
from manikin.schema.rules.syntax import column_text, literal_text
from manikin.schema.values import NO_LABEL, Values

_SEARCH_ROWS = 2000
_FEWEST_ROWS = 20
_FEWEST_BINS = 10
_MOST_TIES = 3
_TIGHT = 0.12  # the offsets' spread, as a share of the column's, below which bins are too coarse


class Link(msgspec.Struct, frozen=True):
    base: str
    always: bool  # whether every number whose base is known follows it
    offsets: Alphabet | None = None

    @property
    def size(self) -> int:
        return self.offsets.size if self.offsets else 1

    def bases(self, evaluator: Evaluator, kind: Measured) -> Floats:
        return kind.snap(evaluator.number(result_of(self.base)))

    def symbols(self, numbers: Floats, bases: Floats) -> tuple[Flags, Integers]:
        """Which real rows follow the link, and by which of its symbols."""
        follows = np.isfinite(numbers + bases) if self.always else numbers == bases
        offsets = (numbers - bases)[follows]
        return follows, self.offsets.bins_of(offsets) if self.offsets else np.zeros(
            len(offsets), int
        )


@dataclass(frozen=True)
class LinkSearch:
    values: Mapping[str, Values]
    kinds: Mapping[str, Kind]
    alphabets: Mapping[str, Alphabet]
    patients: Integers | None

    def find(self, name: str, earlier: list[str], lesser: list[str]) -> list[Link]:
        """`lesser` are the earlier columns that a rule keeps at or below this one."""
        sources = [other for other in earlier if self._is_spread(other)]
        if not self._is_spread(name) or not sources:
            return []
        own = self._sample(name)
        others = np.stack([self._sample(other) for other in sources])
        offset = self._offset_link(name, self._candidate_bases(own, others, sources, lesser))
        ties = [Link(column_text(sources[i]), False) for i in _ties(own, others)]
        if offset is None:
            return ties
        return [*(tie for tie in ties if tie.base != offset.base), offset]

    def _is_spread(self, name: str) -> bool:
        return len(self.alphabets[name].edges) >= _FEWEST_BINS

    def _sample(self, name: str) -> Floats:
        numbers = self.values[name].numbers
        return numbers[:: max(len(numbers) // _SEARCH_ROWS, 1)]

    def _candidate_bases(
        self, own: Floats, others: Floats, sources: list[str], lesser: list[str]
    ) -> Iterator[str]:
        if lesser:
            yield f"max({', '.join(map(column_text, lesser))})"
        correlations, slopes = _lines(own, others)
        best = int(np.argmax(correlations**2))
        if correlations[best] ** 2 > 0.8:
            yield column_text(sources[best])
            yield f"{literal_text(float(f'{slopes[best]:.3g}'))} * {column_text(sources[best])}"

    def _offset_link(self, name: str, bases: Iterator[str]) -> Link | None:
        kind, numbers = self.kinds[name], self.values[name].numbers
        assert isinstance(kind, Measured)
        best, tightest = None, _TIGHT
        for base in bases if _fills_its_grid(self.alphabets[name], kind) else ():
            offsets = numbers - Link(base, True).bases(Evaluator(self.values, self.kinds), kind)
            known = np.isfinite(offsets)
            if known.sum() >= _FEWEST_ROWS and (spread := _spread(numbers[known])):
                tightness = _spread(offsets[known]) / spread
                if tightness < tightest:
                    # A later, less plain base has to be clearly better.
                    best, tightest = (base, offsets), tightness / 2
        if best is None:
            return None
        offsets = np.rint(best[1] / kind.step) * kind.step
        bins = learn_bins(offsets, self.patients, kind.step)
        unlabelled = Values(offsets, np.full(len(offsets), NO_LABEL), ())
        return bins and Link(best[0], True, build_alphabet(unlabelled, bins))


def _ties(own: Floats, others: Floats) -> list[int]:
    """The columns that this one equals in many rows, at many numbers, far more than by chance."""
    found: list[int] = []
    usual = np.unique(own[np.isfinite(own)], return_counts=True)
    if not len(usual[0]):
        return found
    # Two columns that are both mostly zero are not tied by that.
    open_rows = np.isfinite(own) & (own != usual[0][usual[1].argmax()])
    least = max(_FEWEST_ROWS, 0.03 * open_rows.sum())
    while len(found) < _MOST_TIES:
        equal = (others == own) & open_rows
        # Near misses show how often correlated columns would meet anyway.
        above = usual[0][np.searchsorted(usual[0], own, side="right") % len(usual[0])]
        below = usual[0][np.searchsorted(usual[0], own) - 1]
        nearly = (((others == above) | (others == below)) & open_rows).sum(axis=1)
        excess = equal.sum(axis=1) - 1.5 * nearly
        best = int(excess.argmax())
        if excess[best] < least or len(np.unique(own[equal[best]])) < _FEWEST_BINS:
            break
        found.append(best)
        open_rows &= ~equal[best]
    return found


def _lines(own: Floats, others: Floats) -> tuple[Floats, Floats]:
    """The correlation with each other column, and the slope on it, over the rows that have both."""
    both = np.isfinite(others + own)
    rows = np.maximum(both.sum(axis=1, keepdims=True), 1)
    x, y = (np.where(both, numbers, 0) for numbers in (others, own))
    x, y = ((numbers - numbers.sum(axis=1, keepdims=True) / rows) * both for numbers in (x, y))
    xx, xy, yy = ((a * b).sum(axis=1) for a, b in ((x, x), (x, y), (y, y)))
    usable = (rows[:, 0] >= max(_FEWEST_ROWS, np.isfinite(own).sum() / 3)) & (xx * yy > 0)
    with np.errstate(all="ignore"):
        return np.where(usable, xy / np.sqrt(xx * yy), 0), xy / xx


def _spread(numbers: Floats) -> float:
    return float(np.ptp(np.quantile(numbers, [0.15, 0.85])))


def _fills_its_grid(alphabet: Alphabet, kind: Measured) -> bool:
    """A sum can land on any step, which would show in a column that keeps to coarser values."""
    spikes = np.sort(alphabet.lows[(alphabet.points == 1) & ~np.isnan(alphabet.lows)])
    stretched = alphabet.counts[alphabet.points > 1].sum()
    if stretched > 0.5 * alphabet.counts[len(alphabet.levels) :].sum():
        return True
    return len(spikes) > 1 and bool(np.median(np.diff(spikes)) < 1.5 * kind.step)
