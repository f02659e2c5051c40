"""How one column arises from its causes: the default method, shown those columns and no others."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from manikin.encoding.variables import Canvas, EncodedRows, Symbols, SymbolSets
from manikin.generators.boosted import Boosted, FittedBoosted
from manikin.generators.boosted.pairs import Grouping, group_symbols
from manikin.generators.row_draws import cells_of, draw_by_row
from manikin.privacy.small_counts import count_patients
from manikin.runtime.arrays import Floats, Integers, sum_by
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import stream

_CANDIDATES = 16
_LEVELLING_ROUNDS = 30
_LEVELLED_PATIENTS = 20  # a smaller group is left as it is, lest its weights tell on it
_MOST_LEFT = 0.02  # of a group's rows, that may still have too much or little of an outcome
_MOST_CELLS = 200_000


class _View:
    """A canvas as one mechanism sees it: its causes, and then its own variables."""

    def __init__(self, canvas: Canvas, variables: list[int]) -> None:
        self._canvas, self._variables = canvas, variables
        self.wanted, self.representative = canvas.wanted, canvas.representative
        self._look()

    def __len__(self) -> int:
        return len(self._canvas)

    def allowed(self) -> SymbolSets | None:
        return self._canvas.allowed()

    def put(self, symbols: Symbols) -> None:
        self._canvas.put(symbols)
        self._look()

    def _look(self) -> None:
        self.symbols, self.origins = self._canvas.symbols[self._variables], self._canvas.origins


@dataclass
class _Rehearsal:
    """A canvas with one variable left, which keeps each draw of it and goes no further."""

    symbols: Symbols
    options: SymbolSets | None
    origins: Integers
    drawn: list[Symbols]
    wanted: int = 2**62  # so many that draws are not balanced, which would make them alike
    representative: bool = False

    def __len__(self) -> int:
        return len(self.origins)

    def allowed(self) -> SymbolSets | None:
        return self.options

    def put(self, symbols: Symbols) -> None:
        self.drawn.append(symbols)


class Levelling(msgspec.Struct, frozen=True):
    """Weights for a choice among several draws, which give every group the same outcomes."""

    groupings: list[Grouping]
    outcomes: Integers  # by symbol
    weights: Floats  # the groupings' cells by outcomes


class Mechanism(msgspec.Struct, frozen=True):
    causes: list[int]
    effects: list[int]
    fitted: FittedBoosted
    levelling: Levelling | None = None
    # Under an intervention, the chance of each symbol, whatever the causes are.
    forced: Floats | None = None

    def fill(self, canvas: Canvas, random: np.random.Generator) -> None:
        if self.forced is not None:
            for _ in self.effects[:-1]:
                canvas.put(np.zeros(len(canvas), np.uint8))  # it follows no link
            chances = np.broadcast_to(self.forced, (len(canvas), len(self.forced)))
            canvas.put(draw_by_row(chances, canvas.allowed(), random))
        elif self.levelling:
            drawn = self.candidates(canvas.symbols, canvas.allowed(), random)
            cells = cells_of(self.levelling.groupings, canvas.symbols)
            weights = self.levelling.weights[cells[:, None], self.levelling.outcomes[drawn]]
            canvas.put(drawn[np.arange(len(drawn)), draw_by_row(weights, None, random)])
        else:
            self.fitted.fill(_View(canvas, self.causes + self.effects), random)

    def candidates(
        self, symbols: Symbols, allowed: SymbolSets | None, random: np.random.Generator
    ) -> Symbols:
        """Rows by independent draws."""
        seen = symbols[self.causes + self.effects]
        rehearsal = _Rehearsal(seen, allowed, np.arange(symbols.shape[1]), [])
        for _ in range(_CANDIDATES):
            self.fitted.fill(rehearsal, random)
        return np.array(rehearsal.drawn).T


def learn_mechanism(
    rows: EncodedRows, causes: list[int], effects: list[int], seed: int
) -> Mechanism:
    seen = causes + effects
    part = replace(
        rows,
        variables=[rows.variables[index] for index in seen],
        symbols=rows.symbols[seen],
        allowed=[rows.allowed[index] for index in seen],
        context=len(causes),
    )
    return Mechanism(causes, effects, Boosted().fit(part, seed))


def levelled(
    mechanism: Mechanism, rows: EncodedRows, protected: list[int], strata: list[int], seed: int
) -> Mechanism:
    """Within each stratum, the real rows of every protected group get the stratum's outcomes."""
    (effect,) = mechanism.effects
    groupings = [group_symbols(rows, index) for index in (*strata, *protected)]
    own = group_symbols(rows, effect)
    shape = int(np.prod([float(one.size) for one in groupings])), own.size
    if shape[0] * shape[1] > _MOST_CELLS:
        raise ManikinError(
            "The protected and explaining columns make too many groups. Name fewer of them."
        )
    cells, layers = (
        cells_of(groupings, rows.symbols),
        cells_of(groupings[: len(strata)], rows.symbols),
    )
    drawn = mechanism.candidates(rows.symbols, rows.allowed[effect], stream(seed, "levelling"))
    places = cells[:, None] * own.size + own.groups[drawn]
    real = np.zeros((layers.max() + 1, own.size))
    np.add.at(real, (layers, own.groups[rows.symbols[effect]]), 1 / np.bincount(layers)[layers])
    goals = np.zeros(shape)
    np.add.at(goals, cells, real[layers])
    enough = count_patients(cells, shape[0], rows.patients) >= _LEVELLED_PATIENTS
    weights = np.ones(shape)
    for _ in range(_LEVELLING_ROUNDS):
        chances = weights.ravel()[places]
        chances /= chances.sum(axis=1, keepdims=True)
        expected = sum_by(places.ravel(), chances.ravel(), weights.size).reshape(shape)
        weights[enough] *= ((goals + 0.5) / (expected + 0.5))[enough]
    if (np.abs(goals - expected) > _MOST_LEFT * goals.sum(axis=1, keepdims=True) + 5)[enough].any():
        raise ManikinError(
            "The target's remaining causes all but settle it, so the groups cannot be given equal "
            "outcomes. Forbid the edge from its strongest cause in a graph file."
        )
    return msgspec.structs.replace(mechanism, levelling=Levelling(groupings, own.groups, weights))
