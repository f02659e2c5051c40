"""A list of symbols for each patient, each symbol chosen in the light of those before it.

The length of each list is known from the start, so a limit such as 15 diagnoses is kept exactly.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import msgspec
import numpy as np

from manikin.encoding.variables import SymbolSets, as_flags, as_sets
from manikin.generators.codes.drawing import Drawer
from manikin.generators.codes.network import Network, Pass, Questions, new_network, stretches
from manikin.generators.codes.training import BATCH, train
from manikin.privacy.small_counts import blur_counts
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.codes.lists import Lists

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# rising: a set, taken in the order of its symbols. distinct: in any order, and none twice.
Manner = Literal["rising", "distinct", "free"]

_PLACES = 32  # a position or a length is one of so many features
# Of the units and of the ties. Moving a tie moves its unit too, so the last round is for units.
_CALIBRATION_STEPS = (0.6, 0.6), (0.6, 0.6), (0.6, 0.6), (0.8, 0)
_DOUBT = 20  # a tie with far fewer patients than this is hardly moved
_CALIBRATION_ENTRIES = 300_000


@dataclass(frozen=True)
class Sheet:
    """Lists, filled in or not, and what is known beside them.

    The features are first those of `context`, then the earlier symbols, and then the rest.
    """

    lists: Lists
    context: "csr_array"
    rows: Integers  # each entry's row of `context`

    @property
    def feature_count(self) -> int:
        return self.context.shape[1] + 3 * (self.lists.size + 1 + _PLACES)


class Limits(msgspec.Struct, frozen=True):
    """What a list may not have."""

    manner: Manner
    barring: Integers  # for each feature, its row of `barred`
    barred: SymbolSets

    def ask(self, sheet: Sheet, entries: Integers) -> Questions:
        lists, size = sheet.lists, sheet.lists.size
        starts, lengths = lists.starts[lists.owners[entries]], lists.lengths[lists.owners[entries]]
        done = entries - starts
        earlier = np.repeat(np.arange(len(done)), done), lists.codes[stretches(starts, done)]
        first, last = (np.where(done, lists.codes[at], -1) for at in (starts, entries - 1))
        features = _features(
            sheet, entries, earlier, (first, last), (done, lengths - done, lengths)
        )
        sets = self.barred[self.barring[features.indices]]
        barred = as_flags(np.bitwise_or.reduceat(sets, features.indptr[:-1]), size)
        shut = np.zeros_like(barred)
        if self.manner == "distinct":
            shut[earlier] = True
        elif self.manner == "rising":
            # Row k of this view is true from column k on. The rest of the list needs room too.
            steps = np.lib.stride_tricks.sliding_window_view(np.arange(2 * size) >= size, size)[
                ::-1
            ]
            shut = ~steps[last + 1] | steps[size - (lengths - done) + 1]
        barred |= shut
        stuck = barred.all(axis=1)
        barred[stuck] = shut[stuck]
        return Questions(features, barred)


class Chain(msgspec.Struct, frozen=True):
    limits: Limits
    network: Network

    def draw(self, sheet: Sheet, random: np.random.Generator) -> Integers:
        """A symbol for each entry."""
        return self._fill(sheet, Drawer(self.network, random))

    def _fill(self, sheet: Sheet, drawer: Drawer, patients: int | None = None) -> Integers:
        lists = replace(sheet.lists, codes=np.zeros(len(sheet.rows), int))
        sheet, lengths = replace(sheet, lists=lists), lists.lengths[:patients]
        for place in range(lengths.max(initial=0)):
            entries = lists.starts[np.flatnonzero(lengths > place)] + place
            for some in np.array_split(entries, len(entries) // BATCH + 1):
                lists.codes[some] = drawer.choose(self.limits.ask(sheet, some))
        return lists.codes

    def calibrate(self, sheet: Sheet, random: np.random.Generator) -> None:
        """Moves the weights until each symbol and each tie comes up as often as it really does."""
        lists, network = sheet.lists, self.network
        patients = int(np.searchsorted(lists.starts[:-1], _CALIBRATION_ENTRIES))
        entries = np.arange(lists.starts[patients])
        units = network.unit_totals(blur_counts(lists.holders, random))
        units *= len(entries) / units[network.blocks :].sum()
        ties = np.zeros(len(network.ties))
        for some in np.array_split(entries, len(entries) // BATCH + 1):
            for stage, right in Pass(network, self.limits.ask(sheet, some)).marked(
                lists.codes[some]
            ):
                np.add.at(ties, stage.ties_of(right[1]), 1.0)
        for unit_step, tie_step in _CALIBRATION_STEPS:
            self._fill(sheet, drawer := Drawer(network, random), patients)
            network.bias[:] += unit_step * _shortfall(units, drawer.units.expected, 0.5)
            network.ties[:] += tie_step * _shortfall(ties, drawer.ties.expected, _DOUBT)


def _shortfall(wanted: Floats, expected: Floats, doubt: float) -> Floats:
    return np.log((wanted + doubt) / (expected + doubt)).clip(-1, 1)


def fit_chain(
    sheet: Sheet,
    manner: Manner,
    tied: Integers,
    barred: Mapping[int, Flags],
    width: int,
    passes: int,
    random: np.random.Generator,
) -> Chain:
    """The patients must be in random order. `barred` has the symbols that a feature rules out."""
    lists = sheet.lists
    barring = np.zeros(sheet.feature_count, np.int32)
    barring[list(barred)] = 1 + np.arange(len(barred))
    limits = Limits(manner, barring, as_sets(np.array([[False] * lists.size, *barred.values()])))
    network = new_network(len(barring), blur_counts(lists.holders, random), tied, width, random)

    def lesson(entries: Integers) -> tuple[Questions, Integers]:
        return limits.ask(sheet, entries), lists.codes[entries]

    chain = Chain(limits, train(network, lesson, lists.owners, passes, random))
    chain.calibrate(sheet, random)
    return chain


def _features(
    sheet: Sheet,
    entries: Integers,
    earlier: tuple[Integers, Integers],
    symbols: tuple[Integers, ...],
    places: tuple[Integers, ...],
) -> "csr_array":
    from scipy.sparse import csr_array

    context, size = sheet.context[sheet.rows[entries]].tocoo(), sheet.lists.size + 1
    rows, columns = [context.row, earlier[0]], [context.col, context.shape[1] + earlier[1]]
    start = context.shape[1] + size
    for values, room in (
        *((s + 1, size) for s in symbols),
        *((_place(p), _PLACES) for p in places),
    ):
        rows.append(np.arange(len(entries)))
        columns.append(start + values)
        start += room
    cells = np.concatenate(rows), np.concatenate(columns)
    return csr_array((np.ones(len(cells[0]), np.float32), cells), (len(entries), start))


def _place(numbers: Integers) -> Integers:
    """Small numbers as they are, and then three steps to each doubling."""
    steps = 16 + 3 * np.log2(np.maximum(numbers, 16) / 16)
    return np.minimum(numbers, steps.astype(int)).clip(max=_PLACES - 1)
