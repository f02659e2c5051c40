"""Grows a base set with a generator, after topping up its small class as Sliman et al. did."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from manikin.cohort.profile import Profile, holds_in
from manikin.files.source import Storage
from manikin.generators.neural.base import Neural
from manikin.generators.registry import AnyGenerator
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import derive_seed, stream
from manikin.schema.dataset import LONE_TABLE, Dataset, Table
from manikin.synthesis.fitting import fit_model
from manikin.synthesis.model import Model

_MOST_POOLS, _LEAST_POOL = 50, 2_000


@dataclass(frozen=True)
class Augmenter:
    profile: Profile
    generator: AnyGenerator
    small_class: str | None
    base: pl.DataFrame
    seed: int

    @property
    def continues(self) -> bool:
        return isinstance(self.generator, Neural)

    def members(self, frame: pl.DataFrame) -> pl.Series:
        assert self.small_class
        return pl.Series(holds_in(Table(frame, self.profile.schema), self.small_class))

    def candidates(self) -> pl.DataFrame:
        """New rows of the small class: enough to make it half of the whole."""
        members = int(self.members(self.base).sum()) if self.small_class else 0
        if not members or 2 * members >= len(self.base):
            return self.base.clear()
        model = self._fit(self.base, derive_seed(self.seed, "first"))
        return self._draw(model, len(self.base) - 2 * members, 0, derive_seed(self.seed, "extra"))

    def runs(self, added: pl.DataFrame) -> Callable[[int, int], pl.DataFrame]:
        """Gives a function of a run's number and size. Each run trains anew, with its own seed."""
        balanced = pl.concat([self.base, added])
        rebalanced = len(added) > 0
        start = self._fit(balanced, self.seed) if rebalanced and self.continues else None

        def run(number: int, rows: int) -> pl.DataFrame:
            seed = derive_seed(self.seed, "run", number)
            if start:
                from manikin.synthesis.continuing import continue_model

                model = continue_model(start, self._dataset(self.base), seed)
            else:
                model = self._fit(balanced, seed)
            if start or not rebalanced:
                return model.sample_table(rows, seed).frame
            # A method that cannot go on learning gets the class's share back by a quota.
            inside = round(rows * self.members(self.base).to_numpy().mean())
            return self._draw(model, inside, rows - inside, seed)

        return run

    def _dataset(self, frame: pl.DataFrame) -> Dataset:
        return Dataset({LONE_TABLE: Table(frame, self.profile.schema)}, describes_real_people=False)

    def _fit(self, frame: pl.DataFrame, seed: int) -> Model:
        return fit_model(self._dataset(frame), self.generator, {LONE_TABLE: Storage()}, seed)

    def _draw(self, model: Model, inside: int, outside: int, seed: int) -> pl.DataFrame:
        pool, size = self.base.clear(), max(2 * (inside + outside), _LEAST_POOL)
        for number in range(_MOST_POOLS):
            pool = pool.vstack(model.sample_table(size, derive_seed(seed, "pool", number)).frame)
            members = self.members(pool)
            drawn = pool.filter(members).head(inside).vstack(pool.filter(~members).head(outside))
            if len(drawn) == inside + outside:
                return drawn[stream(seed, "shuffle").permutation(len(drawn))]
        raise ManikinError(
            f"{self.generator.name} makes almost no row on one side of `{self.small_class}`. "
            "Choose another method, or add --rebalance none."
        )
