"""How one column arises from its causes: the default method, shown those columns and no others."""

from dataclasses import replace

import msgspec
import numpy as np

from manikin.encoding.variables import Canvas, EncodedRows, Symbols, SymbolSets
from manikin.generators.boosted import FittedBoosted
from manikin.generators.causal.levelling import Levelling, learn_levelling
from manikin.generators.causal.targeting import fit_effects
from manikin.generators.row_draws import cells_of, draw_by_row
from manikin.runtime.arrays import Floats
from manikin.runtime.randomness import stream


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
            seen = canvas.symbols[self.causes + self.effects]
            cells = cells_of(self.levelling.groupings, canvas.symbols)
            canvas.put(self.levelling.draw(self.fitted.conditionals[0], seen, cells, random))
        else:
            self.fitted.fill(_View(canvas, self.causes + self.effects), random)

    def levelled(
        self, rows: EncodedRows, protected: list[int], strata: list[int], seed: int
    ) -> "Mechanism":
        """Within each stratum, every protected group gets the same chances."""
        (conditional,), random = self.fitted.conditionals, stream(seed, "levelling")
        levelling = learn_levelling(
            conditional, rows, self.causes + self.effects, protected, strata, random
        )
        return msgspec.structs.replace(self, levelling=levelling)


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
    return Mechanism(causes, effects, fit_effects(part, seed))
