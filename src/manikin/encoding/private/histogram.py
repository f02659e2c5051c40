"""A noisy histogram of numbers whose range and spikes are unknown.

It starts from fixed cells, such as the powers of ten. Each round splits the cells that hold many
patients, counts again with noise, and lets go of ends that hold too few to tell from it. So every
limit is a round number that the noisy counts chose, and never a patient's own.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from manikin.privacy.accountant import Accountant, sigma_for
from manikin.privacy.rounding import roundest_within
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Floats

MOST_ROUNDS = 4
_MOST_PARTS, _MOST_POINTS = 12, 100
_FINE_ENOUGH = 1 / 12  # of the patients in wide cells, in one of them
# Counts, in standard deviations of the noise:
_FAINTEST, _FAINT, _SURE, _PART, _CROWDED = 0.3, 2.3, 3.5, 3.5, 8
_UNSEEN_TAIL = 16  # looks
_THINNEST = 6  # an end cell is at most this many times less dense than the next
_YEARS = ("1000", "1800", *map(str, range(1900, 2061, 20)), "2100", "9999")
_MOST_DIGITS = 15


@dataclass(frozen=True)
class Cell:
    """The numbers from `low` up to but not including `stop`, counted in the column's steps."""

    low: float
    stop: float
    count: float = 0.0
    looks: int = 1  # how many noisy counts were added up to give it

    @property
    def width(self) -> float:
        return self.stop - self.low


def first_cells(scale: str, step: float, limits: tuple[float, float] | None) -> list[Cell]:
    if scale == "instant":
        days = np.array(_YEARS, "datetime64[D]").astype(float)
        edges = np.rint(np.append(days, days[-1] + 365) / step)
    elif scale == "clock":
        edges = np.rint(np.array([0, 6, 12, 18, 24, 48, 100, 1000]) / 24 / step)
    else:
        powers = 10.0 ** np.arange(_MOST_DIGITS + 1)
        edges = np.concatenate([1 - powers[::-1], powers])
    if limits:
        low = np.ceil(limits[0] / step - 1e-6)
        edges = np.unique(edges.clip(low, max(np.floor(limits[1] / step + 1e-6), low) + 1))
    return _between(edges)


def count_in(cells: list[Cell], ticks: Floats) -> np.ndarray:
    """A number outside every cell counts for the one below it, or else for the first."""
    return np.bincount(
        np.searchsorted([c.low for c in cells[1:]], ticks, "right"), None, len(cells)
    )


@dataclass(frozen=True)
class Refiner:
    accountant: Accountant
    rho: float  # of each round
    bounded: bool  # whether the range is public
    scale: str

    @property
    def sigma(self) -> float:
        return sigma_for(self.rho)

    def opening(self, cells: list[Cell]) -> list[Cell]:
        """Within public bounds, the first round need not search."""
        guess = self.accountant.patients / len(cells)
        if not self.bounded or len(cells) > 3:
            return cells
        return [part for cell in cells for part in self._split(replace(cell, count=guess), 0)]

    def refine(self, cells: list[Cell], noisy: Floats, ticks: Floats) -> list[Cell]:
        """From the first round's cells and their noisy counts."""
        kept = self._tidy(cells, noisy, noisy, first=True)
        if self.bounded and not kept:
            return [Cell(cells[0].low, cells[-1].stop, max(noisy.sum(), 0), len(cells))]
        for done in range(1, MOST_ROUNDS):
            # An unknown range is always counted twice, since one fluke could put it anywhere.
            unsure = done == 1 and not self.bounded
            if not kept or not (unsure or self._crowded(kept, _FINE_ENOUGH)):
                break
            kept = self._round(kept, ticks) or kept * (not unsure)
        kept = self._with_spikes(kept, ticks) if self._crowded(kept, 0) else kept
        if kept and not self.bounded:
            # The ends take in all that lies beyond them, which their counts leave out.
            for end in {0, len(kept) - 1}:
                kept[end] = replace(kept[end], looks=kept[end].looks + _UNSEEN_TAIL)
        return _drawn_in(kept)

    def _crowded(self, cells: list[Cell], share: float) -> bool:
        most = max(self._least(_CROWDED), share * _spread(cells))
        return any(cell.width > 1 and cell.count > most for cell in cells)

    def _least(self, sigmas: float) -> float:
        return sigmas * self.sigma + MIN_PATIENTS

    def _round(self, parents: list[Cell], ticks: Floats) -> list[Cell]:
        spread = _spread(parents)
        families = [self._split(parent, spread) for parent in parents]
        cells = [cell for family in families for cell in family]
        noisy = self.accountant.measure(count_in(cells, ticks), self.rho, "Ranges and bins")
        # A parent's own count is a second opinion on the sum of its parts.
        sizes = np.array([len(family) for family in families])
        gaps = [p.count for p in parents] - np.add.reduceat(noisy, np.cumsum(sizes) - sizes)
        shifts = gaps / (sizes + [parent.looks for parent in parents])
        return self._tidy(cells, noisy, noisy + np.repeat(shifts, sizes), first=False)

    def _split(self, cell: Cell, spread: float) -> list[Cell]:
        if cell.width <= min(_MOST_POINTS, 2 * cell.count / self._least(_PART)):
            return _between(np.arange(cell.low, cell.stop + 1))
        part = max(self._least(_PART), spread * _FINE_ENOUGH / 2)
        parts = min(max(int(cell.count / part), 1 + (cell.count > part)), _MOST_PARTS)
        ratio = max(cell.low, -cell.stop + 1), max(cell.stop, -cell.low + 1)
        if self.scale == "number" and ratio[0] > 0 and ratio[1] > 3 * ratio[0]:
            marks = np.geomspace(*ratio, parts + 1)
            marks = marks if cell.low > 0 else 1 - marks[::-1]
        else:
            marks = np.linspace(cell.low, cell.stop, parts + 1)
        play = np.minimum(np.diff(marks)[1:], np.diff(marks)[:-1]) / 5
        cuts = roundest_within(marks[1:-1] - play, marks[1:-1] + play, 1) if parts > 1 else play
        return _between(np.unique([cell.low, *np.rint(cuts), cell.stop]))

    def _tidy(self, cells: list[Cell], noisy: Floats, counts: Floats, first: bool) -> list[Cell]:
        """Joins neighbours that are faint, and drops what is no more than noise."""
        faint = counts < self._least(_FAINT)
        inside = np.ones(len(cells), bool)
        if not self.bounded:
            inside = noisy >= self._least(_SURE)
            if inside.any() and not first:
                start, end = np.flatnonzero(inside)[[0, -1]]
                start -= self._tail(noisy[:start][::-1])
                inside[start : end + 1 + self._tail(noisy[end + 1 :])] = True
        counted = [
            (replace(cell, count=count, looks=1), is_faint)
            for cell, count, is_faint, keep in zip(cells, counts, faint, inside, strict=True)
            if keep
        ]
        kept: list[Cell] = []
        for is_faint, run in groupby(counted, key=lambda pair: pair[1]):
            members = [cell for cell, _ in run]
            kept += self._joined(members) if is_faint else members
        return kept

    def _tail(self, outwards: Floats) -> int:
        """How many cells beyond the sure ones still hold patients, taken together."""
        reached = 0
        while len(rest := outwards[reached:]):
            clarity = (np.cumsum(rest) - MIN_PATIENTS) / np.sqrt(np.arange(1, len(rest) + 1))
            if clarity.max() < _FAINT * self.sigma:
                break
            reached += int(clarity.argmax()) + 1
        return reached

    def _joined(self, cells: list[Cell]) -> Iterator[Cell]:
        """Faint neighbours as runs, each of which ends once it stands out from its own noise."""
        run: list[Cell] = []
        for cell, following in zip(cells, [*cells[1:], None], strict=True):
            run.append(cell)
            count, noise = sum(one.count for one in run), math.sqrt(len(run))
            is_last = following is None or following.low > cell.stop
            if count >= self._least(noise * (_FAINTEST if is_last else _FAINT)):
                yield Cell(run[0].low, cell.stop, count, len(run))
                run = []
            elif is_last:
                run = []

    def _with_spikes(self, cells: list[Cell], ticks: Floats) -> list[Cell]:
        """Values that many patients share, where the rounds stopped short of them."""
        values, counts = np.unique(ticks, return_counts=True)
        found = dict(zip(values.tolist(), counts.tolist(), strict=True))
        spikes = self.accountant.discover(np.zeros(0, int), found, self.rho, "Spikes")[1]
        return [part for cell in cells for part in _around(cell, spikes)]


def _spread(cells: list[Cell]) -> float:
    """How many patients are in cells wider than a point."""
    return sum(cell.count for cell in cells if cell.width > 1)


def _between(edges: Floats) -> list[Cell]:
    return [Cell(low, stop) for low, stop in pairwise(edges)]


def _drawn_in(cells: list[Cell]) -> list[Cell]:
    """A few weights in the cell from 100 to 999 lie near 100, and must not be spread over it."""
    if len(cells) < 3:
        return cells

    def width(end: Cell, inner: Cell) -> float:
        touches = end.low == inner.stop or end.stop == inner.low
        if not touches or (inner.low, inner.stop) == (0, 1):
            return end.width
        return min(end.width, math.ceil(_THINNEST * end.count / inner.count * inner.width))

    first = replace(cells[0], low=cells[0].stop - width(cells[0], cells[1]))
    last = replace(cells[-1], stop=cells[-1].low + width(cells[-1], cells[-2]))
    return [first, *cells[1:-1], last]


def _around(cell: Cell, spikes: dict[float, float]) -> list[Cell]:
    own = {value: count for value, count in spikes.items() if cell.low <= value < cell.stop}
    if not own or cell.width == 1:
        return [cell]
    density = max(cell.count - sum(own.values()), 0) / max(cell.width - len(own), 1)
    edges = np.unique([cell.low, *own, *(value + 1 for value in own), cell.stop])
    parts = [replace(p, count=own.get(p.low, density * p.width)) for p in _between(edges)]
    return [part for part in parts if part.count > 0]
