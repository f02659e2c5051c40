"""Gives every protected group the same chances, and keeps each patient's rank within their group.

A row's log-odds is moved to the same quantile of all groups together. So the groups fare alike on
average, and also at any threshold that a model of the outcome might use.
"""

from collections.abc import Callable

import msgspec
import numpy as np

from manikin.encoding.variables import EncodedRows, Symbols
from manikin.generators.boosted.calibration import sigmoid
from manikin.generators.boosted.conditional import Conditional, Scorer
from manikin.generators.boosted.pairs import Grouping, group_symbols
from manikin.generators.row_draws import cells_of
from manikin.privacy.small_counts import count_patients
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.runtime.errors import ManikinError

_QUANTILES = (np.arange(40) + 0.5) / 40
_JITTER = 0.1  # in log-odds, which lets rows that are tied take different ranks
_FEWEST_PATIENTS = 20  # a smaller group is left as it is, lest its quantiles tell on it
_MOST_CELLS = 100_000

# Is shown the log-odds of some rows at their nodes, and their places in the tables.
_Watcher = Callable[[Integers, Integers, Floats], None]


class Levelling(msgspec.Struct, frozen=True):
    groupings: list[Grouping]  # the strata, and then the protected variables
    # The groupings' cells times the nodes, by quantiles:
    starts: Floats
    moves: Floats

    def draw(
        self,
        conditional: Conditional,
        seen: Symbols,
        cells: Integers,
        random: np.random.Generator,
        watch: _Watcher | None = None,
    ) -> Symbols:
        """`seen` are the symbols of the conditional's own variables."""
        scorer, drawn = (
            Scorer(conditional.baseline, conditional.forest, seen),
            np.empty(len(cells), np.uint8),
        )

        def decide(rows: Integers, nodes: Integers) -> Flags:
            log_odds = scorer.log_odds(rows, nodes) + conditional.shifts[nodes]
            log_odds += random.normal(0, _JITTER, len(rows))
            places = cells[rows] * len(conditional.decisions) + nodes
            if watch:
                watch(rows, places, log_odds)
            return random.random(len(rows)) < sigmoid(log_odds + self._moves(places, log_odds))

        conditional.decisions.walk(np.arange(len(cells)), None, decide, drawn)
        return drawn

    def _moves(self, places: Integers, log_odds: Floats) -> Floats:
        upper = (self.starts[places] < log_odds[:, None]).sum(axis=1).clip(1, len(_QUANTILES) - 1)
        low, high = self.starts[places, upper - 1], self.starts[places, upper]
        share = ((log_odds - low) / np.maximum(high - low, 1e-6)).clip(0, 1)
        return np.asarray(
            self.moves[places, upper - 1] * (1 - share) + self.moves[places, upper] * share
        )


def learn_levelling(
    conditional: Conditional,
    rows: EncodedRows,
    seen: list[int],
    protected: list[int],
    strata: list[int],
    random: np.random.Generator,
) -> Levelling:
    """The real rows walk down the decisions, and each is levelled as they reach it."""
    groupings = [group_symbols(rows, index) for index in (*strata, *protected)]
    nodes, sizes = len(conditional.decisions), [float(one.size) for one in groupings]
    if np.prod(sizes) * nodes > _MOST_CELLS:
        raise ManikinError("The protected and explaining columns make too many groups. Name fewer.")
    size, layers = int(np.prod(sizes)) * nodes, cells_of(groupings[: len(strata)], rows.symbols)
    levelling = Levelling(groupings, *np.zeros((2, size, len(_QUANTILES)), np.float32))

    def watch(walking: Integers, places: Integers, log_odds: Floats) -> None:
        patients = None if rows.patients is None else rows.patients[walking]
        enough = count_patients(places, size, patients) >= _FEWEST_PATIENTS
        pools = layers[walking] * nodes + places % nodes
        found, firsts, own = _quantiles(places, log_odds)
        pooled, _, common = _quantiles(pools, log_odds)
        goals, kept = common[np.searchsorted(pooled, pools[firsts])], enough[found]
        levelling.starts[found[kept]], levelling.moves[found[kept]] = own[kept], (goals - own)[kept]

    levelling.draw(
        conditional, rows.symbols[seen], cells_of(groupings, rows.symbols), random, watch
    )
    return levelling


def _quantiles(groups: Integers, numbers: Floats) -> tuple[Integers, Integers, Floats]:
    """The groups that occur, one entry of each, and each one's quantiles."""
    found, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    places = (np.cumsum(sizes) - sizes)[:, None] + (sizes[:, None] * _QUANTILES).astype(int)
    return found, firsts, numbers[np.lexsort((numbers, groups))][places]
