"""`mst` and `aim`: graphical models that are fitted to noisy tables of counts."""

import math
from itertools import combinations, product
from typing import Annotated

import msgspec
import numpy as np

from manikin.encoding.variables import Symbols
from manikin.generators.private.base import FittedPrivate, PrivateGenerator, PrivateRows
from manikin.generators.private.junction import Conditional, draw_rows
from manikin.generators.private.queries import Query
from manikin.generators.private.search import Search
from manikin.privacy.accountant import Accountant, sigma_for
from manikin.runtime.progress import track

_MOST_ROUNDS = 13
_MOST_PAIRS = 12  # that are tried with a third variable, in one round
_TABLES_A_VARIABLE = 0.5, 4
_CLEAR_TABLE = 20  # patients for each unit of noise, at which each variable gets one table


class FittedMarginal(FittedPrivate, frozen=True, kw_only=True, tag="marginal"):
    conditionals: list[Conditional]

    def draw(self, rows: int, random: np.random.Generator) -> Symbols:
        return draw_rows(self.conditionals, rows, random)


class Mst(PrivateGenerator, frozen=True, kw_only=True, tag="mst"):
    """One tree of pairs, after McKenna, Miklau and Sheldon (2021)."""

    def learn(
        self, rows: PrivateRows, accountant: Accountant, random: np.random.Generator
    ) -> FittedMarginal:
        search = Search(rows, accountant, random)
        if edges := len(rows.variables) - 1:
            pairs: list[Query] = [(view,) for view in search.views]
            search.round(pairs, edges, accountant.remaining / edges, math.inf)
        return FittedMarginal(conditionals=search.finish())


class Aim(PrivateGenerator, frozen=True, kw_only=True, tag="aim"):
    """Measures, round by round, what the model has most wrong, after McKenna and others (2022)."""

    cells: Annotated[int, msgspec.Meta(ge=0, le=10**7)] = 200_000  # the most in the model
    target: str | None = None  # a column whose relations matter most

    def learn(
        self, rows: PrivateRows, accountant: Accountant, random: np.random.Generator
    ) -> FittedMarginal:
        target = rows.names.index(self.target) if self.target in rows.names else None
        search, width = Search(rows, accountant, random, target), len(rows.variables)
        # The more patients there are for the noise, the more tables the budget is spread over.
        clarity = accountant.patients / sigma_for(accountant.remaining / width) / _CLEAR_TABLE
        tables = math.ceil(width * np.clip(clarity**0.25, *_TABLES_A_VARIABLE))
        rounds = min(tables, _MOST_ROUNDS)
        for done in track(range(rounds), "Measuring", rounds):
            share = 1 / (rounds - done)
            batch = round(tables * share)
            cells = self.cells * (done + 1) / rounds
            search.round(_bases(search, random), batch, accountant.remaining / tables, cells)
            tables -= batch
        return FittedMarginal(conditionals=search.finish())


def _bases(search: Search, random: np.random.Generator) -> list[Query]:
    """Joined with one more view, these give every column, every pair and some triples."""
    pairs = {pair: None for one in search.measurements for pair in combinations(one.query, 2)}
    chosen = [list(pairs)[place] for place in random.permutation(len(pairs))[:_MOST_PAIRS]]
    coarser = [
        other
        for first, second in chosen
        for other in product(search.coarser(first), search.coarser(second))
    ]
    return [(), *((view,) for view in search.views), *coarser]
