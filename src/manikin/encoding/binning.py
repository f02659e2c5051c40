"""Value protection for numbers: bins of at least five patients, with round limits.

Within a bin, a number that enough patients share is a spike and is kept as it is. The others are
known only as a stretch: a count, spread over a grid between two round limits.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from manikin.encoding.rhythm import Rhythm, find_rhythms
from manikin.privacy.rounding import roundest_within
from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Flags, Floats, Integers

FEWEST_BINS, MOST_BINS = 16, 64
_MOST_HOLES = 8
_ROUND_STEPS = 864 * 10**12  # its divisors are the grids that numbers and times are rounded to
_HAIR = 1e-3  # of a step


@dataclass(frozen=True)
class Bins:
    edges: Floats  # the least number of each bin but the first
    # One entry a spike or stretch, in the order of their bins:
    bins: Integers
    counts: Integers
    lows: Floats
    steps: Floats
    points: Floats  # how many grid points, from the low up; 1 for a spike
    rhythms: list[Rhythm]


@dataclass(frozen=True)
class _Sorted:
    numbers: Floats
    patients: Integers | None

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Flags | slice) -> "_Sorted":
        return _Sorted(self.numbers[rows], None if self.patients is None else self.patients[rows])

    def enough(self, start: int, stop: int) -> bool:
        if self.patients is None or stop - start < MIN_PATIENTS:
            return stop - start >= MIN_PATIENTS
        # The first few rows nearly always settle it.
        ends = min(start + 8 * MIN_PATIENTS, stop), stop
        return any(len(set(self.patients[start:end].tolist())) >= MIN_PATIENTS for end in ends)

    def fifth(self) -> float:
        """The number at which a fifth patient is reached."""
        if self.patients is None:
            return self.numbers[MIN_PATIENTS - 1]
        firsts = np.sort(np.unique(self.patients, return_index=True)[1])
        return self.numbers[firsts[MIN_PATIENTS - 1]]

    def runs(self) -> tuple[Integers, Integers]:
        """Where each different number starts, and how many rows have it."""
        starts = np.flatnonzero(np.diff(self.numbers, prepend=-np.inf))
        return starts, np.diff(starts, append=len(self))

    def shared(self) -> Flags:
        """For each row, whether enough patients have its very number."""
        _, counts = self.runs()
        run = np.repeat(np.arange(len(counts)), counts)
        return (count_patients(run, len(counts), self.patients) >= MIN_PATIENTS)[run]


def learn_bins(
    numbers: Floats,
    patients: Integers | None,
    step: float,
    scale: str = "number",
    cuts: Sequence[float] = (),
) -> Bins | None:
    """None where too few patients have a number. A bin starts at each of the cuts, if it can."""
    known = np.flatnonzero(np.isfinite(numbers))
    order = known[np.argsort(numbers[known])]
    column = _Sorted(numbers[order], None if patients is None else patients[order])
    if not column.enough(0, len(column)):
        return None
    shared = column.shared()
    low, high = _protected_range(column, shared, step)
    # Whole multiples of the step must be exact in a float.
    step = max(step, 10 ** np.floor(np.log10(max(abs(low), abs(high), step)) - 14))
    shared &= (column.numbers >= low) & (column.numbers <= high)
    column = _Sorted(column.numbers.clip(low, high), column.patients)
    wanted = np.searchsorted(column.numbers, np.array(cuts) - step * _HAIR)
    starts = _clear_of_limits(column, shared, np.append(_even_starts(column), _holes(column)))
    starts = _merge_small(column, starts, wanted)
    edges = _edges(column, starts, cuts, step)
    limits = np.concatenate([[low], edges, [high + step]])
    return _describe(column, shared, starts, limits, step, scale)


def learn_open_bins(
    numbers: Floats, step: float, scale: str = "number", cuts: Sequence[float] = ()
) -> Bins | None:
    """For rows that describe nobody: the whole range is kept, and so is each of a few numbers."""
    known = numbers[np.isfinite(numbers)]
    if len(np.unique(known)) <= MOST_BINS:
        bins = learn_bins(np.repeat(known, MIN_PATIENTS), None, step, scale, cuts)
        return bins and replace(bins, counts=bins.counts // MIN_PATIENTS)
    # An extreme that five rows share is kept as it is.
    outside = np.repeat([known.min(), known.max()], MIN_PATIENTS - 1)
    return learn_bins(np.append(known, outside), None, step, scale, cuts)


def learn_edges(numbers: Floats, patients: Integers) -> Floats:
    """Just where bins would part, for numbers that are looked at and never drawn."""
    known = np.flatnonzero(np.isfinite(numbers))
    order = known[np.argsort(numbers[known])]
    column = _Sorted(numbers[order], patients[order])
    if not len(column) or column.numbers[0] == column.numbers[-1]:
        return np.empty(0)
    starts = _merge_small(column, _even_starts(column), order[:0])
    step = 10 ** np.floor(np.log10(np.abs(column.numbers[[0, -1]]).max()) - 9)
    return _edges(column, starts, (), step)


def _protected_range(column: _Sorted, shared: Flags, step: float) -> tuple[float, float]:
    """Limits that five patients reach or pass, rounded inwards unless five share them."""
    numbers = column.numbers
    low, high = column.fifth(), column.take(slice(None, None, -1)).fifth()
    inner = numbers[(numbers > low) & (numbers < high)]
    shares = set(numbers[shared & ((numbers == low) | (numbers == high))])
    if low >= high and low not in shares:
        lower = numbers[numbers < high].max(initial=numbers[0] - step) + step
        upper = numbers[numbers > low].min(initial=numbers[-1] + step) - step
        middle = roundest_within(lower, upper, step).item()
        return middle, middle
    # The limit is looked for over the next few numbers, but not far into the bulk.
    near = min(2, len(inner) // 4)
    above, below = (inner[near], inner[-1 - near]) if len(inner) else [(low + high) / 2] * 2
    if low not in shares:
        low = roundest_within(low + step, max(above, low + step), step).item()
    if high not in shares:
        high = roundest_within(min(below, high - step), high - step, step).item()
    return min(low, high), high


def _even_starts(column: _Sorted) -> Integers:
    """Bins of about equal counts, finer in the tails. A frequent number is a bin of its own."""
    starts, counts = column.runs()
    # Fine bins in a small table would mostly retrace its own patients.
    wanted = int(np.clip(len(column) ** (2 / 3) / 3.3, FEWEST_BINS, MOST_BINS))
    if len(starts) <= wanted:
        return starts
    alone = np.zeros(len(starts), bool)
    while (more := ~alone & (counts * (wanted - alone.sum()) > counts[~alone].sum())).any():
        alone |= more
    rest = np.where(alone, 0, counts)
    share = (np.cumsum(rest) - rest / 2) / rest.sum()
    spread = 0.6 * share + 0.4 * (np.arcsin(2 * share - 1) / np.pi + 0.5)
    changes = np.diff(np.floor(spread * (wanted - alone.sum())), prepend=-1) != 0
    return starts[changes | alone | np.roll(alone, 1)]


def _holes(column: _Sorted) -> Integers:
    """Where numbers resume after a gap that is far wider than the next few on one side."""
    starts, _ = column.runs()
    numbers, reach = column.numbers[starts], 2 * MIN_PATIENTS
    if len(numbers) <= 2 * reach:
        return starts[:0]
    gaps = np.diff(numbers)[reach - 1 : 1 - reach]
    spans = numbers[reach - 1 :] - numbers[: 1 - reach]
    holes = np.flatnonzero(gaps > 3 * np.minimum(spans[:-reach], spans[reach:]))
    return starts[holes[np.argsort(-gaps[holes], kind="stable")][:_MOST_HOLES] + reach]


def _clear_of_limits(column: _Sorted, shared: Flags, starts: Integers) -> Integers:
    """Cut-off extremes get no part of their own, which would pile them up on one number."""
    at_low, at_high = column.numbers == column.numbers[0], column.numbers == column.numbers[-1]
    first = 0 if shared[at_low].any() else at_low.sum() + 1
    last = len(column) - (0 if shared[at_high].any() else at_high.sum() + 1)
    # Next to a spike the limit is just one more grid point, and stays.
    beside_spike = shared[starts] | shared[starts - 1]
    return starts[((starts > first) & (starts < last)) | beside_spike]


def _merge_small(column: _Sorted, starts: Integers, wanted: Integers) -> Integers:
    """Drops starts until every part has enough patients, the `wanted` ones last."""
    kept, firm = [0], set(wanted[:MOST_BINS].tolist())
    for start in sorted({*starts.tolist(), *firm, len(column)} - {0}):
        if column.enough(kept[-1], start):
            kept.append(start)
        elif len(kept) > 1 and (start == len(column) or (start in firm and kept[-1] not in firm)):
            kept[-1] = start
    return np.array(kept[:-1] or [0])


def _edges(column: _Sorted, starts: Integers, cuts: Sequence[float], step: float) -> Floats:
    below, above = column.numbers[starts[1:] - 1], column.numbers[starts[1:]]
    edges = np.minimum(roundest_within(below + step, above, step), above)
    for cut in cuts:
        edges[(below < cut - step * _HAIR) & (cut <= above + step * _HAIR)] = cut
    return edges


def _spikes(column: _Sorted, shared: Flags, bins: Integers, grid: float) -> Flags:
    """Shared numbers, except those that are no commoner than chance makes their neighbours."""
    sizes = np.bincount(bins)
    stops = np.cumsum(sizes)
    points = (column.numbers[stops - 1] - column.numbers[stops - sizes]) / grid + 1
    usual = (sizes / points)[bins]
    _, counts = column.runs()
    discrete = (np.bincount(bins, shared) > 0.85 * sizes)[bins]
    return shared & (discrete | (np.repeat(counts, counts) > usual + 4 * np.sqrt(usual)))


def _grid(numbers: Floats, step: float, otherwise: float) -> float:
    """The coarsest round step that all the numbers lie on, unless that could be chance."""
    ticks = np.unique(np.rint(numbers / step).astype(np.int64))
    common = np.gcd(np.gcd.reduce(ticks), _ROUND_STEPS)
    surprise = (len(ticks) - 1) * np.log(max(common * step / otherwise, 1))
    return float(common * step) if surprise > np.log(1000) else otherwise


def _describe(
    column: _Sorted, shared: Flags, starts: Integers, limits: Floats, step: float, scale: str
) -> Bins:
    bins = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(column)))
    inside = (column.numbers > column.numbers[0]) & (column.numbers < column.numbers[-1])
    grid = _grid(column.numbers[inside], step, step)
    spiky = _spikes(column, shared, bins, grid)
    firsts, counts = column.take(spiky).runs()
    numbers = column.numbers[spiky][firsts]
    pieces = [
        (b, c, n, step, 1.0) for b, c, n in zip(bins[spiky][firsts], counts, numbers, strict=True)
    ]
    rest, rest_bins, rest_inside = column.take(~spiky), bins[~spiky], inside[~spiky]
    steps = np.full(len(rest), np.nan)
    for part in _stretches(rest, rest_bins, set(bins[spiky][firsts].tolist())):
        numbers, position = rest.numbers[part], rest_bins[part.start]
        steps[part] = _grid(numbers[rest_inside[part]], step, grid)
        span = limits[position], limits[position + 1] - step
        pieces.append((position, len(numbers), *_span(numbers, *span, steps[part.start], step)))
    drawn = ~np.isnan(steps) & rest_inside
    owners, sizes, lows, grids, points = map(np.array, zip(*sorted(pieces), strict=True))
    # In a busy clinic every working day is a spike, and only they show that weekends are closed.
    days = np.repeat(lows[points == 1], MIN_PATIENTS * (scale == "instant"))
    steps = np.append(steps[drawn], np.full(len(days), grid))
    rhythms = find_rhythms(np.append(rest.numbers[drawn], days), steps, scale)
    return Bins(limits[1:-1], owners, sizes, lows, grids, points.astype(float), rhythms)


def _stretches(rest: _Sorted, bins: Integers, with_spikes: set[int]) -> list[slice]:
    """One a bin, and more towards both ends, so that a long tail keeps its shape."""
    ranks = MIN_PATIENTS * 2 ** np.arange(1, np.log2(len(rest) / 100 + 1), dtype=int)
    tails = np.searchsorted(rest.numbers, rest.numbers[np.concatenate([ranks, -ranks])])
    tails = _clear_of_limits(rest, np.zeros(len(rest), bool), tails) if len(tails) else tails
    parts = []
    for start, stop in pairwise([*np.flatnonzero(np.diff(bins, prepend=-1)).tolist(), len(bins)]):
        if bins[start] in with_spikes and not rest.enough(start, stop):
            continue
        within = tails[(tails > start) & (tails < stop)] - start
        cuts = _merge_small(rest.take(slice(start, stop)), within, within[:0]) + start
        parts += [slice(*ends) for ends in pairwise([*cuts.tolist(), stop])]
    return parts


def _span(
    numbers: Floats, least: float, most: float, grid: float, step: float
) -> tuple[float, float, float]:
    """A stretch's low, grid step and number of points: its bin, less any clearly empty end."""
    spacing = (numbers[-1] - numbers[0]) / max(len(numbers) - 1, 1)
    if numbers[0] - least > 4 * spacing:
        least = roundest_within(numbers[0] - 2 * spacing, numbers[0] - spacing / 2, step).item()
    if most - numbers[-1] > 4 * spacing:
        most = roundest_within(numbers[-1] + spacing / 2, numbers[-1] + 2 * spacing, step).item()
    for unit in grid, step:
        first, last = np.ceil(least / unit - _HAIR), np.floor(most / unit + _HAIR)
        if last >= first:
            break
    return first * unit, unit, max(last - first + 1, 1)
