"""Numbers that follow earlier ones more closely than any bins could show.

A link gives a number as a base, worked out from earlier columns, plus a drawn offset if it has
any: a total, a discharge date some days after admission, a time that often equals another.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import msgspec
import numpy as np
from msgspec import structs

from manikin.encoding.alphabet import Alphabet, build_alphabet
from manikin.encoding.binning import learn_bins
from manikin.encoding.given import Setting
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.kinds.base import Kind, Measured
from manikin.schema.rules.evaluation import Evaluator
from manikin.schema.rules.forms import result_of
from manikin.schema.rules.syntax import column_text
from manikin.schema.values import NO_LABEL, Values

_SEARCH_ROWS = 2000
_FEWEST_ROWS = 20
_FEWEST_BINS = 10
_MOST_TIES = 3
_RATIO_STEP = 1e-6
_TIGHT = 0.2  # the offsets' spread, as a share of the column's, below which bins are too coarse
_STEADY = 0.55  # the same for a last value, since only its steps show who varies and who does not
_NEAR = 0.6  # the same, for a base that the column is expected to lie near


class Link(msgspec.Struct, frozen=True):
    base: str
    always: bool  # whether every number whose base is known follows it, unless it is exempt
    offsets: Alphabet | None = None
    ratio: bool = False  # whether an offset is the logarithm of a factor
    exempt: tuple[float, ...] = ()  # numbers that stand on their own, such as a zero for "none"

    @property
    def size(self) -> int:
        return self.offsets.size if self.offsets else 1

    def bases(self, evaluator: Evaluator, kind: Measured) -> Floats:
        return kind.snap(evaluator.number(result_of(self.base)))

    def offsets_of(self, numbers: Floats, bases: Floats) -> Floats:
        """NaN where a real number does not follow the link."""
        with np.errstate(all="ignore"):
            offsets = np.log(numbers / bases) if self.ratio else numbers - bases
        follows = np.isfinite(offsets) & ~np.isin(numbers, self.exempt)
        return np.where(follows, offsets, np.nan)

    def apply(self, bases: Floats, offsets: Floats) -> Floats:
        return bases * np.exp(offsets) if self.ratio else bases + offsets

    def reach(self, bases: Floats) -> tuple[Floats, Floats]:
        """Rows by symbols: the least and the greatest number that each can give."""
        ends = self.offsets.bin_ranges if self.offsets else (np.zeros(1), np.zeros(1))
        first, last = (self.apply(bases[:, None], end) for end in ends)
        return (np.minimum(first, last), np.maximum(first, last)) if self.ratio else (first, last)

    def symbols(self, numbers: Floats, bases: Floats) -> tuple[Flags, Integers]:
        """Which real rows follow the link, and by which of its symbols."""
        offsets = self.offsets_of(numbers, bases)
        follows = np.isfinite(offsets) if self.always or self.offsets else offsets == 0
        if self.offsets:
            return follows, self.offsets.bins_of(offsets[follows])
        return follows, np.zeros(follows.sum(), int)


@dataclass(frozen=True)
class LinkSearch:
    values: Mapping[str, Values]
    kinds: Mapping[str, Kind]
    alphabets: Mapping[str, Alphabet]
    patients: Integers | None
    random: np.random.Generator
    setting: Setting = field(default_factory=lambda: Setting(()))

    def find(self, name: str, earlier: list[str], orderings: list[tuple[str, str]]) -> list[Link]:
        """`orderings` are the pairs of columns (lesser, greater) that rules keep in order."""
        sources = [other for other in earlier if other in self._samples]
        bases, ties = list(_bounds(name, earlier, orderings)), []
        if searched := name in self._samples and bool(sources):
            numbers, bins = np.stack([self._samples[other] for other in (*sources, name)], axis=1)
            own, others = numbers[-1], numbers[:-1]
            bases += _close_bases(own, others, bins, sources)
            ties = [Link(column_text(sources[i]), False) for i in _ties(own, others)]
        if name in self.setting.follows:
            offset = self._nearest_link(name, [column_text(self.setting.follows[name])], np.inf)
        elif name in self.setting.near and not self.alphabets[name].is_exact:
            near = [column_text(other) for other in self.setting.near[name] if other in earlier]
            offset = self._nearest_link(name, [*near, *bases], _NEAR)
        else:
            offset = self._offset_link(name, bases) if searched else None
            if searched and not offset and name in self.setting.lasts:
                offset = self._offset_link(name, [column_text(self.setting.lasts[name])], _STEADY)
        if offset is None:
            return ties
        return [*(tie for tie in ties if tie.base != offset.base), offset]

    @cached_property
    def _samples(self) -> dict[str, Floats]:
        """Some rows of each column that has many bins: their numbers, and their bins as ranks."""
        samples = {}
        for name, alphabet in self.alphabets.items():
            if len(alphabet.edges) >= _FEWEST_BINS:
                numbers = self.values[name].numbers
                numbers = numbers[:: max(len(numbers) // _SEARCH_ROWS, 1)]
                bins = np.where(np.isnan(numbers), np.nan, alphabet.bins_of(numbers))
                samples[name] = np.array([numbers, bins])
        for name in self.setting.given:
            numbers = self.values[name].numbers
            numbers = numbers[:: max(len(numbers) // _SEARCH_ROWS, 1)]
            if len(np.unique(numbers[np.isfinite(numbers)])) > _FEWEST_BINS:
                ranks = np.sort(numbers).searchsorted(numbers)
                samples[name] = np.array([numbers, np.where(np.isnan(numbers), np.nan, ranks)])
        return samples

    def _offset_link(self, name: str, bases: list[str], tightest: float = _TIGHT) -> Link | None:
        kind, numbers = self.kinds[name], self.values[name].numbers
        assert isinstance(kind, Measured)
        if not bases:
            return None
        exempt = tuple(self.alphabets[name].lows[self.alphabets[name].towers].tolist())
        best = None
        for base, ratio in product(bases, (False, True)[: 1 + (kind.scale == "number")]):
            link = Link(base, always=False, ratio=ratio, exempt=exempt)
            starts = link.bases(Evaluator(self.values, self.kinds), kind)
            offsets = link.offsets_of(numbers, starts)
            known = np.isfinite(offsets)
            if (
                known.sum() >= _FEWEST_ROWS
                and _fills_its_grid(self.alphabets[name], _landing(link, offsets[known], kind))
                and (tightness := _tightness(link, numbers[known], starts[known], offsets[known]))
                < tightest
            ):
                # A later, less plain link has to be clearly better.
                best, tightest = link, tightness * 0.8
        return best and self._with_offsets(name, best)

    def _nearest_link(self, name: str, bases: list[str], loosest: float) -> Link | None:
        """The base that says most about the column, counting the rows that it leaves out."""
        kind, numbers = self.kinds[name], self.values[name].numbers
        assert isinstance(kind, Measured)
        best = None
        if not self.alphabets[name].has_numbers:
            return None
        exempt = tuple(self.alphabets[name].landmarks.tolist())
        for link in (Link(base, always=False, exempt=exempt) for base in dict.fromkeys(bases)):
            starts = link.bases(Evaluator(self.values, self.kinds), kind)
            known = np.isfinite(numbers - starts)
            if known.any():
                own, starts = numbers[known], starts[known]
                covered = known.sum() / np.isfinite(numbers).sum()
                looseness = 1 - covered * (1 - _tightness(link, own, starts, own - starts))
                if looseness < loosest:
                    best, loosest = link, looseness * 0.9
        found = best and self._with_offsets(name, best)
        return found and structs.replace(found, always=True)

    def _with_offsets(self, name: str, link: Link) -> Link | None:
        kind, numbers = self.kinds[name], self.values[name].numbers
        assert isinstance(kind, Measured)
        starts = link.bases(Evaluator(self.values, self.kinds), kind)
        offsets = link.offsets_of(numbers, starts)
        whole = np.isfinite(offsets).sum() == np.isfinite(numbers + starts).sum()
        step = _RATIO_STEP if link.ratio else kind.step
        offsets = np.rint(offsets / step) * step
        bins = learn_bins(offsets, self.patients, step)
        unlabelled = Values(offsets, np.full(len(offsets), NO_LABEL), ())
        if bins is None:
            return None
        alphabet = build_alphabet(unlabelled, bins, self.random)
        return structs.replace(link, always=bool(whole) and not link.ratio, offsets=alphabet)


def _tightness(link: Link, numbers: Floats, bases: Floats, offsets: Floats) -> float:
    """The share of the column's numbers that a row's usual offsets span, on average."""
    ends = [link.apply(bases, offset) for offset in np.quantile(offsets, [0.15, 0.85])]
    low, high = np.searchsorted(np.sort(numbers), ends)
    return float(np.abs(high - low).mean() / len(numbers) / 0.7)


def _bounds(name: str, earlier: list[str], orderings: list[tuple[str, str]]) -> Iterator[str]:
    """The nearest earlier column below this one in each row, and the nearest above."""
    for function, pairs in ("max", orderings), ("min", [pair[::-1] for pair in orderings]):
        beyond = [name]
        for reached in beyond:
            beyond += [far for far, near in pairs if near == reached and far not in beyond]
        if names := [column_text(other) for other in beyond if other in earlier]:
            yield f"{function}({', '.join(names)})" if len(names) > 1 else names[0]


def _close_bases(own: Floats, others: Floats, bins: Floats, sources: list[str]) -> Iterator[str]:
    correlations = _lines(bins[-1], bins[:-1])[0]
    for best in np.argsort(-(correlations**2), kind="stable")[:2]:
        if correlations[best] ** 2 > 0.8:
            yield column_text(sources[best])
            yield f"{_lines(own, others[[best]])[1].item():.3g} * {column_text(sources[best])}"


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


def _landing(link: Link, offsets: Floats, kind: Measured) -> float:
    """The step between a link's results: five minutes, if all its offsets are fives."""
    ticks = np.rint(offsets / kind.step).clip(-(2**53), 2**53).astype(np.int64)
    return kind.step * (1 if link.ratio else max(int(np.gcd.reduce(ticks)), 1))


def _fills_its_grid(alphabet: Alphabet, step: float) -> bool:
    """A sum can land on any step, which would show in a column that keeps to coarser values."""
    spikes = np.sort(alphabet.lows[(alphabet.points == 1) & ~np.isnan(alphabet.lows)])
    stretched = alphabet.counts[alphabet.points > 1].sum()
    if stretched > 0.5 * alphabet.counts[len(alphabet.levels) :].sum():
        return True
    return len(spikes) > 1 and bool(np.median(np.diff(spikes)) < 1.5 * step)
